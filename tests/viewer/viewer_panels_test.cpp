// Time, asking, taking away, servers and budgets, in the real window.

#include <QClipboard>
#include <QFile>
#include <QGuiApplication>
#include <QScopeGuard>
#include <QTest>
#include <cstring>
#include <filesystem>
#include <numeric>
#include <set>

#include "idx/dataset.hpp"
#include "model/answers/exports.hpp"
#include "server/server_process.hpp"
#include "shell/chart.hpp"
#include "shell/settings.hpp"
#include "support/datasets.hpp"
#include "window_driver.hpp"

using namespace idx;
using namespace idx::viewer;
using namespace idx::test;

namespace {

constexpr Index3 grid{40, 30, 20};
constexpr Box whole{{}, grid};
constexpr Index3 spike{31, 7, 13};
constexpr double highest_slope = 39 + 2 * 29 + 3 * 19;

double slope(const Index3& at) { return static_cast<double>(at[0] + 2 * at[1] + 3 * at[2]); }

/// Step 10 * i is at the time i * i / 2. Its "=heat" is the slope plus `offset`, "wind" is (3, 4, 0) times x, and
/// "spiky" is 1 but for one sample.
void write_run(const std::string& path, int i, double offset) {
  const std::vector<Field> fields{
      {"=heat", ScalarType::float32, 1, "K"}, {"<b>wind</b>", ScalarType::float64, 3}, {"spiky"}};
  Writer writer(path, {.size = grid, .fields = fields, .existing = OnExisting::append, .options = {.sync = false}});
  Step step = writer.begin_step(10 * i, {.time = i * i / 2.0, .overwrite = true});
  const std::vector<Formula> formulas{
      [&](const Index3& at, int) { return slope(at) + offset; },
      [](const Index3& at, int component) { return std::array{3.0, 4.0, 0.0}[component] * at[0]; },
      [&](const Index3& at, int) {
        return at != spike ? 1 : i == 1 ? std::nan("") : i == 2 ? 900 : 50 + i;
      }};
  std::vector<Bytes> values;
  for (std::size_t field = 0; field < fields.size(); ++field) {
    values.push_back(evaluate(fields[field], lattice_in(whole), formulas[field]));
    step.put_bytes(fields[field].name, whole, fields[field].type, values.back());
  }
  step.commit();
}

/// One of 16 values, with no pattern that a coarser level or a neighbouring plane shares.
double noise(const Index3& at, int /*component*/) {
  return static_cast<double>((static_cast<std::uint64_t>(at[0] + 1031 * at[1] + 524287 * at[2]) * 0x9e3779b97f4a7c15) >>
                             60);
}

QByteArray content_of(const std::string& path) {
  QFile file(QString::fromStdString(path));
  return file.open(QFile::ReadOnly) ? file.readAll() : QByteArray();
}

}  // namespace

class ViewerPanelsTest : public QObject {
  Q_OBJECT

  Folder folder_;
  std::unique_ptr<WindowDriver> user_;

  Chart& chart() const { return dynamic_cast<Chart&>(user_->widget("Chart")); }

  const Curve& curve_of(std::size_t points) const {
    user_->wait_until([&] { return chart().curve().y.size() == points; });
    return chart().curve();
  }

  bool shows_fraction(const Index3& sample, double fraction) const {
    user_->wait_for_final();
    return has_colour(user_->colour_at(as_position(sample)), colour_of(fraction));
  }

  void export_to(const QString& dialog, const std::string& path) const {
    user_->proceed(dialog);
    user_->choose_file(path);
    user_->wait_until([&] { return !user_->find(dialog); });
  }

  /// Zooms into the noise, and compares each sample on the screen with a plain read of that plane.
  double wrong_noise() const {
    user_->click("Nearest");
    user_->type("Index z", "5");
    user_->turn_wheel(12, user_->place_of({400, 300, 5}));
    user_->wait_for_final();
    std::vector<std::byte> plane(std::size_t{1200} * 900);
    Dataset(folder_ / "noise.idx").read({.field = "noise", .samples = lattice_in({{0, 0, 5}, {1200, 900, 6}})}, plane);
    return user_->wrong_share([&, map = ColourMap({.map = "viridis"})](const Vector3& at) -> std::optional<Colour> {
      if (std::abs(std::remainder(at[0], 1)) > 0.49 || std::abs(std::remainder(at[1], 1)) > 0.49) return {};
      return map.at(std::to_integer<int>(plane.at(std::lround(at[0]) + 1200 * std::lround(at[1]))) / 15.0);
    });
  }

  /// Runs the copied code in another directory, and gives what `expressions` then print.
  QString printed_by_copied_code(const QString& expressions) const {
    QGuiApplication::clipboard()->clear();
    user_->command("Copy as Python");
    QProcess python;
    python.setProcessChannelMode(QProcess::MergedChannels);
    python.setWorkingDirectory("/");
    python.start("python",
                 {"-B", "-Wignore", "-c", QGuiApplication::clipboard()->text() + "print(" + expressions + ")"});
    python.waitForFinished(120000);
    return python.readAll().trimmed();
  }

 private slots:
  void initTestCase() {
    for (int i = 0; i < 4; ++i) write_run(folder_ / "run.idx", i, 100.0 * i);
    write_step(folder_ / "noise.idx", {.size = {1200, 900, 8}, .fields = {{"noise", ScalarType::uint8}}}, 0, noise);
  }

  void init() { user_ = std::make_unique<WindowDriver>(QSize(1100, 640)); }
  void cleanup() { user_.reset(); }

  void the_timeline_is_physical_and_the_range_can_span_it() {
    user_->open({folder_ / "run.idx"});
    QCOMPARE(user_->text("Time"), "t = 4.5");
    // By their numbers, step 10 would be nearest.
    QWidget& track = user_->widget("Steps");
    QTest::mouseClick(&track, Qt::LeftButton, {}, {track.width() * 38 / 100, 10});
    QCOMPARE(user_->text("Step number"), "20");
    QVERIFY(shows_fraction({10, 10, 10}, 60 / highest_slope));
    user_->click("All");
    QVERIFY(shows_fraction({10, 10, 10}, 260 / (300 + highest_slope)));
    user_->click("Fixed");
    user_->press(Qt::Key_Left);
    QVERIFY(shows_fraction({10, 10, 10}, 160 / (300 + highest_slope)));
  }

  void the_last_picture_stays_until_the_next_step_has_one() {
    user_->open({folder_ / "noise.idx"});
    const QImage before = user_->picture();
    user_->gate->allow_bricks(0);
    user_->type("Index z", "1");
    user_->wait_until([&] { return user_->gate->log().waiting > 0; });
    QVERIFY(user_->text("Status").startsWith("Loading"));
    QCOMPARE(user_->picture(), before);
  }

  void playback_goes_through_the_steps_and_pauses_on_a_final_picture() {
    user_->open({folder_ / "run.idx"}, {.range = RangeMode::all_steps});
    user_->choose("Rate", "5 fps");
    user_->press(Qt::Key_Space);
    for (const char* time : {"t = 0.5", "t = 2", "t = 4.5"}) user_->wait_for_text("Time", time);
    user_->press(Qt::Key_Space);
    QVERIFY(!user_->document().playing());
    user_->wait_for_final();
    QVERIFY(shows_fraction({10, 10, 10}, (60 + 10.0 * user_->state().step) / (300 + highest_slope)));
  }

  void following_shows_new_steps_and_rewritten_ones() {
    const std::string path = folder_ / "live.idx";
    write_run(path, 0, 0);
    user_->open({path});
    user_->press(Qt::Key_F);
    write_run(path, 1, 1000);
    user_->wait_for_text("Minimum value", "1000");
    QCOMPARE(user_->text("Step number"), "10");
    write_run(path, 1, 7000);
    user_->wait_for_text("Minimum value", "7000");
    QVERIFY(shows_fraction({10, 10, 10}, 60 / highest_slope));
    user_->press(Qt::Key_Left);
    QVERIFY(!user_->state().follow);
  }

  void undoing_to_a_field_that_a_restart_has_dropped_says_so() {
    const std::string path = folder_ / "anew.idx";
    write_step(path, {.size = {8, 8, 8}, .fields = {{"dropped"}, {"kept"}}}, 0, noise);
    user_->open({path});
    user_->press(Qt::Key_H);
    user_->click_row("Fields", 1);
    Writer restart(path, {.size = {8, 8, 8}, .fields = {{"kept"}}, .existing = OnExisting::replace});
    Step step = restart.begin_step(0);
    step.put("kept", {{}, {8, 8, 8}}, std::vector<float>(512));
    step.commit();
    user_->wait_until([&] { return user_->document().description().fields.size() == 1; });
    user_->press(Qt::Key_Z, Qt::ControlModifier);
    user_->wait_until([&] { return user_->document().problem().find("'dropped'") != std::string::npos; });
    user_->click_row("Fields", 0);
    user_->wait_for_final();
  }

  void the_value_under_the_cursor_is_exact_for_components_and_expressions() {
    user_->open({folder_ / "run.idx"});
    QCOMPARE(user_->rows("Fields"), QStringList({"=heat  [K]", "<b>wind</b>", "spiky"}));
    user_->point_at(user_->place_of({12, 7, 10}));
    user_->wait_for_text("Reading", "356  ·  sample 12, 7, 10");
    user_->click_row("Fields", 1);
    user_->wait_for_text("Reading", "60 (36, 48, 0)");
    user_->click_row("Fields", 3);
    user_->wait_for_text("Reading", "<b>wind</b>[1] = 48  ·");
    user_->type("Expression", "spiky + nothing");
    QVERIFY(user_->text("Mistake").contains("nothing"));
    user_->type("Expression", "\"=heat\" * 2 + spiky");
    user_->wait_for_text("Reading", "= 713  ·");
    QCOMPARE(user_->rows("Fields").back(), "\"=heat\" * 2 + spiky");
  }

  void one_of_hundreds_of_fields_is_found_by_typing() {
    WriterSetup setup{.size = {4, 4, 4}};
    for (int i = 0; i < 300; ++i) setup.fields.push_back({"Y_species_" + std::to_string(i)});
    write_step(folder_ / "many.idx", setup, 0, noise);
    user_->open({folder_ / "many.idx"});
    user_->press(Qt::Key_Slash);
    QCOMPARE(user_->window().focusWidget(), &user_->widget("Filter"));
    user_->type("Filter", "y_ 87");
    QCOMPARE(user_->rows("Fields"), QStringList({"Y_species_87", "Y_species_187", "Y_species_287"}));
    user_->press(Qt::Key_Down);
    QCOMPARE(user_->state().colours().quantity.field, "Y_species_187");
  }

  void a_line_a_history_and_a_histogram_have_the_datas_values() {
    user_->open({folder_ / "run.idx"});
    user_->press(Qt::Key_L);
    user_->wait_for_final();
    user_->drag(user_->place_of({5, 7, 10}), user_->place_of({25, 7, 10}));
    std::vector<double> along(21);
    std::iota(along.begin(), along.end(), 300 + slope({5, 7, 10}));
    QCOMPARE(curve_of(21).y, along);

    user_->press(Qt::Key_P);
    user_->click_at(user_->place_of({30, 20, 10}));
    QCOMPARE(curve_of(4).y, std::vector<double>({100, 200, 300, 400}));
    QCOMPARE(curve_of(4).x, std::vector<double>({0, 0.5, 2, 4.5}));
    QTest::mouseClick(&chart(), Qt::LeftButton, {}, chart().place_of(1).toPoint());
    QCOMPARE(user_->state().step, 10);
    user_->click("Save CSV…");
    user_->choose_file(folder_ / "history.csv");
    user_->wait_until([&] { return content_of(folder_ / "history.csv").contains("400"); });
    const QByteArray csv = content_of(folder_ / "history.csv");
    QVERIFY2(csv.contains("=heat") && !csv.contains(",=") && !csv.contains(",\"="), csv);

    user_->click_row("Fields", 2);
    user_->press(Qt::Key_End);
    user_->press(Qt::Key_H);
    user_->wait_for_text("About", "step 30, all samples");
    user_->wait_until([&] { return curve_of(128).x.back() == 53; });
    QCOMPARE(chart().curve().y.front(), whole.volume() - 1);
    QCOMPARE(chart().curve().y.back(), 1);
  }

  void find_lists_matches_and_flies_to_them() {
    user_->open({folder_ / "run.idx"}, {.field = "spiky"});
    user_->press(Qt::Key_F, Qt::ControlModifier);
    user_->click("Find");
    user_->wait_for_text("Summary", "4 matches");
    QCOMPARE(user_->rows("Matches").first(3),
             QStringList({"20 | 900 | 31,7,13", "30 | 53 | 31,7,13", "0 | 50 | 31,7,13"}));
    user_->click_row("Matches", 0);
    user_->wait_for_final();
    QCOMPARE(user_->text("Time"), "t = 2");
    user_->point_at(user_->middle());
    user_->wait_for_text("Reading", "900  ·  sample 31, 7, 13");

    user_->choose("For", "NaNs");
    user_->click("Find");
    user_->wait_for_text("Summary", "1 match");
    QCOMPARE(user_->rows("Matches"), QStringList{"10 | NaN | 31,7,13"});
    user_->choose("For", "Values above");
    user_->type("Threshold", "51");
    user_->wait_for_text("Summary", "2 matches");
  }

  void figures_and_sequences_are_exported() {
    user_->open({folder_ / "run.idx"}, {.range = RangeMode::all_steps});
    const auto shows_step = [&](const std::string& path, int i) {
      const QImage figure(QString::fromStdString(path));
      const Page page = figure_page(user_->state(), {700, 500});
      const Pixel pixel =
          *Projection(user_->document().description(), user_->state(), page, Pane::z).pixel_of({10, 10, 10});
      return figure.size() == QSize(700, 500) && has_colour(figure.pixel(1, 1), light_theme.background) &&
             has_colour(figure.pixel(static_cast<int>(pixel.x), static_cast<int>(pixel.y)),
                        colour_of((60 + 100 * i) / (300 + highest_slope)));
    };
    const auto begin = [&](const QString& dialog) {
      user_->command(dialog);
      user_->type("Width", "700", false);
      user_->type("Height", "500", false);
    };
    begin("Export a figure");
    user_->proceed("Export a figure");
    user_->choose_file(folder_ / "figure.bmp");
    user_->wait_for_text("Note", ".png");
    export_to("Export a figure", folder_ / "figure");
    QVERIFY(shows_step(folder_ / "figure.png", 3));
    begin("Export a figure");
    user_->click("PDF");
    export_to("Export a figure", folder_ / "figure");
    QVERIFY(content_of(folder_ / "figure.pdf").contains("/FontDescriptor"));

    begin("Export an image sequence");
    user_->type("Every", "2", false);
    export_to("Export an image sequence", folder_ / "film.png");
    QVERIFY(shows_step(folder_ / "film.0000.png", 0) && shows_step(folder_ / "film.0020.png", 2));
    QVERIFY(!std::filesystem::exists(folder_ / "film.0010.png"));
  }

  void the_visible_region_and_the_state_are_exported() {
    user_->open({folder_ / "run.idx"}, {.step = "10"});
    user_->command("Export the visible region");
    user_->click("NumPy (.npy)");
    export_to("Export the visible region", folder_ / "plane");
    const Bytes plane =
        evaluate({"f"}, lattice_in({{0, 0, 10}, {40, 30, 11}}), [](const Index3& at, int) { return slope(at) + 100; });
    QVERIFY(content_of(folder_ / "plane.npy").endsWith(QByteArrayView(plane.data(), std::ssize(plane))));

    user_->choose("Colour map", "magma");
    user_->click("Show contour lines");
    user_->turn_wheel(4, user_->place_of({8, 9, 10}));
    user_->wait_for_final();
    const QImage before = user_->picture();
    user_->command("Save the state");
    user_->choose_file(folder_ / "view");
    user_->wait_until([&] { return std::filesystem::exists(folder_ / "view.json"); });
    user_->command("Close the dataset");
    user_->drop(folder_ / "view.json");
    user_->wait_for_final();
    QCOMPARE(user_->picture(), before);
  }

  void a_final_slice_equals_a_read_of_its_plane() {
    user_->open({folder_ / "noise.idx"});
    QCOMPARE(wrong_noise(), 0);
  }

  void copied_python_reads_what_is_in_view() {
    const std::string awkward = folder_ / "it's \"é\"\n\\.idx";
    std::filesystem::create_symlink(folder_ / "run.idx", awkward);
    user_->open({std::filesystem::proximate(folder_ / ".") / std::filesystem::path(awkward).filename()},
                {.step = "20"});
    QCOMPARE(printed_by_copied_code("values.shape, values[0, 0], values[7, 5]"), "(30, 40) 230.0 249.0");
    std::filesystem::remove(awkward);

    user_->open({folder_ / "run.idx"}, {.step = "0"});
    user_->turn_wheel(8, user_->place_of({30, 20, 10}));
    user_->wait_for_final();
    const Box box = visible_box(user_->document().description(), user_->state(), Pane::z,
                                user_->document().page().viewports().at(Pane::z));
    QVERIFY(box.contains(Index3{30, 20, 10}) && box.lo[0] > 0 && box.lo[1] > 0);
    QCOMPARE(printed_by_copied_code("*values.shape, int(values[0, 0])"),
             QString("%1 %2 %3").arg(box.size()[1]).arg(box.size()[0]).arg(slope(box.lo)));
  }

  void a_server_is_browsed_lost_and_found_again() {
    const std::string connection = folder_ / "connection.json";
    auto server = std::make_unique<ServerProcess>(folder_ / ".", 2);
    std::filesystem::copy_file(server->connection_file(), connection);
    user_->click("Connect to a server");
    user_->type("File", QString::fromStdString(connection));
    QVERIFY(user_->rows("Datasets").contains("run.idx"));
    user_->type("Dataset filter", "noi");
    user_->wait_for_final();
    QCOMPARE(wrong_noise(), 0);

    user_->command("Browse this server");
    user_->type("Dataset filter", "run");
    user_->wait_for_text("Time", "t = 4.5");
    user_->wait_for_final();
    user_->click("All");
    user_->type("Step number", "20");
    QVERIFY(shows_fraction({10, 10, 10}, 260 / (300 + highest_slope)));
    const QImage before = user_->picture();

    server.reset();
    user_->wait_for_text("Connection", "Server lost");
    QVERIFY(user_->text("Trouble").contains("reconnecting"));
    QCOMPARE(user_->picture(), before);
    user_->type("Step number", "30");
    QVERIFY(shows_fraction({10, 10, 10}, 360 / (300 + highest_slope)));
    user_->type("Step number", "0");
    QVERIFY(!user_->text("Status").contains("Final"));

    server = std::make_unique<ServerProcess>(folder_ / ".", 1);
    std::filesystem::copy_file(server->connection_file(), connection + ".new");
    std::filesystem::rename(connection + ".new", connection);
    QVERIFY(shows_fraction({10, 10, 10}, 60 / (300 + highest_slope)));
    QVERIFY(!user_->find("Trouble"));
    user_->command("Close the dataset");
    QCOMPARE(user_->rows("Recent servers"), QStringList{QString::fromStdString(connection)});
  }

  void copied_python_reaches_a_server_and_has_a_line_for_each_pane() {
    const ServerProcess server(folder_ / ".", 1);
    user_->open({"run.idx", server.connection_file()},
                {.field = "<b>wind</b>", .layout = Layout::linked, .component = 1});
    QCOMPARE(printed_by_copied_code("x_slice.shape, y_slice.shape, z_slice.shape, volume.shape, volume[1, 2, 3]"),
             "(20, 30) (20, 40) (30, 40) (20, 30, 40) 12.0");
  }

#ifdef Q_OS_LINUX
  void sshs_questions_come_as_dialogs_and_only_once() {
    const QString tests = qEnvironmentVariable("IDX_SOURCE_DIR") + "/tests";
    qputenv("PYTHONPATH", (tests + ":" + tests + "/proto:").toLocal8Bit() + qgetenv("PYTHONPATH"));
    QProcess login;
    login.start("python", {"-B", tests + "/viewer/login_node.py", QString::fromStdString(folder_ / "ssh")});
    const QScopeGuard end_login([&] {
      login.closeWriteChannel();
      login.waitForFinished();
    });
    QVERIFY2(login.waitForReadyRead(), login.readAllStandardError());
    const ServerProcess server(folder_ / ".", 1);
    std::filesystem::copy_file(server.connection_file(), folder_ / "ssh/home/.idx/server-1.json");

    user_->document().open({.dataset = "run.idx", .ssh = "login", .ssh_config = folder_ / "ssh/ssh_config"});
    user_->wait_for_text("Question", "fingerprint");
    user_->proceed("Log in");
    user_->wait_for_text("Question", "password");
    user_->type("Answer", login.readLine().chopped(1));
    QVERIFY(shows_fraction({10, 10, 10}, 60 / highest_slope));
    user_->command("Copy as Python");
    const std::string connecting = "connect(ssh=\"login\", ssh_config=\"" + folder_ / "ssh/ssh_config" + "\")";
    QVERIFY(QGuiApplication::clipboard()->text().contains(QString::fromStdString(connecting)));

    user_->command("Browse this server");
    user_->type("Dataset filter", "noise");
    user_->wait_until([&] { return user_->window().windowTitle().startsWith("noise.idx"); });
    QCOMPARE(user_->settings().recent_servers().front().ssh, "login");
  }
#endif

  void a_huge_sparse_dataset_zooms_to_its_samples_within_a_new_budget() {
    const Box patch{{320, 9984, 12288}, {384, 10048, 12352}};
    const Bytes values =
        evaluate({"f"}, lattice_in(patch), [](const Index3& at, int) { return at == Index3{351, 10011, 12321}; });
    Writer writer(folder_ / "huge.idx", {.size = {700, 20000, 25000}, .fields = {{"f"}}, .options = {.sync = false}});
    Step step = writer.begin_step(0, {.partial = true});
    step.put_bytes("f", patch, ScalarType::float32, values);
    step.commit();

    user_->document().open({folder_ / "huge.idx"});
    user_->wait_for_text("Status", "never written");
    user_->command("Settings");
    user_->type("RAM", "256");
    QCOMPARE(user_->document().budgets().ram_bytes, 256 << 20);
    user_->wait_until([&] { return !user_->document().opening(); });
    user_->command("Find");
    user_->click("Find");
    user_->wait_for_text("Summary", "1 match");
    user_->click_row("Matches", 0);
    user_->command("Plot a point's history");
    user_->click("Close the plot");
    user_->command("Find");
    user_->click("Nearest");
    QVERIFY(shows_fraction({351, 10011, 12321}, 1));
    QVERIFY(shows_fraction({355, 10011, 12321}, 0));
    QVERIFY(user_->document().activity().ram_bytes <= 128 << 20);
    QCOMPARE(printed_by_copied_code("values.sum()"), "1.0");
  }

  void the_overlay_tells_stored_resolutions_apart_and_the_picture_is_final() {
    WriterSetup setup{.size = {256, 256, 1}, .fields = {{"f"}}};
    setup.options.bits_per_block = 8;
    setup.options.resolution = {.drop_levels = 4, .regions = {{{{0, 0, 0}, {128, 256, 1}}}}};
    write_step(folder_ / "reduced.idx", setup, 0, [](const Index3&, int) { return 5; });
    user_->open({folder_ / "reduced.idx"});
    const QRgb plain = user_->colour_at({50, 100, 0});
    const auto marks_near = [&](double x) {
      const Area area = user_->document().page().panes.at(Pane::z);
      const QRect square(user_->place_of({x, 128, 0}) - QPoint(area.x + 30, area.y + 30), QSize(60, 60));
      std::set<QRgb> marks;
      count_pixels(user_->picture().copy(square),
                   [&](QRgb pixel) { return pixel != plain && marks.insert(pixel).second; });
      return marks;
    };
    QVERIFY(marks_near(64).empty() && marks_near(192).empty());
    user_->command("Stored resolution");
    user_->wait_for_final();
    QVERIFY(marks_near(64) != marks_near(192));
  }
};

int main(int argc, char** argv) {
  return with_application(argc, argv, [&] {
    ViewerPanelsTest test;
    return QTest::qExec(&test, argc, argv);
  });
}

#include "viewer_panels_test.moc"
