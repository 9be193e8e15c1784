#include <QTest>
#include <algorithm>
#include <cmath>
#include <random>

#include "view_model.hpp"

using namespace idx;
using namespace idx::test;

namespace {

/// Random datasets and views. The draws do not use the standard distributions, which differ between libraries.
class Dice {
 public:
  explicit Dice(int seed) : engine_(seed) {}

  double real(double lo, double hi) { return lo + (hi - lo) * std::ldexp(static_cast<double>(engine_() >> 11), -53); }
  double spread(double lo, double hi) { return std::exp(real(std::log(lo), std::log(hi))); }
  std::int64_t integer(std::int64_t lo, std::int64_t end) {
    return lo + static_cast<std::int64_t>(engine_() % (end - lo));
  }
  bool one_in(int count) { return integer(0, count) == 0; }

  Description description() {
    Box box;
    const bool offset = one_in(3);
    for (int axis = 0; axis < 3; ++axis) {
      box.lo[axis] = offset ? integer(0, 700) : 0;
      const auto size = static_cast<std::int64_t>(one_in(5) ? spread(1, 8) : spread(20, 3000));
      box.hi[axis] = box.lo[axis] + (one_in(5) ? 32 * integer(1, 9) + integer(0, 3) : size);
    }
    std::string bits = Template::covering(box.hi).text();
    if (one_in(4)) std::sort(bits.begin() + 1, bits.end());
    if (one_in(3)) {
      for (std::int64_t i = 2; i < std::ssize(bits); ++i) std::swap(bits[i], bits[integer(1, i + 1)]);
    }
    Description result = description_of(box, bits);
    result.geometry = geometry(box.hi);
    return result;
  }

  Index3 sample(const Box& box) {
    return {integer(box.lo[0], box.hi[0]), integer(box.lo[1], box.hi[1]), integer(box.lo[2], box.hi[2])};
  }

  View view(const Description& description) {
    View view{.field = "f", .width = static_cast<int>(integer(20, 400)), .height = static_cast<int>(integer(20, 400))};
    const Box& box = description.box;
    if (one_in(2)) {
      const int axis = static_cast<int>(integer(0, 3));
      view.slice = AxisSlice{axis, integer(box.lo[axis], box.hi[axis])};
    }
    view.pixel_error = spread(0.7, 8);
    view.byte_budget = static_cast<std::uint64_t>(one_in(3) ? spread(1e3, 1e7) : 1e8);
    view.camera = one_in(4) ? default_camera(description, view.slice, 1, spread(0.5, 30)) : camera(description, view);
    return view;
  }

  static Box shown(const Description& description, const View& view) {
    Box box = description.box;
    if (view.slice) {
      box.lo[view.slice->axis] = view.slice->index;
      box.hi[view.slice->axis] = view.slice->index + 1;
    }
    return box;
  }

 private:
  Geometry geometry(const Index3& size) {
    Geometry geometry{.centring = one_in(2) ? Centring::cell : Centring::node};
    const double scale = one_in(2) ? 1 : spread(1e-20, 1e18);
    for (int axis = 0; axis < 3; ++axis) {
      geometry.spacing[axis] = one_in(2) ? scale : scale * spread(0.1, 10);
      geometry.origin[axis] = scale * real(-1e5, 1e5);
      if (!one_in(5)) continue;
      double line = geometry.origin[axis];
      for (std::int64_t i = 0; i < size[axis] + (geometry.centring == Centring::cell ? 1 : 0); ++i) {
        geometry.coordinates[axis].push_back(line);
        line += geometry.spacing[axis] * std::exp(2 * std::sin(static_cast<double>(i) / 50));
      }
    }
    return geometry;
  }

  /// Anywhere from deep inside the data to far outside, looking at or past it.
  Camera camera(const Description& description, const View& view) {
    const Box box = shown(description, view);
    Camera camera{.parallel = one_in(3), .view_angle = spread(2, 150)};
    const double reach = spread(0.01, 4);
    const double stray = one_in(4) ? 1 : 0;
    for (int axis = 0; axis < 3; ++axis) {
      const auto position = [&](std::int64_t index) {
        return description.geometry.position(axis, static_cast<double>(index));
      };
      const double size = position(description.box.hi[axis]) - position(description.box.lo[axis]);
      camera.focal_point[axis] = position(integer(box.lo[axis], box.hi[axis])) + stray * size * real(-1, 1);
      camera.position[axis] = camera.focal_point[axis] + reach * size * real(-1, 1);
      camera.up[axis] = real(-1, 1);
      camera.parallel_scale = std::max(axis == 0 ? 0 : camera.parallel_scale, reach * size / 4);
    }
    return camera;
  }

  std::mt19937_64 engine_;
};

std::string first_fault(Dice& dice, const Description& description, const View& view, const ViewPlan& plan) {
  std::string fault = structure_fault(description, view, plan);
  for (std::size_t i = 0; i < plan.bricks.size() && fault.empty(); ++i) {
    const PlannedBrick& brick = plan.bricks[i];
    fault = culling_fault(description, view, brick);
    // Samples in and round the planned bricks find the holes of a view that sees little of the data.
    Box near = brick.region;
    for (int axis = 0; axis < 3; ++axis) {
      near.lo[axis] -= 3;
      near.hi[axis] += 3;
    }
    near = intersect(near, Dice::shown(description, view));
    for (int j = 0; j < 4 && fault.empty(); ++j) fault = coverage_fault(description, view, plan, dice.sample(near));
  }
  for (int i = 0; i < 1000 && fault.empty(); ++i) {
    fault = coverage_fault(description, view, plan, dice.sample(Dice::shown(description, view)));
  }
  return fault;
}

}  // namespace

class ViewPropertiesTest : public QObject {
  Q_OBJECT

 private slots:
  void random_plans_match_the_model() {
    int empty = 0;
    int held = 0;
    int refined = 0;
    for (int seed = 0; seed < 1000; ++seed) {
      Dice dice(seed);
      const Description description = dice.description();
      const View view = dice.view(description);
      const ViewPlan plan = plan_view(description, view);
      const std::string fault = first_fault(dice, description, view, plan);
      QVERIFY2(fault.empty(), ("seed " + std::to_string(seed) + ": " + fault).c_str());
      empty += plan.bricks.empty() ? 1 : 0;
      held += plan.held_by_budget ? 1 : 0;
      refined += !plan.held_by_budget && plan.bricks.size() > 8 ? 1 : 0;
    }
    // Each kind of plan must be common enough for the checks to mean something.
    QCOMPARE_GT(empty, 20);
    QCOMPARE_GT(held, 50);
    QCOMPARE_GT(refined, 100);
  }

  void a_region_has_the_same_brick_for_every_camera() {
    int shared = 0;
    for (int seed = 0; seed < 100; ++seed) {
      Dice dice(seed);
      const Description description = dice.description();
      const View first = dice.view(description);
      View second = first;
      second.camera = default_camera(description, first.slice, 1, 2);
      second.pixel_error = 1e-9;
      second.byte_budget = 1 << 25;
      const ViewPlan plan = plan_view(description, first);
      for (const PlannedBrick& other : plan_view(description, second).bricks) {
        for (const PlannedBrick& brick : plan.bricks) {
          if (brick.samples.stride != other.samples.stride || intersect(brick.region, other.region).empty()) continue;
          QVERIFY(brick.region == other.region && brick.samples.count == other.samples.count);
          ++shared;
        }
      }
    }
    QCOMPARE_GT(shared, 1000);
  }

  void a_larger_budget_only_adds_bricks() {
    for (int seed = 0; seed < 100; ++seed) {
      Dice dice(seed);
      const Description description = dice.description();
      View view = view_of(description, {}, dice.spread(1, 10));
      view.byte_budget = 1 << 22;
      const ViewPlan small = plan_view(description, view);
      view.byte_budget = 1 << 24;
      const ViewPlan large = plan_view(description, view);
      for (const PlannedBrick& brick : small.bricks) {
        QVERIFY(std::ranges::find(large.bricks, brick.samples, &PlannedBrick::samples) != large.bricks.end());
      }
    }
  }
};

QTEST_APPLESS_MAIN(ViewPropertiesTest)
#include "view_properties_test.moc"
