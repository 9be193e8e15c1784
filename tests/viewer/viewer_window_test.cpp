// Opening, slices, the volume, and whether the picture can be trusted.

#include <QAction>
#include <QScopeGuard>
#include <QSet>
#include <QSlider>
#include <QTest>
#include <filesystem>

#include "model/state/handles.hpp"
#include "shell/opacity_editor.hpp"
#include "shell/settings.hpp"
#include "support/datasets.hpp"
#include "window_driver.hpp"

using namespace idx;
using namespace idx::viewer;
using namespace idx::test;

namespace {

constexpr Index3 slope_grid{90, 60, 40};
constexpr double highest_slope = 89 + 2 * 59 + 3 * 39;

double slope(const Vector3& at) { return at[0] + 2 * at[1] + 3 * at[2]; }
double slope_at(const Index3& at, int /*component*/) { return slope(as_position(at)); }

/// Between the outermost samples, where interpolating the slope gives the slope.
WindowDriver::Painting slope_colours(const std::function<double(double)>& fraction = {},
                                     const Colouring& colouring = {.map = "viridis"}) {
  return [fraction, map = ColourMap(colouring)](const Vector3& at) -> std::optional<Colour> {
    if (std::ranges::min(at) < 0 || std::ranges::min(Vector3{89, 59, 39} - at) < 0) return {};
    return map.at(fraction ? fraction(slope(at)) : slope(at) / highest_slope);
  };
}

/// Dim, with bright teeth at odd x that only the finest level in x has.
double comb(const Index3& at, int /*component*/) {
  if (at[0] % 16 == 1 && at[1] % 16 < 8) return 255;
  return at[0] % 64 < 12 && at[1] % 64 < 12 ? 120 : 0;
}

/// Viridis has more red than blue only in its top quarter.
bool is_bright(QRgb pixel) { return qRed(pixel) > qBlue(pixel) + 30 && qGreen(pixel) > qBlue(pixel) + 30; }

/// Falls from 1 in the middle of a grid of 41^3 to 0 at 20 samples from there.
double ball(const Index3& at, int /*component*/) {
  return std::max(0.0, 1 - length(as_position(at) - Vector3{20, 20, 20}) / 20);
}

}  // namespace

class ViewerWindowTest : public QObject {
  Q_OBJECT

  Folder folder_;
  std::unique_ptr<WindowDriver> user_;

  /// The box round what is drawn in the volume's pane, which leaves out the axes in its corner.
  QRect drawn_extent() const {
    user_->wait_for_final();
    return extent_of(user_->picture(Pane::volume), is_coloured);
  }

  /// Software OpenGL takes its time for each pixel.
  void use_small_window() { user_ = std::make_unique<WindowDriver>(QSize(860, 440)); }

  void open_ball() {
    use_small_window();
    user_->open({folder_ / "ball.idx"}, {.layout = Layout::volume});
    user_->command("Axes");
    user_->press(Qt::Key_Z);
    user_->wait_for_final();
  }

 private slots:
  void initTestCase() {
    write_step(folder_ / "slope.idx", {.size = slope_grid, .fields = {{"slope"}}}, 0, slope_at);
    write_step(folder_ / "ball.idx", {.size = {41, 41, 41}, .fields = {{"ball"}}}, 0, ball);
    write_step(folder_ / "comb.idx", {.size = {129, 129, 129}, .fields = {{"comb", ScalarType::uint8}}}, 0, comb);
  }

  void init() { user_ = std::make_unique<WindowDriver>(); }
  void cleanup() { user_.reset(); }

  void the_start_page_opens_files_and_remembers_them() {
    user_->click("Open a dataset");
    user_->choose_file(folder_ / "slope.idx");
    user_->wait_for_final();
    QCOMPARE(user_->wrong_share(slope_colours()), 0);
    user_->drop(folder_ / "ball.idx");
    user_->wait_until([&] { return user_->window().windowTitle().startsWith("ball.idx"); });

    user_.reset();
    user_ = std::make_unique<WindowDriver>();
    QCOMPARE(user_->rows("Recent datasets"), QStringList({QString::fromStdString(folder_ / "ball.idx"),
                                                          QString::fromStdString(folder_ / "slope.idx")}));
    user_->click_row("Recent datasets", 1);
    user_->wait_for_final();
    QCOMPARE(user_->wrong_share(slope_colours()), 0);
    user_->press(Qt::Key_W, Qt::ControlModifier);
    QVERIFY(user_->rows("Recent datasets").front().endsWith("slope.idx"));
  }

  void no_two_commands_share_their_keys() {
    QSet<QKeySequence> taken;
    for (const QAction* action : user_->window().findChildren<QAction*>()) {
      QVERIFY2(action->shortcut().isEmpty() || !taken.contains(action->shortcut()), qPrintable(action->text()));
      taken.insert(action->shortcut());
    }
    QVERIFY(taken.size() > 20);
  }

  void mistakes_leave_what_is_open() {
    user_->open({folder_ / "slope.idx"}, {.field = "pressure"});
    QVERIFY(user_->text("Message").contains("pressure"));
    const QImage before = user_->picture();
    user_->drop(folder_ / "<i>absent.idx");
    user_->wait_for_text("Message", "<i>absent.idx");
    QCOMPARE(user_->picture(), before);
    user_->click("Dismiss");
    QVERIFY(!user_->find("Message"));
  }

  void a_slice_follows_the_mouse_and_each_move_can_be_undone() {
    user_->open({folder_ / "slope.idx"});
    const QImage first = user_->picture();
    user_->drag(user_->middle(), user_->middle() + QPoint(40, -24));
    user_->wait_for_final();
    const QImage panned = user_->picture();
    QCOMPARE(panned.copy(140, 176, 100, 100), first.copy(100, 200, 100, 100));

    const QPoint held = user_->place_of({30, 20, 20});
    user_->turn_wheel(3, held);
    user_->turn_wheel(3, held);
    user_->wait_for_final();
    QVERIFY((user_->place_of({30, 20, 20}) - held).manhattanLength() <= 4);
    QVERIFY(user_->picture() != panned);
    QCOMPARE(user_->wrong_share(slope_colours()), 0);

    for (const QImage& earlier : {panned, first}) {
      user_->press(Qt::Key_Z, Qt::ControlModifier);
      user_->wait_for_final();
      QCOMPARE(user_->picture(), earlier);
    }
    user_->command("Redo");
    user_->wait_for_final();
    QCOMPARE(user_->picture(), panned);
    user_->press(Qt::Key_R);
    user_->wait_for_final();
    QCOMPARE(user_->picture(), first);
  }

  void the_slider_the_wheel_and_the_keys_move_the_slice() {
    user_->open({folder_ / "slope.idx"});
    user_->click("x");
    QTest::keyClick(&user_->widget("Slice x"), Qt::Key_PageUp);
    QCOMPARE(user_->state().slices[0], 55);
    user_->turn_wheel(-3, user_->middle(Pane::x), Qt::ShiftModifier);
    user_->press(Qt::Key_Up);
    QCOMPARE(user_->text("Index x"), "53");
    user_->wait_for_final();
    QVERIFY(has_colour(user_->colour_at({53, 30, 10}, Pane::x), colour_of(slope({53, 30, 10}) / highest_slope)));
    user_->type("Index x", "1000");
    QCOMPARE(user_->text("Index x"), "89");
    user_->window().resize(1101, 663);
    user_->wait_until([&] { return user_->window().width() == 1101; });
    user_->wait_for_final();
    QCOMPARE(user_->wrong_share(slope_colours(), Pane::x), 0);
  }

  void linked_slices_meet_where_the_crosshair_is_dragged() {
    user_->open({folder_ / "slope.idx"});
    user_->press(Qt::Key_3);
    user_->drag(user_->place_of(as_position(user_->state().slices)), user_->place_of({20, 45, 20}));
    QCOMPARE(user_->state().slices, (Index3{20, 45, 20}));
    user_->wait_for_final();
    for (const Pane pane : {Pane::x, Pane::y, Pane::z}) QVERIFY(user_->wrong_share(slope_colours(), pane) < 0.1);
    QVERIFY(has_colour(user_->colour_at({20, 10, 5}, Pane::x), colour_of(slope({20, 10, 5}) / highest_slope)));
    QVERIFY(count_pixels(user_->picture(Pane::volume), is_coloured) > 1000);
  }

  void the_plane_widget_turns_an_oblique_slice() {
    user_->open({folder_ / "slope.idx"});
    user_->click("Oblique");
    for (const char* part : {"Normal x", "Normal y", "Normal z"}) user_->type(part, "1");
    const auto handles = handles_of(user_->document().description(), user_->state(), user_->document().page());
    const auto tip = std::ranges::find(handles, HandleKind::plane_normal,
                                       [](const PlacedHandle& placed) { return placed.handle.kind; });
    QVERIFY(tip != handles.end());
    const QPoint grip(qRound(tip->pixel.x), qRound(tip->pixel.y));
    user_->drag(grip, grip + QPoint(12, -9));
    QVERIFY(dot(normalized(user_->state().oblique.normal), normalized({1, 1, 1})) < 0.999);
    user_->wait_for_final();
    QVERIFY(user_->wrong_share(slope_colours(), Pane::oblique) < 0.02);
  }

  void an_rgb_image_has_its_own_colours_and_no_volume() {
    const auto channel = [](const Index3& at, int component) {
      return component == 0 ? 4.0 * at[0] : component == 1 ? 5.0 * at[1] : 255;
    };
    write_step(folder_ / "image.idx", {.size = {64, 48, 1}, .fields = {{"photo", ScalarType::uint8, 3}}}, 0, channel);
    user_->open({folder_ / "image.idx"});
    QVERIFY(has_colour(user_->colour_at({50, 10, 0}), {200, 50, 255}));
    user_->press(Qt::Key_2);
    QCOMPARE(user_->state().layout, Layout::slice);
    user_->click("Show as an RGB image");
    user_->wait_for_final();
    QVERIFY(!has_colour(user_->colour_at({50, 10, 0}), {200, 50, 255}));
  }

  void a_contour_of_another_field_lies_at_its_value() {
    user_->open({folder_ / "ball.idx"});
    user_->type("Expression", "0*ball");
    user_->wait_for_final();
    const QRgb plain = user_->colour_at({20, 20, 20});
    user_->click("Show contour lines");
    user_->choose("Contour field", "ball");
    user_->type("Contour values", "0.5");
    user_->wait_for_final();
    const QPoint corner = user_->place_of({2, 38, 20});
    const Area area = user_->document().page().panes.at(Pane::z);
    const QImage inside =
        user_->picture().copy(QRect(corner, user_->place_of({38, 2, 20})).translated(-area.x, -area.y));
    const QRect ring = extent_of(inside, [&](QRgb pixel) { return pixel != plain; }).translated(corner);
    QVERIFY((ring.topLeft() - user_->place_of({10, 30, 20})).manhattanLength() <= 6);
    QVERIFY((ring.bottomRight() - user_->place_of({30, 10, 20})).manhattanLength() <= 6);
  }

  void a_volume_turns_with_the_mouse_and_refines() {
    use_small_window();
    user_->gate->allow_bricks(1);
    user_->document().open({folder_ / "comb.idx"}, {.layout = Layout::volume});
    user_->wait_for_text("Status", "stride 4");
    user_->command("Axes");
    QVERIFY(user_->text("Status").startsWith("Loading"));
    // The bright teeth set the range, though no coarse sample lies on one.
    QCOMPARE(user_->text("Maximum value"), "255");
    user_->wait_until([&] { return count_pixels(user_->picture(Pane::volume), is_coloured) > 1000; });
    const QImage coarse = user_->picture(Pane::volume);

    user_->drag(user_->middle(Pane::volume), user_->middle(Pane::volume) + QPoint(60, 20));
    user_->wait_until([&] { return user_->picture(Pane::volume) != coarse; });
    QVERIFY(count_pixels(user_->picture(Pane::volume), is_coloured) > 1000);
    QCOMPARE(count_pixels(user_->picture(Pane::volume), is_bright), 0);

    user_->gate->allow_bricks(Gate::all);
    user_->wait_for_final();
    QVERIFY(count_pixels(user_->picture(Pane::volume), is_bright) > 100);
  }

  void the_opacity_editor_lies_over_the_histogram_and_changes_the_volume() {
    open_ball();
    auto& editor = dynamic_cast<OpacityEditor&>(user_->widget("Opacity"));
    user_->wait_until([&] { return !editor.counts().empty(); });
    double upper_half = 0;
    for (std::size_t i = editor.counts().size() / 2; i < editor.counts().size(); ++i) upper_half += editor.counts()[i];
    QCOMPARE(upper_half, 4169);  // The points of the grid within 10 of one.
    const QRect usual = drawn_extent();
    QVERIFY(usual.width() > 50);

    for (const OpacityPoint& point : std::vector(editor.points())) {
      QTest::mousePress(&editor, Qt::LeftButton, {}, editor.place_of(point).toPoint());
      QTest::mouseMove(&editor, editor.place_of({point.fraction, -1}).toPoint());
      QTest::mouseRelease(&editor, Qt::LeftButton);
    }
    QVERIFY(drawn_extent().isEmpty());
    const std::size_t corners = editor.points().size();
    QTest::mouseClick(&editor, Qt::LeftButton, {}, editor.place_of({0.9, 1}).toPoint());
    QCOMPARE(editor.points().size(), corners + 1);
    QVERIFY(!drawn_extent().isEmpty());
    QTest::mouseClick(&editor, Qt::RightButton, {}, editor.place_of({0.9, 1}).toPoint());
    QCOMPARE(editor.points().size(), corners);
    user_->click("Reset opacity");
    QCOMPARE(drawn_extent(), usual);
  }

  void maximum_intensity_a_crop_and_an_isosurface_show_the_ball() {
    open_ball();
    const QImage lit = user_->picture(Pane::volume);
    user_->click("Lighting");
    user_->wait_for_final();
    QVERIFY(user_->picture(Pane::volume) != lit);
    user_->click("Maximum");
    user_->wait_for_final();
    QVERIFY(is_bright(user_->colour_at({20, 20, 20}, Pane::volume)));
    QVERIFY(!is_bright(user_->colour_at({29, 20, 20}, Pane::volume)));

    user_->click("Show an isosurface");
    user_->type("Isovalue", "0.5");
    user_->type("Colour", "2*ball");
    const int diameter =
        (user_->place_of({30, 20, 20}, Pane::volume) - user_->place_of({10, 20, 20}, Pane::volume)).manhattanLength();
    const QRect whole = drawn_extent();
    QVERIFY(std::abs(whole.width() - diameter) <= 5 && std::abs(whole.height() - diameter) <= 5);
    const QColor middle = user_->colour_at({20, 20, 20}, Pane::volume);
    QVERIFY(middle.green() > middle.red() + 30);  // The middle of viridis.

    user_->type("Maximum value", "1");
    user_->wait_for_final();
    QVERIFY(is_bright(user_->colour_at({20, 20, 20}, Pane::volume)));

    user_->click("Crop to a box");
    user_->type("Last x", "20");
    user_->wait_for_final();
    QVERIFY(is_coloured(user_->colour_at({15, 22, 20}, Pane::volume)));
    QVERIFY(!is_coloured(user_->colour_at({26, 22, 20}, Pane::volume)));
  }

  void the_colour_controls_change_the_map_the_range_and_the_scale() {
    user_->open({folder_ / "slope.idx"});
    user_->choose("Colour map", "inferno");
    user_->click("Reverse the colours");
    user_->type("Minimum value", "100");
    user_->type("Maximum value", "200");
    user_->wait_for_final();
    QVERIFY(user_->wrong_share(slope_colours()) > 0.9);
    const Colouring colouring{.map = "inferno", .reversed = true};
    QCOMPARE(user_->wrong_share(
                 slope_colours([](double value) { return std::clamp(value / 100 - 1, 0.0, 1.0); }, colouring)),
             0);
    user_->click("Log");
    user_->wait_for_final();
    QCOMPARE(user_->wrong_share(
                 slope_colours([](double value) { return std::clamp(std::log2(value / 100), 0.0, 1.0); }, colouring)),
             0);
    user_->type("Maximum value", "much");
    QCOMPARE(user_->text("Maximum value"), "200");
  }

  void every_type_draws_data() {
    QTest::addColumn<int>("type");
    QTest::addColumn<double>("offset");
    QTest::addColumn<double>("factor");
    QTest::newRow("uint16 above 32767") << static_cast<int>(ScalarType::uint16) << 30000.0 << 100.0;
    QTest::newRow("negative int16") << static_cast<int>(ScalarType::int16) << -32000.0 << 90.0;
    QTest::newRow("float64 close to 1") << static_cast<int>(ScalarType::float64) << 1.0 << 1e-10;
  }

  void every_type_draws() {
    QFETCH(int, type);
    QFETCH(double, offset);
    QFETCH(double, factor);
    const std::string path = folder_ / QString("type%1.idx").arg(type);
    write_step(path, {.size = slope_grid, .fields = {{"f", static_cast<ScalarType>(type)}}}, 0,
               [&](const Index3& at, int) { return offset + factor * slope_at(at, 0); });
    user_->open({path});
    QCOMPARE(user_->wrong_share(slope_colours()), 0);
    QVERIFY(std::abs(user_->text("Maximum value").toDouble() - offset - factor * highest_slope) < factor / 10);
  }

  void a_sphere_on_an_uneven_grid_is_round_and_nans_have_their_colour() {
    const Geometry geometry{.origin = {1e6, -3, 40}, .spacing = {1, 1, 5}};
    write_step(folder_ / "uneven.idx", {.size = {101, 101, 21}, .fields = {{"f"}}, .geometry = geometry}, 0,
               [](const Index3& at, int) {
                 return length({at[0] - 50.0, at[1] - 50.0, 5 * (at[2] - 10.0)}) < 38 ? std::nan("") : slope_at(at, 0);
               });
    user_->open({folder_ / "uneven.idx"});
    user_->press(Qt::Key_X);
    user_->click("Nearest");
    user_->wait_for_final();
    const QRect hole = extent_of(user_->picture(Pane::x), [](QRgb pixel) { return has_colour(pixel, colours::nan); });
    QVERIFY(hole.width() > 100 && std::abs(hole.width() - hole.height()) <= 2);
    QCOMPARE(user_->text("Maximum value"), "360");
  }

  void damage_is_marked() {
    write_step(folder_ / "cut.idx", {.size = {512, 512, 1}, .fields = {{"f"}}}, 0, slope_at);
    for (const auto& file : std::filesystem::recursive_directory_iterator(folder_ / "cut")) {
      if (file.path().extension() == ".bin") std::filesystem::resize_file(file, file.file_size() / 2);
    }
    user_->open({folder_ / "cut.idx"});
    QVERIFY2(user_->text("Status").contains("damaged"), qPrintable(user_->text("Status")));
    QVERIFY(count_pixels(user_->picture(), [](QRgb pixel) { return has_colour(pixel, colours::damaged); }) > 1000);
  }

  void the_theme_reaches_the_picture_and_is_remembered() {
    user_->open({folder_ / "slope.idx"});
    for (const auto& [name, theme] : {std::pair{"Light", light_theme}, {"Dark", dark_theme}}) {
      user_->command("Settings");
      user_->click(name);
      user_->proceed("Settings");
      user_->wait_for_final();
      QVERIFY(has_colour(user_->widget("Canvas").grab().toImage().pixel(1, 1), theme.background));
    }
    user_.reset();
    QCOMPARE(Settings().theme(), ThemeChoice::dark);
  }

  void a_mirrored_grid_is_read_and_handled_in_the_world() {
    const Geometry geometry{.to_world = std::array<double, 12>{-1, 0, 0, 100, 0, 1, 0, 0, 0, 0, -2, 0}};
    write_step(folder_ / "mirrored.idx", {.size = slope_grid, .fields = {{"f"}}, .geometry = geometry}, 0, slope_at);
    user_->open({folder_ / "mirrored.idx"});
    const Vector3 held{30, 10, 20};
    QVERIFY(user_->place_of(held).x() > user_->middle().x());
    user_->point_at(user_->place_of(held));
    user_->wait_for_text("Reading", "f = 110  ·  at 70, 10, -40  ·  sample 30, 10, 20");
    const QPoint to = user_->place_of(held) + QPoint(-40, -25);
    user_->drag(user_->place_of(held), to);
    user_->turn_wheel(3, to);
    QVERIFY((user_->place_of(held) - to).manhattanLength() <= 2);
    user_->wait_for_final();
    QCOMPARE(user_->wrong_share(slope_colours()), 0.0);

    user_->click("Oblique");
    user_->type("Point z", "-12");
    QCOMPARE(user_->state().oblique.point[2], 6.0);
    QCOMPARE(user_->text("Point x"), "55.5");
  }

  void numbers_are_typed_as_the_locale_has_them() {
    user_->open({folder_ / "slope.idx"});
    user_->click("Show contour lines");
    user_->type("Contour values", "10,50");
    QCOMPARE(user_->state().layer(LayerKind::contours)->values, (std::vector<double>{10, 50}));
    const auto restore = qScopeGuard([before = QLocale()] { QLocale::setDefault(before); });
    QLocale::setDefault(QLocale::German);
    user_->type("Contour values", "10,5, 20.25 30");
    QCOMPARE(user_->state().layer(LayerKind::contours)->values, (std::vector<double>{10.5, 20.25, 30}));
    user_->click("Oblique");
    user_->type("Point z", "7,5");
    QCOMPARE(user_->state().oblique.point[2], 7.5);
  }

  void a_slider_reaches_the_end_of_an_axis_past_32_bits() {
    constexpr std::int64_t length = 5'000'000'000;
    const Box patch{{}, {2, 2, 2}};
    const Bytes values = evaluate({"f"}, lattice_in(patch), slope_at);
    Writer writer(folder_ / "long.idx", {.size = {2, 2, length}, .fields = {{"f"}}, .options = {.sync = false}});
    Step step = writer.begin_step(0, {.partial = true});
    step.put_bytes("f", patch, ScalarType::float32, values);
    step.commit();
    user_->document().open({folder_ / "long.idx"});
    dynamic_cast<QSlider&>(user_->widget("Slice z")).triggerAction(QSlider::SliderToMaximum);
    QVERIFY(user_->state().slices[2] > length - 10);
  }

  void the_window_works_and_closes_while_its_source_hangs() {
    user_->gate->block_steps(true);
    user_->document().open({folder_ / "slope.idx"});
    user_->wait_until([&] { return user_->gate->log().waiting > 0 && user_->document().is_open(); });
    user_->drag(user_->middle(), user_->middle() + QPoint(30, 0));
    QVERIFY(user_->state().camera(Pane::z));
    user_->command("Close the dataset");
    QVERIFY(user_->find("StartPage"));
    QVERIFY(user_->gate->log().waiting > 0);
  }
};

int main(int argc, char** argv) {
  return with_application(argc, argv, [&] {
    ViewerWindowTest test;
    return QTest::qExec(&test, argc, argv);
  });
}

#include "viewer_window_test.moc"
