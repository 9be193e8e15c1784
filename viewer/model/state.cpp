#include "model/state.hpp"

#include "command/arguments.hpp"
#include "idx/error.hpp"

namespace idx::viewer {

Layer first_layer(const Description& description, const SourceAddress& source, const Wishes& wishes) {
  if (description.fields.empty() || description.steps.empty()) {
    throw Error(ErrorCode::not_found, "the dataset has nothing to show yet; open it once a step is written");
  }
  const std::optional<int> flat = flat_axis(description);
  if (flat && wishes.mode == Mode::volume) {
    throw Error(ErrorCode::invalid_argument, "the dataset is 2D, so it has no volume; use --mode slice");
  }
  return {.source = source,
          .field = wishes.field.empty() ? description.fields.front().name : description.field(wishes.field).name,
          .step = command::choose_step(description, wishes.step.empty() ? "last" : wishes.step),
          .mode = wishes.mode,
          .slice = middle_slice(description, flat.value_or(2))};
}

std::optional<int> flat_axis(const Description& description) {
  for (const int axis : {2, 1, 0}) {
    if (description.box.size()[axis] == 1) return axis;
  }
  return std::nullopt;
}

AxisSlice middle_slice(const Description& description, int axis) {
  return {.axis = axis, .index = description.box.lo[axis] + description.box.size()[axis] / 2};
}

}  // namespace idx::viewer
