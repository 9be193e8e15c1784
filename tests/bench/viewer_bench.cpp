// viewer_bench DIRECTORY [EDGE]
//
// In the real window, on float32 grids of 128^3 and of EDGE^3 (by default 1024^3, which takes 4 GiB in DIRECTORY):
// - "small" and "large": from the call that opens the dataset until the first picture of a slice has been painted.
// - "busy": for each of several actions on the large grid, the longest that one event kept the GUI thread until the
//   picture was final, less the time in VTK's drawing.

#include <QApplication>
#include <QElapsedTimer>
#include <QSettings>
#include <QTimer>
#include <cmath>
#include <filesystem>
#include <stdexcept>

#include "idx/writer.hpp"
#include "shell/canvas.hpp"
#include "shell/main_window.hpp"
#include "timing.hpp"

using namespace idx;
using namespace idx::viewer;

namespace {

constexpr int turns = 9;

/// Times every event that the event loop delivers.
class TimedApplication : public QApplication {
 public:
  using QApplication::QApplication;

  bool notify(QObject* receiver, QEvent* event) override {
    if (!canvas || QThread::currentThread() != thread() || inside_) return QApplication::notify(receiver, event);
    const std::int64_t rendered = canvas->rendering_nanoseconds();
    QElapsedTimer clock;
    clock.start();
    inside_ = true;
    const bool handled = QApplication::notify(receiver, event);
    inside_ = false;
    longest = std::max(longest, clock.nsecsElapsed() - (canvas->rendering_nanoseconds() - rendered));
    return handled;
  }

  const Canvas* canvas = nullptr;
  qint64 longest = 0;

 private:
  bool inside_ = false;
};

/// Waves of several lengths. One slab of them is put at every height, so that little memory is needed.
std::string make_dataset(const std::string& directory, std::int64_t edge) {
  constexpr std::int64_t thickness = 64;
  std::vector<float> slab;
  std::vector<float> wave(edge);
  for (std::int64_t i = 0; i < edge; ++i) wave[i] = std::sin(9.0F * i / edge) + std::sin(0.7F * i) / 8;
  for (std::int64_t z = 0; z < thickness; ++z) {
    const float depth = std::sin(3.14159F * z / thickness);
    for (const float in_y : wave) {
      for (const float in_x : wave) slab.push_back(in_x * in_y * depth);
    }
  }
  std::string path = directory + "/" + std::to_string(edge) + ".idx";
  Writer writer(path, {.size = {edge, edge, edge}, .fields = {{"f"}}, .options = {.sync = false}});
  Step step = writer.begin_step(0);
  for (std::int64_t z = 0; z < edge; z += thickness) step.put("f", {{0, 0, z}, {edge, edge, z + thickness}}, slab);
  step.commit();
  return path;
}

class Rig {
 public:
  explicit Rig(TimedApplication& application) : application_(application), window_(workers_, settings_, {}) {
    window_.resize(1280, 720);
    window_.show();
    application_.canvas = &canvas_;
  }
  ~Rig() { application_.canvas = nullptr; }

  double first_picture(const std::string& path) {
    QElapsedTimer clock;
    clock.start();
    document_.open({path}, {.slice = AxisSlice{2, 32}});
    run_until([this] { return !document_.pictures().empty() && canvas_.up_to_date(); });
    const double seconds = static_cast<double>(clock.nsecsElapsed()) * 1e-9;
    document_.close();
    QApplication::processEvents();
    workers_.finish(std::chrono::seconds(10));
    return seconds;
  }

  std::vector<double> longest_events(const std::string& path) {
    const auto zoom = [this](Pane pane) {
      document_.edit([&](State& state) {
        const Camera camera = Projection(document_.description(), state, document_.page(), pane).camera();
        state.camera(pane) = zoomed(camera, document_.description(), 3, 0.1, 0.1);
      });
    };
    const std::vector<std::function<void()>> actions{
        [&] { document_.open({path}, {.slice = AxisSlice{2, 32}}); },
        [&] { zoom(Pane::z); },
        [&] { document_.edit([](State& state) { state.slices[2] += 33; }); },
        [&] { document_.edit([](State& state) { state.slice_pane = Pane::x; }); },
        [&] { document_.edit([](State& state) { state.layout = Layout::volume; }); },
        [&] { zoom(Pane::volume); },
        [&] { document_.edit([](State& state) { state.layout = Layout::linked; }); }};
    std::vector<double> seconds;
    for (const auto& action : actions) {
      application_.longest = 0;
      bool done = false;
      QTimer::singleShot(0, [&] {
        action();
        done = true;
      });
      run_until([&] { return done && document_.is_open() && !document_.activity().loading && canvas_.up_to_date(); });
      seconds.push_back(static_cast<double>(application_.longest) * 1e-9);
    }
    return seconds;
  }

 private:
  void run_until(const std::function<bool()>& holds) const {
    while (!holds()) {
      QApplication::processEvents(QEventLoop::WaitForMoreEvents);
      for (const std::string& problem : {document_.problem(), canvas_.problem()}) {
        if (!problem.empty()) throw std::runtime_error(problem);
      }
    }
  }

  TimedApplication& application_;
  Workers workers_;
  Settings settings_;
  MainWindow window_;
  Document& document_ = window_.document();
  const Canvas& canvas_ = *static_cast<Canvas*>(window_.findChild<QWidget*>("Canvas"));
};

}  // namespace

int main(int argc, char** argv) try {
  const std::string directory = std::string(argc > 1 ? argv[1] : ".") + "/viewer";
  const std::int64_t edge = argc > 2 ? std::stoll(argv[2]) : 1024;
  if (edge < 128 || edge % 64 != 0) throw std::runtime_error("EDGE must be a multiple of 64, and at least 128");
  std::filesystem::remove_all(directory);
  const std::string small = make_dataset(directory + "/small", 128);
  const std::string large = make_dataset(directory + "/large", edge);

  if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) qputenv("QT_QPA_PLATFORM", "offscreen");
  QSettings::setPath(QSettings::IniFormat, QSettings::UserScope, QString::fromStdString(directory));
  {
    TimedApplication application(argc, argv);
    apply_theme(ThemeChoice::dark);
    Rig rig(application);
    std::vector<bench::Contestant> contestants{{"small", [&] { return rig.first_picture(small); }},
                                               {"large", [&] { return rig.first_picture(large); }}};
    bench::race(contestants, turns);
    contestants.push_back({.name = "busy", .seconds = rig.longest_events(large)});
    bench::print(contestants);
  }
  std::filesystem::remove_all(directory);
} catch (const std::exception& error) {
  std::fprintf(stderr, "viewer_bench: %s\n", error.what());
  return 1;
}
