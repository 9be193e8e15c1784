#include "model/wording.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "command/output.hpp"

namespace idx::viewer {
namespace {

constexpr const char* separator = "  ·  ";

std::string level_text(const Picture& picture) {
  const Status& status = picture.status;
  if (status.coarsest_level > status.finest_level) return "nothing in view";
  std::string text = std::to_string(status.finest_level);
  if (status.coarsest_level < status.finest_level) text = std::to_string(status.coarsest_level) + "–" + text;
  return "level " + text + " of " + std::to_string(picture.description->bits.finest_level()) +
         (status.stride == 1 ? " (every sample)" : " (stride " + std::to_string(status.stride) + ")");
}

}  // namespace

std::string rounded_text(double value, int digits) {
  std::ostringstream text;
  text.precision(digits);
  text << value;
  return text.str();
}

std::string value_text(const ValueScale& scale, double value) {
  if (!scale.varies()) return rounded_text(value, 7);
  const double size = std::max(std::abs(scale.range.min), std::abs(scale.range.max));
  const double shared_digits = std::log10(size / (scale.range.max - scale.range.min));
  return rounded_text(value, static_cast<int>(std::clamp(shared_digits + 5, 5.0, 17.0)));
}

std::string field_text(const Field& field, int component) {
  std::string text = field.name;
  if (field.components > 1) {
    text += component == value_or_magnitude ? ", magnitude" : ", component " + std::to_string(component);
  }
  return command::printable(field.units.empty() ? text : text + " [" + field.units + "]");
}

std::string step_text(const StepEntry& step) {
  return std::to_string(step.number) + (step.time ? " (t = " + rounded_text(*step.time, 6) + ")" : "");
}

std::string plane_text(const Description& description, const AxisSlice& slice) {
  const std::string index = std::to_string(slice.index);
  const std::string place =
      rounded_text(description.geometry.position(slice.axis, static_cast<double>(slice.index)), 6);
  return std::string(1, "xyz"[slice.axis]) + " = " + place + (place == index ? "" : " (index " + index + ")");
}

std::string caption_text(const Picture& picture) {
  const Description& description = *picture.description;
  const Layer& layer = picture.request.layer;
  std::string text = "step " + step_text(description.step(layer.step));
  if (layer.mode == Mode::slice && !flat_axis(description)) {
    const std::int64_t shown = picture.status.other_plane.value_or(layer.slice.index);
    text += separator + plane_text(description, {layer.slice.axis, shown});
  }
  return text;
}

std::string missing_text(const Status& status) {
  const std::string detail = status.problem.empty() ? "" : " (" + command::printable(status.problem) + ")";
  switch (status.worst) {
    case BrickState::complete: break;
    case BrickState::coarser: return "missing data: coarser samples stand in for some that were never written";
    case BrickState::never_written: return "missing data: the marked regions were never written in full";
    case BrickState::damaged: return "missing data: the regions marked in red are damaged" + detail;
  }
  return "";
}

std::string status_text(const Picture& picture, bool final) {
  const Status& status = picture.status;
  std::string text = !final ? "Loading" : (status.held_by_budget ? "Held back by budget" : "Final");
  text += separator + level_text(picture) + separator + command::bytes_text(status.bytes);
  if (status.bytes < status.planned_bytes) text += " of " + command::bytes_text(status.planned_bytes);
  if (status.other_plane) {
    const AxisSlice& wanted = picture.request.layer.slice;
    text += separator + ("showing " + plane_text(*picture.description, {wanted.axis, *status.other_plane})) +
            " in place of " + plane_text(*picture.description, wanted);
  }
  if (status.worst != BrickState::complete) text += separator + missing_text(status);
  return text;
}

}  // namespace idx::viewer
