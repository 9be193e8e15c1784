#include <QTest>
#include <set>

#include "formula_picture.hpp"

using namespace idx;
using namespace idx::viewer;
using test::FormulaPicture;

namespace {

/// Visits each texel with its physical position.
void for_each_texel(const Texture& texture, const std::function<void(const Vector3&, Texel)>& visit) {
  auto texel = texture.texels.begin();
  for (std::int64_t z = 0; z < texture.count[2]; ++z) {
    for (std::int64_t y = 0; y < texture.count[1]; ++y) {
      for (std::int64_t x = 0; x < texture.count[0]; ++x) {
        const Vector3& step = texture.spacing;
        visit(texture.origin + Vector3{step[0] * x, step[1] * y, step[2] * z}, *texel++);
      }
    }
  }
}

bool inside(const Vector3& point, const Bounds& bounds) {
  return std::ranges::min(point - bounds.lo) >= 0 && std::ranges::min(bounds.hi - point) >= 0;
}

/// The worst difference between the texels within `bounds` and the fractions they should have. NaN if there are none.
double worst_error(const Texture& texture, const Bounds& bounds, const std::function<double(const Vector3&)>& wanted) {
  double worst = NAN;
  for_each_texel(texture, [&](const Vector3& point, Texel texel) {
    if (inside(point, bounds)) worst = std::fmax(worst, std::abs(texel / double{texel::full} - wanted(point)));
  });
  return worst;
}

double slope(const Vector3& point) { return point[0] + 2 * point[1] + 3 * point[2]; }
double slope_at(const Index3& at, int /*component*/) { return slope({1.0 * at[0], 1.0 * at[1], 1.0 * at[2]}); }

constexpr double rounding = 2.0 / texel::full;

}  // namespace

class ViewerJoinTest : public QObject {
  Q_OBJECT

 private slots:
  void every_type_is_scaled_through_double_data() {
    QTest::addColumn<QString>("type");
    QTest::addColumn<int>("components");
    QTest::addColumn<double>("start");
    QTest::addColumn<double>("step");
    QTest::newRow("uint16 above 32767") << "uint16" << 1 << 30000.0 << 500.0;
    QTest::newRow("int16") << "int16" << 1 << -30000.0 << 900.0;
    QTest::newRow("int8") << "int8" << 1 << -100.0 << 3.0;
    QTest::newRow("uint64") << "uint64" << 1 << 1e19 << 1e17;
    QTest::newRow("float64 near 1") << "float64" << 1 << 1.0 << 1e-10;
    QTest::newRow("tiny float32") << "float32" << 1 << -2e-4 << 6e-6;
    QTest::newRow("magnitude") << "float32" << 4 << 1.0 << 1.0;
  }

  void every_type_is_scaled_through_double() {
    QFETCH(QString, type);
    QFETCH(int, components);
    QFETCH(double, start);
    QFETCH(double, step);
    const double length = std::sqrt(components);
    const auto ramp = [&](const Index3& at, int) { return start + step * static_cast<double>(at[0]); };
    FormulaPicture data({{}, {64, 8, 1}}, {length * start, length * (start + 63 * step)}, ramp, Mode::slice);
    data.description.fields = {{"f", parse_scalar_type(type.toStdString()), components}};
    const auto wanted = [](const Vector3& point) { return point[0] / 63; };
    QVERIFY(worst_error(data.picture().details.at(0), {{0, 0, 0}, {63, 7, 0}}, wanted) < rounding);
  }

  /// Interpolation is exact for a slope, so any shift of a level or a brick, and any seam, shows as an error.
  void samples_keep_their_places_while_bricks_arrive() {
    for (const Mode mode : {Mode::volume, Mode::slice}) {
      const Box box = mode == Mode::volume ? Box{{5, 9, 3}, {150, 100, 77}} : Box{{5, 9, 3}, {700, 600, 4}};
      FormulaPicture data(box, {0, 2000}, slope_at, mode);
      data.viewport = {800, 800};
      const Geometry& geometry = data.description.geometry = {{-40, 7, 100}, {0.5, 0.5, 1}, {}, Centring::cell};
      const auto wanted = [&](const Vector3& at) {
        return slope({geometry.index(0, at[0]), geometry.index(1, at[1]), geometry.index(2, at[2])}) / 2000;
      };
      // Between the last sample of a coarse level and the face of the dataset, values are held.
      Bounds sampled = bounds_of(data.description);
      for (int axis = 0; axis < (mode == Mode::volume ? 3 : 2); ++axis) {
        sampled.lo[axis] += 8 * geometry.spacing[axis];
        sampled.hi[axis] -= 8 * geometry.spacing[axis];
      }
      for (const std::size_t arrived : {1, 2, 5, 12, 30, 1000}) {
        QVERIFY(worst_error(data.picture(arrived).details.at(0), sampled, wanted) < rounding);
      }
      QVERIFY(data.picture(1).status.stride > 1);
      QCOMPARE(data.picture().status.stride, 1);
    }
  }

  void a_final_volume_holds_every_sample() {
    const auto noise = [](const Index3& at, int) { return (at[0] * 7919 + at[1] * 104729 + at[2] * 1299709) % 251; };
    const FormulaPicture data({{}, {70, 45, 40}}, {0, 250}, noise, Mode::volume);
    const auto wanted = [&](const Vector3& at) {
      return static_cast<double>(noise({std::llround(at[0]), std::llround(at[1]), std::llround(at[2])}, 0)) / 250;
    };
    QVERIFY(worst_error(data.picture().details.at(0), {{0, 0, 0}, {69, 44, 39}}, wanted) < rounding);
  }

  void stretched_axes_are_resampled() {
    std::vector<double> lines(40);
    for (std::size_t i = 0; i < lines.size(); ++i) lines[i] = std::pow(1.1, i);
    for (const Mode mode : {Mode::volume, Mode::slice}) {
      FormulaPicture data(
          {{}, {40, 20, 20}}, {1, lines.back()}, [&](const Index3& at, int) { return lines[at[0]]; }, mode);
      data.description.geometry.coordinates[0] = lines;
      const auto wanted = [&](const Vector3& at) { return (at[0] - 1) / (lines.back() - 1); };
      QVERIFY(worst_error(data.picture().details.at(0), {{1, 0, 0}, {lines.back(), 19, 19}}, wanted) < rounding);
    }
  }

  void a_nan_takes_its_own_cell_and_no_more() {
    const auto holed = [](const Index3& at, int) { return at == Index3{3, 4, 0} ? NAN : 1; };
    const FormulaPicture data({{}, {8, 8, 1}}, {0, 2}, holed, Mode::slice);
    int wrong = 0;
    for_each_texel(data.picture().details.at(0), [&](const Vector3& point, Texel value) {
      wrong += value != (inside(point, {{2.5, 3.5, 0}, {3.5, 4.5, 0}}) ? texel::nan : texel::full / 2);
    });
    QCOMPARE(wrong, 0);
  }

  void gaps_are_marked_and_never_zero() {
    for (const BrickState state : {BrickState::never_written, BrickState::damaged}) {
      FormulaPicture data({{}, {256, 256, 1}}, {0, 2}, [](const Index3&, int) { return 1; }, Mode::slice);
      data.viewport = {512, 512};
      data.tamper = [&](Brick& brick) {
        if (brick.samples.first != Index3{128, 0, 0}) return;
        brick.state = state;
        std::ranges::fill(brick.data, std::byte{0});
      };
      const Picture picture = data.picture();
      QCOMPARE(picture.status.worst, state);
      std::set<Texel> in_gap;
      std::set<Texel> elsewhere;
      for_each_texel(picture.details.at(0), [&](const Vector3& point, Texel value) {
        (point[0] > 128 && point[1] < 128 ? in_gap : elsewhere).insert(value);
      });
      const Texel mark = state == BrickState::damaged ? texel::damaged_mark : texel::never_written_mark;
      QCOMPARE(in_gap, std::set({texel::no_value, mark}));
      QCOMPARE(elsewhere, std::set<Texel>({texel::full / 2}));
    }
  }

  void coarser_samples_show_under_a_mark() {
    FormulaPicture data({{}, {64, 64, 1}}, {0, 2}, [](const Index3&, int) { return 0; }, Mode::slice);
    data.tamper = [](Brick& brick) { brick.state = BrickState::coarser; };
    const std::vector<Texel> texels = data.picture().details.at(0).texels;
    QCOMPARE(std::set(texels.begin(), texels.end()), std::set<Texel>({0, texel::never_written_mark}));
  }

  void a_close_view_of_a_vast_grid_is_fine_near_the_eye_within_the_budget() {
    FormulaPicture data({{}, {16384, 16384, 16384}}, {0, 6 * 16384}, slope_at, Mode::volume);
    data.layer.camera = Camera{.position = {8000, 7000, 8000}, .focal_point = {7500, 8000, 7400}, .up = {0, 0, 1}};
    data.viewport = {48, 48};
    data.texel_budget = 6'000'000;
    data.byte_budget = 24'000'000;
    const Picture picture = data.picture();
    QVERIFY(picture.details.size() > 1);
    std::int64_t texels = 0;
    double distance = INFINITY;
    for (const Texture& slab : picture.details) {
      texels += std::ssize(slab.texels);
      const double next = std::max(slab.shown.lo[1] - picture.camera.position[1], 0.0);
      QVERIFY(next <= std::exchange(distance, next));
    }
    QVERIFY(texels <= data.texel_budget);
    QVERIFY(picture.details.back().spacing[0] * 4 <= picture.details.front().spacing[0]);
    QVERIFY(picture.overview && picture.overview->shown == bounds_of(data.description));
  }

  void a_texture_budget_is_owned_up_to() {
    FormulaPicture data({{}, {64, 64, 64}}, {0, 400}, slope_at, Mode::volume);
    QVERIFY(!data.picture().status.held_by_budget);
    data.texel_budget = 50'000;
    const Picture picture = data.picture();
    QVERIFY(std::ssize(picture.details.at(0).texels) <= data.texel_budget);
    QVERIFY(picture.status.held_by_budget);
    QCOMPARE(picture.status.finest_level, 15);
  }
};

QTEST_APPLESS_MAIN(ViewerJoinTest)
#include "viewer_join_test.moc"
