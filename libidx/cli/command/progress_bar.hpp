#pragma once

#include <string>

namespace idx::command {

/// A bar on standard error, if that is a terminal. It erases itself at the end.
class ProgressBar {
 public:
  ProgressBar(std::string label, bool wanted);
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  void show(double fraction);
  /// Makes room for a line of text. The next `show` draws the bar again.
  void erase();

 private:
  std::string label_;
  bool visible_;
  int percent_ = -1;
};

}  // namespace idx::command
