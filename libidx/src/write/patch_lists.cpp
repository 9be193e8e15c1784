#include "write/patch_lists.hpp"

#include <algorithm>
#include <iterator>
#include <tuple>

#include "core/arithmetic.hpp"
#include "core/bytes.hpp"
#include "core/collectives.hpp"

namespace idx {
namespace {

/// A list spreads through its partition as a tree, so no rank sends it more often than this.
constexpr std::int64_t fan_out = 4;

/// The rank that collects and checks a partition's list. Any rank can name it without knowing who belongs there.
int collector_of(std::int64_t partition, int digits, int ranks) {
  return static_cast<int>(partition * ranks >> digits);
}

/// A list, and the ranks that its holder still has to pass it on to.
struct Errand {
  std::int64_t partition = 0;
  std::vector<Patch> patches;
  std::vector<int> ranks;
};

std::vector<Errand> check_lists(PatchLists lists, const Header& header, const Job& job, int digits, int rank) {
  std::vector<Errand> errands;
  const std::int64_t count = power_of_two(digits);
  for (std::int64_t p = divide_up(rank * count, job.ranks); p < count && collector_of(p, digits, job.ranks) == rank;
       ++p) {
    const Box box = partition_box(header, digits, p);
    if (box.empty()) continue;
    Errand errand{.partition = p, .patches = std::move(lists[p])};
    std::ranges::sort(errand.patches, {}, [](const Patch& patch) { return std::tuple(patch.rank, patch.source); });
    check_coverage(Patches(errand.patches), box, job.fields, header);
    for (const Patch& patch : errand.patches) {
      if (errand.ranks.empty() || errand.ranks.back() != patch.rank) errand.ranks.push_back(patch.rank);
    }
    errands.push_back(std::move(errand));
  }
  return errands;
}

void pass_on(const Errand& errand, Mail& mail) {
  const std::int64_t share = divide_up(std::ssize(errand.ranks), fan_out);
  for (auto ranks = std::span(errand.ranks); !ranks.empty();) {
    const auto branch = ranks.first(std::min(share, std::ssize(ranks)));
    Bytes& message = mail[branch.front()];
    append(message, errand.partition);
    append_list(message, errand.patches);
    append_list(message, branch.subspan(1));
    ranks = ranks.subspan(branch.size());
  }
}

}  // namespace

PatchLists split_among_partitions(const std::vector<Patch>& own, const Header& header, int digits) {
  PatchLists lists;
  std::map<std::int64_t, std::int64_t> held;
  for (const Patch& patch : own) {
    for (const std::int64_t p : partitions_meeting(header.bits, digits, patch.box)) {
      Patch& piece = lists[p].emplace_back(patch);
      piece.box = intersect(patch.box, partition_box(header, digits, p));
      held[p] += piece.box.volume();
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

PatchLists share_patches(const std::vector<Patch>& own, const Header& header, const Job& job, int digits,
                         Communicator& communicator) {
  PatchLists collected;
  exchange_mail(
      communicator,
      [&](Mail& mail) {
        for (const auto& [partition, pieces] : split_among_partitions(own, header, digits)) {
          Bytes& message = mail[collector_of(partition, digits, job.ranks)];
          append(message, partition);
          append_list(message, pieces);
        }
      },
      [&](std::span<const std::byte>& bytes) {
        std::vector<Patch>& list = collected[take<std::int64_t>(bytes)];
        std::ranges::copy(take_all<Patch>(take_list(bytes)), std::back_inserter(list));
      });
  std::vector<Errand> errands;
  all_or_none(communicator,
              [&] { errands = check_lists(std::move(collected), header, job, digits, communicator.rank()); });

  PatchLists lists;
  do {
    exchange_mail(
        communicator,
        [&](Mail& mail) {
          for (const Errand& errand : std::exchange(errands, {})) pass_on(errand, mail);
        },
        [&](std::span<const std::byte>& bytes) {
          Errand errand{take<std::int64_t>(bytes), take_all<Patch>(take_list(bytes)), take_all<int>(take_list(bytes))};
          lists[errand.partition] = errand.patches;
          if (!errand.ranks.empty()) errands.push_back(std::move(errand));
        });
  } while (communicator.minimum(errands.empty() ? 1 : 0) == 0);
  return lists;
}

}  // namespace idx
