#pragma once

// Dialogs return at once, call back when the user has chosen, and delete themselves.

#include <QDialog>
#include <functional>
#include <string>
#include <vector>

#include "idx/client.hpp"
#include "model/budgets.hpp"
#include "model/state/state.hpp"
#include "shell/theme.hpp"

class QFormLayout;
class QLabel;
class QPushButton;

namespace idx::viewer {

/// A form over two buttons, of which the second cancels.
class Dialog : public QDialog {
 public:
  /// Without a `verb`, it can only be closed.
  Dialog(QWidget* parent, const QString& title, const QString& verb);

  /// Without a label, the widget takes the whole width.
  template <class Widget>
  Widget* add(const QString& label, Widget* widget) {
    add_row(label, widget);
    return widget;
  }
  /// Plain text that wraps.
  QLabel* add_note(const QString& text, const char* role = "faint");

  QFormLayout* form() const { return form_; }
  QPushButton* button() const { return button_; }

  /// What the first button does. By default it closes the dialog as accepted.
  std::function<void()> proceed = [this] { accept(); };

 private:
  void add_row(const QString& label, QWidget* widget);

  QFormLayout* form_;
  QPushButton* button_ = nullptr;
};

using PathChosen = std::function<void(const QString&)>;

void ask_file_to_open(QWidget* parent, const QString& title, const QString& filter, const PathChosen& chosen);
/// A name with no extension gets that of `suggestion`.
void ask_file_to_save(QWidget* parent, const QString& title, const QString& suggestion, const PathChosen& chosen);

/// Joins names from a dataset into one that is safe for a file.
QString file_name(const QStringList& parts, const QString& extension);

void ask_for_server(QWidget* parent, const SourceAddress& last,
                    const std::function<void(const SourceAddress&)>& chosen);

/// Rejecting it chooses nothing.
QDialog* ask_for_dataset(QWidget* parent, const QString& server, const std::vector<std::string>& names,
                         const std::function<void(const std::string&)>& chosen);

/// Deleting it takes the question back unanswered.
QDialog* ask_ssh_question(QWidget* parent, const QString& host, const SshQuestion& question);

void ask_for_settings(QWidget* parent, ThemeChoice theme, const Budgets& budgets,
                      const std::function<void(ThemeChoice, const Budgets&)>& chosen);

void show_gestures(QWidget* parent);
void show_about(QWidget* parent);

}  // namespace idx::viewer
