#include <QTest>
#include <cmath>
#include <numeric>

#include "formula_picture.hpp"
#include "model/bricks/needs.hpp"
#include "model/state/colour_map.hpp"
#include "model/state/handles.hpp"
#include "model/wording.hpp"

using namespace idx;
using namespace idx::viewer;
using test::FormulaPicture;

namespace {

constexpr double no_number = std::numeric_limits<double>::quiet_NaN();

/// How many of the texels `wrong` holds for. It gets their places, and must be asked at least once.
template <class Wrong>
std::int64_t count_texels(const Grid& grid, const Wrong& wrong) {
  std::int64_t count = 0;
  for (std::int64_t i = 0; i < grid.size(); ++i) {
    const Index3 at{i % grid.count[0], i / grid.count[0] % grid.count[1], i / grid.count[0] / grid.count[1]};
    count += wrong(grid.position(at[0], at[1], at[2]), i) ? 1 : 0;
  }
  return grid.size() > 100 ? count : -1;
}

bool differs(Texel texel, double fraction) { return std::abs(texel - fraction * texel::full) > 1; }

double noise(const Index3& at, int component = 0) {
  return (at[0] * 73 + at[1] * 151 + at[2] * 37 + component * 90) % 251;
}

double ramp(const Index3& at, int) { return at[0] + 2 * at[1] + 3 * at[2]; }

Vector3 within(Vector3 position, double last) {
  for (double& part : position) part = std::clamp(part, 0.0, last);
  return position;
}

std::string labels_of(const ValueScale& scale, int most) {
  std::string labels;
  for (const Tick& tick : ticks_of(scale, most)) labels += (labels.empty() ? "" : " ") + tick.label;
  return labels;
}

std::string status_of(const Picture& picture) {
  return status_text({{picture.request.pane, std::make_shared<const Picture>(picture)}}, false, "GPU");
}

Bounds bounds_of(const Mesh& mesh) {
  Bounds bounds{{1e300, 1e300, 1e300}, {-1e300, -1e300, -1e300}};
  for (const auto& [i, j, k] : mesh.points) {
    const Vector3 position = mesh.grid.position(i, j, k);
    for (int axis = 0; axis < 3; ++axis) {
      bounds.lo[axis] = std::min(bounds.lo[axis], position[axis]);
      bounds.hi[axis] = std::max(bounds.hi[axis], position[axis]);
    }
  }
  return bounds;
}

}  // namespace

class ViewerJoinTest : public QObject {
  Q_OBJECT

 private slots:
  void scales_survive_extreme_ranges() {
    QCOMPARE(ValueScale({-1.5e308, 1.5e308}).fraction(0.75e308), 0.75);
    QCOMPARE(ValueScale({0, 4e-323}).fraction(1e-323), 0.25);
    QCOMPARE(ValueScale({3, 3}, Scale::log).fraction(3), 0.5);
    QVERIFY(std::abs(ValueScale({1e-320, 1e-310}, Scale::log).fraction(1e-315) - 0.5) < 1e-4);
    QCOMPARE(ValueScale({-5, 100}, Scale::log).fraction(0.1), 0.5);
    QVERIFY(ValueScale({-5, 0}, Scale::log).range().empty());
    const ValueScale symmetric({-100, 100}, Scale::symmetric_log, 1);
    QCOMPARE(symmetric.fraction(0.5), 3.5 / 6);
    QCOMPARE(symmetric.fraction(-10), 1.0 / 6);
    QCOMPARE(symmetric.value(1.0 / 6), -10.0);
    QVERIFY(std::isnan(symmetric.fraction(no_number)));
  }

  void ticks_are_round_and_tell_values_apart() {
    QCOMPARE(labels_of(ValueScale({-0.25, 0.45}), 5), "-0.2 0.0 0.2 0.4");
    QCOMPARE(labels_of(ValueScale({0, 2.1e-17}), 3), "0 1e-17 2e-17");
    QCOMPARE(labels_of(ValueScale({1, 1 + 2.5e-10}), 3), "1.0000000000 1.0000000001 1.0000000002");
    QCOMPARE(labels_of(ValueScale({0.5, 2e4}, Scale::log), 5), "1 10 100 1e3 1e4");
    QCOMPARE(labels_of(ValueScale({-20, 200}, Scale::symmetric_log, 1), 7), "-10 -1 0 1 10 100");
    QCOMPARE(labels_of(ValueScale({-1.5e308, 1.5e308}), 3), "-1e308 0 1e308");
    QCOMPARE(value_text({1, 1 + 1e-10}, 1 + 1e-10), "1.0000000001");
    QCOMPARE(value_text({0, 4e9}, 2147483647), "2147483647");
    QCOMPARE(value_text({1 + 1e-10, 1 + 1e-10}, 1 + 1e-10), "1.0000000001");
    QCOMPARE(value_text({0.1F, 0.1F}, 0.1F), "0.1");
    const std::vector<StepEntry> steps{{1, 1000.0}, {2, 1000.001}};
    QCOMPARE(step_text(steps[1], steps), "2 (t = 1000.001)");
  }

  void the_diverging_map_is_neutral_at_zero() {
    const ValueScale scale({-1, 3});
    QCOMPARE(ColourMap({}, scale).at(scale.fraction(0)), (Colour{221, 221, 221}));
    QCOMPARE(ColourMap({}, scale).at(1), (Colour{180, 4, 38}));
    QCOMPARE(ColourMap({.reversed = true}, ValueScale({1, 3})).at(0), (Colour{253, 231, 37}));
  }

  void no_map_has_the_colour_of_a_mark() {
    for (const std::string& name : colour_map_names()) {
      const ColourMap map({.map = name});
      for (int shade = 0; shade < 256; ++shade) {
        for (const Colour& mark : {colours::nan, colours::not_positive, colours::damaged}) {
          const Colour colour = map.at(shade / 255.0);
          QVERIFY2(std::hypot(colour[0] - mark[0], colour[1] - mark[1], colour[2] - mark[2]) > 30, name.c_str());
        }
      }
    }
  }

  void the_default_opacity_hides_the_background_and_culls_nothing_that_shows() {
    for (const auto& [range, background] : {std::pair{Range{0, 9}, 0.1}, {{0, 9}, 8.9}, {{-4, 9}, 0.0}}) {
      const ValueScale scale(range);
      const std::vector<OpacityPoint> points = default_opacity(scale, {.quantiles = std::vector(100, background)});
      QCOMPARE(opacity_at(points, scale.fraction(background)), 0.0);
      QVERIFY(opacity_at(points, background > 5 ? 0 : 1) > 0.5);
      const std::optional<Range> visible = visible_values(points, scale);
      QCOMPARE(visible.has_value(), range.min == 0);
      for (int i = 0; visible && i <= 100; ++i) {
        const double value = scale.value(i / 100.0);
        QVERIFY(opacity_at(points, i / 100.0) == 0 || visible->overlaps({value, value}));
      }
    }
  }

  void the_tolerance_changes_no_colour_by_a_shade() {
    FormulaPicture data({{}, {8, 8, 8}}, {-10, 1000}, ramp);
    for (const Scale scale : {Scale::linear, Scale::symmetric_log, Scale::log}) {
      data.state.colours().colouring.scale = scale;
      const Picture picture = data.picture(Pane::z);
      const double tolerance = display_tolerance(picture, 0);
      QCOMPARE(tolerance > 0, scale != Scale::log);
      const ValueScale& shown = picture.inputs[0].scale;
      for (const double value : {-10.0, -0.5, 0.0, 2.0, 900.0}) {
        QVERIFY(shown.fraction(value + tolerance) - shown.fraction(value) < 1.0 / 256);
      }
    }
  }

  void every_type_keeps_its_values() {
    using enum ScalarType;
    for (const auto& [type, first, step] : {std::tuple{uint16, 40000.0, 100.0},
                                            {int16, -30000.0, 200.0},
                                            {int8, -125.0, 1.0},
                                            {uint32, 4e9, 1.0},
                                            {int64, -1e15, 1.0},
                                            {float32, 0.0, 1.0 * std::numeric_limits<float>::denorm_min()},
                                            {float64, 1.0, 1e-10}}) {
      FormulaPicture data({{}, {40, 30, 1}}, {first, first + 250 * step},
                          [lo = first, by = step](const Index3& at, int) { return lo + by * noise(at); });
      data.description.fields[0].type = type;
      data.state.interpolation = Interpolation::nearest;
      const Sheet sheet = data.picture(Pane::z).sheet.value();
      const auto wrong = [&](const Vector3& at, std::int64_t i) {
        return differs(sheet.channels[0][i], noise(sample_at(data.description, at).value()) / 250);
      };
      QCOMPARE(count_texels(sheet.grid, wrong), 0);
    }
  }

  void nearest_shows_each_cell_of_a_stretched_grid_on_every_plane() {
    FormulaPicture data({{}, {150, 140, 135}}, {0, 250}, noise);
    data.description.geometry.centring = Centring::cell;
    for (int i = 0; i <= 135; ++i) data.description.geometry.coordinates[2].push_back(-40 + 0.3 * i + 0.005 * i * i);
    data.state.interpolation = Interpolation::nearest;
    data.state.slices = {77, 33, 101};
    data.state.oblique = {{70.1, 60.2, 20.3}, {1, -2, 0.7}};
    for (const Pane pane : {Pane::x, Pane::y, Pane::z, Pane::oblique}) {
      const Picture picture = data.picture(pane, {401, 300});
      const Sheet& sheet = picture.sheet.value();
      const auto wrong = [&](const Vector3& at, std::int64_t i) {
        const std::optional<Index3> sample = sample_at(data.description, at);
        return sample ? differs(sheet.channels[0][i], noise(*sample) / 250) : sheet.channels[0][i] != texel::nothing;
      };
      QCOMPARE(count_texels(sheet.grid, wrong), 0);
      QVERIFY(status_of(picture).starts_with("Final"));
    }
  }

  void samples_keep_their_places_while_bricks_arrive() {
    FormulaPicture data({{}, {257, 257, 257}}, {0, 6 * 256}, ramp);
    data.state.oblique = {{100, 120, 140}, {1, 1, 2}};
    data.gpu_bytes = 2 << 20;
    for (data.arrived = 1; data.arrived < 40; data.arrived *= 3) {
      const auto wrong = [](const std::vector<Texel>& texels) {
        return [&](const Vector3& at, std::int64_t i) {
          const bool hidden = i + 2 >= std::ssize(texels) || texels[i] == texel::nothing;
          return !hidden && differs(texels[i], dot(within(at, 256), {1, 2, 3}) / (6 * 256));
        };
      };
      for (const Pane pane : {Pane::z, Pane::oblique}) {
        const Sheet sheet = data.picture(pane).sheet.value();
        QCOMPARE(count_texels(sheet.grid, wrong(sheet.channels[0])), 0);
      }
      const Picture volume = data.picture(Pane::volume, {64, 64});
      QCOMPARE(volume.solid.slabs.size(), 1U);
      QCOMPARE(count_texels(volume.solid.slabs[0].grid, wrong(volume.solid.slabs[0].texels)), 0);
    }
  }

  void what_has_no_value_takes_its_own_cells_and_no_more() {
    const Box unwritten{{120, 3, 0}, {140, 40, 9}};
    const Box damaged{{10, 10, 4}, {11, 12, 5}};
    const Index3 nan{50, 20, 4};
    FormulaPicture data({{}, {160, 50, 9}}, {0, 0}, [&](const Index3& at, int) { return at == nan ? no_number : 0; });
    data.change_brick = [&](Brick& brick) {
      test::lose_samples(brick, unwritten, SampleState::never_written);
      test::lose_samples(brick, damaged, SampleState::damaged);
    };
    const Picture picture = data.picture(Pane::z, {701, 300});
    const auto wrong = [&](const Vector3& at, std::int64_t i) {
      const Index3 sample = sample_at(data.description, at).value();
      const Texel present = sample == nan ? texel::nan : texel::full / 2;
      const Texel missing = damaged.contains(sample) ? texel::damaged : texel::never_written;
      return picture.sheet->channels[0][i] !=
             (damaged.contains(sample) || unwritten.contains(sample) ? missing : present);
    };
    QCOMPARE(count_texels(picture.sheet->grid, wrong), 0);
    QVERIFY(picture.status.damaged && picture.status.never_written);

    data.change_brick = [&](Brick& brick) { test::lose_samples(brick, damaged, SampleState::damaged); };
    const Bounds hull = bounds_of(data.picture(Pane::volume, {700, 700}).solid.gaps.at(0));
    QCOMPARE(hull.lo, (Vector3{9.5, 9.5, 3.5}));
    QCOMPARE(hull.hi, (Vector3{50.5, 20.5, 4.5}));
  }

  void a_volume_marks_what_was_never_written_even_where_it_gets_no_bricks() {
    FormulaPicture data({{}, {4096, 4096, 4096}}, {0, 250}, noise, Layout::volume);
    data.values["f"].stored = {{{{}, {4096, 4096, 1001}}, 12}, {{{0, 0, 1001}, {300, 4096, 4096}}, 12}};
    data.ranges = [](const Box&) { return RegionRange{}; };
    const Picture picture = data.picture(Pane::volume);
    QVERIFY(picture.solid.slabs.empty() && picture.status.never_written);
    const Bounds hull = bounds_of(picture.solid.gaps.at(0));
    QCOMPARE(hull.lo, (Vector3{299.5, -0.5, 1000.5}));
    QCOMPARE(hull.hi, (Vector3{4095.5, 4095.5, 4095.5}));
    data.state.crop = Box{{}, {300, 4096, 4096}};
    QVERIFY(!data.picture(Pane::volume).status.missing());
  }

  void stand_ins_are_marked_unless_they_are_the_data() {
    FormulaPicture data({{}, {64, 64, 1}}, {0, 250}, noise);
    data.change_brick = [](Brick& brick) { test::lose_samples(brick, {{}, {32, 64, 1}}, SampleState::coarser); };
    const auto marks = [&] {
      return std::ranges::count(data.picture(Pane::z).sheet->channels[0], texel::never_written);
    };
    QVERIFY(marks() > 1000);
    QVERIFY(data.picture(Pane::z).status.missing());
    data.description.refinement_ratios = {{2, 2, 1}};
    QCOMPARE(marks(), 0);
    QVERIFY(!data.picture(Pane::z).status.missing());
  }

  void reduced_data_shows_the_covering_sample_and_is_final() {
    FormulaPicture data({{}, {300, 300, 300}}, {0, 250}, noise);
    const int level = data.description.bits.level_for({4, 4, 4});
    data.values["f"].stored = {{data.description.box, level}};
    data.state.interpolation = Interpolation::nearest;
    data.state.slices[2] = 103;
    data.state.show_resolution = true;
    const Picture picture = data.picture(Pane::z, {500, 500});
    const auto wrong = [&](const Vector3& at, std::int64_t i) {
      const Index3 sample = sample_at(data.description, at).value();
      return picture.sheet->levels[i] != level ||
             differs(picture.sheet->channels[0][i], noise({sample[0] / 4 * 4, sample[1] / 4 * 4, 100}) / 250);
    };
    QCOMPARE(count_texels(picture.sheet->grid, wrong), 0);
    QVERIFY(status_of(picture).starts_with("Final") && picture.status.reduced && !picture.status.other_plane);
  }

  void amr_data_is_called_reduced_only_if_cells_were_dropped() {
    for (const bool dropped : {false, true}) {
      FormulaPicture data({{}, {64, 64, 64}}, {0, 250}, noise);
      data.description.refinement_ratios = {{2, 2, 2}};
      data.values["f"].stored = {{data.description.box, data.description.bits.level_for({2, 2, 2})}};
      data.values["f"].reduced = dropped;
      QCOMPARE(data.picture(Pane::z).status.reduced, dropped);
    }
  }

  void contours_lie_on_their_levels() {
    FormulaPicture data({{}, {100, 100, 1}}, {0, 250}, noise);
    data.add_field("r", {0, 71}, [](const Index3& at, int) { return std::hypot(at[0] - 50, at[1] - 50); });
    data.state.layers.push_back({.kind = LayerKind::contours, .quantity = {"r"}, .values = {40, 15}});
    const Sheet sheet = data.picture(Pane::z).sheet.value();
    const auto wrong = [&](const Vector3& at, std::int64_t i) {
      const double radius = std::hypot(at[0] - 50, at[1] - 50);
      const double pixels = std::min(std::abs(radius - 15), std::abs(radius - 40)) / sheet.grid.spacing[0];
      return std::abs(sheet.ink[i] / 255.0 - std::max(0.0, 1 - pixels)) > 0.1;
    };
    QCOMPARE(count_texels(sheet.grid, wrong), 0);
  }

  void an_isosurface_lies_on_its_value_and_takes_the_colours_of_another_field() {
    const Vector3 centre{40, 35, 30};
    FormulaPicture data({{}, {80, 70, 60}}, {0, 1}, [](const Index3&, int) { return 0; }, Layout::volume);
    data.add_field("r", {0, 70}, [&](const Index3& at, int) {
      return at[2] > 45 ? no_number : length(Vector3{1.0 * at[0], 1.0 * at[1], 1.0 * at[2]} - centre);
    });
    data.add_field("g", {0, 400}, ramp);
    data.state.colours().visible = false;
    data.state.layers.push_back(
        {.kind = LayerKind::isosurface, .quantity = {"r"}, .values = {20}, .coloured_by = Quantity{"g"}});
    const Mesh mesh = data.picture(Pane::volume).solid.surfaces.at(0);
    QVERIFY(mesh.triangles.size() > 5000);
    for (const auto& triangle : mesh.triangles) {
      for (const std::int32_t point : triangle) {
        const Vector3 at = mesh.grid.position(mesh.points[point][0], mesh.points[point][1], mesh.points[point][2]);
        QVERIFY(std::abs(length(at - centre) - 20) < 0.02 && at[2] <= 45);
        QVERIFY(std::abs(mesh.texels[point] - dot(at, {1, 2, 3}) / 400 * texel::full) < 2);
      }
    }
  }

  void a_close_view_of_a_vast_grid_is_fine_near_the_eye_within_the_budget() {
    FormulaPicture data({{}, {16384, 16384, 16384}}, {0, 250}, noise, Layout::volume);
    data.gpu_bytes = 8 << 20;
    data.state.camera(Pane::volume) = default_camera(data.description, std::nullopt, 1, 100);
    const Picture picture = data.picture(Pane::volume, {24, 24});
    std::size_t texels = picture.whole_solid.value().slabs.at(0).texels.size();
    Range spacings;
    for (const Texture& slab : picture.solid.slabs) {
      texels += slab.texels.size();
      spacings.include({slab.grid.spacing[0], slab.grid.spacing[0]});
    }
    QVERIFY(texels * sizeof(Texel) <= data.gpu_bytes);
    QVERIFY(spacings.max >= 4 * spacings.min);
  }

  void a_budget_is_owned_up_to() {
    FormulaPicture data({{}, {100, 100, 100}}, {0, 250}, noise);
    data.state.layers.push_back({.kind = LayerKind::isosurface, .quantity = {"f"}});
    data.gpu_bytes = 1 << 20;
    data.change_view = [](View& view) { view.byte_budget = 64 << 20; };
    const Picture volume = data.picture(Pane::volume);
    QVERIFY(status_of(volume).starts_with("Held back by the GPU budget"));
    std::size_t bytes = 0;
    for (const Texture& slab : volume.solid.slabs) bytes += 2 * slab.texels.size();
    for (const Mesh& mesh : volume.solid.surfaces) bytes += 24 * mesh.points.size() + 12 * mesh.triangles.size();
    QVERIFY(bytes > data.gpu_bytes / 8 && bytes <= data.gpu_bytes);
    const Picture slice = data.picture(Pane::z, {1500, 1500});
    QVERIFY(slice.status.held_by_budget && 2 * slice.sheet->channels[0].size() <= data.gpu_bytes);
  }

  void the_status_names_the_plane_that_shows() {
    FormulaPicture data({{}, {1024, 1024, 1024}}, {0, 250}, noise);
    data.state.slices[2] = 513;
    data.arrived = 1;
    QVERIFY(status_of(data.picture(Pane::z)).ends_with("showing z = 512 in place of z = 513"));
  }

  void gestures_keep_what_is_under_the_mouse() {
    FormulaPicture data({{}, {100, 80, 60}}, {0, 250}, noise);
    data.state.oblique.normal = {1, 2, 3};
    for (const Pane pane : {Pane::y, Pane::oblique}) {
      data.state.slice_pane = pane;
      const Page page = screen_page(data.state, {1600, 1200}, 2);
      const auto view = [&] { return Projection(data.description, data.state, page, pane); };
      const Vector3 held = view().position_at({500, 400});
      data.state.camera(pane) = view().zoomed(data.description, 3, {500, 400});
      data.state.camera(pane) = view().panned({500, 400}, {620, 350});
      QVERIFY(length(view().position_at({620, 350}) - held) < 1e-9);
      QVERIFY(std::abs(view().pixel_of(held)->y - 350) < 1e-6);
    }
    const Camera turned = orbited(Camera{}, 0.25, 0);
    QVERIFY(length(turned.position - normalized({-1, 0, 1})) < 1e-12);
  }

  void handles_follow_the_mouse() {
    FormulaPicture data({{}, {100, 80, 60}}, {0, 250}, noise, Layout::linked);
    data.state.crop = Box{{10, 10, 10}, {90, 70, 50}};
    data.state.slice_pane = Pane::oblique;
    data.state.oblique = {{30, 25, 30}, {0, 0, 1}};
    const Description& description = data.description;
    const Page page = screen_page(data.state, {1200, 900}, 1);
    const auto drag = [&](Pane pane, const Vector3& from, const Vector3& to) {
      const Projection view(description, data.state, page, pane);
      const Pixel start = view.pixel_of(from).value();
      return dragged(description, data.state, page, handle_at(description, data.state, page, start).value(), start,
                     view.pixel_of(to).value());
    };
    QCOMPARE(drag(Pane::y, {50, 40, 30}, {12, 40, 500}).slices, (Index3{12, 40, 59}));
    QCOMPARE(drag(Pane::volume, {89.5, 39.5, 29.5}, {60.5, 39.5, 29.5}).crop, (Box{{10, 10, 10}, {61, 70, 50}}));
    QVERIFY(length(drag(Pane::volume, {30, 25, 30}, {30, 25, 44}).oblique.point - Vector3{30, 25, 44}) < 1e-6);
    const Plane turned{{30, 25, 30}, normalized({1, -1, 2})};
    const State state = drag(Pane::volume, arrow_tip(description, data.state.oblique), arrow_tip(description, turned));
    QVERIFY(length(state.oblique.normal - turned.normal) < 1e-6);
    QVERIFY(!handle_at(description, data.state, page, {5, 5}));
  }
};

QTEST_APPLESS_MAIN(ViewerJoinTest)
#include "viewer_join_test.moc"
