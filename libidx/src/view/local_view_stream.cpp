#include "view/local_view_stream.hpp"

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

namespace idx {
namespace {

/// Enough to keep a worker busy while an earlier, slower brick holds up delivery.
constexpr std::size_t events_ahead_per_worker = 4;

/// One view's events, numbered in the order of delivery: the plan is 0, the wanted bricks follow in the plan's order,
/// which has parents first, and ViewDone is last. Workers make them in any order.
struct Job {
  std::uint64_t id = 0;
  View view{};
  HeldBricks held{};

  // Written by the worker that plans, before any other event can be claimed.
  Generation generation = 0;
  std::vector<Lattice> wanted{};

  // Guarded by the stream's mutex.
  std::size_t known = 1;  ///< How many events there are, as far as is known.
  std::size_t claimed = 0;
  std::size_t delivered = 0;
  std::map<std::size_t, ViewEvent> ready{};
};

std::vector<Lattice> bricks_to_send(const ViewPlan& plan, const HeldBricks& held) {
  std::set<Lattice> skipped;
  if (held.generation == plan.generation) skipped.insert(held.bricks.begin(), held.bricks.end());
  std::vector<Lattice> wanted;
  for (const PlannedBrick& brick : plan.bricks) {
    if (!skipped.contains(brick.samples)) wanted.push_back(brick.samples);
  }
  return wanted;
}

ViewEvent make_event(Dataset& dataset, Job& job, std::size_t number) {
  try {
    if (number == 0) {
      ViewPlan plan = dataset.plan(job.view);
      job.generation = plan.generation;
      job.wanted = bricks_to_send(plan, job.held);
      return {job.id, std::move(plan)};
    }
    if (number > job.wanted.size()) return {job.id, ViewDone{}};
    Brick brick = dataset.read_brick(job.view.field, job.view.step, job.generation, job.wanted[number - 1]);
    const std::uint64_t bytes = brick.data.size();
    return {job.id, std::move(brick), bytes};
  } catch (...) {
    return {job.id, current_error()};
  }
}

class LocalViewStream final : public ViewStream {
 public:
  explicit LocalViewStream(Dataset& dataset) : dataset_(dataset) {}

  ~LocalViewStream() override {
    close();
    for (std::thread& worker : workers_) worker.join();
  }

  /// Apart from the constructor, so that the destructor joins the earlier threads if a later one cannot start.
  void start(int threads) {
    most_ahead_ = events_ahead_per_worker * static_cast<std::size_t>(threads);
    for (int i = 0; i < threads; ++i) workers_.emplace_back([this] { work(); });
  }

  std::uint64_t update(const View& view, const HeldBricks& held) override {
    auto job = std::make_shared<Job>(Job{.view = view, .held = held});
    const std::lock_guard lock(mutex_);
    job->id = ++last_id_;
    job_ = std::move(job);
    work_arrived_.notify_one();
    return last_id_;
  }

  std::optional<ViewEvent> next() override {
    std::unique_lock lock(mutex_);
    event_arrived_.wait(lock, [&] { return closed_ || (job_ && job_->ready.contains(job_->delivered)); });
    if (closed_) return std::nullopt;
    ViewEvent event = std::move(job_->ready.extract(job_->delivered++).mapped());
    if (job_->delivered == job_->known) job_.reset();
    work_arrived_.notify_one();
    return event;
  }

  void close() override {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    job_.reset();
    work_arrived_.notify_all();
    event_arrived_.notify_all();
  }

 private:
  bool has_work() const { return job_ && job_->claimed < std::min(job_->known, job_->delivered + most_ahead_); }

  void work() {
    std::unique_lock lock(mutex_);
    while (true) {
      work_arrived_.wait(lock, [&] { return closed_ || has_work(); });
      if (closed_) return;
      // A superseded job lives on in its workers until they finish the event in hand, which nobody collects.
      const std::shared_ptr<Job> job = job_;
      const std::size_t number = job->claimed++;
      lock.unlock();
      ViewEvent event = make_event(dataset_, *job, number);
      lock.lock();
      if (std::holds_alternative<Error>(event.content)) {
        job->known = std::min(job->known, number + 1);
      } else if (number == 0) {
        job->known = job->wanted.size() + 2;
        work_arrived_.notify_all();
      }
      job->ready.emplace(number, std::move(event));
      event_arrived_.notify_one();
    }
  }

  Dataset& dataset_;
  std::size_t most_ahead_ = 0;
  std::vector<std::thread> workers_;

  std::mutex mutex_;
  std::condition_variable work_arrived_;
  std::condition_variable event_arrived_;
  std::shared_ptr<Job> job_;  ///< The latest view, until its last event is delivered.
  std::uint64_t last_id_ = 0;
  bool closed_ = false;
};

}  // namespace

std::unique_ptr<ViewStream> open_local_view_stream(Dataset& dataset, int threads) {
  auto stream = std::make_unique<LocalViewStream>(dataset);
  stream->start(std::max(1, threads));
  return stream;
}

}  // namespace idx
