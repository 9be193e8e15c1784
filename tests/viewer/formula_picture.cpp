#include "formula_picture.hpp"

namespace idx::test {

using namespace viewer;

FormulaPicture::FormulaPicture(const Box& box, const Range& range, Formula values, Mode mode)
    : description{
          .box = box, .bits = Template::covering(box.hi), .fields = {{"f"}}, .steps = {{}}, .bits_per_block = 15},
      formula(std::move(values)),
      layer(first_layer(description, {}, {.mode = mode})),
      step_values{.scale = {range}} {
  step_values.opacity = default_opacity(step_values.scale, {});
}

Picture FormulaPicture::picture(std::size_t arrived) const {
  Picture result{.description = std::make_shared<const Description>(description),
                 .request = {layer, viewport},
                 .camera = camera_of(description, layer, viewport),
                 .values = step_values};
  const View view{.field = layer.field,
                  .camera = result.camera,
                  .width = viewport.width,
                  .height = viewport.height,
                  .slice = layer.shown_slice(),
                  .pixel_error = pixel_error,
                  .byte_budget = byte_budget};
  Arrivals arrivals{.plan = std::make_shared<const ViewPlan>(plan_view(description, view))};
  for (const PlannedBrick& planned : arrivals.plan->bricks) {
    if (arrivals.bricks.size() == arrived) break;
    Brick brick{.samples = planned.samples, .data = evaluate(description.fields.front(), planned.samples, formula)};
    tamper(brick);
    arrivals.bricks.push_back(std::make_shared<const Brick>(std::move(brick)));
    if (planned.parent < 0) arrivals.surroundings = {{arrivals.bricks.back(), planned.region, planned.level}};
  }
  arrivals.bricks.resize(arrivals.plan->bricks.size());
  join(arrivals, texel_budget, result);
  return result;
}

}  // namespace idx::test
