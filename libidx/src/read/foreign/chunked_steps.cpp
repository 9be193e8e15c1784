// PIDX's chunks: 4x4x4 samples, plain or as one fixed-rate zfp block, act as one sample of an ordinary dataset.

#include <algorithm>
#include <cmath>

#include "codec/zfp.hpp"
#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "format/header_parts.hpp"
#include "format/limits.hpp"
#include "idx/error.hpp"
#include "read/foreign/foreign.hpp"

namespace idx {
namespace {

constexpr std::int64_t edge = 4;
constexpr std::int64_t chunk_values = edge * edge * edge;
/// Scalars are read in tiles of this many chunks a side, to bound the memory.
constexpr std::int64_t scalar_tile = 32;
/// Where less than this share of a step is stored, a search goes chunk by chunk.
constexpr std::int64_t sparse_ratio = 64;

struct Chunking {
  bool zfp = false;
  std::int64_t zfp_bytes = 0;  ///< Of one component of a chunk.
  Index3 restructure_box{};    ///< Zeros if the header has none.

  std::size_t item_bytes(const Field& field) const { return zfp ? zfp_bytes : chunk_values * size_of(field.type); }
};

Chunking chunking_of(const Header& header) {
  const std::string_view type = header.other_key("(compression type)");
  if (type != "1" && type != "2") unsupported("its (compression type) is " + in_quotes(type));
  Chunking chunking{.zfp = type == "2"};
  if (chunking.zfp) {
    const std::string_view text = header.other_key("(compression bit rate)");
    const double bytes = 8 * parse_real(text).value_or(0);
    if (!(bytes >= 2 && bytes <= 1024) || bytes != std::floor(bytes)) {
      unsupported("its (compression bit rate) is " + in_quotes(text));
    }
    chunking.zfp_bytes = static_cast<std::int64_t>(bytes);
  }
  const auto box = parse_integers("(restructure box size)", header.other_key("(restructure box size)"));
  if (box.size() >= 3) chunking.restructure_box = {box[0], box[1], box[2]};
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

/// The samples of the k-th of `chunks`.
Lattice samples_of_chunk(const Lattice& chunks, std::int64_t k) {
  Lattice samples{.count = {edge, edge, edge}};
  for (int axis = 0; axis < 3; k /= chunks.count[axis++]) {
    samples.first[axis] = edge * (chunks.first[axis] + k % chunks.count[axis] * chunks.stride[axis]);
  }
  return samples;
}

/// Along an axis, the first coordinates of those tiles of `size` samples that hold any of `samples`.
std::vector<std::int64_t> tile_starts(const Lattice& samples, int axis, std::int64_t size) {
  std::vector<std::int64_t> starts;
  for (std::int64_t i = 0; i < samples.count[axis];) {
    const std::int64_t at = samples.first[axis] + i * samples.stride[axis];
    starts.push_back(at - at % size);
    i += divide_up(size - at % size, samples.stride[axis]);
  }
  return starts;
}

class ChunkedStep final : public StepReader {
 public:
  ChunkedStep(ForeignDataset dataset, const Chunking& chunking, const ForeignDataset& chunks, std::int64_t step)
      : dataset_(std::move(dataset)),
        chunking_(chunking),
        chunk_box_(chunks.header->box),
        chunks_(block_steps(chunks)(step)) {}

  Generation generation() const override { return chunks_->generation(); }
  void verify(Verification& verification) override { chunks_->verify(verification); }
  std::uint64_t stored_bytes() override { return chunks_->stored_bytes(); }

  void read(ReadJob& job, const Target& target) override {
    const Field& field = dataset_.header->fields[job.policy().field].field;
    if (chunking_.zfp && field.type != ScalarType::float32 && field.type != ScalarType::float64) {
      unsupported("field " + in_quotes(field.name) + " has zfp chunks of integers");
    }
    const Index3 size = field.components == 1 ? scalar_tile_size(target.samples) : vector_tile_size(field);
    const auto xs = tile_starts(target.samples, 0, size[0]);
    const auto ys = tile_starts(target.samples, 1, size[1]);
    for (const std::int64_t z : tile_starts(target.samples, 2, size[2])) {
      for (const std::int64_t y : ys) {
        for (const std::int64_t x : xs) {
          const Box tile{{x, y, z}, {x + size[0], y + size[1], z + size[2]}};
          const Lattice part = intersect(target.samples, tile);
          read_tile(job, field, chunks_holding(field.components == 1 ? part : lattice_in(tile)), target.select(part));
        }
      }
    }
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
        if (const Lattice samples = intersect(samples_of_chunk(chunks, k), box); !samples.empty()) visit(samples);
      }
    }
  }

 private:
  Index3 scalar_tile_size(const Lattice& samples) const {
    Index3 size = chunks_holding(samples).stride;
    for (int axis = 0; axis < 3; ++axis) {
      size[axis] = edge * scalar_tile * std::min(size[axis], divide_up(chunk_box_.hi[axis], scalar_tile));
    }
    return size;
  }

  /// A vector's components are spread over its whole restructure box, so that is read at once.
  Index3 vector_tile_size(const Field& field) const {
    const Index3& size = chunking_.restructure_box;
    const std::string subject = "field " + in_quotes(field.name) + " is a vector in PIDX's chunks";
    for (int axis = 0; axis < 3; ++axis) {
      if (size[axis] > 0 && size[axis] % edge == 0 && dataset_.header->box.hi[axis] % size[axis] == 0) continue;
      unsupported(subject + " whose (restructure box size) does not divide the grid");
    }
    const auto most = limits::block_bytes / static_cast<std::int64_t>(field.sample_bytes());
    if (Box{{}, size}.volume() > most) past_limit(subject + ", and the volume of (restructure box size)", most);
    return size;
  }

  /// The tile's bytes are a list of items: all chunks of component 0, then those of component 1, and so on.
  void read_tile(ReadJob& job, const Field& field, const Lattice& chunks, const Target& target) const {
    const std::size_t item_bytes = chunking_.item_bytes(field);
    Bytes items(chunks.volume() * field.components * item_bytes);
    std::vector<SampleState> states(chunks.volume());
    ReadPolicy policy = job.policy();
    // A coarser chunk's 64 samples do not cover the place of a missing one.
    if (policy.missing == OnMissing::coarser) policy.missing = OnMissing::fill;
    ReadJob inner(policy);
    chunks_->read(inner, Target::of(chunks, field.components * item_bytes, items.data(), states.data()));
    job.take_causes(inner);
    scatter(job, field, chunks, items, states, target);
  }

  void scatter(ReadJob& job, const Field& field, const Lattice& chunks, std::span<const std::byte> items,
               std::span<const SampleState> states, const Target& target) const {
    const std::size_t item_bytes = chunking_.item_bytes(field);
    const std::int64_t count = chunks.volume();
    for (std::int64_t k = 0; k < count; ++k) {
      const Lattice chunk = samples_of_chunk(chunks, k);
      const Lattice samples = intersect(target.samples, chunk.bounds());
      if (samples.empty()) continue;
      const Target part = target.select(samples);
      for (int component = 0; component < field.components; ++component) {
        const std::int64_t item = component * count + k;
        if (const SampleState state = states[item / field.components]; is_filled(state)) {
          part.fill({}, state);
          job.count(state, samples.volume());
          break;
        }
        store_component(field, component, items.subspan(item * item_bytes, item_bytes), chunk, part);
      }
    }
  }

  void store_component(const Field& field, int component, std::span<const std::byte> item, const Lattice& chunk,
                       Target target) const {
    target.sample_bytes = size_of(field.type);
    target.memory.data += component * target.sample_bytes;
    std::array<double, chunk_values> decoded{};
    if (chunking_.zfp) {
      decode_zfp_chunk(field.type, item, std::as_writable_bytes(std::span(decoded)));
      item = std::as_bytes(std::span(decoded));
    }
    target.store(dense(item.data(), chunk.count, target.sample_bytes).select(chunk, target.samples));
  }

  ForeignDataset dataset_;
  Chunking chunking_;
  Box chunk_box_;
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
