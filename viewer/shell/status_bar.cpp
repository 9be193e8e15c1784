#include "shell/status_bar.hpp"

#include <QLocale>
#include <algorithm>

#include "model/answers/questions.hpp"
#include "model/state/world.hpp"
#include "model/wording.hpp"
#include "shell/canvas.hpp"
#include "shell/widgets.hpp"

namespace idx::viewer {
namespace {

QString reading_line(const Description& description, const Quantity& quantity, const Reading& reading) {
  const World world(description.geometry);
  const Bounds bounds = world.bounds(bounds_of(description));
  QStringList place;
  QStringList sample;
  for (int axis = 0; axis < 3; ++axis) {
    const bool flat = flat_axis(description) == axis;
    if (!flat) sample.push_back(QString::number(reading.sample[axis]));
    if (flat && !world.turned()) continue;
    place.push_back(to_qt(value_text({bounds.lo[axis], bounds.hi[axis]}, reading.position[axis])));
  }
  QStringList components;
  for (const std::string& component : reading.components) components.push_back(to_qt(component));
  constexpr int longest_name = 24;
  QString name = to_qt(quantity.field);
  if (name.size() > longest_name) name = name.left(longest_name - 1) + "…";
  if (quantity.component != value_or_magnitude) name += QString("[%1]").arg(quantity.component);
  QString line = name + " = " + to_qt(reading_text(reading));
  if (!components.empty() && quantity.component == value_or_magnitude) line += " (" + components.join(", ") + ")";
  if (place != sample) line += (world.turned() ? "  ·  in the world at " : "  ·  at ") + place.join(", ");
  return line + "  ·  sample " + sample.join(", ");
}

}  // namespace

StatusBar::StatusBar(Document& document, const Canvas& canvas)
    : document_(document),
      canvas_(canvas),
      light_(make_label(" ●")),
      status_(new ShortLabel("Status")),
      reading_(new ShortLabel("Reading")),
      connection_(make_label({}, "faint")) {
  setSizeGripEnabled(false);
  setContentsMargins(4, 0, 8, 0);
  reading_->setAlignment(Qt::AlignRight | Qt::AlignVCenter);
  connection_->setObjectName("Connection");
  connection_->setIndent(16);
  addPermanentWidget(light_);
  addPermanentWidget(status_, 4);
  addPermanentWidget(reading_, 5);
  addPermanentWidget(connection_);
}

void StatusBar::refresh() {
  show_status();
  show_reading();
  show_connection();
}

/// It speaks of what is on the screen, and so says "Final" only once that has been drawn.
void StatusBar::show_status() {
  const Pictures& pictures = document_.pictures();
  const auto falls_short = [](const auto& entry) {
    return entry.second->status.held_by_budget || entry.second->status.missing();
  };
  const bool loading = document_.activity().loading || !canvas_.up_to_date();
  if (document_.opening()) {
    status_->setText("Opening…");
    set_role(light_, "busy");
  } else if (!document_.is_open()) {
    status_->setText("No dataset");
    set_role(light_, "faint");
  } else if (!document_.problem().empty()) {
    status_->setText(pictures.empty() ? "Stopped by an error"
                                      : "Stopped by an error: this is the last picture that arrived");
    set_role(light_, "wrong");
  } else {
    status_->setText(pictures.empty() ? "Loading" : to_qt(status_text(pictures, loading, document_.activity().budget)));
    set_role(light_, loading ? "busy" : std::ranges::any_of(pictures, falls_short) ? "warning" : "good");
  }
}

void StatusBar::show_reading() {
  const std::optional<Index3> sample = canvas_.pointed_sample();
  reading_->setVisible(sample.has_value());
  if (!sample) {
    question_.cancel();
    reading_->clear();
    return;
  }
  const Quantity quantity = document_.state().colours().quantity;
  const std::tuple topic{quantity, document_.step(), *sample};
  if (!question_.outdated(document_, topic)) return;
  const auto show = [this, quantity](const Reading& reading) {
    reading_->setText(reading_line(document_.description(), quantity, reading));
  };
  question_.ask<Reading>(document_, topic, value_at(quantity, document_.state().step, *sample),
                         {.done = show, .failed = [this](const Error& error) { reading_->setText(error.what()); }});
}

void StatusBar::show_connection() {
  const Activity& activity = document_.activity();
  const auto size_text = [](std::uint64_t bytes) { return QLocale().formattedDataSize(static_cast<qint64>(bytes), 0); };
  QString tip =
      QString("Bricks in RAM: %1 of %2").arg(size_text(activity.ram_bytes), size_text(document_.budgets().ram_bytes));
  const bool connected = activity.connected();
  if (activity.connection) {
    tip += QString("\nDisk cache: %1 of %2\nReceived: %3\n%4")
               .arg(size_text(activity.disk_bytes), size_text(document_.budgets().disk_bytes),
                    size_text(activity.transferred_bytes), to_qt(activity.connection->text));
  }
  connection_->setText(!document_.is_open()   ? ""
                       : !activity.connection ? "Local files"
                       : connected            ? "Connected"
                                              : "Server lost");
  connection_->setToolTip(plain_tip(tip));
  set_role(connection_, connected ? "faint" : "wrong");
}

}  // namespace idx::viewer
