#pragma once

// The small parts that all panels are made of. Their callbacks report what the user does, never what a setter does.

#include <QFrame>
#include <QLabel>
#include <QLineEdit>
#include <functional>
#include <initializer_list>
#include <string>

class QButtonGroup;
class QCheckBox;
class QComboBox;
class QFormLayout;
class QPushButton;
class QSlider;
class QToolButton;

namespace idx::viewer {

inline QString to_qt(const std::string& text) { return QString::fromStdString(text); }

/// Errors begin in lower case, for a terminal. One that begins with a path stays as it is.
QString as_sentence(QString message);

/// Chooses among the looks of the style sheet.
void set_role(QWidget* widget, const char* role);

/// Qt takes a tooltip for markup if it looks like it. This one shows as it is.
QString plain_tip(const QString& text);

QLabel* make_label(const QString& text = {}, const char* role = "");
QPushButton* make_button(const QString& text, const std::function<void()>& pressed);
QToolButton* make_tool(const QString& icon_name, const QString& tip, const std::function<void()>& pressed);
QCheckBox* make_check(const QString& text, const QString& tip, const std::function<void(bool)>& toggled);
/// It does not widen with its entries, and leaves the wheel to the panel around it.
QComboBox* make_list(const QStringList& entries, const std::function<void(int)>& chosen);
QSlider* make_slider(int most, const std::function<void(int)>& moved);
/// Side by side. A null widget is a gap that takes up the spare room.
QWidget* make_row(std::initializer_list<QWidget*> widgets);

/// One line of plain text that takes the room it gets. If that is too little, the tooltip has all of it.
class ShortLabel : public QLabel {
 public:
  explicit ShortLabel(const QString& name, const char* role = "", Qt::TextElideMode cut = Qt::ElideRight);

 protected:
  bool event(QEvent* event) override;
  void paintEvent(QPaintEvent* event) override;

 private:
  Qt::TextElideMode cut_;
};

/// Typed text, in which a comma before a digit is a decimal point if the user's locale has it so.
QString with_decimal_points(QString text);

/// Takes any finite double, which a spin box does not.
class NumberEdit : public QLineEdit {
 public:
  explicit NumberEdit(const QString& name, const std::function<void(double)>& entered = {});

  /// Shows enough digits to tell the value from others that lie within `span` of it.
  void set_value(double value, double span = 0);
  double value() const { return value_; }

 private:
  double value_ = 0;
  QString shown_ = "0";
};

/// A row of buttons of which one is down.
class Choice : public QFrame {
 public:
  Choice(const QStringList& names, const std::function<void(int)>& chosen);

  void set_current(int index);
  int current() const;

 private:
  QButtonGroup* buttons_;
};

/// Labelled rows under a heading that folds them away.
class Section : public QFrame {
 public:
  explicit Section(const QString& title);

  /// Without a label, the widget takes the whole width. The label also names it for screen readers.
  template <class Widget>
  Widget* add(const QString& label, Widget* widget, const QString& tip = {}) {
    add_row(label, widget, tip);
    return widget;
  }

  void show_row(QWidget* widget, bool shown);

 private:
  void add_row(const QString& label, QWidget* widget, const QString& tip);

  QFormLayout* form_;
};

/// A message in plain text that blocks nothing, and stays until it is dismissed.
class Notice : public QFrame {
 public:
  explicit Notice(const QString& name);

  /// An empty one hides it. With a `remedy`, a button of that name calls `act`.
  void show_message(const QString& message, const QString& remedy = {}, std::function<void()> act = {});

 private:
  QLabel* text_;
  QPushButton* remedy_;
  std::function<void()> act_;
};

}  // namespace idx::viewer
