#include "model/scheduler.hpp"

#include <algorithm>
#include <utility>

namespace idx::viewer {
namespace {

/// A ray caster interpolates and blends, so it gains little from a sample for every pixel, at eight times the data.
constexpr double volume_pixel_error = 2;

}  // namespace

Scheduler::Scheduler(std::shared_ptr<const Description> description, const Budgets& budgets)
    : description_(std::move(description)), budgets_(budgets), cache_(budgets.cache_bytes) {}

View Scheduler::view_for(const Picture& picture) const {
  const Layer& layer = picture.request.layer;
  View view{.field = layer.field,
            .step = layer.step,
            .camera = picture.camera,
            .width = picture.request.viewport.width,
            .height = picture.request.viewport.height,
            .slice = layer.shown_slice(),
            .byte_budget = budgets_.cache_bytes / 2,  // The other half keeps the views before this one.
            .component = layer.component};
  if (layer.mode == Mode::volume) {
    view.pixel_error = volume_pixel_error;
    view.visible_values = picture.values.opacity.visible_values;
    // Textures are boxes, and so have texels that no leaf fills. More samples than this could not be shown.
    const std::uint64_t samples = budgets_.volume_texels * 3 / 4;
    view.byte_budget =
        std::min<std::uint64_t>(view.byte_budget, samples * description_->field(layer.field).sample_bytes());
  }
  return view;
}

void Scheduler::ask(ViewStream& stream, const Request& request, const StepValues& values) {
  auto job = std::make_shared<Job>();
  job->picture = {.description = description_,
                  .request = request,
                  .camera = camera_of(*description_, request.layer, request.viewport),
                  .values = values};
  job->version = {request.layer.field, request.layer.step, values.generation};
  HeldBricks held = cache_.held(job->version);
  if (const std::optional<AxisSlice> slice = request.layer.shown_slice()) {
    std::erase_if(held.bricks, [&](const Lattice& samples) { return samples.count[slice->axis] > 1; });
  }
  // Nothing enters the cache between now and this view's plan, so nothing that is promised here can leave it.
  job->view_id = stream.update(view_for(job->picture), held);
  asked_ = std::move(job);
}

void Scheduler::adopt(ViewPlan plan) {
  if (plan.generation != asked_->version.generation) {
    throw Error(ErrorCode::stale, "step " + std::to_string(asked_->version.step) +
                                      " keeps being rewritten; choose another, or try again later");
  }
  const auto slice_of = [](const Job& job) { return job.picture.request.layer.shown_slice(); };
  if (planned_ && (planned_->version != asked_->version || slice_of(*planned_) != slice_of(*asked_))) seen_.clear();
  std::erase_if(seen_, [&](const auto& entry) { return !cache_.find(asked_->version, entry.first); });
  for (const PlannedBrick& brick : plan.bricks) seen_.emplace(brick.samples, brick);
  cache_.plan(asked_->version, plan);
  asked_->plan = std::make_shared<const ViewPlan>(std::move(plan));
  planned_ = asked_;
}

void Scheduler::check(const Brick& brick) const {
  const std::size_t sample_bytes = description_->field(asked_->version.field).sample_bytes();
  if (brick.data.size() != brick.samples.volume() * sample_bytes) {
    throw Error(ErrorCode::invalid_argument, "the dataset's fields have changed; open it again");
  }
}

void Scheduler::receive(ViewEvent event) {
  if (!asked_ || event.view_id != asked_->view_id) return;
  try {
    if (const auto* error = std::get_if<Error>(&event.content)) throw Error(*error);
    if (auto* plan = std::get_if<ViewPlan>(&event.content)) {
      adopt(std::move(*plan));
    } else if (auto* brick = std::get_if<Brick>(&event.content)) {
      check(*brick);
      cache_.insert(std::move(*brick));
    } else {
      asked_->picture.status.final = true;
    }
  } catch (...) {
    cancel();
    throw;
  }
  changed_ = true;
}

bool Scheduler::has_work() const {
  if (!changed_ || !planned_) return false;
  if (planned_->picture.status.final) return true;
  // Until the root is here, the picture before this one is better than a blank.
  const std::vector<PlannedBrick>& bricks = planned_->plan->bricks;
  return planned_->picture.request.progressive && !bricks.empty() &&
         cache_.find(planned_->version, bricks.front().samples);
}

std::vector<Piece> Scheduler::surroundings() {
  std::vector<Piece> pieces;
  for (const auto& [samples, planned] : seen_) {
    if (auto brick = cache_.find(planned_->version, samples)) {
      pieces.push_back({std::move(brick), planned.region, planned.level});
    }
  }
  std::ranges::sort(pieces, {}, [](const Piece& piece) {
    const Index3& stride = piece.brick->samples.stride;
    return std::pair(-stride[0] - stride[1] - stride[2], piece.level);
  });
  // Finer bricks than these would be lost in an overview.
  std::int64_t samples = 0;
  const auto surplus = std::ranges::find_if(
      pieces, [&](const Piece& piece) { return (samples += piece.brick->samples.volume()) > 2 * overview_texels; });
  pieces.erase(surplus, pieces.end());
  return pieces;
}

Scheduler::Work Scheduler::take_work() {
  changed_ = false;
  Work work{planned_->picture, {.plan = planned_->plan, .surroundings = surroundings()}};
  for (const PlannedBrick& brick : planned_->plan->bricks) {
    work.arrivals.bricks.push_back(cache_.find(planned_->version, brick.samples));
  }
  return work;
}

}  // namespace idx::viewer
