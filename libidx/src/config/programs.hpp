#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

namespace idx {

/// Programs that run beside the simulation, and may outlive it. Each has a thread that does nothing but wait for it,
/// so that none stays a zombie while the simulation computes.
class Programs {
 public:
  /// Copies the environment, which another thread may be changing by the time that a program starts.
  Programs();

  /// Starts `command` without a shell, or throws. `purpose` names it in the report of a failure.
  void start(std::vector<std::string> command, const std::string& purpose);

  /// Waits until all have ended, or at most for `patience`. Returns the failures since the last call.
  std::vector<std::string> take_failures(std::chrono::milliseconds patience);

 private:
  struct State;
  std::shared_ptr<State> state_;
  std::vector<std::string> environment_;
};

}  // namespace idx
