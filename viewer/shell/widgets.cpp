#include "shell/widgets.hpp"

#include <QButtonGroup>
#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QHBoxLayout>
#include <QLocale>
#include <QPainter>
#include <QPushButton>
#include <QRegularExpression>
#include <QSlider>
#include <QStyle>
#include <QToolButton>
#include <QWheelEvent>
#include <algorithm>
#include <cmath>

#include "shell/theme.hpp"

namespace idx::viewer {
namespace {

class List : public QComboBox {
 protected:
  void wheelEvent(QWheelEvent* event) override { event->ignore(); }
};

}  // namespace

QString as_sentence(QString message) {
  const QString word = message.section(' ', 0, 0);
  if (word.size() > 1 && std::ranges::all_of(word, [](QChar letter) { return letter.isLower(); }))
    message[0] = message[0].toUpper();
  return message;
}

void set_role(QWidget* widget, const char* role) {
  if (widget->property("role").toString() == role) return;
  widget->setProperty("role", QString(role));
  if (!widget->testAttribute(Qt::WA_WState_Polished)) return;
  widget->style()->unpolish(widget);
  widget->style()->polish(widget);
}

QString plain_tip(const QString& text) {
  return text.isEmpty() ? text : "<p style='white-space:pre-wrap'>" + text.toHtmlEscaped() + "</p>";
}

QLabel* make_label(const QString& text, const char* role) {
  auto* label = new QLabel;
  label->setTextFormat(Qt::PlainText);
  label->setText(text);
  set_role(label, role);
  return label;
}

QPushButton* make_button(const QString& text, const std::function<void()>& pressed) {
  auto* button = new QPushButton(text);
  button->setObjectName(text);
  button->setAutoDefault(false);
  QObject::connect(button, &QPushButton::clicked, button, pressed);
  return button;
}

QToolButton* make_tool(const QString& icon_name, const QString& tip, const std::function<void()>& pressed) {
  auto* button = new QToolButton;
  button->setIcon(icon(icon_name));
  button->setObjectName(tip);
  button->setAccessibleName(tip);
  button->setToolTip(tip);
  QObject::connect(button, &QToolButton::clicked, button, pressed);
  return button;
}

QCheckBox* make_check(const QString& text, const QString& tip, const std::function<void(bool)>& toggled) {
  auto* box = new QCheckBox(text);
  box->setObjectName(text);
  box->setToolTip(tip);
  QObject::connect(box, &QCheckBox::clicked, box, toggled);
  return box;
}

QComboBox* make_list(const QStringList& entries, const std::function<void(int)>& chosen) {
  auto* list = new List;
  list->addItems(entries);
  list->setFocusPolicy(Qt::StrongFocus);
  list->setMaxVisibleItems(16);
  list->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
  list->setMinimumContentsLength(6);
  QObject::connect(list, &QComboBox::activated, list, chosen);
  return list;
}

QSlider* make_slider(int most, const std::function<void(int)>& moved) {
  auto* slider = new QSlider(Qt::Horizontal);
  slider->setMaximum(most);
  QObject::connect(slider, &QSlider::actionTriggered, slider, [=] { moved(slider->sliderPosition()); });
  return slider;
}

QWidget* make_row(std::initializer_list<QWidget*> widgets) {
  auto* row = new QWidget;
  auto* layout = new QHBoxLayout(row);
  layout->setContentsMargins({});
  layout->setSpacing(6);
  for (QWidget* widget : widgets) {
    if (widget) {
      layout->addWidget(widget, widget->sizePolicy().horizontalPolicy() == QSizePolicy::Ignored ? 1 : 0);
    } else {
      layout->addStretch(1);
    }
  }
  return row;
}

ShortLabel::ShortLabel(const QString& name, const char* role, Qt::TextElideMode cut) : cut_(cut) {
  setObjectName(name);
  setTextFormat(Qt::PlainText);
  setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  set_role(this, role);
}

bool ShortLabel::event(QEvent* event) {
  if (event->type() == QEvent::ToolTip) setToolTip(sizeHint().width() > width() ? plain_tip(text()) : QString());
  return QLabel::event(event);
}

void ShortLabel::paintEvent(QPaintEvent* /*event*/) {
  QPainter painter(this);
  painter.setPen(palette().color(foregroundRole()));
  painter.drawText(rect(), static_cast<int>(alignment()) | Qt::TextSingleLine,
                   fontMetrics().elidedText(text(), cut_, width()));
}

QString with_decimal_points(QString text) {
  return QLocale().decimalPoint() == "," ? text.replace(QRegularExpression(",(?=[0-9])"), ".") : text;
}

NumberEdit::NumberEdit(const QString& name, const std::function<void(double)>& entered) : QLineEdit("0") {
  setObjectName(name);
  setAccessibleName(name);
  setMinimumWidth(40);
  connect(this, &QLineEdit::editingFinished, this, [this, entered] {
    if (!isModified()) return;
    bool valid = false;
    const double value = with_decimal_points(text()).toDouble(&valid);
    valid = valid && std::isfinite(value);
    if (valid) {
      value_ = value;
      shown_ = text();
    }
    setText(shown_);
    if (valid && entered) entered(value);
  });
}

void NumberEdit::set_value(double value, double span) {
  const double finer = span > 0 && value != 0 ? std::log10(std::abs(value)) - std::log10(span) : 0;
  value_ = value;
  shown_ = std::isfinite(value) ? QString::number(value, 'g', 6 + static_cast<int>(std::clamp(finer, 0.0, 11.0))) : "";
  // Pictures keep arriving while the user types.
  if (isModified() || text() == shown_) return;
  setText(shown_);
  setCursorPosition(0);
}

Choice::Choice(const QStringList& names, const std::function<void(int)>& chosen) : buttons_(new QButtonGroup(this)) {
  set_role(this, "choice");
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(2, 2, 2, 2);
  layout->setSpacing(2);
  for (const QString& name : names) {
    auto* button = new QToolButton;
    button->setText(name);
    button->setObjectName(name);
    button->setCheckable(true);
    button->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
    buttons_->addButton(button, layout->count());
    layout->addWidget(button);
  }
  set_current(0);
  connect(buttons_, &QButtonGroup::idClicked, this, chosen);
}

void Choice::set_current(int index) { buttons_->button(index)->setChecked(true); }

int Choice::current() const { return buttons_->checkedId(); }

Section::Section(const QString& title) : form_(new QFormLayout) {
  set_role(this, "section");
  setObjectName(title + " section");
  auto* body = new QWidget;
  body->setLayout(form_);
  form_->setContentsMargins(0, 0, 0, 4);
  form_->setSpacing(6);
  form_->setLabelAlignment(Qt::AlignLeft | Qt::AlignVCenter);
  form_->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);

  auto* heading = new QToolButton;
  set_role(heading, "heading");
  heading->setText(title);
  heading->setIcon(icon("down"));
  heading->setIconSize({12, 12});
  heading->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
  heading->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Fixed);
  connect(heading, &QToolButton::clicked, this, [=] {
    body->setVisible(body->isHidden());
    heading->setIcon(icon(body->isHidden() ? "right" : "down"));
  });

  auto* layout = new QVBoxLayout(this);
  layout->setContentsMargins(12, 6, 12, 6);
  layout->setSpacing(4);
  layout->addWidget(heading);
  layout->addWidget(body);
}

void Section::add_row(const QString& label, QWidget* widget, const QString& tip) {
  if (!tip.isEmpty()) widget->setToolTip(tip);
  if (label.isEmpty()) return form_->addRow(widget);
  if (widget->objectName().isEmpty()) widget->setObjectName(label);
  widget->setAccessibleName(label);
  QLabel* name = make_label(label, "faint");
  // So that the rows of all sections line up.
  name->setMinimumSize(fontMetrics().horizontalAdvance("Colours "), widget->sizeHint().height());
  form_->addRow(name, widget);
}

void Section::show_row(QWidget* widget, bool shown) {
  if (form_->isRowVisible(widget) != shown) form_->setRowVisible(widget, shown);
}

Notice::Notice(const QString& name)
    : text_(make_label()), remedy_(make_button("Remedy", [this] {
        // It may well show another message.
        const std::function<void()> act = act_;
        act();
      })) {
  set_role(this, "notice");
  setObjectName(name);
  text_->setWordWrap(true);
  text_->setTextInteractionFlags(Qt::TextSelectableByMouse);
  text_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
  text_->setMinimumWidth(1);
  auto* layout = new QHBoxLayout(this);
  layout->setContentsMargins(12, 6, 6, 6);
  layout->addWidget(text_, 1);
  layout->addWidget(remedy_);
  layout->addWidget(make_tool("close", "Dismiss", [this] { hide(); }));
  hide();
}

void Notice::show_message(const QString& message, const QString& remedy, std::function<void()> act) {
  act_ = std::move(act);
  remedy_->setText(remedy);
  remedy_->setVisible(!remedy.isEmpty());
  text_->setText(as_sentence(message));
  setVisible(!message.isEmpty());
}

}  // namespace idx::viewer
