#include "write/plan/patch_lists.hpp"

#include <algorithm>
#include <iterator>
#include <tuple>

#include "core/arithmetic.hpp"
#include "core/bytes.hpp"
#include "core/collectives.hpp"
#include "write/plan/refinement.hpp"
#include "write/select/demands.hpp"

namespace idx {
namespace {

/// A list spreads through its partition as a tree, so no rank sends it more often than this.
constexpr std::int64_t fan_out = 4;

/// The rank that collects and checks a partition's list. Any rank can name it without knowing who belongs there.
int collector_of(std::int64_t partition, int digits, int ranks) {
  return static_cast<int>(partition * ranks >> digits);
}

std::vector<int> ranks_of(const std::vector<Patch>& patches, bool only_at_home) {
  std::vector<int> ranks;
  for (const Patch& patch : patches) {
    if ((patch.at_home != 0 || !only_at_home) && (ranks.empty() || ranks.back() != patch.rank))
      ranks.push_back(patch.rank);
  }
  return ranks;
}

void append_input(Bytes& bytes, const PartitionInput& input) {
  append_list(bytes, input.patches);
  append_list(bytes, input.hosts);
  append(bytes, input.borrows_hosts);
  for (const FieldGroup& group : input.selection) {
    append_list(bytes, group.fields);
    append_list(bytes, group.wanted);
  }
}

PartitionInput parse_input(std::span<const std::byte> bytes) {
  PartitionInput input{take_all<Patch>(take_list(bytes)), take_all<int>(take_list(bytes)), take<bool>(bytes)};
  while (!bytes.empty())
    input.selection.push_back({take_all<int>(take_list(bytes)), take_all<Coverage>(take_list(bytes))});
  return input;
}

/// A partition's input, and the ranks that its holder still has to pass it on to.
struct Errand {
  std::int64_t partition = 0;
  Bytes input;
  std::vector<int> ranks;
};

void pass_on(const Errand& errand, Mail& mail) {
  const std::int64_t share = divide_up(std::ssize(errand.ranks), fan_out);
  for (auto ranks = std::span(errand.ranks); !ranks.empty();) {
    const auto branch = ranks.first(std::min(share, std::ssize(ranks)));
    Bytes& message = mail[branch.front()];
    append(message, errand.partition);
    append_list(message, errand.input);
    append_list(message, branch.subspan(1));
    ranks = ranks.subspan(branch.size());
  }
}

std::map<std::int64_t, PartitionInput> run_errands(std::vector<Errand> errands, Communicator& communicator) {
  std::map<std::int64_t, PartitionInput> inputs;
  do {
    exchange_mail(
        communicator,
        [&](Mail& mail) {
          for (const Errand& errand : std::exchange(errands, {})) pass_on(errand, mail);
        },
        [&](std::span<const std::byte>& bytes) {
          Errand errand{take<std::int64_t>(bytes), to_bytes(take_list(bytes)), take_all<int>(take_list(bytes))};
          inputs[errand.partition] = parse_input(errand.input);
          if (!errand.ranks.empty()) errands.push_back(std::move(errand));
        });
  } while (communicator.minimum(errands.empty() ? 1 : 0) == 0);
  return inputs;
}

template <class T>
void take_onto(std::vector<T>& list, std::span<const std::byte>& bytes) {
  std::ranges::copy(take_all<T>(take_list(bytes)), std::back_inserter(list));
}

/// Collective. Takes the ranks' patches and surveys to the partitions' collectors.
std::map<std::int64_t, Gathered> gather(const std::vector<Patch>& own, const std::vector<PatchMemory>& memory,
                                        const Header& header, const Job& job, int digits, Communicator& communicator) {
  std::map<std::int64_t, Gathered> gathered;
  const auto write = [&](Mail& mail) {
    if (job.partial) check_partial_patches(own, header, job);
    PatchLists lists = split_among_partitions(own, header, digits);
    // The blocks of a sparse step may lie on a few ranks, so those that have nothing help to write.
    if (const int rank = communicator.rank(); own.empty() && job.sparse())
      lists[(std::int64_t{rank} << digits) / job.ranks].push_back({.rank = rank, .at_home = 1});
    std::map<std::int64_t, Survey> surveys = survey_patches(own, memory, header, job, digits);
    for (const auto& [partition, pieces] : lists) {
      Bytes& message = mail[collector_of(partition, digits, job.ranks)];
      append(message, partition);
      append_list(message, pieces);
      append_list(message, surveys[partition].findings);
      append_list(message, surveys[partition].spreads);
    }
  };
  exchange_mail(communicator, write, [&](std::span<const std::byte>& bytes) {
    Gathered& partition = gathered[take<std::int64_t>(bytes)];
    take_onto(partition.patches, bytes);
    take_onto(partition.survey.findings, bytes);
    take_onto(partition.survey.spreads, bytes);
  });
  return gathered;
}

/// Sorts and checks the lists of all partitions that this rank collects, and drops those that hold no samples.
void check_lists(std::map<std::int64_t, Gathered>& gathered, const Header& header, const Job& job, int digits,
                 int rank) {
  const std::int64_t count = power_of_two(digits);
  for (std::int64_t p = divide_up(rank * count, job.ranks); p < count && collector_of(p, digits, job.ranks) == rank;
       ++p) {
    std::vector<Patch>& patches = gathered[p].patches;
    std::ranges::sort(patches, {}, [](const Patch& patch) { return std::tuple(patch.rank, patch.source); });
    check_no_overlap(patches, header);
    if (!job.partial) check_coverage(patches, partition_box(header, digits, p), job.fields, header);
    if (std::ranges::all_of(patches, &Box::empty, &Patch::box)) gathered.erase(p);
  }
}

}  // namespace

PartitionInput input_of(std::vector<Patch> patches, Selection selection, const Header& header) {
  PartitionInput input{
      .patches = {}, .hosts = ranks_of(patches, /*only_at_home=*/true), .selection = std::move(selection)};
  input.borrows_hosts = input.hosts.empty();
  if (input.borrows_hosts) input.hosts = ranks_of(patches, /*only_at_home=*/false);
  std::erase_if(patches, [](const Patch& patch) { return patch.box.empty(); });
  input.patches = header.refinement_ratios.empty() ? std::move(patches) : visible_parts(patches);
  return input;
}

PatchLists split_among_partitions(const std::vector<Patch>& own, const Header& header, int digits) {
  PatchLists lists;
  std::map<std::int64_t, std::int64_t> held;
  for (const Patch& patch : own) {
    for (const std::int64_t p : partitions_meeting(header.bits, digits, patch.box)) {
      Patch& piece = lists[p].emplace_back(patch);
      piece.box = intersect(patch.box, partition_box(header, digits, p));
      held[p] += cells_covering(piece.box, cell_size(header, piece.refinement)).volume();
    }
  }
  if (held.empty()) return lists;
  const std::int64_t home = std::ranges::max_element(held, {}, [](const auto& entry) { return entry.second; })->first;
  for (Patch& piece : lists[home]) piece.at_home = 1;
  return lists;
}

std::vector<int> fields_of_step(const std::vector<Patch>& own, Communicator& communicator) {
  int count = 0;
  for (const Patch& patch : own) count = std::max(count, patch.field + 1);
  std::vector<std::int64_t> held(-communicator.minimum(-count));
  if (held.empty()) throw Error(ErrorCode::invalid_argument, "no rank put any samples into the step");
  for (const Patch& patch : own) held[patch.field] = 1;
  communicator.reduce(held, Reduction::maximum);
  std::vector<int> fields;
  for (int field = 0; field < std::ssize(held); ++field) {
    if (held[field] != 0) fields.push_back(field);
  }
  return fields;
}

std::map<std::int64_t, PartitionInput> share_patches(const std::vector<Patch>& own,
                                                     const std::vector<PatchMemory>& memory, const Header& header,
                                                     Job& job, const Partitioning& partitioning,
                                                     Communicator& communicator) {
  std::map<std::int64_t, Gathered> gathered = gather(own, memory, header, job, partitioning.digits, communicator);
  all_or_none(communicator, [&] { check_lists(gathered, header, job, partitioning.digits, communicator.rank()); });
  std::map<std::int64_t, Selection> selections;
  if (job.sparse()) {
    selections = select_blocks(gathered, header, partitioning, job, communicator);
    job.stored = gather_selections(selections, communicator);
  }
  std::vector<Errand> errands;
  all_or_none(communicator, [&] {
    for (auto& [number, partition] : std::exchange(gathered, {})) {
      errands.push_back({number, {}, ranks_of(partition.patches, /*only_at_home=*/false)});
      append_input(errands.back().input, input_of(std::move(partition.patches), std::move(selections[number]), header));
    }
  });
  return run_errands(std::move(errands), communicator);
}

}  // namespace idx
