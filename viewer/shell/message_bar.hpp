#pragma once

#include <QFrame>
#include <string>

class QLabel;

namespace idx::viewer {

/// Shows an error as plain text, until it is dismissed, and blocks nothing.
class MessageBar : public QFrame {
 public:
  explicit MessageBar(QWidget* parent);

  void show_message(const std::string& message);

 private:
  QLabel* text_;
};

}  // namespace idx::viewer
