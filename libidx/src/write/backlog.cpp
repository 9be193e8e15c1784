#include "write/backlog.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/stopwatch.hpp"

#include "core/cache_line.hpp"

namespace idx {
namespace {

/// However small they are, since each has a plan and ranges beside its samples.
constexpr std::size_t most_pending_steps = 64;
/// Suppliers are promised requests of a few MiB. Larger copies are quicker, as they pass the cache by.
constexpr std::size_t most_supplied_bytes = std::size_t{4} << 20;

std::size_t staged_bytes(const PatchMemory& memory) { return round_up(memory.bytes(), cache_line_bytes); }

/// Packs `part` in order, in halves for as long as it has more than `most` bytes.
std::byte* pack_in_parts(const PatchMemory& memory, const Lattice& part, std::size_t most, std::byte* out) {
  const std::size_t bytes = memory.bytes() / memory.samples().volume() * part.volume();
  if (bytes <= most || part.volume() == 1) return out + memory.pack(part, out);
  int axis = 2;
  while (part.count[axis] == 1) --axis;
  Lattice lower = part;
  Lattice upper = part;
  lower.count[axis] /= 2;
  upper.count[axis] -= lower.count[axis];
  upper.first[axis] += lower.count[axis] * part.stride[axis];
  return pack_in_parts(memory, upper, most, pack_in_parts(memory, lower, most, out));
}

/// Afterwards the step needs nothing of the caller's.
void copy_borrowed(PendingStep& step, const Header& declared, std::byte* out) {
  for (const Patch& patch : step.patches) {
    const PutKind kind = step.kinds[patch.source];
    if (kind == PutKind::owned) continue;
    PatchMemory& memory = step.memory[patch.source];
    pack_in_parts(memory, memory.samples(), kind == PutKind::supplied ? most_supplied_bytes : memory.bytes(), out);
    memory.check_supply();
    memory = PatchMemory(declared.fields[patch.field].field, memory.samples(), out);
    out += staged_bytes(memory);
  }
}

}  // namespace

Backlog::Backlog(Pipeline& pipeline, Communicator& communicator, ThreadLevel level, std::size_t staging_limit,
                 std::size_t step_bytes)
    : pipeline_(pipeline), callers_(communicator.duplicate(/*patient=*/false)) {
  if (level == ThreadLevel::multiple) threads_ = communicator.duplicate(/*patient=*/true);
  all_or_none(communicator, [&] {
    // The spare that the first commit would ask for, too: touching it then would compete with the simulation.
    const bool with_spare = threads_ && step_bytes <= staging_limit / 2;
    staging_.emplace(staging_limit).prepare(with_spare ? 2 * step_bytes : step_bytes).wait();
    worker_.emplace();
    callers_->before_finalize([this] { finish(); });
  });
}

Backlog::~Backlog() { finish(); }

void Backlog::wait_for_thread() const {
  for (const Entry& entry : pending_) entry.commit ? entry.commit->files->wait() : entry.outcome.wait();
}

void Backlog::finish() noexcept {
  try {
    wait_for_thread();
    // An exception may be this rank's alone, on its way to MPI_Abort, and a collective call would hold it up for ever.
    if (!threads_ && std::uncaught_exceptions() <= exceptions_at_start_) collect(0);
  } catch (...) {  // NOLINT(bugprone-empty-catch): nobody is left to tell, and each step is whole or absent.
  }
}

bool Backlog::holds(std::int64_t step) const { return std::ranges::count(pending_, step, &Entry::step) > 0; }

void Backlog::collect(std::size_t most_left) {
  if (pending_.empty()) return;
  const auto ready = std::ranges::find_if_not(pending_, &Entry::ready) - pending_.begin();
  const std::size_t left = std::min<std::size_t>(pending_.size() - callers_->minimum(ready), most_left);
  while (pending_.size() > left) {
    Entry entry = std::move(pending_.front());
    pending_.pop_front();
    ended_.push_back(entry.commit ? pipeline_.publish(*entry.commit, *callers_) : entry.outcome.get());
  }
}

bool Backlog::add_copy(PendingStep& step, const Header& declared) {
  std::size_t copied = 0;
  std::size_t held = 0;
  for (std::size_t i = 0; i < step.memory.size(); ++i)
    (step.kinds[i] == PutKind::owned ? held : copied) += staged_bytes(step.memory[i]);
  if (callers_->minimum(copied + held <= staging_->limit() ? 1 : 0) == 0) return false;
  all_or_none(*callers_, [&] {
    timed(step.report.seconds.stage, [&] {
      const Staging::Room room = staging_->take(copied, held);
      copy_borrowed(step, declared, room->data());
      step.owned.push_back(room);
    });
  });
  collect(most_pending_steps - 1);
  // The threads wake only now, when the ranks no longer wait for each other, as they may take this one's core.
  step.report.seconds.blocked = seconds_since(step.start);
  const auto outcome = std::make_shared<std::promise<Outcome>>();
  pending_.push_back({step.number, outcome->get_future()});
  worker_->add([this, outcome, staged = std::move(step)]() mutable {
    try {
      // The room is free before anyone learns that the step has ended.
      Outcome ended = pipeline_.run(std::exchange(staged, {}), *threads_);
      outcome->set_value(std::move(ended));
    } catch (...) {
      outcome->set_exception(std::current_exception());
    }
  });
  // The next step may come before this one's memory is free.
  staging_->prepare(copied);
  return true;
}

void Backlog::add_exchanged(const PendingStep& step) {
  std::unique_ptr<Commit> commit = pipeline_.exchange(step, *callers_, WritingThread{*worker_, *staging_});
  collect(most_pending_steps - 1);
  commit->report.seconds.blocked = seconds_since(step.start);
  pending_.push_back({.step = step.number, .commit = std::move(commit)});
}

bool Backlog::add(PendingStep& step, const Header& declared) {
  if (threads_) return add_copy(step, declared);
  add_exchanged(step);
  return true;
}

}  // namespace idx
