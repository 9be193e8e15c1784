#include "write/select/quota.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "core/arithmetic.hpp"
#include "idx/error.hpp"

namespace idx {
namespace {

/// A key is a block's worth in its upper bits. Among equals, lower block numbers go first.
constexpr int number_bits = 36;
constexpr std::uint64_t always = std::numeric_limits<std::uint64_t>::max();

std::uint64_t key_of(double worth, std::uint64_t block) {
  const std::uint64_t worth_bits = std::bit_cast<std::uint32_t>(static_cast<float>(worth)) >> (number_bits - 32);
  return worth_bits << number_bits | ((std::uint64_t{1} << number_bits) - 1 - block);
}

/// Maps the bits of doubles to integers in the same order, and back.
std::int64_t in_order(std::int64_t bits) { return bits < 0 ? bits ^ std::numeric_limits<std::int64_t>::max() : bits; }

/// Halves cannot overflow.
double half_width(const Range& range) { return range.empty() ? 0 : range.max / 2 - range.min / 2; }

}  // namespace

Quota::Quota(const Header& header, const Partitioning& partitioning, const Demand& demand)
    : header_(header), partitioning_(partitioning), demand_(demand) {
  const int finest = header.bits.finest_level();
  const Index3 cell = header.bits.stride(std::max(partitioning.digits, finest - cell_digits));
  // These bound a pyramid's entries, those above the cells included.
  const std::int64_t all_entries = 3 * lattice_in(header.box, cell).volume() + finest;
  const std::int64_t entries_per_block = (power_of_two(sparse_page_digits) + 2)
                                         << std::max(0, header.bits_per_block - cell_digits);
  std::int64_t entry_sizes = 0;
  for (const int field : demand.fields) entry_sizes += most_entry_bytes(header.fields[field].field);
  const bool as_a_whole = all_entries <= entries_per_block ||
                          static_cast<std::uint64_t>(all_entries * entry_sizes) <= demand.resolution.quota / 32;
  pyramid_bytes_ = as_a_whole ? all_entries * entry_sizes : 0;
  for (const int index : demand.fields) {
    const Field& field = header.fields[index].field;
    block_bytes_[index] = (static_cast<std::int64_t>(field.sample_bytes()) << header.bits_per_block) +
                          (as_a_whole ? 0 : entries_per_block * most_entry_bytes(field));
    whole_ranges_[index].resize(field.components);
  }
}

void Quota::add(std::int64_t partition, const std::map<int, std::vector<Coverage>>& wanted,
                const std::vector<Spread>& spreads) {
  const Box box = partition_box(header_, partitioning_.digits, partition);
  std::map<int, Share>& shares = partitions_[partition];
  for (const int field : demand_.fields)
    shares.emplace(field, Share{{header_.blocking(), box, partitioning_.digits, wanted.at(field), false}, {}});
  for (const Spread& spread : spreads) {
    if (!shares.contains(spread.field)) continue;
    whole_ranges_[spread.field][spread.component].include(spread.values);
    auto& nodes = shares.at(spread.field).values[spread.component];
    for (std::uint64_t node = spread.node; node >> partitioning_.digits != 0; node /= 2) {
      Range& range = nodes[node];
      const Range before = range;
      range.include(spread.values);
      if (range == before) break;
    }
  }
}

void Quota::find_whole_ranges(Communicator& communicator) {
  std::vector<std::int64_t> ends;
  for (const auto& [field, ranges] : whole_ranges_) {
    for (const Range& range : ranges) {
      for (const double end : {-range.min, range.max}) ends.push_back(in_order(std::bit_cast<std::int64_t>(end)));
    }
  }
  communicator.reduce(ends, Reduction::maximum);
  auto take_end = [end = ends.begin()]() mutable { return std::bit_cast<double>(in_order(*end++)); };
  for (auto& [field, ranges] : whole_ranges_) {
    for (Range& range : ranges) range = {-take_end(), take_end()};
  }
}

// A node's number, behind a leading 1, is also that of the block whose region it is.
void Quota::walk(int field, const Share& share, std::uint64_t node, const Box& box, const Visit& visit) const {
  const int depth = static_cast<int>(std::bit_width(node)) - 1;
  const int level = depth + header_.bits_per_block + 1;
  if (box.empty() || share.blocks.level_at(box.lo) < level) return;
  double worth = 0;
  for (const auto& [component, nodes] : share.values) {
    const double whole = half_width(whole_ranges_.at(field)[component]);
    if (const auto own = nodes.find(node); own != nodes.end() && whole > 0)
      worth = std::max(worth, half_width(own->second) / whole);
  }
  if (!visit(key_of(worth, node), {box, level})) return;
  const std::array<Box, 2> children = child_boxes(header_.bits, depth, box);
  walk(field, share, 2 * node, children[0], visit);
  walk(field, share, 2 * node + 1, children[1], visit);
}

void Quota::walk(std::int64_t partition, int field, const Share& share, const Visit& visit) const {
  walk(field, share, partitioning_.count() + partition, partition_box(header_, partitioning_.digits, partition), visit);
}

void Quota::add_costs(std::int64_t number, const std::map<int, Share>& shares, std::vector<Cost>& costs) const {
  const Partition partition(header_, partitioning_, number);
  const Blocking blocking = header_.blocking();
  const std::int64_t table_bytes = round_up(static_cast<std::int64_t>(table_room_end(header_)), page_bytes);
  const int first_level = partitioning_.digits + header_.bits_per_block;
  const std::int64_t first_blocks = partitioning_.index == PartitionIndex::global ? partitioning_.digits + 1 : 1;
  // A file is there as soon as its best block is.
  std::map<BlockNumber, std::uint64_t> files;
  for (const BlockNumber file : partition.files_holding(partition.box(), first_level)) files[file] = always;
  for (const auto& [field, share] : shares) {
    const std::int64_t bytes = block_bytes_.at(field);
    costs.push_back({always, first_blocks * bytes});
    walk(number, field, share, [&](std::uint64_t key, const Coverage& region) {
      const Lattice samples = intersect(blocking.level_samples(region.level), region.box);
      if (samples.empty()) return true;
      costs.push_back({key, bytes});
      std::uint64_t& best = files[header_.file_of(partition.block_of(samples.first))];
      best = std::max(best, key);
      return true;
    });
  }
  for (const auto& [file, key] : files) costs.push_back({key, table_bytes});
}

/// Finds the greatest key with which too much is stored, a byte of it at a time, and returns the next.
std::uint64_t Quota::least_key_that_fits(std::vector<Cost> costs, std::int64_t room, Communicator& communicator) {
  std::uint64_t too_low = 0;
  for (int shift = 56; shift >= 0; shift -= 8) {
    std::array<std::int64_t, 256> bytes{};
    for (const Cost& cost : costs) bytes[cost.key >> shift & 0xff] += cost.bytes;
    communicator.reduce(bytes, Reduction::sum);
    int digit = 255;
    while (digit >= 0 && bytes[digit] <= room) room -= bytes[digit--];
    if (digit < 0) return 0;
    too_low |= static_cast<std::uint64_t>(digit) << shift;
    std::erase_if(costs, [&](const Cost& cost) { return cost.key >> shift != too_low >> shift; });
  }
  return too_low + 1;
}

void Quota::decide(Communicator& communicator, const Keep& keep) {
  find_whole_ranges(communicator);
  std::vector<Cost> costs;
  all_or_none(communicator, [&] {
    for (const auto& [number, shares] : partitions_) add_costs(number, shares, costs);
  });
  std::int64_t least = 0;
  for (const Cost& cost : costs) least += cost.key == always ? cost.bytes : 0;
  communicator.reduce({&least, 1}, Reduction::sum);
  const auto quota = static_cast<std::int64_t>(std::min(demand_.resolution.quota, always / 2));
  if (least + pyramid_bytes_ > quota) {
    throw Error(ErrorCode::invalid_argument, "the quota of " + std::to_string(quota) +
                                                 " bytes does not hold the coarsest blocks, which take " +
                                                 std::to_string(least + pyramid_bytes_) + "; raise it");
  }
  const std::uint64_t least_key = least_key_that_fits(std::move(costs), quota - pyramid_bytes_, communicator);
  if (least_key == 0) return;
  all_or_none(communicator, [&] {
    for (const auto& [number, shares] : partitions_) {
      for (const auto& [field, share] : shares) {
        std::vector<Coverage> kept{
            {partition_box(header_, partitioning_.digits, number), partitioning_.digits + header_.bits_per_block}};
        walk(number, field, share, [&](std::uint64_t key, const Coverage& region) {
          if (key >= least_key) kept.push_back(region);
          return key >= least_key;
        });
        keep(number, field, kept);
      }
    }
  });
}

}  // namespace idx
