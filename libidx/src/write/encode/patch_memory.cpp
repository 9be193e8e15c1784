#include "write/encode/patch_memory.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"

namespace idx {
namespace {

/// Copies rows that lie in one row of blocks. The copy's axes are: x within a block, the block, and y. So it reads the
/// caller's memory in order, which is twice as fast as filling one block after the other.
void deposit_rows(const ConstSamples& from, const Samples& first_block, std::int64_t first_x, const Index3& count,
                  std::int64_t block_width, std::int64_t block_bytes, std::size_t run_bytes) {
  for (std::int64_t x = 0; x < count[0];) {
    const std::int64_t within = (first_x + x) % block_width;
    const std::int64_t width = std::min(block_width - within, count[0] - x);
    const std::int64_t blocks = width == block_width ? (count[0] - x) / block_width : 1;
    std::byte* to = first_block.from({within, 0, 0}).data + (first_x + x) / block_width * block_bytes;
    copy_samples({from.from({x, 0, 0}).data, {from.step[0], from.step[0] * block_width, from.step[1]}},
                 {to, {first_block.step[0], block_bytes, first_block.step[1]}}, {width, blocks, count[1]}, run_bytes);
    x += width * blocks;
  }
}

/// Along one axis: `count` evenly spaced cells, which go to evenly spaced samples.
struct Series {
  std::int64_t first_cell = 0;
  std::int64_t cell_step = 0;
  std::int64_t first_sample = 0;
  std::int64_t sample_step = 1;
  std::int64_t count = 0;
};

/// Cuts one axis of `part` into as few series as it can: one for each cell, or for each place within a cell.
std::vector<Series> series_along(int axis, const Lattice& cells, const Lattice& part) {
  const std::int64_t size = cells.stride[axis];
  const std::int64_t stride = part.stride[axis];
  const std::int64_t count = part.count[axis];
  const auto offset = [&](std::int64_t i) { return part.first[axis] + i * stride - cells.first[axis]; };
  const std::int64_t per_cell = std::max<std::int64_t>(1, size / stride);
  std::vector<Series> series;
  if (per_cell * per_cell <= count) {
    for (std::int64_t i = 0; i < per_cell; ++i)
      series.push_back({offset(i) / size, per_cell * stride / size, i, per_cell, divide_up(count - i, per_cell)});
    return series;
  }
  for (std::int64_t i = 0; i < count; i += series.back().count)
    series.push_back({offset(i) / size, 0, i, 1, std::min(count - i, divide_up(size - offset(i) % size, stride))});
  return series;
}

}  // namespace

PatchMemory::PatchMemory(const Field& field, const Box& box, const LaidOut<const std::byte>& array,
                         const Index3& cell_size)
    : samples_{box.lo, cell_size, box.size()},
      memory_(array.memory),
      sample_bytes_(field.sample_bytes()),
      run_bytes_(array.run_bytes),
      run_step_(array.run_step) {
  for (int axis = 0; axis < 3; ++axis) samples_.first[axis] *= cell_size[axis];
}

PatchMemory::PatchMemory(const Field& field, const Box& box, Step::Supplier supplier)
    : PatchMemory(field, lattice_in(box), nullptr) {
  supply_ = std::make_shared<Supply>(Supply{std::move(supplier)});
}

PatchMemory::PatchMemory(std::size_t sample_bytes, const Lattice& samples, const std::byte* bytes)
    : samples_(samples),
      memory_(dense(bytes, samples.count, sample_bytes)),
      sample_bytes_(sample_bytes),
      run_bytes_(sample_bytes_) {}

ConstSamples PatchMemory::run(int index, const Lattice& part) const {
  ConstSamples selected = memory_.select(samples_, part);
  selected.data += index * run_step_;
  return selected;
}

void PatchMemory::pack_supplied(const Lattice& part, std::byte* out) const {
  const std::span bytes(out, part.volume() * sample_bytes_);
  try {
    if (!supply_->failure && !bytes.empty()) supply_->supplier(part, bytes);
  } catch (...) {
    supply_->failure = std::current_exception();
  }
  if (supply_->failure) std::ranges::fill(bytes, std::byte{});
}

void PatchMemory::check_supply() const {
  if (supply_ && supply_->failure) std::rethrow_exception(supply_->failure);
}

bool PatchMemory::repeats(const Lattice& part) const {
  const auto along = [&](int axis) { return part.count[axis] > 1 && part.stride[axis] < samples_.stride[axis]; };
  return along(0) || along(1) || along(2);
}

void PatchMemory::pack_repeating(const Lattice& part, std::byte* out) const {
  const std::vector<Series> xs = series_along(0, samples_, part);
  const std::vector<Series> ys = series_along(1, samples_, part);
  for (const Series& z : series_along(2, samples_, part)) {
    for (const Series& y : ys) {
      for (const Series& x : xs) {
        ConstSamples from = memory_.from({x.first_cell, y.first_cell, z.first_cell});
        Samples to = dense(out, part.count, sample_bytes_).from({x.first_sample, y.first_sample, z.first_sample});
        from.step = {from.step[0] * x.cell_step, from.step[1] * y.cell_step, from.step[2] * z.cell_step};
        to.step = {to.step[0] * x.sample_step, to.step[1] * y.sample_step, to.step[2] * z.sample_step};
        for (int i = 0; i < runs(); ++i) {
          copy_samples({from.data + i * run_step_, from.step}, {to.data + i * run_bytes_, to.step},
                       {x.count, y.count, z.count}, run_bytes_);
        }
      }
    }
  }
}

std::size_t PatchMemory::pack(const Lattice& part, std::byte* out) const {
  if (supply_) {
    pack_supplied(part, out);
  } else if (repeats(part)) {
    pack_repeating(part, out);
  } else {
    for (int i = 0; i < runs(); ++i)
      copy_samples(run(i, part), dense(out + i * run_bytes_, part.count, sample_bytes_), part.count, run_bytes_);
  }
  return part.volume() * sample_bytes_;
}

void PatchMemory::deposit(const Lattice& part, const Tile& tile, std::byte* blocks) const {
  if (supply_) {
    Bytes values(part.volume() * sample_bytes_);
    pack_supplied(part, values.data());
    return PatchMemory(sample_bytes_, part, values.data()).deposit(part, tile, blocks);
  }
  if (repeats(part)) {
    Lattice plane{part.first, part.stride, {part.count[0], part.count[1], 1}};
    Bytes values(plane.volume() * sample_bytes_);
    for (std::int64_t z = 0; z < part.count[2]; ++z, plane.first[2] += plane.stride[2]) {
      if (z == 0 || plane.first[2] % samples_.stride[2] < plane.stride[2]) pack(plane, values.data());
      PatchMemory(sample_bytes_, plane, values.data()).deposit(plane, tile, blocks);
    }
    return;
  }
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
      const std::int64_t rows = std::min(shape[1] - at[1] % shape[1], part.count[1] - y);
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
