// PIDX's chunks: 4x4x4 samples, plain or as one fixed-rate zfp block, act as one sample of an ordinary dataset.

#include <cmath>

#include "core/text.hpp"
#include "format/chunks.hpp"
#include "format/header_parts.hpp"
#include "format/limits.hpp"
#include "read/chunk_reader.hpp"
#include "read/foreign/foreign.hpp"

namespace idx {
namespace {

/// Where less than this share of a step is stored, a search goes chunk by chunk.
constexpr std::int64_t sparse_ratio = 64;

/// The dataset whose samples are the chunks, as opaque bytes.
ForeignDataset of_chunks(ForeignDataset dataset, const ChunkLayout& layout) {
  auto header = std::make_shared<Header>(*dataset.header);
  make_chunks_samples(*header, [&](const Field& field) { return field.components * layout.item_bytes(field); });
  check_limits(*header);
  dataset.header = header;
  dataset.scale = chunk_edge;
  return dataset;
}

/// PIDX spreads a vector's components over a whole restructure box.
Index3 component_box(const Header& header, const Field& field) {
  const auto box = parse_integers("(restructure box size)", header.other_key("(restructure box size)"));
  const Index3 size = box.size() >= 3 ? Index3{box[0], box[1], box[2]} : Index3{};
  const std::string subject = "field " + in_quotes(field.name) + " is a vector in PIDX's chunks";
  for (int axis = 0; axis < 3; ++axis) {
    if (size[axis] > 0 && size[axis] % chunk_edge == 0 && header.box.hi[axis] % size[axis] == 0) continue;
    unsupported(subject + " whose (restructure box size) does not divide the grid");
  }
  const auto most = limits::block_bytes / static_cast<std::int64_t>(field.sample_bytes());
  if (Box{{}, size}.volume() > most) past_limit(subject + ", and the volume of (restructure box size)", most);
  return size;
}

class ChunkedStep final : public StepReader {
 public:
  ChunkedStep(ForeignDataset dataset, double rate, const ForeignDataset& chunks, std::int64_t step)
      : dataset_(std::move(dataset)), rate_(rate), chunk_box_(chunks.header->box), chunks_(block_steps(chunks)(step)) {}

  Generation generation() const override { return chunks_->generation(); }
  void verify(Verification& verification) override { chunks_->verify(verification); }
  std::uint64_t stored_bytes() override { return chunks_->stored_bytes(); }

  void read(ReadJob& job, const Target& target) override {
    const Field& field = dataset_.header->fields[job.policy().field].field;
    ChunkLayout layout{.rate = rate_};
    if (field.components > 1) layout.component_box = component_box(*dataset_.header, field);
    read_chunked(job, target, field, layout,
                 [&](ReadJob& chunk_job, const Target& chunks) { chunks_->read(chunk_job, chunks); });
  }

  void for_each_stored(int field, const Box& box, const LatticeVisit& visit) override {
    std::vector<Lattice> stored;
    std::int64_t count = 0;
    chunks_->for_each_stored(field, chunk_box_, [&](const Lattice& chunks) {
      stored.push_back(chunks);
      count += chunks.volume();
    });
    if (count > chunk_box_.volume() / sparse_ratio) return visit(lattice_in(box));
    for (const Lattice& chunks : stored) {
      for (std::int64_t k = 0; k < chunks.volume(); ++k) {
        if (const Lattice samples = intersect(lattice_in(nth_chunk(chunks, k)), box); !samples.empty()) visit(samples);
      }
    }
  }

 private:
  ForeignDataset dataset_;
  double rate_;
  Box chunk_box_;
  std::shared_ptr<StepReader> chunks_;
};

}  // namespace

double chunk_rate(const Header& header) {
  const std::string_view type = header.other_key("(compression type)");
  if (type == "1") return 0;
  if (type != "2") unsupported("its (compression type) is " + in_quotes(type));
  const std::string_view text = header.other_key("(compression bit rate)");
  const double rate = parse_real(text).value_or(0);
  if (!(rate >= least_rate && rate <= 2 * most_rate) || 8 * rate != std::floor(8 * rate)) {
    unsupported("its (compression bit rate) is " + in_quotes(text));
  }
  return rate;
}

StepOpener chunked_steps(const ForeignDataset& dataset) {
  const double rate = chunk_rate(*dataset.header);
  return [dataset, rate, chunks = of_chunks(dataset, {.rate = rate})](std::int64_t step) {
    return std::make_shared<ChunkedStep>(dataset, rate, chunks, step);
  };
}

}  // namespace idx
