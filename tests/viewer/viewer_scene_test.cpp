#include <QTest>

#include "formula_picture.hpp"
#include "scene/colour_map.hpp"
#include "scene/legend.hpp"
#include "scene/offscreen.hpp"
#include "scene/scene.hpp"

using namespace idx;
using namespace idx::viewer;
using test::FormulaPicture;

namespace {

constexpr Viewport window{320, 280};

/// The part of a frame that shows the data.
struct Image {
  Viewport size = data_viewport(window);
  std::vector<Colour> pixels;

  const Colour& middle() const { return pixels[size.height / 2 * size.width + size.width / 2]; }
};

int difference(const Colour& a, const Colour& b) {
  return std::max({std::abs(a[0] - b[0]), std::abs(a[1] - b[1]), std::abs(a[2] - b[2])});
}

/// The share of the pixels that differ by more than `tolerance`.
double share_differing(const Image& a, const Image& b, int tolerance) {
  double count = 0;
  for (std::size_t i = 0; i < a.pixels.size(); ++i) count += difference(a.pixels[i], b.pixels[i]) > tolerance;
  return count / static_cast<double>(a.pixels.size());
}

/// The pixels that are neither background nor a grey line lie within this.
Box coloured_part(const Image& image) {
  Box part{{image.size.width, image.size.height, 0}, {0, 0, 1}};
  for (std::int64_t i = 0; i < std::ssize(image.pixels); ++i) {
    if (std::ranges::max(image.pixels[i]) - std::ranges::min(image.pixels[i]) < 30) continue;
    const Index3 at{i % image.size.width, i / image.size.width, 0};
    for (const int axis : {0, 1}) {
      part.lo[axis] = std::min(part.lo[axis], at[axis]);
      part.hi[axis] = std::max(part.hi[axis], at[axis] + 1);
    }
  }
  return part;
}

/// 1 at the centre, and 0 from a radius of 40 on. Samples are `z_spacing` apart in z.
test::Formula ball(const Vector3& centre, double z_spacing = 1) {
  return [=](const Index3& at, int) {
    return std::max(0.0, 1 - length(Vector3{1.0 * at[0], 1.0 * at[1], z_spacing * at[2]} - centre) / 40);
  };
}

}  // namespace

class ViewerSceneTest : public QObject {
  Q_OBJECT

  std::unique_ptr<Offscreen> offscreen_;

  Image draw(const Picture& picture) {
    const std::vector<std::uint8_t> bytes = offscreen_->draw(std::make_shared<const Picture>(picture));
    Image image;
    for (int y = window.height - image.size.height; y < window.height; ++y) {
      for (int x = 0; x < image.size.width; ++x) {
        const std::uint8_t* pixel = &bytes[3 * (y * window.width + x)];
        image.pixels.push_back({pixel[0], pixel[1], pixel[2]});
      }
    }
    return image;
  }

  Image draw(FormulaPicture data, std::size_t arrived = SIZE_MAX) {
    data.viewport = data_viewport(window);
    return draw(data.picture(arrived));
  }

 private slots:
  void initTestCase() {
    silence_vtk();
    offscreen_ = std::make_unique<Offscreen>(window);
  }

  void cleanupTestCase() { offscreen_.reset(); }

  void the_diverging_map_is_neutral_at_zero() {
    const ValueScale scale{{-1, 3}};
    const ColourMap colours("", scale);
    QVERIFY(difference(colours.at_fraction(scale.fraction(0)), {221, 221, 221}) <= 1);
    QCOMPARE(colours.at_fraction(1), (Colour{180, 4, 38}));
    QCOMPARE(ColourMap("", {{1, 3}}).at_fraction(1), (Colour{253, 231, 37}));
  }

  void a_volume_looks_the_same_on_every_level() {
    FormulaPicture data({{}, {129, 129, 129}}, {0, 1}, ball({50, 70, 60}), Mode::volume);
    // So thin that no ray saturates, which would hide a difference in opacity.
    data.step_values.opacity = {.points = {{0.1, 0}, {1, 0.04}}};
    const Image fine = draw(data);
    QVERIFY(coloured_part(fine).size()[0] > 30);
    QCOMPARE(share_differing(draw(data, 1), fine, 8), 0.0);
  }

  void slabs_look_like_one_texture() {
    const auto waves = [](const Index3& at, int) {
      return std::sin(0.2 * at[0]) * std::sin(0.15 * at[1]) * std::sin(0.25 * at[2]);
    };
    FormulaPicture data({{}, {160, 160, 160}}, {-1, 1}, waves, Mode::volume);
    data.viewport = data_viewport(window);
    data.layer.camera = default_camera(data.description, std::nullopt, data.viewport.aspect());
    data.layer.camera->view_angle = 3;
    data.step_values.opacity = {.points = {{0, 0.1}, {0.4, 0}, {0.6, 0}, {1, 0.1}}, .clear = 0.5};
    const Picture whole = data.picture();
    QCOMPARE(whole.details.size(), 1U);
    data.texel_budget = std::ssize(whole.details[0].texels) * 6 / 10;
    const Picture cut = data.picture();
    QVERIFY(cut.details.size() > 1);
    QCOMPARE(cut.status.stride, 1);
    QCOMPARE(share_differing(draw(cut), draw(whole), 8), 0.0);
  }

  void a_ball_is_round_on_any_grid_data() {
    QTest::addColumn<double>("unit");
    QTest::newRow("1") << 1.0;
    QTest::newRow("1e-19") << 1e-19;
    QTest::newRow("1e18") << 1e18;
  }

  void a_ball_is_round_on_any_grid() {
    QFETCH(double, unit);
    for (const Mode mode : {Mode::slice, Mode::volume}) {
      FormulaPicture data({{}, {101, 101, 21}}, {0, 1}, ball({50, 50, 50}, 5), mode);
      data.description.geometry = {.origin = unit * Vector3{1e6, -300, 20}, .spacing = unit * Vector3{1, 1, 5}};
      data.layer.slice = {1, 50};
      data.layer.colour_map = "inferno";
      const Image image = draw(data);
      const Box part = coloured_part(image);
      QVERIFY(part.size()[0] > 50);
      QVERIFY(std::abs(part.size()[0] - part.size()[1]) <= 3);
      QVERIFY(std::abs(part.lo[0] + part.hi[0] - image.size.width) <= 3);
      QVERIFY(std::abs(part.lo[1] + part.hi[1] - image.size.height) <= 3);
    }
  }

  void constant_and_thin_data_show() {
    const auto three = [](const Index3&, int) { return 3; };
    const Colour teal = ColourMap("viridis", {}).at_fraction(0.5);
    QCOMPARE(draw({{{}, {40, 30, 1}}, {3, 3}, three, Mode::slice}).middle(), teal);
    QCOMPARE(draw({{{}, {1, 1, 1}}, {3, 3}, three, Mode::slice}).middle(), teal);
    for (const std::int64_t depth : {40, 2}) {
      const Colour seen = draw({{{}, {40, 40, depth}}, {3, 3}, three, Mode::volume}).middle();
      QVERIFY(seen[1] > colours::background[1] + 20 && seen[1] > seen[0] + 20);
    }
  }

  void a_volume_outlines_its_damage() {
    FormulaPicture data({{}, {64, 64, 64}}, {0, 1}, [](const Index3&, int) { return 0; }, Mode::volume);
    QVERIFY(coloured_part(draw(data)).empty());
    data.tamper = [](Brick& brick) {
      if (brick.samples.first == Index3{32, 0, 0}) brick.state = BrickState::damaged;
    };
    QVERIFY(std::ranges::count(draw(data).pixels, colours::damaged) > 200);
  }
};

QTEST_APPLESS_MAIN(ViewerSceneTest)
#include "viewer_scene_test.moc"
