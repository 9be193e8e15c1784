#include <QTest>
#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

#include "support/checks.hpp"
#include "support/dice.hpp"
#include "view_model.hpp"

using namespace idx;
using namespace idx::test;

namespace {

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr Index3 full_resolution{1, 1, 1};

Description cube(std::int64_t size) { return description_of({{}, {size, size, size}}); }

std::vector<PlannedBrick> leaves_of(const ViewPlan& plan) {
  std::vector<PlannedBrick> leaves = plan.bricks;
  std::erase_if(leaves, [](const PlannedBrick& brick) { return !brick.leaf; });
  return leaves;
}

bool on_plane(const ViewPlan& plan, const AxisSlice& slice) {
  return std::ranges::all_of(leaves_of(plan),
                             [&](const PlannedBrick& leaf) { return leaf.samples.first[slice.axis] == slice.index; });
}

/// Zero everywhere but at one sample.
RangeLookup spike_at(const Index3& sample, double value) {
  return [=](const Box& box) {
    RegionRange known{.range = {0, 0}, .has_nan = box.contains(sample) && std::isnan(value)};
    if (box.contains(sample)) known.range.include({value, value});
    return std::optional(known);
  };
}

/// How far towards the picture's edge the farthest corner of the data lies, as a fraction. Over 1 if it is cut off.
double filled_fraction(const Description& description, const View& view) {
  double farthest = 0;
  for (int corner = 0; corner < 8; ++corner) {
    Vector3 index{};
    for (int axis = 0; axis < 3; ++axis) {
      index[axis] =
          static_cast<double>((corner >> axis & 1) == 1 ? description.box.hi[axis] : description.box.lo[axis]) - 0.5;
    }
    if (view.slice) index[view.slice->axis] = static_cast<double>(view.slice->index);
    View narrowed = view;
    double fraction = 1.01;
    for (int percent = 100; percent > 0 && project(narrowed, position_of(description, index)).in_picture; --percent) {
      fraction = percent / 100.0;
      narrowed.camera.parallel_scale = view.camera.parallel_scale * (fraction - 0.01);
      narrowed.camera.view_angle = view.camera.view_angle * (fraction - 0.01);
    }
    farthest = std::max(farthest, fraction);
  }
  return farthest;
}

std::vector<Description> awkward_datasets() {
  std::vector<Description> all{description_of({{}, {1, 1, 1}}),
                               description_of({{}, {3000, 2000, 1}}),
                               description_of({{}, {4096, 4096, 3}}),
                               description_of({{}, {2049, 5, 5}}),
                               description_of({{}, {700, 20000, 25000}}),
                               description_of({{}, {1 << 20, 1 << 20, 1 << 20}}),
                               description_of({{1001, 77, 5}, {5000, 4000, 8}}),
                               description_of({{3, 3, 3}, {4, 4000, 4}}),
                               description_of({{}, {256, 256, 256}}, "V222222221111111100000000"),
                               description_of({{}, {256, 256, 256}}, "V000000001111111122222222")};
  for (const double width : {1e-17, 1e20}) {
    Description& scaled = all.emplace_back(cube(200));
    scaled.geometry = {.origin = {1e6 * width, -width, 0}, .spacing = {width / 200, width / 200, width / 40}};
  }
  return all;
}

}  // namespace

class ViewPlannerTest : public QObject {
  Q_OBJECT

 private slots:
  void awkward_datasets_are_framed_and_planned() {
    for (const Description& description : awkward_datasets()) {
      for (int axis = -1; axis < 3; ++axis) {
        std::optional<AxisSlice> slice;
        if (axis >= 0) slice = {axis, (description.box.lo[axis] + description.box.hi[axis]) / 2};
        const View view = view_of(description, slice);
        const ViewPlan plan = plan_view(description, view);
        const std::string name = to_string(description.box) + " across " + std::to_string(axis) + ": ";
        const std::string fault = structure_fault(description, view, plan);
        QVERIFY2(!plan.bricks.empty() && fault.empty(), (name + fault).c_str());
        const double filled = filled_fraction(description, view);
        QVERIFY2(filled > 0.9 && filled <= 1, (name + std::to_string(filled)).c_str());
        std::int64_t covered = 0;
        for (const PlannedBrick& leaf : leaves_of(plan)) covered += leaf.region.volume();
        QCOMPARE(covered, plan.bricks.front().region.volume());
      }
    }
  }

  void a_sheared_grid_maps_to_the_world_and_back_at_any_scale() {
    const Geometry geometry{.to_world = {{0, 2, 1, 5, -1, 0, 0, 6, 0, 0, 4, 7}}};
    QCOMPARE(geometry.world_point({1, 2, 3}), (Vector3{12, 5, 19}));
    QCOMPARE(geometry.grid_point({12, 5, 19}), (Vector3{1, 2, 3}));
    QCOMPARE(geometry.scaled({2, 4, 8}).grid_point({12, 5, 19}), (Vector3{2, 8, 24}));
    QCOMPARE(Geometry{}.scaled({2, 4, 8}).world_point({2, 8, 24}), (Vector3{1, 2, 3}));
  }

  void a_small_volume_is_an_octree() {
    const ViewPlan plan = plan_view(cube(128), view_of(cube(128)));
    QCOMPARE(plan.bricks.size(), std::size_t{1 + 8 + 64});
    QVERIFY(plan.bricks[0].samples == (Lattice{{0, 0, 0}, {4, 4, 4}, {32, 32, 32}}));
    QVERIFY(finest_brick_at(plan, {40, 0, 127})->samples == (Lattice{{32, 0, 96}, {1, 1, 1}, {33, 33, 32}}));
    QVERIFY(!plan.held_by_budget);
  }

  void strides_follow_the_spacing_while_reads_stay_cheap() {
    Description description = cube(1024);
    description.geometry.spacing = {1, 1, 2};
    const auto strides = [&] {
      std::vector<Index3> all;
      for (const PlannedBrick& brick : plan_view(description, view_of(description)).bricks) {
        if (all.empty() || all.back() != brick.samples.stride) all.push_back(brick.samples.stride);
      }
      return all;
    };
    QVERIFY(strides().back()[0] > strides().back()[2]);
    description.geometry.spacing = {1, 1, 1000};
    for (const Index3& stride : strides()) {
      const Index3 stored = description.bits.stride(description.bits.level_for(stride));
      QCOMPARE_LE(stride[0] * stride[1] * stride[2], 4 * stored[0] * stored[1] * stored[2]);
    }
  }

  void cost_follows_the_screen() {
    const auto bytes = [](std::int64_t size) {
      return static_cast<double>(bytes_of(plan_view(cube(size), view_of(cube(size), AxisSlice{2, 0}))));
    };
    QCOMPARE_LT(std::abs(bytes(1 << 20) / bytes(1 << 12) - 1), 0.01);
    View vast = view_of(cube(1 << 20));
    vast.byte_budget = std::numeric_limits<std::uint64_t>::max();
    vast.pixel_error = 1e-6;
    const ViewPlan plan = plan_view(cube(1 << 20), vast);
    QVERIFY(plan.held_by_budget);
    QCOMPARE_LE(plan.bricks.size(), std::size_t{32768});
  }

  void the_root_is_planned_whatever_the_budget() {
    View view = view_of(cube(512));
    view.byte_budget = 0;
    const ViewPlan plan = plan_view(cube(512), view);
    QCOMPARE(plan.bricks.size(), std::size_t{1});
    QVERIFY(plan.bricks[0].leaf && plan.held_by_budget);
  }

  void nearer_is_finer_from_inside() {
    View view = view_of(cube(8192));
    view.camera = {.position = {100, 4000, 4000}, .focal_point = {8000, 4000, 4000}, .up = {0, 0, 1}};
    const ViewPlan plan = plan_view(cube(8192), view);
    std::int64_t stride = 1;
    QVERIFY(finest_brick_at(plan, {100, 4000, 4000})->samples.stride == full_resolution);
    for (std::int64_t x = 100; x < 8192; x += 10) {
      const PlannedBrick* brick = finest_brick_at(plan, {x, 4000, 4000});
      QCOMPARE_GE(brick->samples.stride[0], stride);
      stride = brick->samples.stride[0];
    }
    QCOMPARE_GE(stride, 8);
    QVERIFY(!finest_brick_at(plan, {50, 4000, 4000})->leaf);
  }

  void the_centre_comes_first() {
    const ViewPlan plan = plan_view(cube(1024), view_of(cube(1024), AxisSlice{2, 0}));
    double last = 0;
    for (const PlannedBrick& leaf : leaves_of(plan)) {
      const double distance = std::hypot(leaf.region.lo[0] + 64 - 512, leaf.region.lo[1] + 64 - 512);
      QCOMPARE_GE(distance, last);
      last = distance;
    }
    QCOMPARE_GT(last, 600);
  }

  void the_half_cell_round_the_data_is_in_view() {
    View view = view_of(cube(64), AxisSlice{2, 0});
    const auto bricks_seen_at = [&](double x) {
      view.camera = {.position = {x, 9, 9}, .focal_point = {x, 9, 0}, .parallel = true, .parallel_scale = 0.01};
      return plan_view(cube(64), view).bricks.size();
    };
    QCOMPARE(bricks_seen_at(-0.4) + bricks_seen_at(63.4), std::size_t{2});
    QCOMPARE(bricks_seen_at(-0.6) + bricks_seen_at(63.6), std::size_t{0});
  }

  void a_slice_moves_to_its_plane_last() {
    const AxisSlice slice{2, 515};
    const ViewPlan plan = plan_view(cube(1024), view_of(cube(1024), slice, 0.5));
    QVERIFY(on_plane(plan, slice) && !plan.held_by_budget);
    QCOMPARE(plan.bricks[0].samples.first[2], 512);
    const PlannedBrick& leaf = plan.bricks.back();
    QVERIFY(leaf.samples.stride == (Index3{2, 2, 1}) && leaf.region == plan.bricks[leaf.parent].region);
    QCOMPARE(plan.bricks[leaf.parent].samples.first[2], 516);
    QCOMPARE(leaf.level, 30);
  }

  void a_slice_stays_off_a_plane_that_costs_too_much() {
    for (const int bits_per_block : {12, 15, 18}) {
      for (const auto& [size, zoom, exact] : {std::tuple(1024, 0.2, true), {16384, 1, false}, {16384, 10, true}}) {
        Description description = cube(size);
        description.bits_per_block = bits_per_block;
        const AxisSlice slice{2, size / 2 + 1};
        const ViewPlan plan = plan_view(description, view_of(description, slice, zoom));
        QCOMPARE(on_plane(plan, slice), exact);
        QCOMPARE(plan.held_by_budget, !exact);
      }
    }
    QVERIFY(!plan_view(cube(16384), view_of(cube(16384), AxisSlice{2, 8192})).held_by_budget);
  }

  void transparent_regions_are_left_out() {
    View view = view_of(cube(256));
    view.visible_values = Range{0.4, 0.6};
    const auto leaves = [&](const RangeLookup& ranges) { return leaves_of(plan_view(cube(256), view, ranges)).size(); };
    QCOMPARE(leaves(spike_at({40, 40, 40}, 1)), std::size_t{1});
    QCOMPARE(leaves(spike_at({40, 40, 40}, not_a_number)), std::size_t{1});
    QCOMPARE(leaves(spike_at({64, 40, 40}, 1)), std::size_t{2});
    QCOMPARE(leaves(spike_at({127, 127, 127}, 1)), std::size_t{8});
    QVERIFY(plan_view(cube(256), view, spike_at({40, 40, 40}, 0.3)).bricks.empty());
    QCOMPARE(leaves([](const Box&) { return std::nullopt; }), std::size_t{512});
    view.slice = AxisSlice{2, 0};
    QCOMPARE(leaves(spike_at({40, 40, 40}, 0.3)), std::size_t{4});
  }

  void nonsense_is_refused() {
    const auto plan_with = [](const auto& change) {
      View view = view_of(cube(64));
      change(view);
      plan_view(cube(64), view);
    };
    IDX_VERIFY_ERROR(not_found, "no field", plan_with([](View& v) { v.field = "g"; }));
    IDX_VERIFY_ERROR(not_found, "no step 3", plan_with([](View& v) { v.step = 3; }));
    IDX_VERIFY_ERROR(invalid_argument, "no component 1", plan_with([](View& v) { v.component = 1; }));
    IDX_VERIFY_ERROR(invalid_argument, "no component -2", plan_with([](View& v) { v.component = -2; }));
    IDX_VERIFY_ERROR(invalid_argument, "NaN", plan_with([](View& v) { v.visible_values = Range{0, not_a_number}; }));
    IDX_VERIFY_ERROR(invalid_argument, "0x600", plan_with([](View& v) { v.width = 0; }));
    IDX_VERIFY_ERROR(invalid_argument, "800x100000", plan_with([](View& v) { v.height = 100000; }));
    IDX_VERIFY_ERROR(invalid_argument, "pixel error", plan_with([](View& v) { v.pixel_error = 0; }));
    IDX_VERIFY_ERROR(invalid_argument, "no axis 3", plan_with([](View& v) { v.slice = AxisSlice{3, 0}; }));
    IDX_VERIFY_ERROR(invalid_argument, "from 0 to 63", plan_with([](View& v) { v.slice = AxisSlice{1, 64}; }));
    IDX_VERIFY_ERROR(invalid_argument, "finite", plan_with([](View& v) { v.camera.position[1] = not_a_number; }));
    IDX_VERIFY_ERROR(invalid_argument, "focal point", plan_with([](View& v) { v.camera = {.position = {}}; }));
    IDX_VERIFY_ERROR(invalid_argument, "up vector", plan_with([](View& v) { v.camera.up = {}; }));
    IDX_VERIFY_ERROR(invalid_argument, "up vector", plan_with([](View& v) { v.camera = {.up = {0, 0, 2}}; }));
    IDX_VERIFY_ERROR(invalid_argument, "view angle", plan_with([](View& v) { v.camera.view_angle = 180; }));
    IDX_VERIFY_ERROR(invalid_argument, "parallel scale",
                     plan_with([](View& v) { v.camera = {.parallel = true, .parallel_scale = 0}; }));
    IDX_VERIFY_ERROR(invalid_argument, "zoom", default_camera(cube(64), {}, 1, 0));
    IDX_VERIFY_ERROR(invalid_argument, "aspect", default_camera(cube(64), {}, not_a_number));
    IDX_VERIFY_ERROR(invalid_argument, "z = -1", default_camera(cube(64), AxisSlice{2, -1}, 1));
  }

  void an_oblique_slice_gets_the_bricks_on_its_plane() {
    const Description description = cube(256);
    View view = view_of(description);
    view.plane = Plane{{100, 120, 90}, {1e-3, 2e-3, 4e-3}};
    const ViewPlan plan = plan_view(description, view);
    const auto height = [](const Index3& at) { return at[0] - 100 + 2 * (at[1] - 120) + 4 * (at[2] - 90); };
    for (const PlannedBrick& brick : plan.bricks) QVERIFY(height(brick.region.lo) <= 4 && height(brick.region.hi) >= 0);
    for (std::int64_t y = 0; y < 256; y += 7) {
      for (std::int64_t x = 0; x < 256; x += 5) {
        const Index3 sample{x, y, -height({x, y, 0}) / 4};
        if (description.box.contains(sample)) QCOMPARE(coverage_fault(description, view, plan, sample), "");
      }
    }
    view.plane->normal = {0, 0, 0};
    IDX_VERIFY_ERROR(invalid_argument, "normal", plan_view(description, view));
  }

  void a_crop_box_leaves_out_the_rest() {
    const Description description = cube(256);
    View view = view_of(description);
    view.crop = Box{{40, 0, 100}, {70, 256, 101}};
    const ViewPlan plan = plan_view(description, view);
    QCOMPARE(leaves_of(plan).size(), 2U * 8U);
    for (const Index3& sample : {Index3{40, 0, 100}, {69, 255, 100}}) {
      QCOMPARE(coverage_fault(description, view, plan, sample), "");
    }
  }

  void a_slice_through_a_gap_stays_on_its_plane() {
    const Description description = cube(1024);
    const Box given{{0, 0, 0}, {512, 100, 100}};
    const LevelLookup levels = [&](const Box& box) { return intersect(box, given).empty() ? -1 : 30; };
    for (const AxisSlice& slice : {AxisSlice{0, 351}, {0, 777}}) {
      const ViewPlan plan = plan_view(description, view_of(description, slice), {}, levels);
      QVERIFY(on_plane(plan, slice) && !plan.held_by_budget);
      QCOMPARE_LE(bytes_of(plan), 1024U * 1024U * 4U / 10U);
    }
  }

  void refinement_ends_at_the_stored_level() {
    Dice dice(7);
    for (int round = 0; round < 150; ++round) {
      const Description description = description_of({{}, dice.triple(40, 300)});
      const int finest = description.bits.finest_level();
      const int elsewhere = finest - static_cast<int>(dice.between(1, 10));
      const Box fine = dice.lattice(description.box).bounds();
      const LevelLookup levels = [&](const Box& box) { return intersect(box, fine).empty() ? elsewhere : finest; };
      const int axis = round % 4 - 1;
      const auto slice = axis < 0 ? std::nullopt : std::optional(AxisSlice{axis, fine.lo[axis]});
      View view = view_of(description, slice);
      view.pixel_error = 0.01;
      const ViewPlan plan = plan_view(description, view, {}, levels);
      QVERIFY(!plan.held_by_budget);
      std::set<Lattice> distinct;
      for (const PlannedBrick& brick : plan.bricks) {
        QVERIFY(distinct.insert(brick.samples).second);
        QCOMPARE_LE(brick.level, levels(brick.region));
        if (!brick.leaf) continue;
        const Index3 stored = description.bits.stride(levels(brick.region));
        for (int i = 0; i < 3; ++i) {
          if (i == axis) QCOMPARE(brick.samples.first[i], fine.lo[i] / stored[i] * stored[i]);
          if (i != axis) QCOMPARE_LE(brick.samples.stride[i], stored[i]);
        }
      }
      QCOMPARE(finest_brick_at(plan, fine.lo)->samples.stride, full_resolution);
    }
  }
};

QTEST_APPLESS_MAIN(ViewPlannerTest)
#include "view_planner_test.moc"
