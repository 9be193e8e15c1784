#include "shell/timeline.hpp"

#include <QAbstractSlider>
#include <QComboBox>
#include <QHBoxLayout>
#include <QMouseEvent>
#include <QPainter>
#include <QToolButton>
#include <QToolTip>
#include <algorithm>
#include <array>

#include "model/wording.hpp"
#include "shell/document.hpp"
#include "shell/widgets.hpp"

namespace idx::viewer {
namespace {

constexpr std::array<double, 7> usual_rates{1, 2, 5, 10, 15, 30, 60};

/// A slider over the steps, which lie at their times, or at their numbers unless all have times and those rise.
class StepTrack : public QAbstractSlider {
 public:
  StepTrack() {
    setObjectName("Steps");
    setAccessibleName("Step");
    setOrientation(Qt::Horizontal);
    setFocusPolicy(Qt::TabFocus);
    setMinimumSize(120, fontMetrics().height() + 24);
  }

  void set_dataset(const std::shared_ptr<const Description>& description) {
    if (std::exchange(description_, description) == description) return;
    const std::vector<StepEntry>& steps = description->steps;
    const auto out_of_order = [](const StepEntry& a, const StepEntry& b) { return !(a.time && a.time < b.time); };
    timed_ = !steps.empty() && steps[0].time && std::ranges::adjacent_find(steps, out_of_order) == steps.end();
    places_.clear();
    for (const StepEntry& step : steps) places_.push_back(timed_ ? *step.time : static_cast<double>(step.number));
    scale_ = steps.empty() ? ValueScale() : ValueScale({places_.front(), places_.back()});
    setMaximum(std::max(static_cast<int>(steps.size()) - 1, 0));
    update();
  }

 protected:
  void paintEvent(QPaintEvent* /*event*/) override {
    if (places_.empty()) return;
    QPainter painter(this);
    painter.setPen(palette().color(QPalette::PlaceholderText));
    const int label_width = fontMetrics().horizontalAdvance(to_qt(value_text(scale_.range(), scale_.value(0.37)))) + 24;
    for (const Tick& tick : ticks_of(scale_, std::max(2, width() / label_width))) {
      if (!timed_ && tick.value != std::floor(tick.value)) continue;
      const double room = fontMetrics().horizontalAdvance(to_qt(tick.label));
      const double left = std::max(0.0, std::min(x_of(tick.value) - room / 2, width() - room));
      painter.drawText(QPointF(left, middle + 9 + fontMetrics().ascent()), to_qt(tick.label));
    }
    painter.setRenderHint(QPainter::Antialiasing);
    const double now = x_of(places_[value()]);
    painter.setPen(QPen(palette().mid(), 4, Qt::SolidLine, Qt::RoundCap));
    painter.drawLine(QLineF(margin, middle, width() - margin, middle));
    painter.setPen(QPen(palette().highlight(), 4, Qt::SolidLine, Qt::RoundCap));
    if (places_.size() > 1) painter.drawLine(QLineF(margin, middle, now, middle));
    if (std::ssize(places_) < width() / 4) {
      for (const double place : places_)
        painter.fillRect(QRect(qRound(x_of(place)), middle - 9, 1, 4), palette().dark());
    }
    painter.setPen(Qt::NoPen);
    painter.setBrush(hasFocus() ? palette().link() : palette().highlight());
    painter.drawEllipse(QPointF(now, middle), 7, 7);
  }

  void mousePressEvent(QMouseEvent* event) override { mouseMoveEvent(event); }
  void mouseMoveEvent(QMouseEvent* event) override { setSliderPosition(step_near(event->position().x())); }

  bool event(QEvent* event) override {
    if (event->type() != QEvent::ToolTip || places_.empty()) return QAbstractSlider::event(event);
    const auto* help = static_cast<QHelpEvent*>(event);
    const std::vector<StepEntry>& steps = description_->steps;
    QToolTip::showText(help->globalPos(), "Step " + to_qt(step_text(steps[step_near(help->x())], steps)), this);
    return true;
  }

 private:
  static constexpr int margin = 9;
  static constexpr int middle = 13;

  double x_of(double place) const { return margin + scale_.fraction(place) * (width() - 2 * margin); }

  int step_near(double x) const {
    const auto distance = [&](double place) { return std::abs(x_of(place) - x); };
    return static_cast<int>(std::ranges::min_element(places_, {}, distance) - places_.begin());
  }

  std::shared_ptr<const Description> description_;
  std::vector<double> places_;
  ValueScale scale_;
  bool timed_ = false;
};

QToolButton* button_for(QAction* action) {
  auto* button = new QToolButton;
  button->setDefaultAction(action);
  button->setIconSize({20, 20});
  return button;
}

QComboBox* make_rate_list(Document& document) {
  QComboBox* list = make_list({}, [](int) {});
  list->setObjectName("Rate");
  list->setToolTip("Steps in a second. Playback lowers the resolution to keep up, and sharpens on pause.");
  const auto add = [list](double rate) { list->addItem(QString("%1 fps").arg(rate), rate); };
  std::ranges::for_each(usual_rates, add);
  QObject::connect(list, &QComboBox::activated, list, [&document, list] {
    document.edit([&](State& state) { state.frames_per_second = list->currentData().toDouble(); });
  });
  document.watch([&document, list, add] {
    const double rate = document.state().frames_per_second;
    if (list->findData(rate) < 0) add(rate);
    list->setCurrentIndex(list->findData(rate));
  });
  return list;
}

}  // namespace

QWidget* make_timeline(Document& document, const QList<QAction*>& transport, QAction* follow) {
  auto* track = new StepTrack;
  QObject::connect(track, &StepTrack::actionTriggered, track,
                   [&document, track] { document.go_to_step(track->sliderPosition()); });
  auto* number = new NumberEdit("Step number", [&document](double wanted) {
    const std::vector<StepEntry>& steps = document.description().steps;
    const auto distance = [&](const StepEntry& step) { return std::abs(static_cast<double>(step.number) - wanted); };
    document.go_to_step(std::ranges::min_element(steps, {}, distance) - steps.begin());
  });
  number->setToolTip("Type a step's number to go there");
  number->setFixedWidth(number->fontMetrics().horizontalAdvance("0000000") + 16);
  auto* time = new ShortLabel("Time");
  time->setFixedWidth(time->fontMetrics().horizontalAdvance("t = 0.00000e-00"));
  time->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Preferred);
  QToolButton* live = button_for(follow);
  live->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);

  auto* timeline = new QFrame;
  timeline->setObjectName("Timeline");
  auto* layout = new QHBoxLayout(timeline);
  layout->setContentsMargins(8, 3, 10, 2);
  layout->setSpacing(2);
  for (QAction* action : transport) layout->addWidget(button_for(action));
  layout->addSpacing(8);
  layout->addWidget(make_row({make_label("Step", "faint"), number, time}));
  layout->addWidget(track, 1);
  layout->addSpacing(10);
  layout->addWidget(make_row({make_rate_list(document), live}));

  document.watch([&document, track, number, time] {
    const StepEntry step = document.step();
    track->set_dataset(document.shared_description());
    track->setValue(static_cast<int>(document.step_place()));
    number->set_value(static_cast<double>(step.number), 1);
    // What the title has in brackets.
    time->setText(to_qt(step_text(step, document.description().steps)).section('(', 1).remove(')'));
  });
  return timeline;
}

}  // namespace idx::viewer
