#include <QComboBox>
#include <QFileDialog>
#include <QInputDialog>
#include <QJsonDocument>
#include <QJsonObject>
#include <QLineEdit>
#include <QListView>
#include <QPushButton>
#include <QSettings>
#include <QSlider>
#include <QTemporaryDir>
#include <QToolButton>
#include <filesystem>
#include <numbers>
#include <ranges>

#include "scene/colour_map.hpp"
#include "server/server_process.hpp"
#include "support/datasets.hpp"
#include "window_driver.hpp"

using namespace idx;
using namespace idx::viewer;
using namespace std::chrono_literals;
using test::Gate;

namespace {

constexpr Index3 slope_grid{90, 60, 40};
constexpr double highest_slope = 89 + 2 * 59 + 3 * 39;
constexpr std::int64_t comb_side = 193;

double slope(const Vector3& at) { return at[0] + 2 * at[1] + 3 * at[2]; }
double slope_at(const Index3& at, int /*component*/) { return slope({1.0 * at[0], 1.0 * at[1], 1.0 * at[2]}); }

/// Dim, with bright teeth at odd x that only the finest level in x has.
double comb(const Index3& at, int /*component*/) {
  if (at[0] % 16 == 1 && at[1] % 16 < 8) return 255;
  return at[0] % 64 < 12 && at[1] % 64 < 12 ? 120 : 0;
}

int difference(QRgb pixel, const Colour& colour) {
  return std::max(
      {std::abs(qRed(pixel) - colour[0]), std::abs(qGreen(pixel) - colour[1]), std::abs(qBlue(pixel) - colour[2])});
}

int count_pixels(const QImage& image, const std::function<bool(QRgb)>& counts) {
  const auto* pixels = reinterpret_cast<const QRgb*>(image.constBits());
  return static_cast<int>(std::count_if(pixels, pixels + image.width() * image.height(), counts));
}

bool coloured(QRgb pixel) { return QColor(pixel).hsvSaturation() > 100; }
/// Viridis has more red than blue only in its top quarter.
bool bright(QRgb pixel) { return qRed(pixel) > qBlue(pixel) + 30; }

/// False if all corners of the samples' cells lie beyond one side of the view.
bool may_be_seen(const Lattice& samples, const View& view) {
  const Camera& camera = view.camera;
  const CameraAxes axes = axes_of(camera);
  const auto point = [](const Index3& at) { return Vector3{at[0] - 0.5, at[1] - 0.5, at[2] - 0.5}; };
  const Bounds cells{point(samples.bounds().lo), point(samples.bounds().hi)};
  const Vector3 right = static_cast<double>(view.height) / view.width * axes.right;
  return std::ranges::all_of(std::array{right, -1 * right, axes.up, -1 * axes.up}, [&](const Vector3& side) {
    return std::ranges::any_of(std::views::iota(0, 8), [&](int corner) {
      const Vector3 offset = cells.corner(corner) - camera.position;
      const double per_depth = std::tan(camera.view_angle * std::numbers::pi / 360);
      return dot(offset, side) <= (camera.parallel ? camera.parallel_scale : per_depth * dot(offset, axes.forward));
    });
  });
}

std::int64_t finest_stride(const std::vector<Lattice>& bricks) {
  std::int64_t finest = INT64_MAX;
  for (const Lattice& samples : bricks) finest = std::min(finest, samples.stride[0]);
  return finest;
}

}  // namespace

class ViewerWindowTest : public QObject {
  Q_OBJECT

  QTemporaryDir folder_;
  Workers workers_;
  std::unique_ptr<test::WindowDriver> user_;

  std::string path(const QString& name) const { return folder_.filePath(name).toStdString(); }

  bool open(const SourceAddress& address, const Wishes& wishes = {}) {
    user_->window.open(address, wishes);
    return user_->wait_for_status("Final");
  }

  /// The worst difference between the slice on the screen and the slope's colours. 256 if none of it is in view.
  int slice_error(const std::string& colour_map = "viridis") const {
    const Description description{.box = {{}, slope_grid}};
    const Camera camera = camera_of(description, user_->layer(), user_->canvas()->viewport());
    const CameraAxes axes = axes_of(camera);
    const ColourMap colours(colour_map, {});
    const QImage image = user_->picture();
    const double pixel = 2 * camera.parallel_scale / image.height();
    std::optional<int> worst;
    for (int y = 0; y < image.height(); ++y) {
      for (int x = 0; x < image.width(); ++x) {
        const Vector3 at = camera.focal_point + pixel * (x + 0.5 - image.width() / 2.0) * axes.right +
                           pixel * (image.height() / 2.0 - y - 0.5) * axes.up;
        if (std::ranges::min(at) < 0 || std::ranges::min(Vector3{89, 59, 39} - at) < 0) continue;
        const double fraction = slope(at) / highest_slope;
        const Colour& wanted = colours.at_fraction(user_->layer().step == 10 ? fraction : 1 - fraction);
        worst = std::max(worst.value_or(0), difference(image.pixel(x, y), wanted));
      }
    }
    return worst.value_or(256);
  }

  /// Presses the tool bar's button, and chooses the file in its dialog.
  void choose_file(const QString& button, const std::string& file) const {
    for (QToolButton* tool : user_->window.findChildren<QToolButton*>()) {
      if (tool->text() == button) QTest::mouseClick(tool, Qt::LeftButton);
    }
    auto* dialog = user_->widget<QFileDialog>();
    QVERIFY(dialog && QTest::qWaitForWindowExposed(dialog));
    // Typing would race with the list of completions, which takes over the keys when it opens.
    dialog->findChild<QLineEdit*>()->setText(QString::fromStdString(file));
    static_cast<QDialog*>(dialog)->accept();
  }

 private slots:
  void initTestCase() {
    // The file dialog remembers its folder.
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, folder_.path());
    const WriterSetup setup{.size = slope_grid, .fields = {{"slope"}, {"<b>wind</b>", ScalarType::float64, 3, "m/s"}}};
    test::write_step(path("slope.idx"), setup, 0, [](const Index3& at, int) { return -slope_at(at, 0) - 1; });
    test::write_step(path("slope.idx"), setup, 10, slope_at);
    const std::vector<Field> bytes{{"comb", ScalarType::uint8}};
    test::write_step(path("comb.idx"), {.size = {comb_side, comb_side, comb_side}, .fields = bytes}, 0, comb);
    test::write_step(path("flat.idx"), {.size = {1537, 1537, 1}, .fields = bytes}, 0, comb);
  }

  void init() {
    user_ = std::make_unique<test::WindowDriver>(workers_);
    QVERIFY(QTest::qWaitForWindowExposed(&user_->window));
  }

  void cleanup() {
    user_->gate->block_steps(false);
    user_.reset();
    QVERIFY(workers_.finish(60s));
  }

  void a_slice_has_the_formulas_colours_and_follows_the_mouse() {
    choose_file("Open", path("slope.idx"));
    QVERIFY(user_->wait_for_status("Final"));
    QVERIFY(user_->status().contains("every sample") && user_->status().contains("21.1 KiB"));
    QVERIFY(slice_error() <= 2);
    const QImage before = user_->picture();
    user_->drag({40, -24});
    QVERIFY(user_->wait_for_status("Final"));
    QCOMPARE(user_->picture().copy(140, 126, 100, 100), before.copy(100, 150, 100, 100));
    user_->turn_wheel(6, user_->middle());
    QVERIFY(user_->wait_for_status("Final"));
    QVERIFY(slice_error() <= 2);
    user_->window.activateWindow();
    QVERIFY(QTest::qWaitForWindowActive(&user_->window));
    QTest::keyClick(&user_->window, Qt::Key_R, Qt::ControlModifier);
    QVERIFY(user_->wait_for_status("Final"));
    QCOMPARE(user_->picture(), before);
    user_->window.resize(841, 563);
    QTRY_VERIFY(user_->gate->log().views.back().width > before.width());
    QVERIFY(user_->wait_for_status("Final"));
    QVERIFY(slice_error() <= 2);
  }

  void the_controls_change_the_picture() {
    QVERIFY(open({path("slope.idx")}));
    QTest::mouseClick(user_->widget<QPushButton>("x"), Qt::LeftButton);
    QTest::keyClick(user_->widget<QSlider>("Position"), Qt::Key_PageUp);
    QTest::keyClick(user_->widget<QSlider>("Step"), Qt::Key_Left);
    QTest::keyClicks(user_->widget<QComboBox>("Colours"), "i");
    QVERIFY((user_->layer().slice == AxisSlice{0, 55}));
    QCOMPARE(user_->layer().step, 0);
    QVERIFY(user_->wait_for_status("Final"));
    QVERIFY(slice_error("inferno") <= 2);

    QTest::keyClick(user_->widget<QComboBox>("Field"), Qt::Key_Down);
    QVERIFY(user_->widget<QComboBox>("Component")->isVisible());
    QTest::keyClick(user_->widget<QComboBox>("Component"), Qt::Key_Down);
    QVERIFY(user_->wait_for_status("Final"));
    QCOMPARE(user_->gate->log().views.back().field, "<b>wind</b>");
    QVERIFY(slice_error("inferno") <= 2);

    QTest::mouseClick(user_->widget<QPushButton>("Volume"), Qt::LeftButton);
    QVERIFY(user_->wait_for_status("Final"));
    QVERIFY(!user_->gate->log().views.back().slice);
    QVERIFY(count_pixels(user_->picture(), coloured) > 2000);
  }

  void a_volume_turns_with_the_mouse_and_refines() {
    user_->window.resize(900, 700);
    user_->gate->allow_bricks(1);
    user_->window.open({path("comb.idx")}, {.mode = Mode::volume});
    QVERIFY(user_->wait_for_status("(stride 8)"));
    QVERIFY(user_->status().startsWith("Loading"));
    const QImage coarse = user_->picture();
    QVERIFY(count_pixels(coarse, coloured) > 5000);

    const Camera before = user_->gate->log().views.back().camera;
    user_->drag({60, 20});
    QTRY_VERIFY_WITH_TIMEOUT(user_->gate->log().views.back().camera != before, user_->patience_ms);
    QTRY_VERIFY_WITH_TIMEOUT(user_->picture() != coarse, user_->patience_ms);
    QCOMPARE(user_->layer().camera->focal_point, before.focal_point);
    QVERIFY(count_pixels(user_->picture(), coloured) > 5000);
    QCOMPARE(count_pixels(user_->picture(), bright), 0);

    user_->gate->allow_bricks(Gate::all);
    QVERIFY(user_->wait_for_status("Final"));
    QVERIFY(user_->status().contains("every sample"));
    QVERIFY(count_pixels(user_->picture(), bright) > 500);
  }

  void a_zoomed_view_asks_only_for_bricks_in_its_frustum_data() {
    QTest::addColumn<QString>("name");
    QTest::addColumn<int>("finest_bricks");
    QTest::newRow("slice") << "flat.idx" << 12 * 12;
    QTest::newRow("volume") << "comb.idx" << 6 * 6 * 6;
  }

  void a_zoomed_view_asks_only_for_bricks_in_its_frustum() {
    QFETCH(QString, name);
    QFETCH(int, finest_bricks);
    user_->window.resize(600, 340);
    QVERIFY(open({path(name)}, {.mode = name == "flat.idx" ? Mode::slice : Mode::volume}));
    QVERIFY(finest_stride(user_->gate->log().bricks) > 1);
    QCOMPARE(count_pixels(user_->picture(), bright), 0);

    user_->gate->clear_log();
    user_->turn_wheel(8, user_->middle() + QPoint(20, 10));
    QVERIFY(user_->wait_for_status("Final"));
    const Gate::Log log = user_->gate->log();
    QCOMPARE(finest_stride(log.bricks), 1);
    QVERIFY(std::ssize(log.bricks) < finest_bricks / 2);
    for (const Lattice& samples : log.bricks) {
      QVERIFY2(may_be_seen(samples, log.views.back()), to_string(samples.bounds()).c_str());
    }
    QVERIFY(count_pixels(user_->picture(), bright) > 200);

    // What comes back into view is there at once, before any new plan.
    user_->gate->allow_bricks(0);
    const QImage close = user_->picture();
    QTest::mousePress(user_->canvas(), Qt::LeftButton, {}, user_->middle());
    user_->turn_wheel(-8, user_->middle() + QPoint(20, 10));
    QTRY_VERIFY_WITH_TIMEOUT(user_->picture() != close, user_->patience_ms);
    const QImage whole = user_->picture();
    QVERIFY(count_pixels(whole, coloured) > whole.width() * whole.height() / 10);
    QTest::mouseRelease(user_->canvas(), Qt::LeftButton, {}, user_->middle());
  }

  void the_last_picture_stays_until_the_next_step_has_one() {
    QVERIFY(open({path("slope.idx")}));
    const QImage before = user_->picture();
    user_->gate->allow_bricks(0);
    QTest::keyClick(user_->widget<QSlider>("Step"), Qt::Key_Left);
    QTRY_VERIFY(user_->gate->log().views.back().step == 0 && user_->gate->log().waiting == 1);
    QVERIFY(user_->status().startsWith("Loading"));
    QCOMPARE(user_->picture(), before);
    user_->gate->allow_bricks(Gate::all);
    QVERIFY(user_->wait_for_status("Final"));
    QVERIFY(slice_error() <= 2);
  }

  void damage_is_marked() {
    test::write_step(path("cut.idx"), {.size = {512, 512, 1}, .fields = {{"f"}}}, 0, slope_at);
    for (const auto& file : std::filesystem::recursive_directory_iterator(path("cut"))) {
      if (file.path().extension() == ".bin") std::filesystem::resize_file(file, file.file_size() / 2);
    }
    QVERIFY(open({path("cut.idx")}));
    QVERIFY2(user_->status().contains("damaged"), qPrintable(user_->status()));
    QVERIFY(count_pixels(user_->picture(), [](QRgb pixel) { return difference(pixel, colours::damaged) <= 2; }) > 1000);
  }

  void a_missing_file_leaves_what_is_open() {
    QVERIFY(open({path("slope.idx")}));
    const QImage before = user_->picture();
    user_->window.open({path("<i>absent.idx")});
    QVERIFY(user_->wait_for_message().contains("<i>absent.idx"));
    QCOMPARE(user_->widget<QLabel>("Message")->textFormat(), Qt::PlainText);
    QVERIFY(!QApplication::activeModalWidget());
    QCOMPARE(user_->picture(), before);
    QTest::mouseClick(user_->widget<QPushButton>("Dismiss"), Qt::LeftButton);
    QVERIFY(user_->message().isEmpty());
    QTest::keyClick(user_->widget<QSlider>("Step"), Qt::Key_Left);
    QVERIFY(user_->wait_for_status("Final"));
    QVERIFY(slice_error() <= 2);
  }

  void an_unknown_field_or_step_opens_the_default_with_a_message() {
    QVERIFY(open({path("slope.idx")}, {.field = "pressure"}));
    QVERIFY(user_->message().contains("no field 'pressure'"));
    QVERIFY(open({path("slope.idx")}, {.step = "7"}));
    QVERIFY(user_->message().contains("no step 7"));
    QVERIFY(slice_error() <= 2);
  }

  void a_server_gives_the_same_picture_and_may_fail() {
    test::ServerProcess server(path("."), 3);
    choose_file("Connect", server.connection_file());
    QTRY_VERIFY_WITH_TIMEOUT(user_->widget<QInputDialog>(), user_->patience_ms);
    auto* list = user_->widget<QInputDialog>()->findChild<QListView*>();
    QTest::keyClicks(list, "slope");
    QTest::keyClick(list, Qt::Key_Return);
    QVERIFY(user_->wait_for_status("Final"));
    QVERIFY((user_->layer().source == SourceAddress{"slope.idx", server.connection_file()}));
    QVERIFY(slice_error() <= 2);
    const QImage before = user_->picture();

    const auto copy_with_token = [&](const QString& name, const QString& token) {
      QFile original(QString::fromStdString(server.connection_file()));
      QFile copy(folder_.filePath(name));
      QVERIFY(original.open(QFile::ReadOnly) && copy.open(QFile::WriteOnly));
      QJsonObject keys = QJsonDocument::fromJson(original.readAll()).object();
      keys["token"] = token;
      copy.write(QJsonDocument(keys).toJson());
    };
    copy_with_token("wrong.json", "wrong");
    user_->window.open({"slope.idx", path("wrong.json")});
    QVERIFY2(user_->wait_for_message().contains("token"), qPrintable(user_->message()));
    QTest::mouseClick(user_->widget<QPushButton>("Dismiss"), Qt::LeftButton);

    server.stop();
    QVERIFY2(user_->wait_for_message().contains("server"), qPrintable(user_->message()));
    QTest::keyClick(user_->widget<QSlider>("Step"), Qt::Key_Left);
    QVERIFY2(user_->wait_for_message().contains("server"), qPrintable(user_->message()));
    QVERIFY(user_->status().startsWith("Stopped"));
    user_->window.open({"slope.idx", path("wrong.json")});
    QVERIFY2(user_->wait_for_message().contains("cannot reach"), qPrintable(user_->message()));
    QCOMPARE(user_->picture(), before);
  }

  void the_window_works_and_closes_while_its_source_hangs() {
    const std::shared_ptr<Gate> gate = user_->gate;
    gate->block_steps(true);
    user_->window.open({path("slope.idx")});
    QTRY_COMPARE(gate->log().waiting, 1);
    user_->drag({30, 0});
    QVERIFY(user_->layer().camera);
    user_ = std::make_unique<test::WindowDriver>(workers_);
    QCOMPARE(gate->log().waiting, 1);
    gate->block_steps(false);
  }
};

int main(int argc, char** argv) {
  QSurfaceFormat::setDefaultFormat(Canvas::defaultFormat());
  QApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
  const QApplication application(argc, argv);
  ViewerWindowTest test;
  return QTest::qExec(&test, argc, argv);
}

#include "viewer_window_test.moc"
