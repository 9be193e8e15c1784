#include "model/pictures/shot.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/bricks/needs.hpp"

namespace idx::viewer {
namespace {

/// A slice needs a texel for each pixel, and a volume all that it can get.
std::uint64_t gpu_share(const Viewports& viewports, Pane pane, std::uint64_t bytes) {
  if (!viewports.contains(Pane::volume)) return bytes / viewports.size();
  const std::uint64_t for_slice = bytes / 8;
  return pane == Pane::volume ? bytes - (viewports.size() - 1) * for_slice : for_slice;
}

/// The quantities whose colours span all steps.
std::vector<Quantity> spanning_all_steps(const State& state) {
  std::vector<Quantity> quantities;
  if (state.colours().colouring.range == RangeMode::all_steps) quantities.push_back(state.colours().quantity);
  const Layer* surface = state.visible_layer(LayerKind::isosurface);
  if (surface != nullptr && surface->coloured_by && surface->colouring.range == RangeMode::all_steps) {
    quantities.push_back(*surface->coloured_by);
  }
  return quantities;
}

/// Rounded down to a power of two, so that bricks stay of use when the range changes a little.
double rounded_tolerance(double tolerance) { return tolerance > 0 ? std::ldexp(1.0, std::ilogb(tolerance)) : 0; }

/// Without what the scene draws by itself, and what concerns only other panes.
Request essentials_of(Request request) {
  State& state = request.state;
  for (std::size_t pane = 0; pane < pane_count; ++pane) {
    if (pane == static_cast<std::size_t>(request.pane)) continue;
    state.cameras[pane].reset();
    if (pane < state.slices.size()) state.slices[pane] = 0;
  }
  state.point.reset();
  state.line.reset();
  state.frames_per_second = 0;
  state.follow = false;
  return request;
}

bool same_scales(const Picture& a, const Picture& b) {
  return std::ranges::equal(a.inputs, b.inputs, [](const Input& one, const Input& other) {
    return one.scale == other.scale && one.values.estimated == other.values.estimated;
  });
}

}  // namespace

Shot::Shot(std::shared_ptr<const Description> description, State state, const Viewports& viewports, const Terms& terms,
           const Shot* earlier)
    : description_(as_drawn(std::move(description), state.exaggeration)), state_(std::move(state)), terms_(terms) {
  for (const auto& [pane, viewport] : viewports) {
    frames_.push_back({{state_, pane, viewport}, gpu_share(viewports, pane, terms.gpu_bytes)});
  }
  if (earlier == nullptr) return;
  // A damaged picture is made anew, as the damage may have been a passing fault.
  std::ranges::copy_if(earlier->frames_, std::back_inserter(inheritance_), [](const Frame& frame) {
    return frame.finished && frame.picture->status.final && !frame.picture->status.damaged;
  });
}

void Shot::prepare(Surveys& surveys, const Scheduler& scheduler, bool hasty) {
  if (error_) return;
  try {
    if (!begun_) check_state(*description_, state_);
    if (!begun_ || provisional_) {
      range_known_ = true;
      for (const Quantity& quantity : spanning_all_steps(state_)) {
        range_known_ = surveys.range_of_all_steps(quantity).complete && range_known_;
      }
    }
    if (!begun_ && begin_pictures(surveys, hasty)) {
      work_out_wants();
      inherit();
      begun_ = true;
    }
  } catch (...) {
    return fail(current_error());
  }
  for (const Want& want : wants()) {
    const Supply* supply = scheduler.supply(want);
    if (supply != nullptr && supply->error) return fail(*supply->error);
  }
}

bool Shot::begin_pictures(Surveys& surveys, bool hasty) {
  const StepEntry& step = description_->step(state_.step);
  bool surveyed = true;
  for (const Frame& frame : frames_) {
    for (const Quantity& quantity : inputs_of(frame.request)) surveyed = surveys.values(quantity, step) && surveyed;
  }
  if (!surveyed || (!range_known_ && !hasty)) return false;
  provisional_ = !range_known_;
  const std::vector<Quantity> spanning = spanning_all_steps(state_);
  for (Frame& frame : frames_) {
    std::vector<StepValues> values;
    std::vector<std::optional<Range>> all_steps;
    for (const Quantity& quantity : inputs_of(frame.request)) {
      StepValues& own = values.emplace_back(*surveys.values(quantity, step));
      std::optional<Range>& range = all_steps.emplace_back();
      if (std::ranges::count(spanning, quantity) == 0) continue;
      const Surveys::OverallRange overall = surveys.range_of_all_steps(quantity);
      range = overall.range;
      range->include(own.range);
      own.estimated = own.estimated || overall.estimated || !overall.complete;
    }
    frame.begun = begin_picture(description_, frame.request, values, all_steps);
  }
  return true;
}

void Shot::work_out_wants() {
  std::vector<Want*> all;
  for (Frame& frame : frames_) {
    std::vector<View> views = views_of(frame.begun, frame.gpu_bytes);
    for (std::size_t i = 0; i < views.size(); ++i) {
      const Input& input = frame.begun.inputs[i];
      views[i].pixel_error *= terms_.coarseness;
      // A slice's own plane can cost as much to read at any resolution, and only a smaller budget gives it up.
      views[i].byte_budget /= terms_.coarseness * terms_.coarseness;
      if (terms_.lossy) views[i].tolerance = rounded_tolerance(display_tolerance(frame.begun, i));
      frame.wants.push_back({std::move(views[i]), input.values.generation, input.field.sample_bytes()});
    }
    for (Want& want : frame.wants) all.push_back(&want);
  }
  share_out(all, terms_.brick_bytes);
}

void Shot::inherit() {
  for (Frame& frame : frames_) {
    for (const Frame& old : inheritance_) {
      if (old.wants != frame.wants || old.gpu_bytes != frame.gpu_bytes || !same_scales(old.begun, frame.begun) ||
          essentials_of(old.request) != essentials_of(frame.request)) {
        continue;
      }
      frame.picture = old.picture;
      frame.finished = true;
    }
  }
  inheritance_.clear();
}

std::vector<Want> Shot::wants() const {
  std::vector<Want> all;
  if (!begun_ || error_) return all;
  for (const Frame& frame : frames_) all.insert(all.end(), frame.wants.begin(), frame.wants.end());
  return all;
}

/// Absent until there is something to draw of each input.
std::optional<std::uint64_t> Shot::missing_bytes(const Frame& frame, const Scheduler& scheduler) {
  std::uint64_t bytes = 0;
  for (const Want& want : frame.wants) {
    const Supply* supply = scheduler.supply(want);
    if (supply == nullptr || !supply->drawable()) return std::nullopt;
    bytes += supply->missing_bytes;
  }
  return bytes;
}

std::optional<Shot::Join> Shot::take_join(const Scheduler& scheduler, Urge urge) {
  if (!begun_ || error_) return std::nullopt;
  for (std::size_t turn = 0; turn < frames_.size(); ++turn) {
    Frame& frame = frames_[next_frame_++ % frames_.size()];
    const std::optional<std::uint64_t> missing = missing_bytes(frame, scheduler);
    if (frame.finished || !missing || missing == frame.joined_missing) continue;
    const bool complete = missing == 0U;
    if (!complete && (urge == Urge::complete || (urge == Urge::first && frame.joined_missing))) continue;
    frame.joined_missing = missing;
    Join work{{}, frame.gpu_bytes, frame.begun, complete};
    work.picture.status.final = complete && terms_.coarseness == 1 && !provisional_;
    for (const Want& want : frame.wants) {
      const Supply& supply = *scheduler.supply(want);
      work.arrivals.push_back({supply.plan, supply.bricks});
    }
    return work;
  }
  return std::nullopt;
}

void Shot::joined(std::shared_ptr<const Picture> picture, bool complete) {
  Frame& frame =
      *std::ranges::find_if(frames_, [&](const Frame& one) { return one.request.pane == picture->request.pane; });
  frame.picture = std::move(picture);
  frame.finished = complete;
}

bool Shot::supplied(const Scheduler& scheduler) const {
  return begun_ &&
         std::ranges::all_of(frames_, [&](const Frame& frame) { return missing_bytes(frame, scheduler) == 0U; });
}

bool Shot::pictured() const {
  return std::ranges::all_of(frames_, [](const Frame& frame) { return frame.picture != nullptr; });
}

bool Shot::finished() const { return std::ranges::all_of(frames_, &Frame::finished); }

bool Shot::short_of_memory() const {
  return std::ranges::any_of(frames_, [](const Frame& frame) {
    return frame.picture && frame.picture->status.held_by_budget &&
           std::ranges::any_of(frame.wants,
                               [](const Want& want) { return want.bytes < demand_of(want.view, want.sample_bytes); });
  });
}

Pictures Shot::pictures() const {
  Pictures all;
  for (const Frame& frame : frames_) {
    if (frame.picture) all.emplace(frame.request.pane, frame.picture);
  }
  return all;
}

}  // namespace idx::viewer
