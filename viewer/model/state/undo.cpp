#include "model/state/undo.hpp"

#include <utility>

namespace idx::viewer {
namespace {

constexpr std::size_t most_entries = 500;

}  // namespace

void UndoStack::record(const State& before, const State& after, const std::string& gesture) {
  if (before == after) return;
  future_.clear();
  const bool continued = !gesture.empty() && gesture == gesture_;
  gesture_ = gesture;
  if (continued) return;
  past_.push_back(before);
  if (past_.size() > most_entries) past_.pop_front();
}

State UndoStack::undo(const State& present) {
  if (past_.empty()) return present;
  end_gesture();
  future_.push_back(present);
  State state = std::move(past_.back());
  past_.pop_back();
  return state;
}

State UndoStack::redo(const State& present) {
  if (future_.empty()) return present;
  end_gesture();
  past_.push_back(present);
  State state = std::move(future_.back());
  future_.pop_back();
  return state;
}

}  // namespace idx::viewer
