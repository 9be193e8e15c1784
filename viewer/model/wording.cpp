#include "model/wording.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <sstream>

#include "command/output.hpp"
#include "idx/error.hpp"
#include "model/state/world.hpp"

namespace idx::viewer {
namespace {

constexpr const char* separator = "  ·  ";

std::string level_text(const Status& status, const Description& description) {
  if (status.coarsest_level > status.finest_level) return "nothing in view";
  if (status.stride == 1) return "every sample";
  std::string text = std::to_string(status.finest_level);
  if (status.coarsest_level < status.finest_level) text = std::to_string(status.coarsest_level) + "–" + text;
  return "level " + text + " of " + std::to_string(description.bits.finest_level()) + " (stride " +
         std::to_string(status.stride) + ")";
}

std::string oblique_text(const Description& description, const Plane& drawn) {
  const World world(description.geometry);
  const Bounds bounds = world.bounds(bounds_of(description));
  const Plane plane{world.point(drawn.point), world.normal(drawn.normal)};
  std::string point;
  std::string normal;
  for (int axis = 0; axis < 3; ++axis) {
    point += (axis > 0 ? ", " : "") + value_text({bounds.lo[axis], bounds.hi[axis]}, plane.point[axis]);
    normal += (axis > 0 ? ", " : "") + rounded_text(normalized(plane.normal)[axis], 3);
  }
  return "through (" + point + "), normal (" + normal + ")";
}

}  // namespace

std::string rounded_text(double value, int digits) {
  std::ostringstream text;
  text.precision(digits);
  text << value + 0.0;
  return text.str();
}

std::string value_text(const Range& range, double value) {
  if (value == std::trunc(value) && std::abs(value) < 1e10) return rounded_text(value, 10);
  if (!(range.min < range.max)) {
    const bool single = std::abs(value) <= std::numeric_limits<float>::max() && static_cast<float>(value) == value;
    return command::number_text(value, single ? ScalarType::float32 : ScalarType::float64);
  }
  const double size = std::max(std::abs(range.min), std::abs(range.max));
  const double shared_digits = std::log10(size / (range.max - range.min));
  return rounded_text(value, static_cast<int>(std::clamp(shared_digits + 5, 6.0, 17.0)));
}

std::string field_text(const Field& field, int component) {
  std::string text = field.name;
  if (field.components > 1) {
    text += component == value_or_magnitude ? ", magnitude" : ", component " + std::to_string(component);
  }
  return command::printable(field.units.empty() ? text : text + " [" + field.units + "]");
}

std::string field_text(const Description& description, const Quantity& quantity) {
  try {
    return field_text(resolve_field(description, quantity.field), quantity.component);
  } catch (const Error&) {
    return command::printable(quantity.field);
  }
}

std::string step_text(const StepEntry& step, std::span<const StepEntry> steps) {
  if (!step.time) return std::to_string(step.number);
  double digits = 6;
  for (const StepEntry& other : steps) {
    const double gap = std::abs(other.time.value_or(*step.time) - *step.time);
    if (gap > 0) digits = std::max(digits, std::log10(std::abs(*step.time) / gap) + 3);
  }
  return std::to_string(step.number) + " (t = " + rounded_text(*step.time, static_cast<int>(std::min(digits, 17.0))) +
         ")";
}

std::string plane_text(const Description& description, const AxisSlice& slice) {
  const std::string index = std::to_string(slice.index);
  const World world(description.geometry);
  const double position = description.geometry.position(slice.axis, static_cast<double>(slice.index));
  const std::string place =
      value_text(world.span(slice.axis, bounds_of(description)), world.coordinate(slice.axis, position));
  return world.axis_name(slice.axis) + " = " + place + (place == index ? "" : " (index " + index + ")");
}

std::string plane_text(const Picture& picture) {
  const auto& [state, pane, viewport] = picture.request;
  if (pane == Pane::oblique) return oblique_text(*picture.description, state.oblique);
  const std::optional<AxisSlice> slice = state.axis_slice(pane);
  if (!slice || flat_axis(*picture.description) == slice->axis) return "";
  return plane_text(*picture.description, {slice->axis, picture.status.other_plane.value_or(slice->index)});
}

Status status_of(const Pictures& pictures) {
  Status all{.final = true};
  for (const auto& [pane, picture] : pictures) {
    if (!picture) continue;
    const Status& status = picture->status;
    all.final &= status.final;
    all.held_by_budget |= status.held_by_budget;
    all.coarsest_level = std::min(all.coarsest_level, status.coarsest_level);
    all.finest_level = std::max(all.finest_level, status.finest_level);
    all.stride = std::max(all.stride, status.stride);
    all.bytes += status.bytes;
    all.planned_bytes += status.planned_bytes;
    all.reduced |= status.reduced;
    all.coarser |= status.coarser;
    all.never_written |= status.never_written;
    all.damaged |= status.damaged;
    if (all.problem.empty()) all.problem = status.problem;
  }
  return all;
}

std::string missing_text(const Status& status) {
  if (status.damaged) {
    return "missing data: the regions marked in red are damaged" +
           (status.problem.empty() ? "" : " (" + command::printable(status.problem) + ")");
  }
  if (status.never_written) return "missing data: the regions marked in grey were never written";
  return status.coarser ? "missing data: coarser samples stand in for some that were never written" : "";
}

std::string status_text(const Pictures& pictures, bool loading, const std::string& budget) {
  const auto shown = std::ranges::find_if(pictures, [](const auto& entry) { return entry.second != nullptr; });
  if (shown == pictures.end()) return "Loading";
  const Status status = status_of(pictures);
  const std::string held = "Held back by the " + (budget.empty() ? "memory" : budget) + " budget";
  std::string text = loading || !status.final ? "Loading" : (status.held_by_budget ? held : "Final");
  text += separator + level_text(status, *shown->second->description);
  if (status.reduced) text += ", stored at reduced resolution";
  text += separator + command::bytes_text(status.bytes);
  if (status.bytes < status.planned_bytes) text += " of " + command::bytes_text(status.planned_bytes);
  for (const auto& [pane, picture] : pictures) {
    if (!picture || !picture->status.other_plane) continue;
    text += separator + ("showing " + plane_text(*picture)) + " in place of " +
            plane_text(*picture->description, picture->request.state.axis_slice(pane).value());
  }
  if (status.missing()) text += separator + missing_text(status);
  return text;
}

}  // namespace idx::viewer
