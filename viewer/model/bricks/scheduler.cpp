#include "model/bricks/scheduler.hpp"

#include <algorithm>
#include <cstdlib>
#include <ranges>
#include <tuple>

#include "command/output.hpp"
#include "model/bricks/disk_cache.hpp"

namespace idx::viewer {
namespace {

/// How far one want may run ahead of another of its rank.
constexpr std::uint64_t lead_bytes = 512 << 10;
/// A stream that has been silent for this long no longer holds the others up.
constexpr std::chrono::milliseconds patience{500};
/// Keeps a request well under the size that a server accepts.
constexpr std::size_t most_held_bricks = 32768;
/// In all recent plans together.
constexpr std::size_t most_remembered_bricks = 32768;
constexpr std::size_t most_remembered_plans = 256;

/// Any brick may come with a state for each sample.
std::uint64_t cost_of(const Lattice& samples, std::size_t sample_bytes) {
  return samples.volume() * (sample_bytes + 1) + BrickCache::overhead;
}

std::uint64_t cost_of(const ViewPlan& plan, std::size_t sample_bytes) {
  std::uint64_t bytes = 0;
  for (const PlannedBrick& brick : plan.bricks) bytes += cost_of(brick.samples, sample_bytes);
  return bytes;
}

/// Memory for each byte of samples, with an allowance for the overhead.
double markup(std::size_t sample_bytes) { return 1.03 * (1 + 1 / static_cast<double>(sample_bytes)); }

View view_within_bytes(const Want& want) {
  View view = want.view;
  if (want.bytes >= demand_of(view, want.sample_bytes)) return view;
  view.byte_budget = static_cast<std::uint64_t>(static_cast<double>(want.bytes) / markup(want.sample_bytes));
  return view;
}

bool is_whole(const Brick& brick, std::size_t sample_bytes) {
  const auto count = static_cast<std::size_t>(brick.samples.volume());
  return brick.data.size() == count * sample_bytes &&
         (brick.sample_states.empty() || brick.sample_states.size() == count);
}

}  // namespace

std::uint64_t demand_of(const View& view, std::size_t sample_bytes) {
  constexpr std::uint64_t root_samples = 33 * 33 * 33;  // A plan has its root, whatever the budget.
  constexpr std::uint64_t beyond_any_memory = std::uint64_t{1} << 60;
  const std::uint64_t bytes = std::clamp(view.byte_budget, root_samples * sample_bytes, beyond_any_memory);
  return static_cast<std::uint64_t>(static_cast<double>(bytes) * markup(sample_bytes));
}

void share_out(const std::vector<Want*>& wants, std::uint64_t bytes) {
  for (Want* want : wants) want->bytes = demand_of(want->view, want->sample_bytes);
  std::vector<Want*> rising = wants;
  std::ranges::stable_sort(rising, {}, &Want::bytes);
  std::size_t left = rising.size();
  for (Want* want : rising) {
    want->bytes = std::min(want->bytes, bytes / left--);
    bytes -= want->bytes;
  }
}

Scheduler::Scheduler(std::uint64_t budget, std::function<Clock::time_point()> now)
    : budget_(budget), now_(std::move(now)), cache_(budget / 8) {}

void Scheduler::want(const Ranks& ranks) {
  std::list<Job> before = std::exchange(jobs_, {});
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    for (const Want& wanted : ranks[rank]) {
      if (supply(wanted) != nullptr) continue;
      if (const auto old = std::ranges::find(before, wanted, &Job::want); old != before.end()) {
        jobs_.splice(jobs_.end(), before, old);
      } else {
        jobs_.push_back({.want = wanted, .view = view_within_bytes(wanted)});
      }
      if (std::exchange(jobs_.back().rank, rank) > rank) jobs_.back().last_heard = now_();
    }
  }
  for (Job& job : before) release(job);
  dispatch();
}

const Supply* Scheduler::supply(const Want& wanted) const {
  const auto job = std::ranges::find(jobs_, wanted, &Job::want);
  return job == jobs_.end() ? nullptr : &job->supply;
}

void Scheduler::add_stream(ViewStream& stream) {
  streams_.push_back(&stream);
  dispatch();
}

void Scheduler::remove_stream(ViewStream& stream, const Error& reason) {
  if (Job* job = job_on(stream)) fail(*job, reason);
  std::erase(streams_, &stream);
}

std::size_t Scheduler::streams_lacking() const { return std::ranges::count_if(jobs_, &Job::lacks_stream); }

void Scheduler::fail_lacking(const Error& reason) {
  for (Job& job : jobs_) {
    if (job.lacks_stream()) fail(job, reason);
  }
}

void Scheduler::work_alone(std::shared_ptr<const Description> description) {
  alone_with_ = std::move(description);
  dispatch();
}

Scheduler::Job* Scheduler::job_on(const ViewStream& stream) {
  const auto job = std::ranges::find(jobs_, &stream, &Job::stream);
  return job == jobs_.end() ? nullptr : &*job;
}

void Scheduler::dispatch() {
  std::uint64_t reserved = 0;
  for (Job& job : jobs_) {
    if (job.supply.error) continue;
    // A plan that was made here may yet give way to a larger one from the stream.
    reserved += job.answered || job.supply.complete() ? job.planned_bytes : job.want.bytes;
    if (reserved > budget_ && job.admitted) release(job);
    job.admitted = reserved <= budget_;
    if (job.admitted && alone_with_ && !job.supply.plan) plan_alone(job);
    if (job.supply.complete()) job.stream = nullptr;
  }
  for (Job& job : jobs_) {
    if (!job.lacks_stream()) continue;
    const auto idle = std::ranges::find_if(streams_, [&](ViewStream* stream) { return !job_on(*stream); });
    if (idle == streams_.end()) return;
    job.stream = *idle;
    ask(job);
  }
}

void Scheduler::release(Job& job) {
  // From fine to coarse, so that the coarse bricks are the last to go.
  for (const std::shared_ptr<const Brick>& brick : job.supply.bricks | std::views::reverse) {
    if (brick) cache_.find({brick->error == 0 ? job.series().exact() : job.series(), brick->samples});
  }
  job = {.want = job.want, .rank = job.rank, .view = job.view};
}

void Scheduler::fail(Job& job, const Error& error) {
  release(job);
  job.supply.error = error;
  ++milestones_;
}

HeldBricks Scheduler::held_for(const Job& job) const {
  std::vector<Lattice> bricks;
  const auto add = [&](const Series& series) {
    std::ranges::copy(cache_.held(series), std::back_inserter(bricks));
    if (disk_ != nullptr) std::ranges::copy(disk_->held(series), std::back_inserter(bricks));
  };
  add(job.series());
  if (job.view.tolerance > 0) add(job.series().exact());
  std::ranges::sort(bricks);
  bricks.erase(std::unique(bricks.begin(), bricks.end()), bricks.end());
  const std::optional<AxisSlice>& slice = job.view.slice;
  if (slice) std::erase_if(bricks, [&](const Lattice& samples) { return samples.count[slice->axis] > 1; });
  if (bricks.size() > most_held_bricks) {
    // The likeliest to be of use are those near a slice's plane, and the coarse ones of a volume.
    std::ranges::nth_element(bricks, bricks.begin() + most_held_bricks, {}, [&](const Lattice& samples) {
      return slice ? std::abs(samples.first[slice->axis] - slice->index) : -samples.stride[0];
    });
    bricks.resize(most_held_bricks);
  }
  return {job.want.generation, std::move(bricks)};
}

void Scheduler::ask(Job& job) {
  job.view_id = job.stream->update(job.view, held_for(job));
  job.answered = job.drained = false;
  job.last_heard = now_();
}

void Scheduler::take_plan(Job& job, ViewPlan plan) {
  if (plan.generation != job.want.generation) {
    return fail(job, {ErrorCode::stale, "step " + std::to_string(job.view.step) +
                                            " keeps being rewritten; choose another, or try again later"});
  }
  if (const std::uint64_t cost = cost_of(plan, job.want.sample_bytes); cost > job.want.bytes) {
    if (plan.bricks.size() == 1 || job.view.byte_budget <= 1) {
      return fail(job, {ErrorCode::unsupported, "even the coarsest picture needs " + command::bytes_text(cost) +
                                                    " of bricks; raise the RAM budget"});
    }
    job.view.byte_budget /= 2;  // Its bricks are so small that their overhead counts.
    return ask(job);
  }
  job.answered = true;
  adopt(job, std::make_shared<const ViewPlan>(std::move(plan)));

  recent_plans_.emplace_front(job.want, job.supply.plan);
  std::size_t bricks = 0;
  const auto surplus = std::ranges::find_if(recent_plans_, [&](const auto& recent) {
    return (bricks += recent.second->bricks.size()) > most_remembered_bricks;
  });
  recent_plans_.resize(std::min<std::size_t>(surplus - recent_plans_.begin(), most_remembered_plans));
}

void Scheduler::plan_alone(Job& job) {
  const auto recent = std::ranges::find_if(recent_plans_, [&](const auto& entry) { return entry.first == job.want; });
  if (recent != recent_plans_.end()) return adopt(job, recent->second);
  try {
    ViewPlan plan = plan_view(*alone_with_, job.view);
    plan.generation = job.want.generation;
    if (cost_of(plan, job.want.sample_bytes) > job.want.bytes) return;
    adopt(job, std::make_shared<const ViewPlan>(std::move(plan)));
  } catch (const Error& error) {
    fail(job, error);
  }
}

void Scheduler::adopt(Job& job, std::shared_ptr<const ViewPlan> plan) {
  const Series series = job.series();
  Supply supply{.plan = std::move(plan)};
  job.awaited.clear();
  job.on_disk.clear();
  for (const PlannedBrick& planned : supply.plan->bricks) {
    const BrickKey exact{series.exact(), planned.samples};
    const BrickKey own{series, planned.samples};
    std::shared_ptr<const Brick> brick = cache_.find(exact);
    if (!brick) brick = cache_.find(own);
    if (!brick) {
      supply.missing_bytes += cost_of(planned.samples, job.want.sample_bytes);
      job.awaited.emplace(planned.samples, supply.bricks.size());
      if (disk_ != nullptr && disk_->holds(exact)) {
        job.on_disk.push_back(exact);
      } else if (disk_ != nullptr && own != exact && disk_->holds(own)) {
        job.on_disk.push_back(own);
      }
    }
    supply.bricks.push_back(std::move(brick));
  }
  job.planned_bytes = cost_of(*supply.plan, job.want.sample_bytes);
  job.supply = std::move(supply);
  ++milestones_;
}

void Scheduler::offer(const BrickKey& key, std::shared_ptr<const Brick> brick) {
  for (Job& job : jobs_) {
    if (key.first != job.series() && key.first != job.series().exact()) continue;
    while (const auto place = job.awaited.extract(key.second)) {
      if (!is_whole(*brick, job.want.sample_bytes)) {
        fail(job, {ErrorCode::invalid_argument, "the dataset's fields have changed; open it again"});
        break;
      }
      const bool root = place.mapped() == 0;
      job.supply.bricks[place.mapped()] = brick = cache_.insert(key, brick, root);
      job.supply.missing_bytes -= cost_of(key.second, job.want.sample_bytes);
      if (root || job.supply.complete()) ++milestones_;
    }
  }
}

/// A brick that the stream was told is here may have left memory since, or have failed to load.
void Scheduler::ask_again_if_short(Job& job) {
  if (!job.drained || !job.on_disk.empty() || job.supply.complete()) return;
  if (std::exchange(job.missing_when_drained, job.supply.missing_bytes) == job.supply.missing_bytes) {
    return fail(job, {ErrorCode::internal, "the source does not send all the bricks of its plan; open it again"});
  }
  ask(job);
}

bool Scheduler::make_room() {
  std::uint64_t coming = 0;
  for (const Job& job : jobs_) coming += job.supply.missing_bytes;
  return cache_.shrink_to(budget_ - std::min(coming, budget_));
}

bool Scheduler::may_read(const ViewStream& stream) {
  Job* job = job_on(stream);
  if (job == nullptr || job->drained) return false;
  if (!job->answered) return true;
  const Clock::time_point now = now_();
  const auto goes_first = [&](const Job& other) {
    if (other.stream == nullptr || other.drained || now - other.last_heard > patience) return false;
    // Bricks come from coarse to fine, so the bytes that a want has tell how fine it is.
    return other.rank < job->rank ||
           (other.rank == job->rank && other.arrived_bytes() + lead_bytes < job->arrived_bytes());
  };
  if (std::ranges::none_of(jobs_, goes_first)) return make_room();
  job->last_heard = now;  // Waiting for its turn is no silence.
  return false;
}

std::optional<Scheduler::Keepsake> Scheduler::receive(const ViewStream& stream, ViewEvent event) {
  Job* job = job_on(stream);
  if (job == nullptr) return std::nullopt;
  job->last_heard = now_();
  if (event.view_id != job->view_id) return std::nullopt;
  std::optional<Keepsake> keepsake;
  if (const auto* error = std::get_if<Error>(&event.content)) {
    fail(*job, *error);
  } else if (auto* plan = std::get_if<ViewPlan>(&event.content)) {
    take_plan(*job, std::move(*plan));
  } else if (auto* brick = std::get_if<Brick>(&event.content)) {
    if (brick->generation != job->want.generation || !job->awaited.contains(brick->samples)) return std::nullopt;
    const BrickKey key{brick->error == 0 ? job->series().exact() : job->series(), brick->samples};
    keepsake = {key, std::make_shared<const Brick>(std::move(*brick))};
    offer(key, keepsake->second);
    if (job->supply.error) keepsake.reset();
  } else {
    job->drained = true;
    ask_again_if_short(*job);
  }
  dispatch();
  return keepsake;
}

std::optional<BrickKey> Scheduler::next_load() {
  const auto job = std::ranges::min_element(
      jobs_, {}, [](const Job& one) { return std::tuple(one.on_disk.empty(), one.rank, one.arrived_bytes()); });
  if (job == jobs_.end() || job->on_disk.empty() || !make_room()) return std::nullopt;
  return job->on_disk.front();
}

void Scheduler::loaded(const BrickKey& key, std::optional<Brick> brick) {
  if (brick) offer(key, std::make_shared<const Brick>(std::move(*brick)));
  for (Job& job : jobs_) {
    if (job.on_disk.empty() || job.on_disk.front() != key) continue;
    job.on_disk.pop_front();
    ask_again_if_short(job);
  }
  dispatch();
}

}  // namespace idx::viewer
