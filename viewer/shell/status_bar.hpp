#pragma once

#include <QStatusBar>
#include <tuple>

#include "shell/document.hpp"

class QLabel;

namespace idx::viewer {

class Canvas;

/// Says what the picture on the screen is, what value lies under the mouse, and how the server stands.
class StatusBar : public QStatusBar {
 public:
  StatusBar(Document& document, const Canvas& canvas);

  void refresh();

 private:
  void show_status();
  void show_reading();
  void show_connection();

  Document& document_;
  const Canvas& canvas_;
  QLabel* light_;
  QLabel* status_;
  QLabel* reading_;
  QLabel* connection_;
  StandingQuestion<std::tuple<Quantity, StepEntry, Index3>> question_{true};
};

}  // namespace idx::viewer
