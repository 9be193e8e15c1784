#include <QTest>
#include <cfloat>

#include "formula_picture.hpp"
#include "model/wording.hpp"
#include "support/checks.hpp"

using namespace idx;
using namespace idx::viewer;

namespace {

Description grid(const Box& box) {
  return {.box = box, .bits = Template::covering(box.hi), .fields = {{"a"}, {"b"}}, .steps = {{10}, {20}, {30}}};
}

double opacity_at(const Opacity& opacity, double fraction) {
  const auto& points = opacity.points;
  const auto above = std::ranges::upper_bound(points, fraction, {}, &Opacity::Point::fraction);
  if (above == points.begin()) return above->opacity;
  if (above == points.end()) return points.back().opacity;
  const auto below = above - 1;
  return std::lerp(below->opacity, above->opacity, (fraction - below->fraction) / (above->fraction - below->fraction));
}

Lattice at(std::int64_t x) { return {.first = {x, 0, 0}, .count = {1, 1, 1}}; }

/// Plans bricks of 100 bytes, the first of them the root, and delivers them.
void load(BrickCache& cache, const FieldVersion& version, const std::vector<std::int64_t>& places) {
  ViewPlan plan;
  for (const std::int64_t x : places) plan.bricks.push_back({.samples = at(x), .parent = plan.bricks.empty() ? -1 : 0});
  cache.plan(version, plan);
  for (const std::int64_t x : places) {
    cache.insert({.samples = at(x), .generation = version.generation, .data = std::vector<std::byte>(100)});
  }
}

}  // namespace

class ViewerModelTest : public QObject {
  Q_OBJECT

 private slots:
  void defaults_are_the_first_field_the_last_step_and_the_middle_slice() {
    const Description description = grid({{4, 4, 10}, {20, 20, 31}});
    const Layer layer = first_layer(description, {"run.idx"});
    QVERIFY((layer == Layer{.source = {"run.idx"}, .field = "a", .step = 30, .slice = {2, 20}}));
    QCOMPARE(first_layer(description, {}, {.field = "b", .step = "first"}).step, 10);
    IDX_VERIFY_ERROR(not_found, "no field", first_layer(description, {}, {.field = "c"}));
    IDX_VERIFY_ERROR(not_found, "no step 15", first_layer(description, {}, {.step = "15"}));
  }

  void flat_data_has_only_its_own_plane() {
    const Description description = grid({{}, {20, 1, 30}});
    QVERIFY((first_layer(description, {}).slice == AxisSlice{1, 0}));
    IDX_VERIFY_ERROR(invalid_argument, "2D", first_layer(description, {}, {.mode = Mode::volume}));
  }

  void fractions_survive_extreme_ranges() {
    const ValueScale widest{{-DBL_MAX, DBL_MAX}};
    QCOMPARE(widest.fraction(DBL_MAX / 2), 0.75);
    const ValueScale denormal{{0, 4 * DBL_TRUE_MIN}};
    QCOMPARE(denormal.fraction(DBL_TRUE_MIN), 0.25);
    QCOMPARE(denormal.fraction(INFINITY), 1.0);
    const ValueScale constant{{3, 3}};
    QCOMPARE(constant.fraction(3), 0.5);
    QVERIFY(std::isnan(constant.fraction(NAN)));
  }

  void labels_tell_the_ends_of_a_narrow_range_apart() {
    const ValueScale scale{{1, 1 + 6.3e-9}};
    QCOMPARE(value_text(scale, scale.range.max), "1.0000000063");
    QCOMPARE(value_text({{-2.04338648e-04, 2.28111734e-04}}, 2.28111734e-04), "0.00022811");
  }

  void opacity_hides_the_background_and_only_promises_what_is_true_data() {
    QTest::addColumn<double>("min");
    QTest::addColumn<double>("max");
    QTest::addColumn<double>("background");
    QTest::newRow("low") << 2.0 << 7.0 << 2.0;
    QTest::newRow("high") << 0.2 << 1.0 << 1.0;
    QTest::newRow("signed") << -1e-4 << 3e-4 << 0.0;
  }

  void opacity_hides_the_background_and_only_promises_what_is_true() {
    QFETCH(double, min);
    QFETCH(double, max);
    QFETCH(double, background);
    const ValueScale scale{{min, max}};
    std::vector<double> samples(900, background);
    for (int i = 0; i <= 100; ++i) samples.push_back(std::lerp(min, max, i / 100.0));
    const Opacity opacity = default_opacity(scale, samples);
    QCOMPARE(opacity_at(opacity, scale.fraction(background)), 0.0);
    QCOMPARE(opacity_at(opacity, opacity.clear), 0.0);
    for (const double end : {min, max}) QVERIFY(end == background || opacity_at(opacity, scale.fraction(end)) > 0.01);
    QCOMPARE(opacity.visible_values.has_value(), background != 0);
    for (int i = 0; i <= 1000 && opacity.visible_values; ++i) {
      const double value = scale.value(i / 1000.0);
      QVERIFY(opacity.visible_values->overlaps({value, value}) || opacity_at(opacity, i / 1000.0) < 1e-12);
    }
  }

  void cache_drops_the_oldest_and_finest_and_keeps_roots_longest() {
    const FieldVersion old{"a", 0, 7};
    const FieldVersion now{"a", 1, 8};
    BrickCache cache(500);
    load(cache, old, {0, 1, 2});
    load(cache, now, {0, 1, 2});
    QCOMPARE(cache.bytes(), 500U);
    QCOMPARE(cache.held(old).bricks, std::vector({at(0), at(1)}));
    load(cache, now, {0, 3, 4, 5});
    QCOMPARE(cache.held(old).bricks, std::vector({at(0)}));
    QCOMPARE(cache.held(now).bricks, std::vector({at(0), at(3), at(4), at(5)}));
    load(cache, now, {0, 3, 4, 5, 6});
    QVERIFY(cache.held(old).bricks.empty());
    QCOMPARE(cache.bytes(), 500U);
  }

  void cache_keeps_fields_and_generations_apart() {
    BrickCache cache(1000);
    load(cache, {"a", 0, 7}, {0});
    QVERIFY(cache.find({"a", 0, 7}, at(0)));
    QVERIFY(!cache.find({"b", 0, 7}, at(0)));
    QVERIFY(!cache.find({"a", 0, 8}, at(0)));
    cache.insert({.samples = at(0), .generation = 7, .state = BrickState::damaged});
    QVERIFY(cache.held({"a", 0, 7}).bricks.empty());
  }

  void zooming_keeps_the_place_under_the_mouse() {
    const Description description = grid({{}, {64, 64, 64}});
    for (const auto& slice : {std::optional<AxisSlice>({1, 5}), std::optional<AxisSlice>()}) {
      const auto under_mouse = [](const Camera& camera) {
        const CameraAxes axes = axes_of(camera);
        return camera.focal_point + picture_height(camera) * (0.3 * axes.right - 0.2 * axes.up);
      };
      const Camera before = default_camera(description, slice, 1.5);
      const Camera after = zoomed(before, description, 4, 0.3, -0.2);
      QCOMPARE(picture_height(after), picture_height(before) / 4);
      QVERIFY(length(under_mouse(after) - under_mouse(before)) < 1e-9);
      QCOMPARE(picture_height(zoomed(before, description, 1e30, 0, 0)), 2.0);
    }
  }

  void dragging_right_turns_the_near_side_to_the_right() {
    const Camera after = orbited({.position = {0, 0, 5}}, 0.5, 0);
    QVERIFY(length(after.position - Vector3{-5, 0, 0}) < 1e-12);
    QVERIFY(length(after.up - Vector3{0, 1, 0}) < 1e-12);
  }

  void status_names_the_plane_that_a_budget_leaves() {
    test::FormulaPicture data({{}, {1024, 1024, 1024}}, {0, 1}, [](const Index3&, int) { return 0; }, Mode::slice);
    data.layer.slice.index = 513;
    data.byte_budget = 70'000;
    const std::string text = status_text(data.picture(), true);
    QVERIFY2(text.starts_with("Held back by budget"), text.c_str());
    QVERIFY2(text.ends_with("showing z = 512 in place of z = 513"), text.c_str());
    QVERIFY(caption_text(data.picture()).ends_with("z = 512"));
  }
};

QTEST_APPLESS_MAIN(ViewerModelTest)
#include "viewer_model_test.moc"
