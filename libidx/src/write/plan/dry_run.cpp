#include "idx/dry_run.hpp"

#include <algorithm>
#include <set>

#include "core/checks.hpp"
#include "format/chunks.hpp"
#include "idx/error.hpp"
#include "write/encode/codec_choice.hpp"
#include "write/plan/chunk_plan.hpp"
#include "write/plan/patch_lists.hpp"
#include "write/plan/plan.hpp"
#include "write/publish/new_header.hpp"
#include "write/select/demands.hpp"

namespace idx {
namespace {

/// In the list, and in its index.
constexpr std::size_t patch_bytes = sizeof(Patch) + 2 * sizeof(Box) + sizeof(int);
constexpr std::int64_t most_ranks = std::int64_t{1} << 24;

void check_setup(const DryRunSetup& setup) {
  if (std::ranges::min(setup.size) < 1 || std::ranges::min(setup.ranks) < 1)
    refuse("the size and the ranks must be positive");
  if (Box{{}, setup.ranks}.volume() > most_ranks)
    refuse("at most " + std::to_string(most_ranks) + " ranks can be planned");
  if (setup.fields.empty()) refuse("there must be a field");
  if (!setup.options.resolution.rules.empty())
    refuse("value rules need the values, which a plan does not have; give regions or a quota in their place");
}

/// One field's. Ranks that get no samples have none.
std::vector<Patch> even_patches(const DryRunSetup& setup) {
  std::vector<Patch> patches;
  for (int rank = 0; rank < Box{{}, setup.ranks}.volume(); ++rank) {
    Patch patch{.rank = rank};
    std::int64_t rest = rank;
    for (int axis = 0; axis < 3; rest /= setup.ranks[axis++]) {
      const std::int64_t parts = setup.ranks[axis];
      const auto cut = [&](std::int64_t i) {
        return setup.size[axis] / parts * i + setup.size[axis] % parts * i / parts;
      };
      patch.box.lo[axis] = cut(rest % parts);
      patch.box.hi[axis] = cut(rest % parts + 1);
    }
    if (!patch.box.empty()) patches.push_back(patch);
  }
  return patches;
}

std::vector<Patch> for_all_fields(const std::vector<Patch>& patches, const Job& job) {
  std::vector<Patch> all;
  for (Patch patch : patches) {
    for (const int field : job.fields) {
      patch.field = patch.source = field;
      all.push_back(patch);
    }
  }
  return all;
}

std::size_t bytes_of_plan(const Plan& plan) {
  std::size_t bytes = 0;
  for (const Round& round : plan.rounds) {
    bytes += sizeof(Round) + round.tiles.size() * sizeof(Tile) + round.own.size() * sizeof(Piece);
    for (const auto* messages : {&round.sends, &round.receives}) {
      for (const Message& message : *messages) bytes += sizeof(Message) + message.pieces.size() * sizeof(Piece);
    }
  }
  return bytes;
}

class Tally {
 public:
  Tally(const Header& header, const Options& options, const Job& job) : header_(header), options_(options), job_(job) {}

  void add_partition(const std::vector<Extent>& extents) {
    ++result_.partitions;
    const Partition& partition = *extents.front().partition;
    const int digits = header_.bits.finest_level() - partition.header().bits.finest_level();
    for (std::size_t i = 0; i < extents.size(); ++i) {
      const BlockNumber file = extents[i].file;
      const int level = std::min(header_.bits.finest_level(),
                                 digits + partition.blocking().level(file + header_.blocks_per_file - 1));
      aggregators_[level].insert(extents[i].aggregator);
      if (i == 0 || extents[i - 1].file != file) ++files_[level];
      result_.sample_bytes += extents[i].sample_bytes;
      if (!partition.global_file(file)) result_.merge_bytes += extents[i].sample_bytes;
    }
  }

  void add_rank(int rank, const Plan& plan, std::int64_t known_patches) {
    const PlanTotals totals = totals_of(plan, rank);
    result_.files += totals.files;
    result_.aggregators += totals.extents > 0 ? 1 : 0;
    add(result_.known_patches, known_patches);
    add(result_.messages_sent, totals.messages);
    add(result_.messages_received, totals.receives);
    add(result_.bytes_sent, totals.message_bytes);
    add(result_.memory_bytes,
        static_cast<std::int64_t>(plan.buffer_bytes() + bytes_of_plan(plan) + known_patches * patch_bytes));
  }

  DryRun finish(int partition_digits) {
    result_.bits = header_.bits;
    result_.bits_per_block = header_.bits_per_block;
    result_.blocks_per_file = header_.blocks_per_file;
    result_.final_files = final_files(partition_digits);
    for (const auto& [level, ranks] : aggregators_) {
      std::set<std::int64_t> ranges;
      for (const int rank : ranks) ranges.insert(rank * std::ssize(ranks) / job_.ranks);
      result_.levels.push_back({level, files_[level], std::ssize(ranks),
                                static_cast<double>(ranges.size()) / static_cast<double>(ranks.size())});
    }
    return result_;
  }

 private:
  void add(PerRank& figure, std::int64_t value) const {
    figure.mean += static_cast<double>(value) / job_.ranks;
    figure.most = std::max(figure.most, value);
  }

  std::int64_t merged_files() const {
    const Partition whole(header_, {}, 0);
    if (!job_.sparse()) return std::ssize(whole.files_holding(header_.box));
    std::set<BlockNumber> files;
    for (const auto& [field, stored] : job_.stored) {
      for (const auto& [file, boxes] : whole.stored_by_file({header_.blocking(), header_.box, 0, stored, false}))
        files.insert(file);
    }
    return std::ssize(files);
  }

  std::int64_t final_files(int digits) const {
    constexpr std::int64_t record_and_ranges = 2;
    if (digits == 0) return result_.files + record_and_ranges;
    const bool local = options_.index == PartitionIndex::local;
    const bool own_ranges = choose_pyramid(header_, options_, job_).cell_depth > digits;
    const std::int64_t blocks = options_.merge && !local ? merged_files() : result_.files;
    return blocks + record_and_ranges + result_.partitions * ((own_ranges ? 1 : 0) + (local ? 1 : 0));
  }

  const Header& header_;
  const Options& options_;
  const Job& job_;
  DryRun result_;
  std::map<int, std::set<int>> aggregators_;
  std::map<int, std::int64_t> files_;
};

/// Without values, a quota finds that the fields vary alike everywhere.
std::map<std::int64_t, Selection> select_in(const PatchLists& lists, const Header& header,
                                            const Partitioning& partitioning, Job& job) {
  if (!job.sparse()) return {};
  std::map<std::int64_t, Gathered> partitions;
  for (const auto& [number, list] : lists) partitions[number] = {};
  const auto communicator = single_process();
  auto selections = select_blocks(partitions, header, partitioning, job, *communicator);
  job.stored = gather_selections(selections, *communicator);
  return selections;
}

}  // namespace

DryRun dry_run(const DryRunSetup& setup) {
  check_setup(setup);
  Header header;
  header.box = {{}, setup.size};
  header.extension.emplace();
  Job job{.ranks = static_cast<int>(Box{{}, setup.ranks}.volume())};
  for (const Field& field : setup.fields) declare_field(header.fields, field, setup.options);
  for (int field = 0; field < std::ssize(header.fields); ++field) job.fields.push_back(field);
  check_resolutions(header, setup.options, {});
  job.demands = demands_of(header, setup.options, {}, job.fields);
  job.put_bytes = header.box.volume() * job.sample_bytes(header);
  fix_codecs(header, setup.options, job);
  const std::vector<Patch> patches = even_patches(setup);
  choose_layout(header, setup.options, job, digits_following_ranks(setup.size, patches, std::identity{}), "plan");
  check_limits(header);

  const Partitioning partitioning = choose_partitioning(header, setup.options, job);
  PatchLists lists;
  std::vector<std::int64_t> last_partition(job.ranks);
  for (const Patch& patch : patches) {
    for (const auto& [partition, pieces] : split_among_partitions({patch}, header, partitioning.digits)) {
      lists[partition].push_back(pieces.front());
      last_partition[patch.rank] = partition;
    }
  }
  std::map<std::int64_t, Selection> selections = select_in(lists, header, partitioning, job);
  const Header blocks = block_header(header);
  const Options options = with_partitions_fixed(header, setup.options, job);
  Planner planner(blocks, options, job, std::nullopt);
  // A rank's plan is counted and dropped as soon as it is complete, so memory follows a partition's size.
  Tally tally(header, setup.options, job);
  std::vector<std::int64_t> known(job.ranks);
  for (const auto& [partition, list] : lists) {
    PartitionInput input = input_of(for_all_fields(list, job), selections[partition], header);
    if (header.rate > 0) input.patches = chunk_patches(std::move(input.patches));
    tally.add_partition(planner.add_partition(partition, std::move(input)));
    for (const Patch& patch : list) {
      known[patch.rank] += std::ssize(list) * std::ssize(job.fields);
      if (last_partition[patch.rank] == partition)
        tally.add_rank(patch.rank, planner.finish(patch.rank), known[patch.rank]);
    }
  }
  return tally.finish(partitioning.digits);
}

}  // namespace idx
