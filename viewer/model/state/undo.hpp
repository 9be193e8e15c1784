#pragma once

#include <deque>
#include <string>
#include <vector>

#include "model/state/state.hpp"

namespace idx::viewer {

/// The states before and after the present one.
class UndoStack {
 public:
  /// Notes an edit by the user, unless it changed nothing. Edits in a row with the same `gesture`, such as the moves
  /// of one drag, are undone together. An empty one stands alone.
  void record(const State& before, const State& after, const std::string& gesture = {});
  /// The next edit starts a new entry, whatever its gesture.
  void end_gesture() { gesture_.clear(); }

  bool can_undo() const { return !past_.empty(); }
  bool can_redo() const { return !future_.empty(); }
  /// These give the state to show, which is `present` if there is no other.
  State undo(const State& present);
  State redo(const State& present);

 private:
  std::deque<State> past_;
  std::vector<State> future_;
  std::string gesture_;
};

}  // namespace idx::viewer
