#include <QDir>
#include <QPainter>
#include <QTest>
#include <cmath>

#include "plain_volume.hpp"
#include "scene/figure.hpp"
#include "scene/scene.hpp"
#include "support/checks.hpp"

using namespace idx;
using namespace idx::viewer;
using test::FormulaPicture;

namespace {

constexpr Viewport small{300, 220};
constexpr QRgb white = 0xffffffff;

QRgb rgb_of(const Colour& colour) { return qRgb(colour[0], colour[1], colour[2]); }

int difference(QRgb a, QRgb b) {
  return std::max({std::abs(qRed(a) - qRed(b)), std::abs(qGreen(a) - qGreen(b)), std::abs(qBlue(a) - qBlue(b))});
}

/// The share of the pixels that differ by more than `tolerance`.
double share_differing(const QImage& a, const QImage& b, int tolerance) {
  double count = 0;
  for (int y = 0; y < a.height(); ++y) {
    for (int x = 0; x < a.width(); ++x) count += difference(a.pixel(x, y), b.pixel(x, y)) > tolerance ? 1 : 0;
  }
  return count / a.width() / a.height();
}

/// The smallest rectangle that holds the pixels which are neither white nor grey.
QRect coloured_part(const QImage& image) {
  QRect part;
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      const int grey = qGray(image.pixel(x, y));
      if (difference(image.pixel(x, y), qRgb(grey, grey, grey)) > 25) part |= QRect(x, y, 1, 1);
    }
  }
  return part;
}

Vector3 place_of(const Index3& at) { return {1.0 * at[0], 1.0 * at[1], 1.0 * at[2]}; }

/// 1 at the centre, and 0 from a radius of 40 on. Samples are `z_spacing` apart in z.
test::Formula ball(const Vector3& centre, double z_spacing = 1) {
  return [=](const Index3& at, int) {
    return std::max(0.0, 1 - length(Vector3{1.0 * at[0], 1.0 * at[1], z_spacing * at[2]} - centre) / 40);
  };
}

QRect rect_of(const Area& area) { return {area.x, area.y, area.width, area.height}; }

}  // namespace

class ViewerSceneTest : public QObject {
  Q_OBJECT

  /// A figure, with the means to find a position in it.
  struct Drawn {
    QImage page;
    QImage pane;
    Projection view;

    QRgb at(const Vector3& position) const {
      const Pixel pixel = view.pixel_of(position).value();
      return page.pixel(static_cast<int>(pixel.x), static_cast<int>(pixel.y));
    }
  };

  std::optional<Figure> figure_;
  int pictures_ = 0;

  /// Leaves the image in the build folder, to be looked at when a test fails.
  void keep(const QImage& image) {
    image.save(QString("scene_pictures/%1_%2.png").arg(QTest::currentTestFunction()).arg(pictures_++));
  }

  Drawn draw(const FormulaPicture& data, const Viewport& size = small) {
    const Page page = figure_page(data.state, size);
    figure_->begin(data.state, size, data.pictures(page));
    const QImage image = figure_->image();
    keep(image);
    const Pane pane = data.state.panes().back();
    return {image, image.copy(rect_of(page.panes.at(pane))), {data.description, data.state, page, pane}};
  }

  static FormulaPicture volume_of(const Index3& size, const Range& range, test::Formula formula) {
    FormulaPicture data({{}, size}, range, std::move(formula), Layout::volume);
    data.state.show_axes = false;
    return data;
  }

 private slots:
  void initTestCase() {
    QVERIFY(QDir().mkpath("scene_pictures"));
    figure_.emplace();
  }
  void init() { pictures_ = 0; }
  void cleanupTestCase() { figure_.reset(); }

  void each_pixel_of_a_slice_has_the_colour_of_its_sample() {
    const auto formula = [](const Index3& at, int component) {
      return (at[0] * 73 + at[1] * 151 + component * 90) % 256;
    };
    FormulaPicture data({{}, {37, 29, 1}}, {0, 255}, formula);
    data.description.fields[0] = {"f", ScalarType::uint8, 3};
    data.state.colours().quantity.component = 1;
    data.state.interpolation = Interpolation::nearest;
    for (const bool rgb : {false, true}) {
      data.state.colours().rgb = rgb;
      const Drawn drawn = draw(data, {641, 480});
      int checked = 0;
      for (int i = 0; i < drawn.page.width() * drawn.page.height(); ++i) {
        const QPoint pixel(i % drawn.page.width(), i / drawn.page.width());
        const auto at = sample_at(data.description, drawn.view.position_at({pixel.x() + 0.5, pixel.y() + 0.5}));
        if (!at) continue;
        const QRgb expected = rgb ? qRgb(formula(*at, 0), formula(*at, 1), formula(*at, 2))
                                  : rgb_of(ColourMap(Colouring{}).at(formula(*at, 1) / 255.0));
        QVERIFY(difference(drawn.page.pixel(pixel), expected) <= (rgb ? 0 : 1));
        ++checked;
      }
      QVERIFY(checked > 100000);
    }
  }

  void a_volume_of_mixed_levels_looks_like_a_plain_rendering_of_all_samples() {
    // Balls with an edge of one sample, in rows that run from beside the eye to the far end.
    auto data = volume_of({65, 513, 65}, {0, 1}, [](const Index3& at, int) {
      return std::hypot(at[0] % 32 - 16, at[1] % 48 - 24, at[2] % 32 - 16) < 11 ? 1 : 0;
    });
    data.state.colours().colouring.map = "grey";
    data.state.colours().opacity = {{0.3, 0}, {0.7, 0.4}};
    data.state.camera(Pane::volume) = {
        .position = {80, -70, 75}, .focal_point = {32, 70, 32}, .up = {0, 0, 1}, .view_angle = 45};
    data.gpu_bytes = 5 << 20;
    data.change_view = [](View& view) { view.byte_budget = 64 << 20; };
    const Drawn drawn = draw(data, {250, 170});
    const Picture picture = data.picture(Pane::volume, drawn.view.area().size());
    QVERIFY(picture.solid.slabs.size() > 1 && picture.status.stride > 1 && !picture.status.held_by_budget);
    QCOMPARE(picture.status.finest_level, data.description.bits.finest_level());
    const QImage plain = test::plain_volume(data, drawn.view.camera(), drawn.view.area().size());
    keep(plain);
    QImage empty = plain;
    empty.fill(white);
    QVERIFY(share_differing(plain, empty, 32) > 0.15);
    QVERIFY(share_differing(drawn.pane, plain, 16) < 0.02);
  }

  void a_volume_looks_the_same_on_every_level() {
    auto data = volume_of({129, 129, 129}, {0, 1}, ball({50, 70, 60}));
    // So thin that no ray saturates, which would hide a difference in opacity.
    data.state.colours().opacity = {{0.1, 0}, {1, 0.04}};
    const QImage fine = draw(data).pane;
    QVERIFY(coloured_part(fine).width() > 20);
    data.arrived = 1;
    QCOMPARE(share_differing(draw(data).pane, fine, 8), 0.0);
  }

  void leaving_out_transparent_bricks_changes_no_pixel() {
    // A shell round a solid core, in empty space. Only the shell shows.
    const test::Formula formula = [](const Index3& at, int) {
      return std::clamp((46 - length(place_of(at) - Vector3{48, 48, 48})) / 8, 0.0, 1.0);
    };
    auto data = volume_of({161, 97, 97}, {0, 1}, formula);
    data.state.colours().opacity = {{0.3, 0}, {0.5, 0.2}, {0.7, 0}};
    const QImage expected = draw(data).pane;
    const std::uint64_t all_bytes = data.picture(Pane::volume).status.bytes;
    data.ranges = [&](const Box& box) {
      RegionRange known;
      for (std::int64_t i = 0; i < box.volume(); ++i) {
        const auto [nx, ny, nz] = box.size();
        const double value = formula({box.lo[0] + i % nx, box.lo[1] + i / nx % ny, box.lo[2] + i / nx / ny}, 0);
        known.range.include({value, value});
      }
      return known;
    };
    QVERIFY(data.picture(Pane::volume).status.bytes < all_bytes);
    QCOMPARE(share_differing(draw(data).pane, expected, 12), 0.0);
  }

  void slabs_look_like_one_texture() {
    auto data = volume_of({160, 160, 160}, {-1, 1}, [](const Index3& at, int) {
      return std::sin(0.2 * at[0]) * std::sin(0.15 * at[1]) * std::sin(0.25 * at[2]);
    });
    const Viewport size{200, 150};
    const Viewport viewport = figure_page(data.state, size).viewports().at(Pane::volume);
    data.state.camera(Pane::volume) = default_camera(data.description, std::nullopt, viewport.aspect());
    data.state.camera(Pane::volume)->view_angle = 3;
    data.state.colours().opacity = {{0, 0.1}, {0.4, 0}, {0.6, 0}, {1, 0.1}};
    data.change_view = [](View& view) { view.byte_budget = 64 << 20; };
    const Picture whole = data.picture(Pane::volume, viewport);
    QCOMPARE(whole.solid.slabs.size(), 1U);
    const QImage expected = draw(data, size).pane;
    data.gpu_bytes = whole.solid.slabs[0].texels.size() * 17 / 10;
    const Picture cut = data.picture(Pane::volume, viewport);
    QVERIFY(cut.solid.slabs.size() > 1 && cut.status.stride == 1);
    QCOMPARE(share_differing(draw(data, size).pane, expected, 8), 0.0);
  }

  void a_ball_is_round_on_any_grid() {
    for (const double unit : {1e-19, 1e18}) {
      for (const int kind : {0, 1, 2}) {
        FormulaPicture data({{}, {101, 101, 21}}, {0, 1}, ball({50, 50, 50}, 5),
                            kind == 0 ? Layout::slice : Layout::volume);
        data.description.geometry = {.origin = unit * Vector3{1e6, -300, 20}, .spacing = unit * Vector3{1, 1, 5}};
        data.state.slice_pane = Pane::y;
        data.state.colours().colouring.map = "inferno";
        data.state.colours().visible = kind != 2;
        if (kind == 2) data.state.layers.push_back({.kind = LayerKind::isosurface, .quantity = {"f"}, .values = {0.2}});
        const QImage pane = draw(data).pane;
        const QRect part = coloured_part(pane);
        QVERIFY(part.width() > 40);
        QVERIFY(std::abs(part.width() - part.height()) <= 3);
        QVERIFY((part.center() - pane.rect().center()).manhattanLength() <= 3);
      }
    }
  }

  void maximum_intensity_shows_the_greatest_value_on_each_ray_within_the_crop_box() {
    auto data = volume_of({40, 40, 40}, {0, 1}, [](const Index3& at, int) {
      return at[2] >= 5 && at[2] < 8 ? at[0] / 39.0 : (at[2] >= 20 && at[2] < 23 ? 0.25 : 0);
    });
    data.state.colours().blend = Blend::maximum;
    data.state.camera(Pane::volume) = {
        .position = {20, 20, 200}, .focal_point = {20, 20, 20}, .parallel = true, .parallel_scale = 22};
    const ColourMap colours(Colouring{});
    const Drawn all = draw(data);
    for (const double x : {3, 20, 37})
      QVERIFY(difference(all.at({x, 9, 0}), rgb_of(colours.at(std::max(0.25, x / 39)))) <= 4);
    data.state.crop = Box{{0, 0, 10}, {30, 40, 40}};
    const Drawn cropped = draw(data);
    QVERIFY(difference(cropped.at({29, 9, 0}), rgb_of(colours.at(0.25))) <= 2);
    QCOMPARE(cropped.at({30, 9, 0}), white);
  }

  void constant_and_thin_data_show() {
    const auto three = [](const Index3&, int) { return 3; };
    const QRgb teal = rgb_of(ColourMap(Colouring{}).at(0.5));
    QCOMPARE(draw({{{}, {40, 30, 1}}, {3, 3}, three}).at({20, 15, 0}), teal);
    QCOMPARE(draw({{{}, {1, 1, 1}}, {3, 3}, three}).at({0, 0, 0}), teal);
    for (const std::int64_t depth : {40, 2}) {
      const QRgb seen = draw(volume_of({40, 40, depth}, {3, 3}, three)).at({20, 20, 1});
      QVERIFY(qGreen(seen) > qRed(seen) + 15);
    }
  }

  void missing_samples_are_marked_and_never_drawn_as_zeros() {
    auto data =
        volume_of({60, 60, 20}, {0, 1}, [](const Index3& at, int) { return at[1] > 50 && at[0] < 20 ? NAN : 1; });
    data.values["f"].has_nans = true;
    // A zero would be an opaque red, and all the rest is a faint blue.
    data.state.colours().colouring = {.map = "cool-warm", .reversed = true};
    data.state.colours().opacity = {{0, 1}, {1, 0.01}};
    data.state.camera(Pane::volume) = {
        .position = {30, 30, 200}, .focal_point = {30, 30, 10}, .parallel = true, .parallel_scale = 32};
    data.change_brick = [](Brick& brick) {
      test::lose_samples(brick, {{0, 0, 0}, {20, 20, 20}}, SampleState::never_written);
      test::lose_samples(brick, {{40, 0, 0}, {60, 20, 20}}, SampleState::damaged);
    };
    const Drawn volume = draw(data);
    const QRgb present = volume.at({30, 35, 0});
    const QRgb unwritten = volume.at({10, 10, 0});
    const QRgb damaged = volume.at({50, 10, 0});
    QVERIFY(qBlue(present) > qRed(present) + 20);
    QVERIFY(unwritten != white && std::abs(qRed(unwritten) - qBlue(unwritten)) < 8);
    QVERIFY(qRed(damaged) > 240 && qGreen(damaged) < 150);
    data.state.layout = Layout::slice;
    const Drawn slice = draw(data, {640, 480});
    QCOMPARE(slice.at({10, 55, 10}), rgb_of(colours::nan));
    const auto hatched = [&](double x, const Colour& colour) {
      int hits = 0;
      for (int i = 0; i < 100; ++i) hits += slice.at({x, 0.15 * i, 10}) == rgb_of(colour) ? 1 : 0;
      return hits > 15 && hits < 60;
    };
    QVERIFY(hatched(10, colours::never_written) && hatched(50, colours::damaged));
  }

  void the_volume_pane_holds_the_three_slices() {
    FormulaPicture data(
        {{}, {64, 64, 64}}, {0, 189}, [](const Index3& at, int) { return dot(place_of(at), {1, 1, 1}); },
        Layout::linked);
    data.state.colours().visible = false;
    data.state.show_axes = false;
    const Drawn drawn = draw(data, {900, 700});
    for (const Vector3& at : {Vector3{50, 10, 32}, Vector3{32, 12, 55}, Vector3{55, 32, 50}}) {
      QVERIFY(difference(drawn.at(at), rgb_of(ColourMap(Colouring{}).at(dot(at, {1, 1, 1}) / 189))) <= 4);
    }
  }

  void a_pane_that_lags_behind_the_title_is_veiled_data() {
    QTest::addColumn<int>("step");
    QTest::addColumn<int>("generation");
    QTest::addColumn<double>("top");
    QTest::newRow("another step") << 1 << 0 << 1.0;
    QTest::newRow("a rewritten step") << 0 << 7 << 1.0;
    QTest::newRow("another range") << 0 << 0 << 2.0;
  }

  void a_pane_that_lags_behind_the_title_is_veiled() {
    QFETCH(int, step);
    QFETCH(int, generation);
    QFETCH(double, top);
    FormulaPicture data({{}, {20, 20, 20}}, {0, 1}, [](const Index3&, int) { return 0; }, Layout::linked);
    const Page page = figure_page(data.state, {640, 480});
    Pictures pictures{{Pane::y, data.pictures(page).at(Pane::y)}};
    data.description.steps.push_back({1});
    data.state.step = step;
    data.values["f"].generation += generation;
    data.values["f"].range.max = top;
    pictures[Pane::x] = data.pictures(page).at(Pane::x);
    figure_->begin(data.state, page.size, pictures);
    const QImage image = figure_->image();
    const auto middle = [&](Pane pane) { return image.pixel(rect_of(page.panes.at(pane)).center()); };
    QCOMPARE(middle(Pane::x), rgb_of(ColourMap(Colouring{}).at(0)));
    QVERIFY(qGray(middle(Pane::y)) > 160);
  }

  void tiles_join_up_in_a_figure_that_is_larger_than_one() {
    auto data = volume_of({81, 81, 81}, {0, 1}, ball({40, 40, 40}));
    data.state.colours().visible = false;
    data.state.layers.push_back({.kind = LayerKind::isosurface, .quantity = {"f"}, .values = {0.25}});
    data.state.camera(Pane::volume) = {
        .position = {40, 40, 300}, .focal_point = {40, 40, 40}, .parallel = true, .parallel_scale = 32};
    const QImage pane = draw(data, {2500, 1300}).pane;
    const double radius = 30.0 / 64 * pane.height();
    for (int i = 0; i < pane.width() * pane.height(); i += 7) {
      const QPoint pixel(i % pane.width(), i / pane.width());
      const double out =
          std::hypot(pixel.x() + 0.5 - pane.width() / 2.0, pixel.y() + 0.5 - pane.height() / 2.0) - radius;
      QVERIFY(std::abs(out) < 1.5 || (pane.pixel(pixel) == white) == (out > 0));
    }
  }

  void a_moving_camera_gets_a_draft_and_rest_brings_the_figure() {
    auto data = volume_of({65, 65, 65}, {0, 1}, ball({30, 35, 25}));
    const QImage expected = draw(data).pane;
    const Page page = figure_page(data.state, small);
    Showing showing{.state = data.state, .pictures = data.pictures(page), .page = page, .moving = true};
    Scene scene;
    const auto painted = [&] {
      QImage image(small.width, small.height, QImage::Format_RGB32);
      QPainter painter(&image);
      scene.paint(painter);
      return image.copy(rect_of(page.panes.at(Pane::volume)));
    };
    scene.show(showing);
    scene.refine();
    QVERIFY(scene.settled());
    QVERIFY((coloured_part(painted()).center() - coloured_part(expected).center()).manhattanLength() <= 4);
    showing.moving = false;
    scene.show(showing);
    QVERIFY(!scene.settled());
    while (!scene.settled()) scene.refine();
    QCOMPARE(share_differing(painted(), expected, 3), 0.0);
  }

  void a_texture_that_opengl_refuses_is_an_error_and_no_empty_picture() {
    const FormulaPicture data = volume_of({81, 81, 81}, {0, 1}, ball({40, 40, 40}));
    const Page page = figure_page(data.state, small);
    Picture picture = data.picture(Pane::volume, page.panes.at(Pane::volume).size());
    Texture& texture = picture.solid.slabs.at(0);
    texture.grid.count = {100'000, 2, 2};
    texture.texels.resize(texture.grid.size());
    figure_->begin(data.state, small, {{Pane::volume, std::make_shared<Picture>(picture)}});
    IDX_VERIFY_ERROR(unsupported, "GPU budget", figure_->image());
    QVERIFY(!coloured_part(draw(data).pane).isEmpty());
  }
};

QTEST_MAIN(ViewerSceneTest)
#include "viewer_scene_test.moc"
