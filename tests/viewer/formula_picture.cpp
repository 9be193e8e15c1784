#include "formula_picture.hpp"

#include <algorithm>

#include "model/bricks/needs.hpp"
#include "model/pictures/join.hpp"

namespace idx::test {

using namespace viewer;

FormulaPicture::FormulaPicture(const Box& box, const Range& range, Formula formula, Layout layout)
    : description{.box = box, .bits = Template::covering(box.hi), .steps = {{}}, .bits_per_block = 15} {
  add_field("f", range, std::move(formula));
  state = first_state(description, {"formula.idx"}, {.layout = layout});
}

void FormulaPicture::add_field(const std::string& name, const Range& range, Formula formula) {
  description.fields.push_back({name});
  formulas[name] = std::move(formula);
  values[name] = {.range = range, .component_range = range};
}

Picture FormulaPicture::picture(Pane pane, const Viewport& viewport) const {
  const Request request{state, pane, viewport};
  std::vector<StepValues> surveys;
  for (const Quantity& quantity : inputs_of(request)) surveys.push_back(values.at(quantity.field));
  Picture picture = begin_picture(std::make_shared<const Description>(description), request, surveys);
  std::vector<Arrivals> all;
  for (View view : views_of(picture, gpu_bytes)) {
    change_view(view);
    const std::vector<Coverage>& stored = values.at(view.field).stored;
    const LevelLookup levels = [&](const Box& box) {
      int level = stored.empty() ? description.bits.finest_level() : 0;
      for (const Coverage& part : stored)
        level = intersect(part.box, box).empty() ? level : std::max(level, part.level);
      return level;
    };
    Arrivals& arrivals = all.emplace_back();
    arrivals.plan = std::make_shared<const ViewPlan>(plan_view(description, view, ranges, levels));
    arrivals.bricks.resize(arrivals.plan->bricks.size());
    for (std::size_t i = 0; i < std::min(arrived, arrivals.bricks.size()); ++i) {
      const Lattice& samples = arrivals.plan->bricks[i].samples;
      Brick brick{.samples = samples,
                  .data = evaluate(description.field(view.field), samples, formulas.at(view.field))};
      change_brick(brick);
      arrivals.bricks[i] = std::make_shared<const Brick>(std::move(brick));
    }
  }
  picture.status.final = arrived == SIZE_MAX;
  join(all, gpu_bytes, picture);
  return picture;
}

Pictures FormulaPicture::pictures(const Page& page) const {
  Pictures pictures;
  for (const auto& [pane, area] : page.panes)
    pictures[pane] = std::make_shared<const Picture>(picture(pane, area.size()));
  return pictures;
}

void lose_samples(Brick& brick, const Box& box, SampleState state) {
  const auto& [first, stride, count] = brick.samples;
  if (intersect(brick.samples, box).empty()) return;
  brick.state = std::max(brick.state, state);
  brick.sample_states.resize(brick.samples.volume());
  const std::size_t sample_bytes = brick.data.size() / brick.sample_states.size();
  for (std::int64_t i = 0; i < brick.samples.volume(); ++i) {
    const Index3 at{first[0] + i % count[0] * stride[0], first[1] + i / count[0] % count[1] * stride[1],
                    first[2] + i / count[0] / count[1] * stride[2]};
    if (!box.contains(at)) continue;
    brick.sample_states[i] = state;
    if (state != SampleState::coarser) std::fill_n(&brick.data[i * sample_bytes], sample_bytes, std::byte{0});
  }
}

}  // namespace idx::test
