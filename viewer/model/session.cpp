#include "model/session.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <tuple>
#include <utility>

namespace idx::viewer {
namespace {

using Clock = std::chrono::steady_clock;

/// How often one request starts over because its step was rewritten meanwhile.
constexpr int most_restarts = 3;
constexpr Clock::duration shortest_pause = std::chrono::milliseconds(15);

bool same_values(const Layer& a, const Layer& b) {
  return std::tie(a.field, a.component, a.step, a.mode) == std::tie(b.field, b.component, b.step, b.mode);
}

}  // namespace

/// Three threads, so that no wait holds up another: `run` asks the source, `receive` drains the stream, and
/// `join_pictures` makes textures. They meet in the scheduler, under one mutex that nobody holds while waiting.
class Session::Impl {
 public:
  Impl(std::function<void()> notify, const Budgets& budgets) : notify_(std::move(notify)), budgets_(budgets) {}

  void run(const Opener& open, const SourceAddress& address) {
    try {
      const Opened opened = open(address);
      const auto description = opened.source ? std::make_shared<const Description>(opened.source->describe()) : nullptr;
      {
        const std::lock_guard lock(mutex_);
        if (description) scheduler_.emplace(description, budgets_);
        news_ = {.address = opened.address, .description = description, .choices = opened.choices};
        announce();
      }
      if (description) serve(*opened.source, *description);
    } catch (...) {
      const std::lock_guard lock(mutex_);
      fail(current_error());
    }
  }

  void show(const Request& request) {
    const std::lock_guard lock(mutex_);
    request_ = request;
    unsent_ = true;
    restarts_ = 0;
    news_.error.reset();
    changed_.notify_all();
  }

  News take_news(bool wait) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return has_news_ || !wait; });
    has_news_ = false;
    return std::exchange(news_, {});
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    if (stream_) stream_->close();
    changed_.notify_all();
  }

 private:
  /// The source and its streams end on this thread, since that may take a while.
  void serve(Source& source, const Description& description) {
    std::unique_ptr<ViewStream> stream;
    std::future<void> receiver;
    const std::future<void> joiner = std::async(std::launch::async, [this] { join_pictures(); });
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return closed_ || unsent_; });
      if (closed_) break;
      unsent_ = false;
      const Request request = request_;
      const bool surveyed = surveyed_ && same_values(*surveyed_, request.layer);
      const bool connected = stream_ != nullptr;
      scheduler_->cancel();
      lock.unlock();
      try {
        if (!surveyed) values_ = survey_values(source, description, request.layer);
        if (!connected) {
          receiver = {};
          stream = source.open_view_stream();
        }
        lock.lock();
        if (closed_) break;
        if (!connected) {
          receiver = std::async(std::launch::async, [this, &flow = *stream] { receive(flow); });
          stream_ = stream.get();
        }
        surveyed_ = request.layer;
        scheduler_->ask(*stream, request, values_);
      } catch (...) {
        if (!lock.owns_lock()) lock.lock();
        fail(current_error());
      }
    }
    stream_ = nullptr;
    lock.unlock();
    joiner.wait();
  }

  void receive(ViewStream& stream) {
    try {
      while (std::optional<ViewEvent> event = stream.next()) deliver(std::move(*event));
    } catch (...) {
      const std::lock_guard lock(mutex_);
      stream_ = nullptr;
      scheduler_->cancel();
      fail(current_error());
    }
  }

  void deliver(ViewEvent event) {
    const std::lock_guard lock(mutex_);
    try {
      scheduler_->receive(std::move(event));
    } catch (const Error& error) {
      fail(error);
    }
    changed_.notify_all();
  }

  void join_pictures() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return closed_ || scheduler_->has_work(); });
      if (closed_) return;
      const Clock::time_point start = Clock::now();
      try {
        Scheduler::Work work = scheduler_->take_work();
        lock.unlock();
        join(work.arrivals, budgets_.volume_texels, work.picture);
        lock.lock();
        news_.picture = std::make_shared<const Picture>(std::move(work.picture));
        announce();
      } catch (...) {
        if (!lock.owns_lock()) lock.lock();
        fail(current_error());
      }
      // The pictures on the way leave most of the processor to the reading.
      changed_.wait_for(lock, std::max(shortest_pause, 2 * (Clock::now() - start)),
                        [&] { return closed_ || scheduler_->has_final_work(); });
    }
  }

  // These two need the mutex held.

  void fail(const Error& error) {
    surveyed_.reset();
    if (error.code() == ErrorCode::stale && scheduler_ && restarts_++ < most_restarts) unsent_ = true;
    if (!unsent_ || !scheduler_) news_.error = error;
    announce();
  }

  void announce() {
    if (!std::exchange(has_news_, true) && !closed_) notify_();
    changed_.notify_all();
  }

  const std::function<void()> notify_;
  const Budgets budgets_;
  StepValues values_;  ///< For `serve` alone.

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Scheduler> scheduler_;
  ViewStream* stream_ = nullptr;  ///< Null until there is one, and once it has failed.
  Request request_;
  bool unsent_ = false;
  std::optional<Layer> surveyed_;  ///< Whose values `values_` are.
  int restarts_ = 0;
  News news_;
  bool has_news_ = false;
  bool closed_ = false;
};

Session::Session(Workers& workers, const Opener& open, const SourceAddress& address, std::function<void()> notify,
                 const Budgets& budgets)
    : impl_(std::make_shared<Impl>(std::move(notify), budgets)) {
  // The thread lets go as it ends, and so frees the cache before the workers forget it.
  workers.start([impl = impl_, open, address]() mutable { std::exchange(impl, nullptr)->run(open, address); });
}

Session::~Session() { impl_->close(); }

void Session::show(const Request& request) { impl_->show(request); }

News Session::take_news() { return impl_->take_news(false); }

News Session::wait_for_news() { return impl_->take_news(true); }

}  // namespace idx::viewer
