#include "write/plan/step_plan.hpp"

#include <algorithm>

#include "write/encode/codec_choice.hpp"
#include "write/plan/refinement.hpp"
#include "write/publish/new_header.hpp"
#include "write/select/demands.hpp"

namespace idx {
namespace {

Job describe_job(const Header& header, const PendingStep& step, std::int64_t stripe_bytes, Communicator& communicator) {
  Job job{.ranks = communicator.size(),
          .stripe_bytes = stripe_bytes,
          .fields = fields_of_step(step.patches, communicator),
          .put_bytes = step.put_bytes,
          .partial = step.setup.partial};
  communicator.reduce({&job.put_bytes, 1}, Reduction::sum);
  job.demands = demands_of(header, step.options, step.setup, job.fields);
  return job;
}

void choose_first_layout(StepPlan& plan, const std::string& folder_name, Communicator& communicator) {
  Header& header = plan.header;
  std::vector<Patch> of_one_field = plan.patches;
  std::erase_if(of_one_field,
                [&](const Patch& patch) { return patch.field != plan.job.fields.front() || patch.refinement > 0; });
  const Index3 cell = cell_size(header, 0);
  for (Patch& patch : of_one_field) patch.box = cells_covering(patch.box, cell);
  const std::string digits = digits_following_ranks(cells_covering(header.box, cell).hi, std::move(of_one_field),
                                                    [&](std::int64_t value) { return communicator.minimum(value); });
  choose_layout(header, plan.options, plan.job, digits, folder_name);
  check_limits(header);
}

Plan plan_rounds(StepPlan& plan, std::map<std::int64_t, PartitionInput> inputs, int rank) {
  if (plan.header.rate > 0)
    return plan_chunks(plan.header, plan.options, plan.job, std::move(inputs), rank, plan.chunks);
  Planner planner(plan.header, plan.options, plan.job, rank);
  for (auto& [partition, input] : inputs) planner.add_partition(partition, std::move(input));
  return planner.finish(rank);
}

}  // namespace

bool StepPlan::serves(const PendingStep& step) const {
  const auto follows_values = [](const Demand& demand) {
    return !demand.resolution.rules.empty() || demand.resolution.quota > 0;
  };
  return step.patches == patches && step.options == options &&
         describe_resolutions(step.options, step.setup) == resolutions &&
         std::ranges::none_of(job.demands, follows_values);
}

std::shared_ptr<const StepPlan> plan_step(const Header& header, const PendingStep& step, std::int64_t stripe_bytes,
                                          const std::string& folder_name, Communicator& communicator) {
  const auto plan = std::make_shared<StepPlan>(StepPlan{header, step.options, step.patches,
                                                        describe_resolutions(step.options, step.setup),
                                                        describe_job(header, step, stripe_bytes, communicator)});
  fix_codecs(plan->header, plan->options, plan->job);
  if (header.file_template.empty()) choose_first_layout(*plan, folder_name, communicator);
  // The rounds keep copies of the header, from which the local index writes each partition's.
  assign_aliases(plan->header);
  auto inputs = share_patches(step.patches, step.memory, plan->header, plan->job,
                              choose_partitioning(plan->header, plan->options, plan->job), communicator);
  all_or_none(communicator, [&] { plan->rounds = plan_rounds(*plan, std::move(inputs), communicator.rank()); });
  return plan;
}

}  // namespace idx
