#include "model/engine.hpp"

#include <algorithm>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <set>
#include <utility>

#include "model/bricks/disk_cache.hpp"
#include "model/director.hpp"
#include "model/mailbox.hpp"

namespace idx::viewer {
namespace {

using namespace std::chrono_literals;

/// Enough for all layers of all panes to refine together.
constexpr std::size_t most_streams = 12;
/// Their work is mostly round trips.
constexpr int surveyors = 4;
/// A few long questions leave a thread for the value under the cursor.
constexpr int answerers = 6;
constexpr Clock::duration retry_pause = 300ms;
constexpr Clock::duration idle_patience = 2s;

/// Generations tell our own datasets apart. Other writers' are derived from a file's size and time, and need this.
std::string identity_of(const SourceAddress& address, const Description& description) {
  return address.ssh + '\n' + address.dataset + '\n' + to_string(description.box) + description.bits.text();
}

/// A thread for each kind of wait, so that none holds up another. The conductor takes the orders and moves the
/// director on, and the others meet it in the scheduler, under one mutex that nobody holds while waiting.
class Engine {
 public:
  Engine(Mailbox& mailbox, Source& source, const SourceAddress& address, const Budgets& budgets)
      : mailbox_(mailbox),
        source_(source),
        address_(address),
        budgets_(budgets),
        shares_(shares_of(budgets)),
        description_(std::make_shared<const Description>(source.describe())),
        scheduler_(shares_.brick_bytes, Clock::now),
        director_(scheduler_, surveys_, {shares_.brick_bytes, shares_.gpu_bytes, address.remote()}, Clock::now) {}

  /// The mailbox is closed also if this ends for lack of threads or memory, as the threads must end.
  ~Engine() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    for (ViewStream* stream : streams_) stream->close();
    if (watch_ != nullptr) watch_->close();
    changed_.notify_all();
    turn_changed_.notify_all();
    mailbox_.close();
  }

  void run() {
    director_.set_description(description_);
    if (address_.remote() && !budgets_.disk_folder.empty()) {
      open_disk();
      threads_.start([this] { load_bricks(); });
    }
    mailbox_.tell_description(address_, description_);
    threads_.start([this] { join_pictures(); });
    for (int i = 0; i < surveyors; ++i) threads_.start([this] { survey_steps(); });
    for (int i = 0; i < answerers; ++i) threads_.start([this] { answer_questions(); });
    if (mailbox_.watched()) threads_.start([this] { watch_steps(); });
    conduct();
  }

 private:
  void conduct() {
    Clock::time_point deadline = Clock::now();
    while (true) {
      Mailbox::Orders orders = mailbox_.wait_for_orders(deadline);
      if (orders.closed) return;
      std::unique_lock lock(mutex_);
      if (orders.screen) director_.show(std::move(*orders.screen));
      for (FigureOrder& figure : orders.figures) director_.add_figure(std::move(figure));
      connected_ = orders.connected || !mailbox_.watched();
      scheduler_.work_alone(connected_ ? nullptr : description_);
      Report report = director_.advance(orders.frame_taken);
      deadline = director_.deadline();
      for (; connected_ && opening_ < scheduler_.streams_lacking() && opening_ + streams_.size() < most_streams;
           ++opening_) {
        threads_.start([this] { read_stream(); });
      }
      const bool ram_holds = report.short_of_memory || shares_.gpu_bytes < budgets_.gpu_bytes;
      const Activity activity{.budget = ram_holds ? "RAM" : "GPU",
                              .ram_bytes = scheduler_.bytes(),
                              .disk_bytes = disk_ ? disk_->bytes() : 0,
                              .transferred_bytes = transferred_bytes_};
      mailbox_.tell(std::move(report), activity);
      changed_.notify_all();
      turn_changed_.notify_all();
    }
  }

  /// Gives nothing once closed.
  template <class Take>
  auto wait_for_work(std::unique_lock<std::mutex>& lock, const Take& take) {
    decltype(take()) work;
    changed_.wait(lock, [&] { return closed_ || (work = take()); });
    return work;
  }

  /// While someone watches, a lost server is no error: what failed is tried again once it is back.
  bool waits_out(const Error& error) {
    return mailbox_.watched() && error.code() == ErrorCode::unavailable && mailbox_.pause(retry_pause);
  }

  void read_stream() {
    std::unique_ptr<ViewStream> stream;
    std::optional<Error> failure;
    try {
      stream = source_.open_view_stream();
    } catch (...) {
      if (const Error error = current_error(); !waits_out(error)) failure = error;
    }
    std::unique_lock lock(mutex_);
    if (failure && streams_.empty()) {
      scheduler_.fail_lacking(*failure);
    } else if (failure) {
      // The server has no room for another stream, so the wants take turns on those that there are.
      changed_.wait_for(lock, retry_pause, [&] { return closed_; });
    }
    --opening_;
    if (stream && !closed_) {
      streams_.insert(stream.get());
      scheduler_.add_stream(*stream);
      const Error reason = drain(*stream, lock);
      scheduler_.remove_stream(*stream, reason);
      streams_.erase(stream.get());
    }
    lock.unlock();
    mailbox_.ring();
  }

  /// False if the stream should end. An idle local one holds threads, and the bricks that it read ahead for a view that
  /// was dropped. A remote one stays, as it has learnt the link's speed.
  bool wait_for_turn(const ViewStream& stream, std::unique_lock<std::mutex>& lock) {
    const auto has_turn = [&] { return closed_ || scheduler_.may_read(stream); };
    if (address_.remote()) {
      turn_changed_.wait(lock, has_turn);
      return true;
    }
    while (!turn_changed_.wait_for(lock, idle_patience, has_turn)) {
      if (scheduler_.is_idle(stream)) return false;
    }
    return true;
  }

  Error drain(ViewStream& stream, std::unique_lock<std::mutex>& lock) {
    try {
      while (wait_for_turn(stream, lock)) {
        lock.unlock();
        std::optional<ViewEvent> event = stream.next();
        if (!event) throw Error(ErrorCode::cancelled, "the connection was closed");
        lock.lock();
        transferred_bytes_ += event->transferred_bytes;
        const std::uint64_t milestones = scheduler_.milestones();
        const std::optional<Scheduler::Keepsake> keepsake = scheduler_.receive(stream, std::move(*event));
        turn_changed_.notify_all();
        DiskCache* disk = disk_.get();
        if (scheduler_.milestones() != milestones) mailbox_.ring();
        if (!keepsake || disk == nullptr) continue;
        // Another writer's step keeps its generation while its files arrive, so its holes may yet be filled.
        if (description_->format_version == 0 && keepsake->second->state != BrickState::complete) continue;
        lock.unlock();
        disk->store(keepsake->first, *keepsake->second);
        lock.lock();
      }
      return {ErrorCode::cancelled, "the stream was idle"};
    } catch (...) {
      if (!lock.owns_lock()) lock.lock();
      return current_error();
    }
  }

  /// False if another session has the folder, as the one that this replaces may for a moment. Any other failure
  /// leaves the viewer without a disk cache, and only slower.
  bool open_disk() {
    try {
      auto disk = std::make_unique<DiskCache>(budgets_.disk_folder, budgets_.disk_bytes, identity_);
      const std::scoped_lock lock(mutex_);
      disk_ = std::move(disk);
      scheduler_.use_disk(*disk_);
    } catch (...) {
      return current_error().code() != ErrorCode::busy;
    }
    return true;
  }

  void load_bricks() {
    // Only this thread sets `disk_` from now on.
    while (!disk_ && !open_disk()) {
      if (!mailbox_.pause(retry_pause)) return;
    }
    std::unique_lock lock(mutex_);
    while (const std::optional<BrickKey> key = wait_for_work(lock, [&] { return scheduler_.next_load(); })) {
      lock.unlock();
      std::optional<Brick> brick = disk_->load(*key);
      lock.lock();
      const std::uint64_t milestones = scheduler_.milestones();
      scheduler_.loaded(*key, std::move(brick));
      if (scheduler_.milestones() != milestones) mailbox_.ring();
    }
  }

  void survey_steps() {
    std::unique_lock lock(mutex_);
    while (const auto errand =
               wait_for_work(lock, [&] { return connected_ ? surveys_.take_errand() : std::nullopt; })) {
      const std::shared_ptr<const Description> description = description_;
      lock.unlock();
      std::optional<Surveys::Outcome> outcome = Surveys::run(source_, *description, *errand);
      if (const auto* error = std::get_if<Error>(&*outcome); error != nullptr && waits_out(*error)) outcome.reset();
      lock.lock();
      surveys_.finish(*errand, std::move(outcome));
      mailbox_.ring();
    }
  }

  void join_pictures() {
    std::unique_lock lock(mutex_);
    while (std::optional<Director::Join> next = wait_for_work(lock, [&] { return director_.take_join(); })) {
      lock.unlock();
      std::optional<Error> error;
      try {
        join(next->work.arrivals, next->work.gpu_bytes, next->work.picture);
      } catch (...) {
        error = current_error();
      }
      lock.lock();
      director_.joined(std::move(*next), error);
      mailbox_.ring();
    }
  }

  std::shared_ptr<const Description> current_description() {
    const std::scoped_lock lock(mutex_);
    return description_;
  }

  void answer_questions() {
    while (const std::optional<QuestionOrder> order = mailbox_.wait_for_question()) {
      mailbox_.answer(*order, source_, *current_description());
    }
  }

  void watch_steps() {
    do {
      std::unique_ptr<Watch> watch;
      try {
        watch = source_.watch(current_description()->steps);
        if (!use_watch(watch.get())) return;
        while (watch->next()) take_description(std::make_shared<const Description>(source_.describe()));
      } catch (...) {  // NOLINT(bugprone-empty-catch): a run that starts anew has no header for a moment.
      }
      use_watch(nullptr);
    } while (mailbox_.pause(retry_pause));
  }

  /// False if closed.
  bool use_watch(Watch* watch) {
    const std::scoped_lock lock(mutex_);
    watch_ = closed_ ? nullptr : watch;
    return !closed_;
  }

  void take_description(std::shared_ptr<const Description> description) {
    const std::scoped_lock lock(mutex_);
    description_ = std::move(description);
    director_.set_description(description_);
    mailbox_.ring();
  }

  Mailbox& mailbox_;
  Source& source_;
  const SourceAddress address_;
  const Budgets budgets_;
  const Shares shares_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable turn_changed_;  ///< For the streams' readers, whom each brick may concern.
  std::shared_ptr<const Description> description_;
  const std::string identity_ = identity_of(address_, *description_);
  std::unique_ptr<DiskCache> disk_;
  Scheduler scheduler_;
  Surveys surveys_;
  Director director_;
  std::set<ViewStream*> streams_;
  std::size_t opening_ = 0;
  Watch* watch_ = nullptr;
  std::uint64_t transferred_bytes_ = 0;
  bool connected_ = true;
  bool closed_ = false;

  Workers threads_;  ///< Last, so that they end before all that they use.
};

}  // namespace

Shares shares_of(const Budgets& budgets) {
  const std::uint64_t ram = std::max(budgets.ram_bytes, Budgets::least_ram_bytes);
  // Textures lie in RAM up to three times: those that show, the driver's copy, and those that are being joined.
  return {.block_bytes = ram / 8,
          .brick_bytes = ram / 2,
          .gpu_bytes = std::min(std::max(budgets.gpu_bytes, Budgets::least_gpu_bytes), ram / 8)};
}

void run_engine(Mailbox& mailbox, Source& source, const SourceAddress& address, const Budgets& budgets) {
  Engine engine(mailbox, source, address, budgets);
  try {
    engine.run();
  } catch (...) {
    mailbox.tell_failure(current_error());
  }
}

}  // namespace idx::viewer
