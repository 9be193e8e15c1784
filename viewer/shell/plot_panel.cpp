#include "shell/plot_panel.hpp"

#include <QCheckBox>
#include <QPushButton>
#include <QTabBar>
#include <QToolButton>
#include <QVBoxLayout>
#include <algorithm>

#include "model/answers/exports.hpp"
#include "model/wording.hpp"
#include "shell/chart.hpp"
#include "shell/export_dialogs.hpp"
#include "shell/widgets.hpp"

namespace idx::viewer {
namespace {

constexpr int histogram_bins = 128;

QString counted_text(const Histogram& histogram) {
  const bool all = histogram.samples.stride == Index3{1, 1, 1};
  QStringList parts{all ? "all samples" : "samples at stride " + to_qt(to_string(histogram.samples.stride))};
  for (const auto& [count, name] : {std::pair{histogram.below, "below"},
                                    {histogram.above, "above"},
                                    {histogram.nans, "NaN"},
                                    {histogram.missing, "missing"}}) {
    if (count > 0) parts.push_back(QString("%1 %2").arg(count).arg(name));
  }
  return parts.join(", ");
}

}  // namespace

PlotPanel::PlotPanel(Document& document, const std::function<void(std::optional<PlotKind>)>& chosen)
    : document_(document), tabs_(new QTabBar), about_(new ShortLabel("About", "faint")), chart_(new Chart) {
  setObjectName("Plots");
  for (const char* name : {"Line", "History", "Histogram"}) tabs_->addTab(name);
  tabs_->setUsesScrollButtons(false);
  connect(tabs_, &QTabBar::currentChanged, this, [chosen](int tab) { chosen(static_cast<PlotKind>(tab)); });
  log_ = make_check("Log y", "A logarithmic vertical axis", [this](bool on) {
    log_kinds_[tabs_->currentIndex()] = on;
    chart_->set_log_y(on);
  });
  save_ = make_button(
      "Save CSV…", [this] { export_table(this, document_, tabs_->tabText(tabs_->currentIndex()).toLower(), csv_()); });
  chart_->clicked = [this](std::size_t point) { go_to(point); };
  QWidget* header =
      make_row({tabs_, about_, log_, save_, make_tool("close", "Close the plot", [chosen] { chosen({}); })});
  header->layout()->setContentsMargins(0, 0, 6, 0);
  header->layout()->setSpacing(10);
  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins({});
  layout->setSpacing(0);
  layout->addWidget(header);
  layout->addWidget(chart_, 1);
  hide();
  document.watch([this] { refresh(); });
}

std::optional<PlotKind> PlotPanel::kind() const {
  return isHidden() ? std::nullopt : std::optional(static_cast<PlotKind>(tabs_->currentIndex()));
}

void PlotPanel::show_plot(std::optional<PlotKind> kind) {
  setVisible(kind.has_value());
  if (!kind) return question_.cancel();
  const QSignalBlocker quiet(tabs_);
  tabs_->setCurrentIndex(static_cast<int>(*kind));
  log_->setChecked(log_kinds_[tabs_->currentIndex()]);
  chart_->set_log_y(log_->isChecked());
  if (document_.is_open()) refresh();
}

PlotPanel::Topic PlotPanel::topic() const {
  const State& state = document_.state();
  Topic topic{.kind = *kind(), .quantity = state.colours().quantity};
  if (topic.kind == PlotKind::history) {
    topic.point = state.point;
    topic.description = document_.shared_description();
    return topic;
  }
  topic.step = document_.step();
  if (topic.kind == PlotKind::line) topic.line = physical_line(state);
  const Input* input = document_.input(Role::colours);
  if (topic.kind == PlotKind::histogram && input && input->quantity == topic.quantity && input->scale.varies())
    topic.bins = input->scale;
  return topic;
}

void PlotPanel::refresh() {
  if (!kind()) return;
  const Topic now = topic();
  // Only a plot of the same thing may stay in view, and finish, while the next is on its way.
  if (!asked_ ||
      std::tie(asked_->kind, asked_->quantity, asked_->point) != std::tie(now.kind, now.quantity, now.point)) {
    question_.cancel();
    show_note("Reading…");
  }
  asked_ = now;
  if (now.kind == PlotKind::line && !now.line) {
    question_.cancel();
    show_note("Drag across a slice to plot the values along a line.");
  } else if (now.kind == PlotKind::history && !now.point) {
    show_note("Click on a slice to plot that sample through all steps.");
  } else if (question_.outdated(document_, now)) {
    ask(now);
  }
  const auto shown = std::ranges::find_if(readings_, [&](const Reading& reading) {
    return now.kind == PlotKind::history ? reading.step.number == document_.state().step
                                         : reading.sample == document_.state().point;
  });
  chart_->set_marked(shown == readings_.end() ? std::nullopt : std::optional<std::size_t>(shown - readings_.begin()));
}

void PlotPanel::ask(const Topic& topic) {
  if (topic.kind == PlotKind::histogram) return ask_histogram(topic);
  const QString about =
      topic.line ? QString("step %1").arg(topic.step->number) : "sample " + to_qt(to_string(*topic.point));
  question_.ask<Plot>(document_, topic,
                      topic.line ? plot_along(topic.quantity, topic.step->number, topic.line->from, topic.line->to)
                                 : history_at(topic.quantity, *topic.point),
                      {.done = [this, about](const Plot& plot) { show_readings(plot, about); },
                       .failed = [this](const Error& error) { show_note(error.what()); }});
}

void PlotPanel::ask_histogram(const Topic& topic) {
  const HistogramRequest request{.field = topic.quantity.field,
                                 .step = topic.step->number,
                                 .component = topic.quantity.component,
                                 .bins = histogram_bins,
                                 .range = topic.bins ? std::optional(topic.bins->range()) : std::nullopt,
                                 .logarithmic = topic.bins && topic.bins->kind() == Scale::log};
  const auto show = [this, request](const Histogram& histogram) {
    const std::string name = field_text(document_.description(), {request.field, request.component});
    chart_->set_curve({to_qt(name),
                       "samples",
                       histogram.edges,
                       {histogram.counts.begin(), histogram.counts.end()},
                       request.logarithmic});
    about_->setText(QString("step %1, %2").arg(request.step).arg(counted_text(histogram)));
    csv_ = [histogram, name] { return csv_of(histogram, name); };
    save_->setEnabled(true);
  };
  question_.ask<Histogram>(document_, topic, histogram_of(request),
                           {.done = show, .failed = [this](const Error& error) { show_note(error.what()); }});
}

void PlotPanel::show_readings(const Plot& plot, const QString& about) {
  if (plot.readings.empty()) return show_note("The line does not cross the dataset.");
  readings_ = plot.readings;
  Curve curve{to_qt(plot.x_name), to_qt(plot.y_name), plot.x};
  for (const Reading& reading : readings_) curve.y.push_back(reading.value);
  chart_->set_curve(std::move(curve));
  QStringList parts{about};
  for (const auto& [state, name] : {std::pair{SampleState::coarser, "from coarser samples"},
                                    {SampleState::never_written, "never written"},
                                    {SampleState::damaged, "damaged"}}) {
    if (const auto count = std::ranges::count(readings_, state, &Reading::state))
      parts.push_back(QString("%1 %2").arg(count).arg(name));
  }
  about_->setText(parts.join(", "));
  csv_ = [plot] { return csv_of(plot); };
  save_->setEnabled(true);
}

void PlotPanel::show_note(const QString& note) {
  readings_.clear();
  chart_->set_note(as_sentence(note));
  about_->clear();
  save_->setEnabled(false);
}

/// A click on a history goes to that step, and one on a line marks that sample.
void PlotPanel::go_to(std::size_t point) {
  if (point >= readings_.size()) return;
  const Reading reading = readings_[point];
  if (kind() == PlotKind::line) {
    document_.edit([&](State& state) { state.point = reading.sample; });
    return;
  }
  const std::vector<StepEntry>& steps = document_.description().steps;
  document_.go_to_step(std::ranges::lower_bound(steps, reading.step.number, {}, &StepEntry::number) - steps.begin());
}

}  // namespace idx::viewer
