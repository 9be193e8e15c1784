#include "write/plan.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "core/arithmetic.hpp"
#include "write/placement.hpp"
#include "write/restructure.hpp"
#include "write/tiling.hpp"

namespace idx {
namespace {

constexpr std::int64_t restructuring_turn = -1;
constexpr std::int64_t least_extent_bytes = std::int64_t{8} << 20;

std::size_t total_bytes(const std::vector<Message>& messages) {
  std::size_t bytes = 0;
  for (const Message& message : messages) bytes += message.bytes;
  return bytes;
}

std::size_t total_bytes(const std::vector<Tile>& tiles, const Header& header) {
  return tiles.empty() ? 0 : tiles.back().offset + bytes_of(tiles.back(), header);
}

std::vector<int> ranks_of(const std::vector<Patch>& patches, bool only_at_home) {
  std::vector<int> ranks;
  for (const Patch& patch : patches) {
    if ((patch.at_home != 0 || !only_at_home) && (ranks.empty() || ranks.back() != patch.rank))
      ranks.push_back(patch.rank);
  }
  return ranks;
}

/// A run of a file's rounds.
struct Part {
  BlockNumber file = 0;
  std::int64_t first_round = 0;
  std::int64_t rounds = 0;
  std::uint64_t offset = 0;
};

/// How many aggregators each file gets: one, and the spare ones go to the files with the most rounds to share.
std::vector<int> count_parts(const std::vector<std::int64_t>& rounds, std::int64_t aggregators) {
  std::vector<int> parts(rounds.size(), 1);
  std::set<std::pair<double, std::size_t>, std::greater<>> busiest;
  for (std::size_t file = 0; file < rounds.size(); ++file) busiest.emplace(rounds[file], file);
  for (std::int64_t spare = aggregators - std::ssize(rounds); spare > 0 && busiest.begin()->first > 1; --spare) {
    const std::size_t file = busiest.extract(busiest.begin()).value().second;
    busiest.emplace(static_cast<double>(rounds[file]) / ++parts[file], file);
  }
  return parts;
}

/// A block is never stored larger than it is raw, so the extents can be laid out before anything is compressed,
/// and their aggregators need not talk. What compression saves stays a hole.
std::vector<Part> cut_file(BlockNumber file, const Rounds& rounds, int count, const Header& header,
                           std::int64_t stripe) {
  std::vector<Part> parts;
  auto end = static_cast<std::int64_t>(table_room_end(header));
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t first = i * std::ssize(rounds) / count;
    const std::int64_t next = (i + 1) * std::ssize(rounds) / count;
    end = round_up(end, rounds.size() > 1 ? stripe : page_bytes);
    parts.push_back({file, first, next - first, static_cast<std::uint64_t>(end)});
    for (std::int64_t round = first; round < next; ++round) {
      end += round_up(static_cast<std::int64_t>(total_bytes(rounds[round], header)), page_bytes);
    }
  }
  return parts;
}

/// Unless a number of aggregators was asked for, files are shared only where they are far too few for the job, as in
/// a dataset that a smaller one created.
std::int64_t unasked_sharers(const Partition& partition, const Job& job, std::int64_t aggregators) {
  const std::int64_t useful =
      std::min(aggregators, partition.box().volume() / (least_extent_bytes / job.sample_bytes(partition.header()) + 1));
  return useful >= 4 * std::ssize(partition.files_holding(partition.box())) ? useful : 0;
}

/// Cuts all files of a partition, for `aggregators` in all.
std::pair<std::vector<Part>, std::vector<Share>> cut_files(const Partition& partition, const Job& job,
                                                           std::int64_t round_bytes, std::int64_t aggregators) {
  const std::vector<BlockNumber> files = partition.files_holding(partition.box());
  std::vector<std::int64_t> rounds(files.size());
  for (std::size_t i = 0; i < files.size(); ++i)
    rounds[i] = std::ssize(rounds_of_file(partition, files[i], job, round_bytes));
  const std::vector<int> counts = count_parts(rounds, aggregators);
  std::vector<Part> parts;
  std::vector<Share> shares;
  for (std::size_t i = 0; i < files.size(); ++i) {
    const Rounds all = rounds_of_file(partition, files[i], job, round_bytes);
    std::ranges::copy(cut_file(files[i], all, counts[i], partition.header(), job.stripe_bytes),
                      std::back_inserter(parts));
    const Lattice samples = intersect(partition.file_samples(files[i]), partition.box());
    for (int part = 0; part < counts[i]; ++part) shares.push_back({samples, part, counts[i]});
  }
  return {std::move(parts), std::move(shares)};
}

}  // namespace

std::size_t bytes_of(const Tile& tile, const Header& header) {
  return tile.samples.volume() * header.fields[tile.field].field.sample_bytes();
}

PlanTotals totals_of(const Plan& plan, int rank) {
  PlanTotals totals;
  std::set<const Extent*> extents;
  std::set<std::pair<std::int64_t, BlockNumber>> files;
  for (const Round& round : plan.rounds) {
    totals.messages += std::ssize(round.sends);
    totals.message_bytes += static_cast<std::int64_t>(total_bytes(round.sends));
    totals.receives += std::ssize(round.receives);
    if (!round.extent) continue;
    extents.insert(round.extent.get());
    if (round.extent->table_writer == rank) files.emplace(round.extent->partition->number(), round.extent->file);
  }
  totals.extents = std::ssize(extents);
  totals.files = std::ssize(files);
  return totals;
}

Planner::Planner(const Header& header, const Options& options, const Job& job, std::optional<int> rank)
    : header_(header),
      options_(options),
      job_(job),
      rank_(rank),
      partitioning_(choose_partitioning(header, options, job)),
      budget_(choose_budget(header, options, job)) {}

void Planner::add_round(RoundKey key, int receiver, const std::vector<Tile>& tiles, const Patches& patches,
                        const std::shared_ptr<const Extent>& extent) {
  std::map<int, Message> by_sender;
  std::vector<int> holders;
  const auto field_of = [&](int index) { return patches[index].field; };
  for (int i = 0; i < std::ssize(tiles); ++i) {
    if (i == 0 || tiles[i].samples != tiles[i - 1].samples) {
      holders = patches.holding(tiles[i].samples);
      std::ranges::stable_sort(holders, {}, field_of);
    }
    for (const int index : std::ranges::equal_range(holders, tiles[i].field, {}, field_of)) {
      const Patch& patch = patches[index];
      if (!plans_for(receiver) && !plans_for(patch.rank)) continue;
      Message& message = by_sender[patch.rank];
      message.pieces.push_back({.source = patch.source, .tile = i, .samples = intersect(tiles[i].samples, patch.box)});
      message.bytes += message.pieces.back().samples.volume() * header_.fields[patch.field].field.sample_bytes();
    }
  }
  for (auto& [sender, message] : by_sender) {
    message.rank = receiver;
    if (sender != receiver && plans_for(sender)) drafts_[sender].rounds[key].sends.push_back(message);
    message.rank = sender;
  }
  if (!plans_for(receiver)) return;
  Round& round = drafts_[receiver].rounds[key];
  round.extent = extent;
  round.tiles = tiles;
  if (auto own = by_sender.extract(receiver)) round.own = std::move(own.mapped().pieces);
  for (auto& [sender, message] : by_sender) round.receives.push_back(std::move(message));
}

Patches Planner::restructure(const Patches& patches, const Box& domain) {
  Restructuring result = plan_restructuring(patches, domain, header_, options_.restructure, budget_);
  for (const auto& [owner, boxes] : result.boxes) {
    if (plans_for(owner)) drafts_[owner].boxes = boxes;
    std::int64_t number = 0;
    for (const auto& slabs :
         group_into_rounds(slabs_of(boxes, header_, budget_.round_bytes), header_, budget_.round_bytes)) {
      add_round({restructuring_turn, number++}, owner, slabs, patches, nullptr);
    }
  }
  return Patches(std::move(result.patches));
}

std::vector<Extent> Planner::add_partition(std::int64_t number, std::vector<Patch> list) {
  // A rank aggregates at home, so all partitions can run their rounds side by side. One that is nobody's home
  // borrows its ranks, in a turn of its own.
  std::vector<int> ranks = ranks_of(list, /*only_at_home=*/true);
  const std::int64_t turn = ranks.empty() ? 1 + number : 0;
  if (ranks.empty()) ranks = ranks_of(list, /*only_at_home=*/false);
  const double share = share_of_grid(header_, partitioning_.digits, number);
  const int all = aggregator_count(options_, job_.ranks);
  const std::int64_t fair = all == job_.ranks ? all : static_cast<std::int64_t>(all * share);
  const std::int64_t count = std::clamp<std::int64_t>(fair, 1, std::ssize(ranks));

  const auto partition = std::make_shared<const Partition>(header_, partitioning_, number);
  Patches patches(std::move(list));
  if (options_.restructure != Restructure::off) patches = restructure(patches, partition->box());
  const auto [parts, shares] = cut_files(*partition, job_, budget_.round_bytes,
                                         options_.aggregators > 0 ? count : unasked_sharers(*partition, job_, count));
  const std::vector<int> aggregators = place_aggregators(shares, patches, ranks, count, options_.placement);

  std::set<BlockNumber> fed;
  for (const Patch& patch : patches.all()) {
    if (rank_ == patch.rank) std::ranges::copy(partition->files_holding(patch.box), std::inserter(fed, fed.end()));
  }
  // Coarse files go first. They need the most ranks, which are still in step at the start.
  std::vector<Extent> extents;
  std::map<int, std::int64_t> rounds_so_far;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Part& part = parts[i];
    extents.push_back({partition, part.file, part.offset, aggregators[i], shares[i].parts > 1,
                       aggregators[i - shares[i].part], partitioning_.digits == 0 ? 0 : aggregators.front()});
    const std::int64_t first =
        std::exchange(rounds_so_far[aggregators[i]], rounds_so_far[aggregators[i]] + part.rounds);
    if (!plans_for(aggregators[i]) && !fed.contains(part.file)) continue;
    const auto extent = std::make_shared<const Extent>(extents.back());
    const Rounds rounds = rounds_of_file(*partition, part.file, job_, budget_.round_bytes);
    for (std::int64_t round = 0; round < part.rounds; ++round) {
      add_round({turn, first + round}, aggregators[i], rounds[part.first_round + round], patches, extent);
    }
  }
  return extents;
}

Plan Planner::finish(int rank) {
  auto draft = drafts_.extract(rank);
  if (!draft) return {};
  Plan plan{.boxes = std::move(draft.mapped().boxes)};
  plan.box_bytes = total_bytes(plan.boxes, header_);
  for (auto& [key, round] : draft.mapped().rounds) {
    round.restructures = key.first == restructuring_turn;
    if (round.extent) {
      plan.tile_bytes = std::max(plan.tile_bytes, total_bytes(round.tiles, header_));
      plan.scratch_bytes = 2 * budget_.block_bytes;
    }
    plan.receive_bytes = std::max(plan.receive_bytes, total_bytes(round.receives));
    plan.send_bytes = std::max(plan.send_bytes, std::min<std::size_t>(budget_.round_bytes, total_bytes(round.sends)));
    plan.rounds.push_back(std::move(round));
  }
  return plan;
}

}  // namespace idx
