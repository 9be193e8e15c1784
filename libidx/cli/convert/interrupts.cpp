#include "convert/interrupts.hpp"

#include <atomic>

#include "idx/error.hpp"

namespace idx::cli {
namespace {

std::atomic<int> noted{0};

/// A write past the limit on file sizes fails with a message of its own.
extern "C" void note_signal(int signal) {
  if (signal != SIGXFSZ) noted = signal;
}

}  // namespace

Interrupts::Interrupts() {
  for (std::size_t i = 0; i < signals.size(); ++i) {
    struct sigaction action{};
    action.sa_handler = note_signal;
    // A second Ctrl-C does not wait.
    action.sa_flags = SA_RESTART | (signals[i] == SIGINT ? SA_RESETHAND : 0);
    sigaction(signals[i], nullptr, &before_[i]);
    // nohup, and a shell's background jobs, ignore some on purpose.
    if (before_[i].sa_handler != SIG_IGN) sigaction(signals[i], &action, nullptr);
  }
}

Interrupts::~Interrupts() {
  for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &before_[i], nullptr);
}

void Interrupts::check() {
  if (noted != 0) throw Error(ErrorCode::cancelled, "interrupted");
}

void Interrupts::obey() {
  if (noted == 0) return;
  std::signal(noted, SIG_DFL);
  std::raise(noted);
}

}  // namespace idx::cli
