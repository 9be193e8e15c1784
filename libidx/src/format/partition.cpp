#include "format/partition.hpp"

#include <algorithm>
#include <bit>

#include "core/arithmetic.hpp"
#include "format/file_names.hpp"
#include "format/layout.hpp"
#include "storage/files.hpp"

namespace idx {
namespace {

Header local_header(Header header, int digits, const Box& box) {
  header.bits = Template("V" + header.bits.text().substr(1 + digits));
  header.box = {{}, box.size()};
  Geometry& geometry = header.geometry;
  for (int axis = 0; axis < 3; ++axis) {
    geometry.origin[axis] += static_cast<double>(box.lo[axis]) * geometry.spacing[axis];
    std::vector<double>& lines = geometry.coordinates[axis];
    lines.erase(lines.begin(), lines.begin() + std::min(box.lo[axis], std::ssize(lines)));
  }
  return header;
}

/// The whole blocks among `samples` that reach into the box.
Lattice blocks_meeting(Lattice samples, const Index3& shape, const Box& box) {
  const Lattice inside = intersect(samples, box);
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t first = (inside.first[axis] - samples.first[axis]) / samples.stride[axis];
    samples.first[axis] += (first - first % shape[axis]) * samples.stride[axis];
    samples.count[axis] = round_up(first % shape[axis] + inside.count[axis], shape[axis]);
  }
  return samples;
}

}  // namespace

BlockNumber global_block(int digits, std::int64_t partition, BlockNumber local) {
  const BlockNumber level_start = std::bit_floor(local);
  return (level_start << digits) + partition * level_start + (local - level_start);
}

std::pair<std::int64_t, BlockNumber> local_block(int digits, BlockNumber global) {
  const BlockNumber within_level = global - std::bit_floor(global);
  const BlockNumber level_start = std::bit_floor(global) >> digits;
  return {within_level / level_start, level_start + within_level % level_start};
}

Box partition_box(const Header& header, int digits, std::int64_t partition) {
  Box box{{}, header.bits.stride(digits)};
  for (int level = digits; level > 0; --level, partition /= 2) {
    const int axis = header.bits.axis(level);
    box.lo[axis] += partition % 2 * header.bits.stride(level)[axis];
    box.hi[axis] += partition % 2 * header.bits.stride(level)[axis];
  }
  return intersect(box, header.box);
}

std::vector<std::int64_t> partitions_meeting(const Template& bits, int digits, const Box& box) {
  const Index3 size = bits.stride(digits);
  std::vector<std::int64_t> partitions;
  for (std::int64_t z = box.lo[2] - box.lo[2] % size[2]; z < box.hi[2]; z += size[2]) {
    for (std::int64_t y = box.lo[1] - box.lo[1] % size[1]; y < box.hi[1]; y += size[1]) {
      for (std::int64_t x = box.lo[0] - box.lo[0] % size[0]; x < box.hi[0]; x += size[0]) {
        partitions.push_back(static_cast<std::int64_t>(bits.z_address({x, y, z}) >> (bits.finest_level() - digits)));
      }
    }
  }
  std::ranges::sort(partitions);
  return partitions;
}

Partition::Partition(const Header& header, const Partitioning& partitioning, std::int64_t number)
    : partitioning_(partitioning),
      number_(number),
      box_(partition_box(header, partitioning.digits, number)),
      origin_(numbers_globally() ? Index3{} : box_.lo),
      header_(numbers_globally() ? header : local_header(header, partitioning.digits, box_)),
      blocking_(header_.blocking()),
      files_(header_.bits, header_.bits_per_block + log2_down(header_.blocks_per_file)) {}

Lattice Partition::to_global(Lattice samples) const {
  for (int axis = 0; axis < 3; ++axis) samples.first[axis] += origin_[axis];
  return samples;
}

BlockNumber Partition::block_of(Index3 position) const {
  for (int axis = 0; axis < 3; ++axis) position[axis] -= origin_[axis];
  return blocking_.block_of(position);
}

std::vector<BlockNumber> Partition::files_of(Lattice samples) const {
  for (int axis = 0; axis < 3; ++axis) samples.first[axis] -= origin_[axis];
  std::vector<BlockNumber> files = files_.blocks_holding(samples);
  for (BlockNumber& file : files) file *= header_.blocks_per_file;
  return files;
}

std::vector<BlockNumber> Partition::files_holding(Box box, int level) const {
  const Template& bits = header_.bits;
  return files_of(lattice_in(box, bits.stride(std::clamp(level - skipped_digits(), 0, bits.finest_level()))));
}

std::map<BlockNumber, std::vector<BlockBox>> Partition::stored_by_file(const StoredBlocks& blocks,
                                                                       int last_level) const {
  std::map<BlockNumber, std::vector<BlockBox>> files;
  const int last = std::min(last_level - skipped_digits(), header_.bits.finest_level());
  for (int level = header_.bits_per_block; level <= last; ++level) {
    const Lattice all = to_global(blocking_.level_samples(level));
    for (const Box& box : blocks.boxes_on(level + skipped_digits(), box_)) {
      const Lattice samples = intersect(all, box);
      if (samples.empty()) continue;
      for (const BlockNumber file : files_of(samples))
        files[file].push_back(
            {level, blocks_meeting(file == 0 ? all : file_samples(file), blocking_.shape(level), box)});
    }
  }
  return files;
}

/// Block numbers stay below 2^36, so these never meet a global one.
std::uint64_t Partition::private_number(BlockNumber number) const {
  return std::uint64_t{1} << 63 | static_cast<std::uint64_t>(number_) << 40 | number;
}

std::uint64_t Partition::identity(BlockNumber block) const {
  if (partitioning_.digits == 0) return block;
  if (numbers_globally()) return block >> partitioning_.digits == 0 ? private_number(block) : block;
  return block == 0 ? private_number(block) : global_block(partitioning_.digits, number_, block);
}

std::optional<BlockNumber> Partition::global_file(BlockNumber file) const {
  if (partitioning_.digits == 0) return file;
  const BlockNumber last_merged = numbers_globally() ? (partitioning_.count() - 1) * header_.blocks_per_file : 0;
  return file > last_merged ? std::optional(identity(file)) : std::nullopt;
}

std::string Partition::global_name(BlockNumber global_file) const {
  return FileTemplate(header_.file_template, "").name(global_file);
}

std::string Partition::file_name(BlockNumber file) const {
  const std::optional<BlockNumber> global = global_file(file);
  const bool own_dataset = partitioning_.digits > 0 && partitioning_.index == PartitionIndex::local;
  return global && !own_dataset ? global_name(*global) : partition_prefix(number_) + global_name(file);
}

std::string partition_header_text(const Partition& partition) {
  Header header = partition.header();
  header.file_template = "./" + partition_prefix(partition.number()) + name_of(header.file_template);
  header.time_template.clear();
  header.extension.reset();
  return header_text(header);
}

}  // namespace idx
