#include "command/progress_bar.hpp"

#include <unistd.h>

#include <algorithm>
#include <iostream>
#include <utility>

namespace idx::command {

ProgressBar::ProgressBar(std::string label, bool wanted)
    : label_(std::move(label)), visible_(wanted && isatty(STDERR_FILENO) != 0) {
  show(0);
}

ProgressBar::~ProgressBar() { erase(); }

void ProgressBar::erase() {
  if (std::exchange(percent_, -1) >= 0) std::cerr << "\r\x1b[K";
}

void ProgressBar::show(double fraction) {
  constexpr int width = 40;
  const int percent = static_cast<int>(100 * std::clamp(fraction, 0.0, 1.0));
  if (!visible_ || std::exchange(percent_, percent) == percent) return;
  std::string bar(percent * width / 100, '#');
  bar.resize(width, '.');
  std::cerr << "\r" + label_ + " [" + bar + "] " + std::to_string(percent) + "%";
}

}  // namespace idx::command
