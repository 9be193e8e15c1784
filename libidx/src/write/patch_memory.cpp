#include "write/patch_memory.hpp"

#include <algorithm>

#include "core/laid_out.hpp"

namespace idx {
namespace {

/// Taking a few rows through all blocks reads the caller's memory as a few streams, which the CPU prefetches well,
/// and writes runs of several cache lines. It is a third faster than taking one row at a time.
constexpr std::int64_t rows_at_once = 4;

/// Copies rows that lie in one row of blocks. The copy's axes are: x within a block, y, and the block.
void deposit_rows(const ConstSamples& from, const Samples& first_block, std::int64_t first_x, const Index3& count,
                  std::int64_t block_width, std::int64_t block_bytes, std::size_t run_bytes) {
  for (std::int64_t x = 0; x < count[0];) {
    const std::int64_t within = (first_x + x) % block_width;
    const std::int64_t width = std::min(block_width - within, count[0] - x);
    const std::int64_t blocks = width == block_width ? (count[0] - x) / block_width : 1;
    std::byte* to = first_block.from({within, 0, 0}).data + (first_x + x) / block_width * block_bytes;
    copy_samples({from.from({x, 0, 0}).data, {from.step[0], from.step[1], from.step[0] * block_width}},
                 {to, {first_block.step[0], first_block.step[1], block_bytes}}, {width, count[1], blocks}, run_bytes);
    x += width * blocks;
  }
}

}  // namespace

PatchMemory::PatchMemory(const Field& field, const Box& box, std::span<const std::byte> bytes,
                         const MemoryLayout& layout)
    : samples_(lattice_in(box)), sample_bytes_(field.sample_bytes()) {
  const auto array = lay_out(field, box.size(), bytes, layout);
  memory_ = array.memory;
  run_bytes_ = array.run_bytes;
  run_step_ = array.run_step;
}

PatchMemory::PatchMemory(const Field& field, const Lattice& samples, const std::byte* bytes)
    : samples_(samples),
      memory_(dense(bytes, samples.count, field.sample_bytes())),
      sample_bytes_(field.sample_bytes()),
      run_bytes_(sample_bytes_) {}

ConstSamples PatchMemory::run(int index, const Lattice& part) const {
  ConstSamples selected = memory_.select(samples_, part);
  selected.data += index * run_step_;
  return selected;
}

std::size_t PatchMemory::pack(const Lattice& part, std::byte* out) const {
  for (int i = 0; i < runs(); ++i) {
    copy_samples(run(i, part), dense(out + i * run_bytes_, part.count, sample_bytes_), part.count, run_bytes_);
  }
  return part.volume() * sample_bytes_;
}

void PatchMemory::deposit(const Lattice& part, const Tile& tile, std::byte* blocks) const {
  const Index3& shape = tile.block_shape;
  const auto block_bytes = static_cast<std::int64_t>(shape[0] * shape[1] * shape[2] * sample_bytes_);
  Index3 start{};
  Index3 block_count{};
  for (int axis = 0; axis < 3; ++axis) {
    start[axis] = (part.first[axis] - tile.samples.first[axis]) / tile.samples.stride[axis];
    block_count[axis] = tile.samples.count[axis] / shape[axis];
  }
  const Samples block_starts = dense(blocks, block_count, block_bytes);
  for (std::int64_t z = 0; z < part.count[2]; ++z) {
    for (std::int64_t y = 0; y < part.count[1];) {
      const Index3 at{0, start[1] + y, start[2] + z};
      const std::int64_t rows = std::min({shape[1] - at[1] % shape[1], part.count[1] - y, rows_at_once});
      std::byte* first_block = block_starts.from({0, at[1] / shape[1], at[2] / shape[2]}).data;
      for (int i = 0; i < runs(); ++i) {
        const Samples to = dense(first_block + i * run_bytes_, shape, sample_bytes_);
        deposit_rows(run(i, part).from({0, y, z}), to.from({0, at[1] % shape[1], at[2] % shape[2]}), start[0],
                     {part.count[0], rows, 1}, shape[0], block_bytes, run_bytes_);
      }
      y += rows;
    }
  }
}

}  // namespace idx
