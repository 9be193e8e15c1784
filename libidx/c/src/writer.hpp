#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "calls.hpp"
#include "handles.hpp"
#include "idx/writer.hpp"
#include "ranks.hpp"

namespace idx::c {

/// A step reaches the library only with its commit. So its setup can be given piece by piece, and a rank that fails to
/// begin it still meets the others there.
struct StepDraft {
  std::int64_t number = 0;
  StepSetup setup{};
  std::vector<std::function<void(Step&)>> puts{};
  Mistake mistake{};
};

struct WriterState final : Object {
  static constexpr const char* kind = "writer";

  std::string path;
  WriterSetup setup;  ///< Once the writer is open, its fields are those that are still to be declared.
  Ranks ranks;
  std::optional<StepDraft> step;
  Mistake mistake;           ///< Outside any step.
  std::string open_failure;  ///< Why it is not open.
  std::string option_value;
  bool calling_back = false;
  std::optional<Writer> writer;

  /// These throw unless the writer is in the state that they name.
  WriterSetup& unopened();
  Writer& opened();
  StepDraft& begun();
};

/// Also refuses a call from the commit callback.
std::shared_ptr<WriterState> find_writer(const idx_writer* handle);

/// Runs a local call that describes work.
template <class Work>
idx_status describe(idx_writer* handle, const Work& work) noexcept {
  return guarded([&] {
    const std::shared_ptr<WriterState> state = find_writer(handle);
    (state->step ? state->step->mistake : state->mistake).watch([&] { work(*state); });
  });
}

}  // namespace idx::c
