#pragma once

#include <array>
#include <csignal>

namespace idx::cli {

/// While this lives, the signals that ask a program to end only leave a note, so that it can tidy up first.
class Interrupts {
 public:
  Interrupts();
  ~Interrupts();
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;

  /// Throws ErrorCode::cancelled if one has come.
  static void check();
  /// If one has come, ends the process by it, which is how a shell learns to stop its loop.
  static void obey();

 private:
  static constexpr std::array signals{SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGXFSZ};
  std::array<struct sigaction, signals.size()> before_{};
};

}  // namespace idx::cli
