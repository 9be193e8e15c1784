#include "format/chunks.hpp"

#include <algorithm>
#include <cmath>

#include "core/arithmetic.hpp"

namespace idx {
namespace {

constexpr int edge_digits = log2_down(chunk_edge);

}  // namespace

bool is_storable_rate(double rate) {
  const double bytes = rate * chunk_values / 8;
  return rate >= least_rate && rate <= most_rate && bytes == std::floor(bytes);
}

Template chunk_template(const Template& samples) {
  std::string text = samples.text();
  for (const char digit : std::string_view("001122")) {
    if (const auto last = text.rfind(digit); last != std::string::npos) text.erase(last, 1);
  }
  return Template(text);
}

Template sample_template(const Template& chunks, const Index3& size) {
  std::string text = chunks.text();
  for (int left = edge_digits; left > 0; --left) {
    for (int axis = 0; axis < 3; ++axis) {
      if (chunks.extent()[axis] > 1 || log2_up(size[axis]) >= left) text += static_cast<char>('0' + axis);
    }
  }
  return Template(text);
}

int digits_in_chunk(const Template& samples) { return samples.finest_level() - chunk_template(samples).finest_level(); }

Box chunks_starting_in(const Box& samples) {
  Box chunks;
  for (int axis = 0; axis < 3; ++axis) {
    chunks.lo[axis] = divide_up(samples.lo[axis], chunk_edge);
    chunks.hi[axis] = divide_up(samples.hi[axis], chunk_edge);
  }
  return chunks;
}

Box samples_of_chunks(const Box& chunks) {
  Box samples;
  for (int axis = 0; axis < 3; ++axis) {
    samples.lo[axis] = chunks.lo[axis] * chunk_edge;
    samples.hi[axis] = chunks.hi[axis] * chunk_edge;
  }
  return samples;
}

Box nth_chunk(const Lattice& chunks, std::int64_t k) {
  Box box;
  for (int axis = 0; axis < 3; k /= chunks.count[axis++]) {
    box.lo[axis] = chunk_edge * (chunks.first[axis] + k % chunks.count[axis] * chunks.stride[axis]);
    box.hi[axis] = box.lo[axis] + chunk_edge;
  }
  return box;
}

void make_chunks_samples(Header& header, const std::function<std::size_t(const Field&)>& bytes_of) {
  for (std::int64_t& first : header.box.lo) first -= first % chunk_edge;
  header.box = chunks_starting_in(header.box);
  header.samples_are_chunks = true;
  for (StoredField& stored : header.fields) {
    stored.field.components = static_cast<int>(bytes_of(stored.field));
    stored.field.type = ScalarType::uint8;
  }
}

Header block_header(Header header) {
  if (header.rate == 0) return header;
  make_chunks_samples(header, [&](const Field& field) { return field.components * bytes_at_rate(header.rate); });
  header.bits_per_block -= digits_in_chunk(header.bits);
  header.bits = chunk_template(header.bits);
  header.rate = 0;
  return header;
}

StepRecord block_record(StepRecord record) {
  if (record.rate == 0) return record;
  record.box = chunks_starting_in(record.box);
  record.bits_per_block -= digits_in_chunk(record.bits);
  record.bits = chunk_template(record.bits);
  record.rate = 0;
  // A field that a step of chunks holds is whole.
  const std::vector<Coverage> all{{record.box, record.bits.finest_level()}};
  const auto blocks =
      std::make_shared<StoredBlocks>(Blocking(record.bits, record.bits_per_block), record.box, 0, all, false);
  for (FieldRecord& field : record.fields) {
    field.stored = all;
    field.blocks = blocks;
  }
  return record;
}

}  // namespace idx
