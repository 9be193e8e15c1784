// viewer_tour DIRECTORY [--every-panel]
//
// Takes the screenshots of docs/viewer.md, of the demo simulation in the real window. With --every-panel it adds the
// other panels and dialogs, and takes them all in both themes, to look through after a change.

#include <QProcess>
#include <QTest>
#include <cstdio>
#include <stdexcept>

#include "shell/dialogs.hpp"
#include "shell/settings.hpp"
#include "window_driver.hpp"

using namespace idx;
using namespace idx::viewer;
using namespace idx::test;

namespace {

class Tour {
 public:
  Tour(QString prefix, std::string dataset) : prefix_(std::move(prefix)), dataset_(std::move(dataset)) {}

  void start_page() {
    user_.settings().forget_recent();
    user_.settings().remember({.dataset = "/data/channel/re5200.idx"});
    user_.settings().remember({.dataset = "flame/lifted-jet.idx", .ssh = "login.example.org"});
    user_.settings().remember({.dataset = "/data/reaction/gray-scott.idx"});
    user_.wait_until([&] { return Settings().recent_datasets().size() == 3; });
    save("viewer-start", WindowDriver(size).window());
  }

  void slice() {
    user_.open({dataset_}, {.field = "u"});
    user_.click("Show contour lines");
    user_.choose("Contour field", "v");
    user_.type("Contour values", "0.2");
    user_.command("Plot along a line");
    user_.wait_for_final();
    user_.drag(user_.place_of(at(0.1, 0.3)), user_.place_of(at(0.9, 0.65)));
    user_.wait_for_text("About", "step");
    user_.point_at(user_.place_of(at(0.4, 0.6)));
    user_.wait_for_text("Reading", "sample");
    shoot("viewer-slice");
  }

  void volume() {
    user_.open({dataset_}, {.field = "v", .layout = Layout::volume});
    user_.turn_wheel(2, user_.middle(Pane::volume));
    user_.picture(Pane::volume);
    shoot("viewer");
  }

  void find() {
    user_.open({dataset_}, {.field = "v", .layout = Layout::linked});
    user_.command("Find");
    user_.click("Find");
    user_.wait_for_text("Summary", "matches");
    shoot("viewer-find");
  }

  void other_panels() {
    user_.click_row("Matches", 1);
    user_.command("Find");
    user_.command("Plot a point's history");
    shoot("history");
    user_.open({dataset_}, {.field = "v"});
    user_.click("Oblique");
    user_.click("Symlog");
    user_.command("Histogram");
    user_.type("Expression", "u * w");
    user_.point_at(user_.middle(Pane::oblique));
    shoot("oblique");
    user_.open({dataset_}, {.field = "v", .layout = Layout::volume});
    user_.click("Show an isosurface");
    user_.choose("Colour", "u");
    user_.click("Crop to a box");
    user_.type("Last z", "50");
    user_.point_at(user_.middle(Pane::volume));
    user_.drop("absent.idx");
    shoot("surface");
  }

  void dialogs() {
    for (const char* name : {"Connect to a server", "Settings", "Export a figure", "Export an image sequence",
                             "Export the visible region", "Mouse and keys"}) {
      user_.command(name);
      save(name, user_.widget(name));
      user_.widget(name).close();
    }
    const SshQuestion question{.text = "Verification code:", .answer = [](const std::optional<std::string>&) {}};
    for (QDialog* dialog : {ask_ssh_question(&user_.window(), "login.example.org", question),
                            ask_for_dataset(&user_.window(), "login.example.org", {"a/run.idx", "b/run.idx"},
                                            [](const std::string&) {})}) {
      save(dialog->objectName(), *dialog);
      dialog->close();
    }
    save("menu", *user_.window().findChild<QWidget*>("View menu"));
  }

 private:
  static constexpr QSize size{1280, 720};

  /// On the z slice, in fractions of the domain.
  Vector3 at(double x, double y) const {
    const Bounds bounds = bounds_of(user_.document().description());
    return bounds.lo + Vector3{x * bounds.size()[0], y * bounds.size()[1], bounds.size()[2] / 2};
  }

  void shoot(const QString& name) const {
    user_.wait_for_final();
    QTest::qWait(300);  // For the plots.
    user_.wait_for_final();
    save(name, user_.window());
  }

  void save(const QString& name, QWidget& widget) const {
    const QString path = prefix_ + name + ".png";
    if (!widget.grab().save(path, "PNG", 0)) throw std::runtime_error("cannot write " + path.toStdString());
  }

  QString prefix_;
  std::string dataset_;
  WindowDriver user_{size};
};

void take_screenshots(const QString& directory, bool every_panel) {
  const Folder folder;
  const std::string dataset = folder / "gray-scott.idx";
  if (QProcess::execute("idx-demo-sim", {QString::fromStdString(dataset), "--dims", "96,96,96", "--steps", "8"}) != 0) {
    throw std::runtime_error("idx-demo-sim failed");
  }
  for (const bool dark : {false, true}) {
    apply_theme(dark ? ThemeChoice::dark : ThemeChoice::light);
    Tour tour(directory + (!every_panel ? "/" : dark ? "/dark " : "/light "), dataset);
    if (every_panel || !dark) {
      tour.start_page();
      tour.slice();
    }
    if (every_panel || dark) {
      tour.volume();
      tour.find();
    }
    if (every_panel) {
      tour.other_panels();
      tour.dialogs();
    }
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const bool every_panel = argc == 3 && std::string(argv[2]) == "--every-panel";
  if (argc != 2 && !every_panel) throw std::runtime_error("usage: viewer_tour DIRECTORY [--every-panel]");
  return with_application(argc, argv, [&] {
    take_screenshots(argv[1], every_panel);
    return 0;
  });
} catch (const std::exception& error) {
  std::fprintf(stderr, "viewer_tour: %s\n", error.what());
  return 1;
}
