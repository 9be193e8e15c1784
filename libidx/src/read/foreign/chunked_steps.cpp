// PIDX's chunks: 4x4x4 samples, plain or as one fixed-rate zfp block, act as one sample of an ordinary dataset.

#include <algorithm>
#include <cmath>
#include <cstring>

#include "codec/zfp.hpp"
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "format/header_parts.hpp"
#include "idx/error.hpp"
#include "read/foreign/foreign.hpp"

namespace idx {
namespace {

constexpr std::int64_t edge = 4;
constexpr std::int64_t chunk_values = edge * edge * edge;
/// Scalars are read in boxes of this many chunks a side, to bound the memory.
constexpr std::int64_t scalar_tile = 32;

struct Chunking {
  bool zfp = false;
  std::int64_t zfp_bytes = 0;  ///< Of one component of a chunk.
  Index3 restructure_box{};    ///< In chunks. Zeros if the header has none.

  std::size_t item_bytes(const Field& field) const { return zfp ? zfp_bytes : chunk_values * size_of(field.type); }
};

Chunking chunking_of(const Header& header) {
  const std::string_view type = header.other_key("(compression type)");
  if (type != "1" && type != "2") {
    throw Error(ErrorCode::unsupported, "libidx does not support (compression type) " + in_quotes(type));
  }
  if (header.other_keys.contains("(compressed box)"))
    throw Error(ErrorCode::unsupported, "libidx does not support (compressed box)");
  Chunking chunking{.zfp = type == "2"};
  if (chunking.zfp) {
    const std::string_view text = header.other_key("(compression bit rate)");
    const double bytes = 8 * parse_real(text).value_or(0);
    if (!(bytes >= 2 && bytes <= 1024) || bytes != std::floor(bytes)) {
      throw Error(ErrorCode::unsupported, "libidx does not support (compression bit rate) " + in_quotes(text));
    }
    chunking.zfp_bytes = static_cast<std::int64_t>(bytes);
  }
  const auto box = parse_integers("(restructure box size)", header.other_key("(restructure box size)"));
  for (std::size_t axis = 0; axis < 3 && box.size() >= 3; ++axis) {
    chunking.restructure_box[axis] = box[axis] > 0 && box[axis] % edge == 0 ? box[axis] / edge : 0;
  }
  return chunking;
}

/// The dataset whose samples are the chunks, as opaque bytes.
ForeignDataset of_chunks(ForeignDataset dataset, const Chunking& chunking) {
  auto header = std::make_shared<Header>(*dataset.header);
  for (int axis = 0; axis < 3; ++axis) {
    header->box.lo[axis] /= edge;
    header->box.hi[axis] = divide_up(header->box.hi[axis], edge);
  }
  for (StoredField& stored : header->fields) {
    stored.field.components *= static_cast<int>(chunking.item_bytes(stored.field));
    stored.field.type = ScalarType::uint8;
  }
  check_limits(*header);
  dataset.header = header;
  dataset.scale = edge;
  return dataset;
}

/// The chunks that hold any of `samples`, and perhaps some between them.
Lattice chunks_holding(const Lattice& samples) {
  const Box bounds = samples.bounds();
  Lattice chunks;
  for (int axis = 0; axis < 3; ++axis) {
    chunks.first[axis] = bounds.lo[axis] / edge;
    chunks.stride[axis] = samples.stride[axis] % edge == 0 ? samples.stride[axis] / edge : 1;
    chunks.count[axis] = ((bounds.hi[axis] - 1) / edge - chunks.first[axis]) / chunks.stride[axis] + 1;
  }
  return chunks;
}

class ChunkedStep final : public StepReader {
 public:
  ChunkedStep(ForeignDataset dataset, const Chunking& chunking, const ForeignDataset& chunks, std::int64_t step)
      : dataset_(std::move(dataset)),
        chunking_(chunking),
        chunk_box_(chunks.header->box),
        step_(step),
        chunks_(block_steps(chunks)(step)) {}

  Generation generation() const override { return chunks_->generation(); }
  void verify(Verification& verification) override { chunks_->verify(verification); }
  std::uint64_t stored_bytes() override { return chunks_->stored_bytes(); }

  void read(ReadJob& job, const Target& target) override {
    const Field& field = dataset_.header->fields[job.policy().field].field;
    const Index3 tile = tile_for(field, target.samples);
    const Box wanted = chunks_holding(target.samples).bounds();
    Index3 first{};
    for (int axis = 0; axis < 3; ++axis) first[axis] = wanted.lo[axis] - wanted.lo[axis] % tile[axis];
    for (Index3 at = first; at[2] < wanted.hi[2]; at[2] += tile[2]) {
      for (at[1] = first[1]; at[1] < wanted.hi[1]; at[1] += tile[1]) {
        for (at[0] = first[0]; at[0] < wanted.hi[0]; at[0] += tile[0]) {
          const Box chunks{at, {at[0] + tile[0], at[1] + tile[1], at[2] + tile[2]}};
          const Lattice part = intersect(target.samples, samples_of(chunks));
          if (part.empty()) continue;
          read_tile(job, field, field.components == 1 ? chunks_holding(part) : lattice_in(chunks), target.select(part));
        }
      }
    }
  }

 private:
  static Box samples_of(Box chunks) {
    for (int axis = 0; axis < 3; ++axis) {
      chunks.lo[axis] *= edge;
      chunks.hi[axis] *= edge;
    }
    return chunks;
  }

  /// A vector's components are spread over its whole restructure box, so that is read at once.
  Index3 tile_for(const Field& field, const Lattice& samples) const {
    if (chunking_.zfp && field.type != ScalarType::float32 && field.type != ScalarType::float64) {
      throw Error(ErrorCode::unsupported,
                  "libidx does not support zfp chunks of " + std::string(to_string(field.type)));
    }
    Index3 tile = chunking_.restructure_box;
    for (int axis = 0; axis < 3; ++axis) {
      if (field.components == 1) {
        tile[axis] = scalar_tile * std::min(chunks_holding(samples).stride[axis], chunk_box_.hi[axis]);
      } else if (tile[axis] == 0 || dataset_.header->box.hi[axis] % (edge * tile[axis]) != 0) {
        throw Error(ErrorCode::unsupported, "field " + in_quotes(field.name) +
                                                " is a vector in PIDX's chunks, which libidx supports only where "
                                                "(restructure box size) divides the grid");
      }
    }
    return tile;
  }

  /// The tile's bytes are a list of items: all chunks of component 0, then those of component 1, and so on.
  void read_tile(ReadJob& job, const Field& field, const Lattice& chunks, const Target& target) const {
    const std::size_t item_bytes = chunking_.item_bytes(field);
    Bytes items(chunks.volume() * field.components * item_bytes);
    Bytes gaps(chunks.volume());
    ReadPolicy policy = job.policy();
    // A coarser chunk's 64 samples do not cover the place of a missing one.
    if (policy.missing == OnMissing::coarser) policy.missing = OnMissing::fill;
    ReadJob inner(policy);
    chunks_->read(inner, Target::of(chunks, field.components * item_bytes, items.data(), gaps.data()));
    const ReadReport report = inner.report();
    job.fetched(report.stored_bytes);
    if (chunking_.zfp) {
      Bytes values(chunks.volume() * field.components * chunk_values * size_of(field.type));
      decode_zfp_chunks(field.type, item_bytes, items, values);
      items = std::move(values);
    }
    const std::int64_t filled = scatter(field, chunks, items, gaps, target);
    if (filled == 0) return;
    const std::string place = place_text(field.name, step_, target.samples.bounds(), dataset_.path);
    if (report.damaged_samples > 0) return job.damaged(filled, place, report.warnings.front());
    job.never_written(filled, place);
  }

  /// Returns the number of samples that had to be filled.
  static std::int64_t scatter(const Field& field, const Lattice& chunks, const Bytes& values, const Bytes& gaps,
                              const Target& target) {
    const std::size_t value_bytes = size_of(field.type);
    std::int64_t filled = 0;
    for (std::int64_t k = 0; k < chunks.volume(); ++k) {
      Lattice chunk{.count = {edge, edge, edge}};
      std::int64_t rest = k;
      for (int axis = 0; axis < 3; rest /= chunks.count[axis++]) {
        chunk.first[axis] = edge * (chunks.first[axis] + rest % chunks.count[axis] * chunks.stride[axis]);
      }
      const Lattice samples = intersect(target.samples, chunk.bounds());
      if (samples.empty()) continue;
      const Target part = target.select(samples);
      bool whole = true;
      for (int component = 0; component < field.components; ++component) {
        const std::int64_t item = component * chunks.volume() + k;
        whole = whole && gaps[item / field.components] == std::byte{0};
        Target one = part;
        one.memory.data += component * value_bytes;
        one.sample_bytes = value_bytes;
        one.store(dense(&values[item * chunk_values * value_bytes], chunk.count, value_bytes).select(chunk, samples));
      }
      if (whole) continue;
      part.fill({});
      filled += samples.volume();
    }
    return filled;
  }

  ForeignDataset dataset_;
  Chunking chunking_;
  Box chunk_box_;
  std::int64_t step_;
  std::shared_ptr<StepReader> chunks_;
};

}  // namespace

StepOpener chunked_steps(const ForeignDataset& dataset) {
  const Chunking chunking = chunking_of(*dataset.header);
  return [dataset, chunking, chunks = of_chunks(dataset, chunking)](std::int64_t step) {
    return std::make_shared<ChunkedStep>(dataset, chunking, chunks, step);
  };
}

}  // namespace idx
