#include "write/step_report.hpp"

#include <algorithm>
#include <cmath>

#include "core/bytes.hpp"

namespace idx {
namespace {

void add_up_plans(const Plan& plan, Communicator& communicator, CommitReport& report) {
  const PlanTotals own = totals_of(plan, communicator.rank());
  std::array<std::int64_t, 4> sums{own.files, own.extents > 0 ? 1 : 0, report.messages + own.messages,
                                   static_cast<std::int64_t>(report.message_bytes) + own.message_bytes};
  communicator.reduce(sums, Reduction::sum);
  std::tie(report.files, report.aggregators, report.messages, report.message_bytes) = std::tuple_cat(sums);
}

void take_slowest(CommitTimes& times, Communicator& communicator) {
  const std::array phases{&times.plan,  &times.restructure, &times.exchange, &times.encode,  &times.write,
                          &times.merge, &times.publish,     &times.stage,    &times.blocked, &times.total};
  std::array<std::int64_t, phases.size()> most{};
  std::ranges::transform(phases, most.begin(), [](const double* seconds) { return std::llround(*seconds * 1e9); });
  communicator.reduce(most, Reduction::maximum);
  for (std::size_t i = 0; i < phases.size(); ++i) *phases[i] = static_cast<double>(most[i]) / 1e9;
}

}  // namespace

StepFacts complete_report(const StepPlan& plan, const StepRecord& record, Communicator& communicator,
                          CommitReport& report) {
  const Job& job = plan.job;
  report.published = true;
  report.sample_bytes = job.put_bytes;
  report.stored_bytes = record.stored_bytes;
  report.partitions = record.partitioning.count();
  if (job.sparse()) {
    report.storage_efficiency =
        static_cast<double>(job.amounts.wanted_samples) / static_cast<double>(job.amounts.stored_samples);
  }
  add_up_plans(plan.rounds, communicator, report);
  take_slowest(report.seconds, communicator);
  std::array<std::int64_t, 4> most{0, 0, 0,
                                   static_cast<std::int64_t>(report.buffer_bytes + plan.rounds.buffer_bytes())};
  for (const Patch& patch : plan.patches) {
    for (int axis = 0; axis < 3; ++axis) most[axis] = std::max(most[axis], patch.box.size()[axis]);
  }
  communicator.reduce(most, Reduction::maximum);
  report.buffer_bytes = most.back();
  return {.size = plan.header.box.hi,
          .patch = {most[0], most[1], most[2]},
          .ranks = job.ranks,
          .fields = std::ssize(job.fields),
          .bits_per_block = plan.header.bits_per_block,
          .blocks_per_file = plan.header.blocks_per_file};
}

void broadcast_warnings(std::vector<std::string>& warnings, Communicator& communicator) {
  Bytes bytes;
  for (const std::string& warning : warnings) append_list(bytes, warning);
  communicator.broadcast(bytes, 0);
  warnings.clear();
  for (std::span<const std::byte> rest = bytes; !rest.empty();) warnings.push_back(to_text(take_list(rest)));
}

}  // namespace idx
