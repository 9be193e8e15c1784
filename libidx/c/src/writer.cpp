// The writer's collective calls and queries.

#include "writer.hpp"

#include <array>

#include "report.hpp"

namespace idx::c {
namespace {

/// Collective. Declares the fields that were added since the writer was opened. One that is refused is dropped.
void declare_fields(WriterState& state) {
  std::vector<Field>& fields = state.setup.fields;
  std::array<std::int64_t, 2> counts{std::ssize(fields), -std::ssize(fields)};
  state.ranks.communicator->reduce(counts, Reduction::minimum);
  if (counts[0] != -counts[1]) {
    fields.clear();
    refuse("the ranks added different numbers of fields; add the same on all ranks");
  }
  while (!fields.empty()) {
    const Field field = std::move(fields.front());
    fields.erase(fields.begin());
    state.opened().add_field(field);
  }
}

CommitReport commit(WriterState& state) {
  Writer& writer = state.opened();
  std::optional<StepDraft> draft = std::exchange(state.step, std::nullopt);
  state.ranks.check_running();
  try {
    state.ranks.agree([&] {
      state.mistake.raise();
      if (!draft) refuse("there is no step to commit; begin one first");
      draft->mistake.raise();
    });
    declare_fields(state);
  } catch (...) {
    // A program that now gives up must not lose the earlier steps.
    writer.finish_pending();
    throw;
  }
  Step step = writer.begin_step(draft->number, std::move(draft->setup));
  try {
    for (const auto& put : draft->puts) put(step);
  } catch (...) {
    step.fail(current_error());
  }
  return step.commit();
}

std::vector<CommitReport> close(WriterState& state) {
  state.ranks.check_running();
  std::vector<CommitReport> reports = state.writer ? state.writer->close() : std::vector<CommitReport>{};
  state.ranks.agree([&] {
    state.mistake.raise();
    if (state.step) refuse("step " + std::to_string(state.step->number) + " was neither committed nor discarded");
  });
  return reports;
}

/// Collective calls that the library checks by itself.
Writer& running(WriterState& state) {
  state.ranks.check_running();
  return state.opened();
}

}  // namespace

WriterSetup& WriterState::unopened() {
  if (writer) refuse("the writer is open already; describe the dataset and set its options before opening it");
  return setup;
}

Writer& WriterState::opened() {
  if (writer) return *writer;
  refuse(open_failure.empty() ? "the writer is not open; open it first" : "the writer did not open: " + open_failure);
}

StepDraft& WriterState::begun() {
  opened();
  if (!step) refuse("there is no step; begin one first");
  return *step;
}

std::shared_ptr<WriterState> find_writer(const idx_writer* handle) {
  std::shared_ptr<WriterState> state = find<WriterState>(handle);
  if (state->calling_back) refuse("the commit callback cannot use its writer");
  return state;
}

void open_writer(idx_writer* handle, const Ranks& ranks) {
  std::shared_ptr<WriterState> state;
  try {
    ranks.agree([&] {
      state = find_writer(handle);
      state->unopened();
      // It stays, or a second try would open a writer that is not the one described.
      Mistake(state->mistake).raise();
    });
    state->writer.emplace(state->path, state->setup, ranks.communicator);
  } catch (const Error& error) {
    if (state) state->open_failure = error.what();
    throw;
  }
  state->ranks = ranks;
  state->setup.fields.clear();
}

}  // namespace idx::c

using namespace idx::c;

idx_status idx_writer_open(idx_writer* writer) {
  return guarded([&] { open_writer(writer, {}); });
}

idx_status idx_writer_commit(idx_writer* writer, idx_report** report) {
  give(report, nullptr);
  return guarded([&] { give_report(report, {commit(*find_writer(writer))}); });
}

idx_status idx_writer_wait(idx_writer* writer, idx_report** report) {
  give(report, nullptr);
  return guarded([&] { give_report(report, running(*find_writer(writer)).wait()); });
}

idx_status idx_writer_remove_steps(idx_writer* writer, int64_t first, int64_t last, int64_t stride, int64_t* removed) {
  return guarded([&] { give(removed, std::ssize(running(*find_writer(writer)).remove_steps(first, last, stride))); });
}

idx_status idx_writer_close(idx_writer* writer, idx_report** report) {
  give(report, nullptr);
  return guarded([&] {
    const std::shared_ptr<WriterState> state = find_writer(writer);
    end_handle(writer);
    give_report(report, close(*state));
  });
}

idx_status idx_writer_step_count(const idx_writer* writer, int64_t* count) {
  return guarded([&] { give(count, std::ssize(find_writer(writer)->opened().steps())); });
}

idx_status idx_writer_step(const idx_writer* writer, int64_t index, int64_t* number, double* time) {
  return guarded([&] { give_step(find_writer(writer)->opened().steps(), index, number, time); });
}

idx_status idx_writer_option(const idx_writer* writer, const char* key, const char** value) {
  return guarded([&] {
    const std::shared_ptr<WriterState> state = find_writer(writer);
    state->option_value = state->opened().options().get(required(key, "the option's key"));
    give(value, state->option_value.c_str());
  });
}
