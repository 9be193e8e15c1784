#include "write/plan.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "idx/error.hpp"
#include "write/placement.hpp"
#include "write/tiling.hpp"

namespace idx {
namespace {

/// Large enough for a parallel file system's stripes, and small enough to stay in cache until it is written.
constexpr std::int64_t usual_round_bytes = std::int64_t{4} << 20;

std::int64_t widest_block(const Header& header, const Patches& patches) {
  std::size_t widest = 0;
  for (const int field : patches.fields()) widest = std::max(widest, header.fields[field].field.sample_bytes());
  return static_cast<std::int64_t>(widest) << header.bits_per_block;
}

/// Two blocks are scratch. Of the rest, a quarter each goes to tiles, received bytes, sent bytes and bookkeeping.
std::int64_t choose_round_bytes(std::uint64_t memory_limit, std::int64_t block_bytes) {
  const auto least = static_cast<std::uint64_t>(least_blocks_in_memory * block_bytes);
  if (memory_limit < least) {
    throw Error(ErrorCode::invalid_argument, "memory_limit=" + std::to_string(memory_limit) +
                                                 " is too small for these blocks; the least that works is " +
                                                 std::to_string(least));
  }
  const auto share = static_cast<std::int64_t>((memory_limit - 2 * block_bytes) / 4);
  return std::max(block_bytes, std::min(share, usual_round_bytes));
}

class Planner {
 public:
  Planner(const Header& header, const Patches& patches, int rank) : header_(header), patches_(patches), rank_(rank) {}

  /// Notes this rank's part in one of `aggregator`'s rounds.
  void add(std::int64_t number, BlockNumber file, const std::vector<Tile>& tiles, int aggregator) {
    std::map<int, Message> by_sender = messages(tiles, aggregator == rank_);
    if (by_sender.empty()) return;
    Round& round = rounds_[number];
    if (aggregator != rank_) {
      round.sends.push_back(std::move(by_sender.at(rank_)));
      round.sends.back().rank = aggregator;
      return;
    }
    round.file = file;
    round.tiles = tiles;
    for (auto& [sender, message] : by_sender) {
      if (sender == rank_) {
        round.own = std::move(message.pieces);
      } else {
        round.receives.push_back(std::move(message));
      }
    }
  }

  Plan finish(std::size_t round_bytes) {
    Plan plan;
    for (auto& [number, round] : rounds_) {
      if (!round.tiles.empty()) {
        plan.tile_bytes = std::max(plan.tile_bytes, round.tiles.back().offset + bytes_of(round.tiles.back(), header_));
      }
      plan.receive_bytes = std::max(plan.receive_bytes, total_bytes(round.receives));
      plan.send_bytes = std::max(plan.send_bytes, std::min(round_bytes, total_bytes(round.sends)));
      plan.rounds.push_back(std::move(round));
    }
    return plan;
  }

 private:
  static std::size_t total_bytes(const std::vector<Message>& messages) {
    std::size_t bytes = 0;
    for (const Message& message : messages) bytes += message.bytes;
    return bytes;
  }

  std::map<int, Message> messages(const std::vector<Tile>& tiles, bool from_all_ranks) const {
    std::map<int, Message> by_sender;
    std::vector<int> holders;
    for (int i = 0; i < std::ssize(tiles); ++i) {
      if (i == 0 || tiles[i].samples != tiles[i - 1].samples) holders = patches_.holding(tiles[i].samples);
      for (const int index : holders) {
        const Patch& patch = patches_[index];
        if (patch.field != tiles[i].field || (!from_all_ranks && patch.rank != rank_)) continue;
        Message& message = by_sender[patch.rank];
        message.rank = patch.rank;
        message.pieces.push_back({.patch = index, .tile = i, .samples = intersect(tiles[i].samples, patch.box)});
        message.bytes += message.pieces.back().samples.volume() * header_.fields[patch.field].field.sample_bytes();
      }
    }
    return by_sender;
  }

  const Header& header_;
  const Patches& patches_;
  int rank_;
  std::map<std::int64_t, Round> rounds_;
};

}  // namespace

Plan plan_write(const Header& header, const Options& options, const Patches& patches, int rank, int ranks) {
  const std::int64_t block_bytes = widest_block(header, patches);
  const std::int64_t round_bytes = choose_round_bytes(options.memory_limit, block_bytes);
  const Tiling tiling(header, patches.fields(), round_bytes);
  const int aggregators = options.aggregators > 0 ? std::min(options.aggregators, ranks) : ranks;
  const std::map<BlockNumber, int> placement = place_aggregators(tiling, header.box, patches, ranks, aggregators);

  std::set<BlockNumber> fed;
  for (const Patch& patch : patches.all()) {
    if (patch.rank != rank) continue;
    for (const BlockNumber file : tiling.files_holding(patch.box)) fed.insert(file);
  }
  // The aggregators that this rank deals with, and how many rounds each has had so far.
  std::map<int, std::int64_t> rounds_of{{rank, 0}};
  for (const BlockNumber file : fed) rounds_of[placement.at(file)] = 0;

  // Coarse files go first. They need the most ranks, which are still in step at the start.
  Planner planner(header, patches, rank);
  for (const auto& [file, aggregator] : placement) {
    const auto counted = rounds_of.find(aggregator);
    if (counted == rounds_of.end()) continue;
    for (const std::vector<Tile>& tiles : tiling.rounds(file)) {
      if (aggregator == rank || fed.contains(file)) planner.add(counted->second, file, tiles, aggregator);
      ++counted->second;
    }
  }
  Plan plan = planner.finish(round_bytes);
  plan.files = std::ssize(placement);
  plan.block_bytes = block_bytes;
  return plan;
}

}  // namespace idx
