#include "write/plan/plan.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>
#include <utility>

#include "core/arithmetic.hpp"
#include "write/plan/patch_lists.hpp"
#include "write/plan/restructure.hpp"
#include "write/plan/tiling.hpp"

namespace idx {
namespace {

constexpr std::int64_t restructuring_turn = -1;
constexpr std::int64_t least_extent_bytes = std::int64_t{8} << 20;
/// The page cache takes aligned requests in larger pieces, which saves a tenth of its time. The hole before the first
/// is worth that in an extent of many times its size.
constexpr std::int64_t cache_piece_bytes = std::int64_t{256} << 10;
constexpr std::int64_t least_aligned_bytes = 64 * cache_piece_bytes;

std::size_t total_bytes(const std::vector<Message>& messages) {
  std::size_t bytes = 0;
  for (const Message& message : messages) bytes += message.bytes;
  return bytes;
}

std::size_t total_bytes(const std::vector<Tile>& tiles, const Header& header) {
  return tiles.empty() ? 0 : tiles.back().offset + bytes_of(tiles.back(), header);
}

std::vector<StoredFields> stored_fields(Selection selection, const Header& header, const Job& job, int digits,
                                        const Box& box) {
  if (selection.empty()) selection = {{job.fields, {{box, header.bits.finest_level()}}}};
  std::vector<StoredFields> stored;
  for (FieldGroup& group : selection) {
    if (group.wanted.empty()) continue;
    stored.push_back({std::move(group.fields), {header.blocking(), box, digits, group.wanted, job.partial}});
  }
  return stored;
}

FileLoad load_of(const Partition& partition, BlockNumber file, const Rounds& rounds) {
  const Header& header = partition.header();
  FileLoad load{intersect(partition.file_samples(file), partition.box())};
  for (const std::vector<Tile>& tiles : rounds) {
    FileLoad::Round round{.bytes = static_cast<std::int64_t>(total_bytes(tiles, header))};
    for (const Tile& tile : tiles) {
      round.sample_bytes += intersect(tile.samples, partition.box()).volume() *
                            static_cast<std::int64_t>(header.fields[tile.field].field.sample_bytes());
    }
    const Lattice midst = intersect(tiles[tiles.size() / 2].samples, partition.box());
    for (int axis = 0; axis < 3; ++axis)
      round.middle[axis] = midst.first[axis] + midst.count[axis] / 2 * midst.stride[axis];
    load.rounds.push_back(round);
  }
  return load;
}

/// A partition's files. All their tiles together would outgrow a rank's memory, so only some files keep theirs.
struct Files {
  std::vector<BlockNumber> numbers;
  std::vector<FileContents> contents;
  std::vector<FileLoad> loads;
  std::vector<Rounds> rounds;
};

/// Keeps the tiles of the files that `rank` has samples for or, without one, of all.
Files cut_files(const Partition& partition, const std::vector<StoredFields>& stored, const Patches& patches,
                std::optional<int> rank, std::int64_t round_bytes) {
  std::vector<Patch> list;
  std::ranges::copy_if(patches.all(), std::back_inserter(list), [&](const Patch& patch) { return rank == patch.rank; });
  const Patches own(std::move(list));
  Files files;
  for (auto& [file, contents] : contents_of_files(partition, stored)) {
    Rounds rounds = rounds_of_file(partition, contents, round_bytes);
    files.numbers.push_back(file);
    files.contents.push_back(std::move(contents));
    files.loads.push_back(load_of(partition, file, rounds));
    const bool fed = !rank || !own.holding(files.loads.back().samples).empty();
    files.rounds.push_back(fed ? std::move(rounds) : Rounds{});
  }
  return files;
}

/// A block is never stored larger than it is raw, so the extents can be laid out before anything is compressed,
/// and their aggregators need not talk. What compression saves stays a hole. `common` has what all extents share.
std::vector<Extent> lay_out_extents(const Extent& common, const Files& files, const std::vector<Share>& shares,
                                    std::int64_t stripe, bool raw) {
  std::vector<Extent> extents(shares.size(), common);
  std::int64_t end = 0;
  for (std::size_t i = 0, first = 0; i < shares.size(); ++i) {
    const Share& share = shares[i];
    const FileLoad& load = files.loads[share.file];
    if (share.file != shares[first].file) first = i;
    if (i == first) end = static_cast<std::int64_t>(table_room_end(common.partition->header()));
    Extent& extent = extents[i];
    for (const std::size_t round : share.rounds) extent.sample_bytes += load.rounds[round].sample_bytes;
    end = round_up(end, load.rounds.size() > 1 ? stripe : page_bytes);
    if (raw && extent.sample_bytes >= least_aligned_bytes) end = round_up(end, round_up(cache_piece_bytes, stripe));
    extent.file = files.numbers[share.file];
    extent.offset = end;
    extent.aggregator = share.aggregator;
    extent.shared = share.rounds.size() < load.rounds.size();
    extent.table_writer = shares[first].aggregator;
    for (const std::size_t round : share.rounds) end += round_up(load.rounds[round].bytes, page_bytes);
  }
  return extents;
}

}  // namespace

std::size_t bytes_of(const Tile& tile, const Header& header) {
  return tile.samples.volume() * header.fields[tile.field].field.sample_bytes();
}

const StoredBlocks& Extent::blocks_of(int field) const {
  const auto has_field = [&](const StoredFields& group) { return std::ranges::binary_search(group.fields, field); };
  return std::ranges::find_if(*stored, has_field)->blocks;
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

std::vector<Share> Planner::share_out(const Partition& partition, const std::vector<FileLoad>& files,
                                      const Patches& patches, const std::vector<int>& hosts) const {
  std::int64_t bytes = 0;
  for (const FileLoad& file : files) {
    for (const FileLoad::Round& round : file.rounds) bytes += round.sample_bytes;
  }
  const bool asked = options_.aggregators > 0;
  const int all = aggregator_count(options_, job_.ranks);
  const auto at_most = [&](std::int64_t count) { return std::clamp<std::int64_t>(count, 1, std::ssize(hosts)); };
  if (job_.sparse()) {
    const std::int64_t fair =
        std::llround(static_cast<double>(bytes) / static_cast<double>(job_.amounts.stored_bytes) * all);
    const std::int64_t count = at_most(asked ? fair : std::min(fair, bytes / least_extent_bytes));
    return share_out_rounds(files, patches, spaced_among(hosts, count), options_.placement);
  }
  const double share = share_of_grid(header_, partitioning_.digits, partition.number());
  const std::int64_t count = at_most(all == job_.ranks ? all : static_cast<std::int64_t>(all * share));
  // Unless a number of aggregators was asked for, files are shared only where they are far too few for the job, as in
  // a dataset that a smaller one created.
  const std::int64_t useful = std::min(count, bytes / least_extent_bytes);
  const std::int64_t unasked = useful >= 4 * std::ssize(files) ? useful : 0;
  return share_out_files(files, patches, spaced_among(hosts, count), asked ? count : unasked, options_.placement);
}

std::vector<Extent> Planner::add_partition(std::int64_t number, PartitionInput input) {
  const auto partition = std::make_shared<const Partition>(header_, partitioning_, number);
  const auto stored = std::make_shared<const std::vector<StoredFields>>(
      stored_fields(std::move(input.selection), header_, job_, partitioning_.digits, partition->box()));
  Patches patches(std::move(input.patches));
  // Restructuring would move the very samples that a sparse step leaves out.
  if (options_.restructure != Restructure::off && !job_.sparse()) patches = restructure(patches, partition->box());
  Files files = cut_files(*partition, *stored, patches, rank_, budget_.round_bytes);
  const std::vector<Share> shares = share_out(*partition, files.loads, patches, input.hosts);
  const Extent common{.partition = partition,
                      .stored = stored,
                      .ranges_writer = partitioning_.digits == 0 ? 0 : shares.front().aggregator,
                      .has_gaps = job_.partial,
                      .blocks_at_once = budget_.blocks_at_once};
  std::vector<Extent> extents =
      lay_out_extents(common, files, shares, job_.stripe_bytes, options_.codec == Codec::none);

  // A rank aggregates at home, so all partitions can run their rounds side by side. One that is nobody's home
  // borrows its ranks, in a turn of its own.
  const std::int64_t turn = input.borrows_hosts ? 1 + number : 0;
  // Coarse files go first. They need the most ranks, which are still in step at the start.
  std::map<int, std::int64_t> rounds_so_far;
  for (std::size_t i = 0; i < shares.size(); ++i) {
    const Share& share = shares[i];
    std::int64_t next = rounds_so_far[share.aggregator];
    rounds_so_far[share.aggregator] += std::ssize(share.rounds);
    Rounds& rounds = files.rounds[share.file];
    if (rounds.empty() && !plans_for(share.aggregator)) continue;
    if (rounds.empty()) rounds = rounds_of_file(*partition, files.contents[share.file], budget_.round_bytes);
    const auto extent = std::make_shared<const Extent>(extents[i]);
    for (const std::size_t round : in_running_order(share, files.loads[share.file], patches))
      add_round({turn, next++}, share.aggregator, rounds[round], patches, extent);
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
      plan.scratch_bytes = 2 * budget_.block_bytes * budget_.blocks_at_once;
    }
    plan.receive_bytes = std::max(plan.receive_bytes, total_bytes(round.receives));
    plan.send_bytes = std::max(plan.send_bytes, std::min<std::size_t>(budget_.round_bytes, total_bytes(round.sends)));
    plan.rounds.push_back(std::move(round));
  }
  return plan;
}

}  // namespace idx
