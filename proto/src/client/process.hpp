// Child processes, and the means to wait for them without ever being stuck.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace idx::client {

using Clock = std::chrono::steady_clock;

/// Set once, by any thread, to end every wait that was given it.
using StopFlag = std::atomic<bool>;

/// Asks `done` every few milliseconds. False if `limit` passes first. Throws ErrorCode::cancelled once `stop` is set.
bool wait_for(const std::function<bool()>& done, const StopFlag& stop, std::optional<Clock::duration> limit = {});

/// Throws ErrorCode::io, with errno's text, if a system call gave a negative `result`.
int check_system(int result, const std::string& action);

/// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  ~Descriptor();
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }

  /// Child processes do not inherit it. A file that this creates is private.
  static Descriptor open(const std::string& path, int flags);

  int number() const { return number_; }

  /// All that can be read now, for a file or for what was opened with O_NONBLOCK.
  std::string read_available() const;

  /// For a little text. False if not all was taken.
  bool write(const std::string& text) const;

 private:
  int number_;
};

struct Command {
  std::vector<std::string> words{};
  /// Descriptors for the three standard streams. /dev/null if negative.
  int input = -1;
  int output = -1;
  int errors = -1;
  std::vector<std::string> environment{};  ///< NAME=VALUE, over this process's own.
  /// Otherwise it has a session of its own, which the terminal's signals do not reach, and its children end with it.
  bool on_terminal = false;
};

/// A child process. The destructor ends it.
class Process {
 public:
  explicit Process(const Command& command);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  /// Never waits.
  bool has_ended();
  bool succeeded() { return has_ended() && status_ == 0; }

  /// What to give `kill`.
  pid_t target() const { return leads_group_ ? -id_ : id_; }

 private:
  pid_t id_ = 0;
  bool leads_group_;
  std::optional<int> status_;
};

/// `text` as one word for a POSIX shell.
std::string shell_word(const std::string& text);

}  // namespace idx::client
