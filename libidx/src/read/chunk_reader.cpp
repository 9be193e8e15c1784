#include "read/chunk_reader.hpp"

#include <algorithm>

#include "codec/zfp.hpp"
#include "codec/zfp_groups.hpp"
#include "core/arithmetic.hpp"
#include "core/parallel.hpp"
#include "core/text.hpp"
#include "format/chunks.hpp"
#include "idx/error.hpp"

namespace idx {
namespace {

/// Chunks are fetched in tiles of at most this many a side, and of about these bytes, to bound the memory.
constexpr std::int64_t most_tile_edge = 32;
constexpr std::size_t most_tile_bytes = std::size_t{8} << 20;

/// How many chunks apart the samples of a stride are taken from.
std::int64_t chunk_stride(std::int64_t stride) { return stride % chunk_edge == 0 ? stride / chunk_edge : 1; }

/// The chunks that hold any of `samples`, and perhaps some between them.
Lattice chunks_holding(const Lattice& samples) {
  const Box bounds = samples.bounds();
  Lattice chunks;
  for (int axis = 0; axis < 3; ++axis) {
    chunks.first[axis] = bounds.lo[axis] / chunk_edge;
    chunks.stride[axis] = chunk_stride(samples.stride[axis]);
    chunks.count[axis] = ((bounds.hi[axis] - 1) / chunk_edge - chunks.first[axis]) / chunks.stride[axis] + 1;
  }
  return chunks;
}

/// In samples.
Index3 tile_size(const Lattice& samples, std::size_t chunk_bytes) {
  std::int64_t edge = most_tile_edge;
  while (edge > 1 && edge * edge * edge * chunk_bytes > most_tile_bytes) edge /= 2;
  const Box bounds = samples.bounds();
  Index3 size{};
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t to_cover_all = divide_up(bounds.hi[axis], chunk_edge * edge);
    size[axis] = chunk_edge * edge * std::min(chunk_stride(samples.stride[axis]), to_cover_all);
  }
  return size;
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

double rate_to_decode(double asked, double stored) {
  if (asked == 0) return stored;
  if (asked >= least_rate && asked <= stored) return asked;
  throw Error(ErrorCode::invalid_argument,
              "choose a rate from " + real_text(least_rate) + " up to the stored " + real_text(stored));
}

/// The chunks of one tile, and the target's samples among them.
class TileReader {
 public:
  TileReader(ReadJob& job, const Target& target, const Field& field, const ChunkLayout& layout, const Lattice& chunks)
      : job_(job),
        target_(target),
        field_(field),
        layout_(layout),
        chunks_(chunks),
        rate_(layout.rate > 0 ? rate_to_decode(job.policy().rate, layout.rate) : 0),
        item_bytes_(layout.item_bytes(field)),
        items_(chunks.volume() * field.components * item_bytes_),
        states_(chunks.volume()),
        wanted_in_row_(chunks.count[0]) {
    for (std::int64_t x = 0; x < chunks.count[0]; ++x) {
      Box column = target.samples.bounds();
      column.lo[0] = nth_chunk(chunks, x).lo[0];
      column.hi[0] = column.lo[0] + chunk_edge;
      wanted_in_row_[x] = !intersect(target.samples, column).empty();
    }
  }

  void read(const ReadChunks& read_chunks) {
    ReadPolicy policy = job_.policy();
    if (policy.missing == OnMissing::coarser) {
      // A coarser chunk's 64 samples do not cover the place of a missing one.
      policy.missing = OnMissing::fill;
      // Tiles share their coarse blocks.
      if (policy.cache == nullptr) policy.cache = policy.coarser_cache;
    }
    ReadJob inner(policy);
    read_chunks(inner, Target::of(chunks_, field_.components * item_bytes_, items_.data(), states_.data()));
    job_.take_causes(inner);
    parallel_for(chunks_.count[2], policy.threads, [&](std::size_t z, int /*worker*/) { decode_plane(z); });
    if (std::ranges::any_of(states_, is_filled)) fill_absent();
  }

 private:
  std::int64_t item_of(std::int64_t chunk, int component) const {
    return layout_.component_box ? component * std::ssize(states_) + chunk : chunk * field_.components + component;
  }

  /// A row of chunks is decoded side by side, so that its samples reach the target in long runs.
  void decode_plane(std::size_t z) const {
    std::optional<ChunkCodec> codec;
    if (rate_ > 0) codec.emplace(field_.type, rate_);
    const Index3 size{chunk_edge * chunks_.count[0], chunk_edge, chunk_edge};
    Bytes values(chunk_values * chunks_.count[0] * field_.sample_bytes());
    const Samples row = dense(values.data(), size, field_.sample_bytes());
    for (std::int64_t y = 0; y < chunks_.count[1]; ++y) {
      const std::int64_t first = (static_cast<std::int64_t>(z) * chunks_.count[1] + y) * chunks_.count[0];
      const Box box = enclose(nth_chunk(chunks_, first), nth_chunk(chunks_, first + chunks_.count[0] - 1));
      const Lattice wanted = intersect(target_.samples, box);
      if (wanted.empty()) continue;
      const bool decoded = codec && decode_whole_row(first, row);
      for (std::int64_t x = 0; x < chunks_.count[0] && !decoded; ++x) {
        if (wanted_in_row_[x]) decode_chunk(first + x, codec, row.from({chunk_edge * x, 0, 0}));
      }
      // The chunks that a wide stride passes over take no room in the row.
      Lattice in_row = wanted;
      in_row.stride[0] /= chunks_.stride[0];
      target_.select(wanted).store(ConstSamples{row.data, row.step}.select({box.lo, {1, 1, 1}, size}, in_row));
    }
  }

  /// False if its chunks must be decoded one by one.
  bool decode_whole_row(std::int64_t first, Samples row) const {
    if (2 * std::count(wanted_in_row_.begin(), wanted_in_row_.end(), true) < chunks_.count[0]) return false;
    const ZfpGroups groups{field_.type, {chunks_.count[0], 1, 1}};
    const Index3 step{(item_of(1, 0) - item_of(0, 0)) * static_cast<std::int64_t>(item_bytes_), 0, 0};
    for (int component = 0; component < field_.components; ++component, row.data += size_of(field_.type)) {
      if (!groups.decode_chunks(rate_, {&items_[item_of(first, component) * item_bytes_], step}, row)) return false;
    }
    return true;
  }

  void decode_chunk(std::int64_t chunk, std::optional<ChunkCodec>& codec, Samples to) const {
    constexpr Index3 shape{chunk_edge, chunk_edge, chunk_edge};
    const std::size_t value_bytes = size_of(field_.type);
    const std::int64_t row_values = chunk_edge * chunks_.count[0] * field_.components;
    for (int component = 0; component < field_.components; ++component, to.data += value_bytes) {
      const std::byte* item = &items_[item_of(chunk, component) * item_bytes_];
      if (codec) {
        codec->decode(item, to.data, {field_.components, row_values, chunk_edge * row_values});
      } else {
        copy_samples(dense(item, shape, value_bytes), to, shape, value_bytes);
      }
    }
  }

  void fill_absent() const {
    for (std::int64_t chunk = 0; chunk < std::ssize(states_); ++chunk) {
      SampleState state = SampleState::complete;
      for (int component = 0; component < field_.components; ++component) {
        state = std::max(state, states_[item_of(chunk, component) / field_.components]);
      }
      if (!is_filled(state)) continue;
      const Lattice samples = intersect(target_.samples, nth_chunk(chunks_, chunk));
      if (samples.empty()) continue;
      target_.select(samples).fill({}, state);
      job_.count(state, samples.volume());
    }
  }

  ReadJob& job_;
  Target target_;
  const Field& field_;
  const ChunkLayout& layout_;
  Lattice chunks_;
  double rate_;
  std::size_t item_bytes_;
  Bytes items_;
  std::vector<SampleState> states_;
  std::vector<bool> wanted_in_row_;
};

}  // namespace

std::size_t ChunkLayout::item_bytes(const Field& field) const {
  return rate > 0 ? bytes_at_rate(rate) : chunk_values * size_of(field.type);
}

void read_chunked(ReadJob& job, const Target& target, const Field& field, const ChunkLayout& layout,
                  const ReadChunks& read_chunks) {
  if (layout.rate > 0 && !is_floating(field.type)) {
    unsupported("field " + in_quotes(field.name) + " has zfp chunks of integers");
  }
  const Index3 size =
      layout.component_box.value_or(tile_size(target.samples, field.components * layout.item_bytes(field)));
  const auto xs = tile_starts(target.samples, 0, size[0]);
  const auto ys = tile_starts(target.samples, 1, size[1]);
  for (const std::int64_t z : tile_starts(target.samples, 2, size[2])) {
    for (const std::int64_t y : ys) {
      for (const std::int64_t x : xs) {
        const Box tile{{x, y, z}, {x + size[0], y + size[1], z + size[2]}};
        const Lattice part = intersect(target.samples, tile);
        const Lattice chunks = chunks_holding(layout.component_box ? lattice_in(tile) : part);
        TileReader(job, target.select(part), field, layout, chunks).read(read_chunks);
      }
    }
  }
}

}  // namespace idx
