#include "work/worker.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace idx::server {

Worker::Worker(int threads, Execute execute, std::function<void(Parcel)> report)
    : most_running_(threads), execute_(std::move(execute)), report_(std::move(report)) {
  threads_.resize(threads + lanes - 1);
  for (std::thread& thread : threads_) thread = std::thread([this] { work(); });
}

Worker::~Worker() {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_all();
  }
  for (std::thread& thread : threads_) thread.join();
}

void Worker::submit(Parcel request) {
  const std::lock_guard lock(mutex_);
  waiting_.push_back(std::move(request));
  changed_.notify_one();
}

void Worker::work() {
  while (std::optional<Parcel> parcel = begin_task()) {
    parcel->bytes = execute_(parcel->bytes);
    end_task(parcel->lane);
    report_(std::move(*parcel));
  }
}

std::optional<Parcel> Worker::begin_task() {
  const auto may_begin = [&](const Parcel& parcel) {
    return running_[static_cast<std::size_t>(parcel.lane)] == 0 ||
           std::reduce(running_.begin(), running_.end()) < most_running_;
  };
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return closed_ || std::ranges::any_of(waiting_, may_begin); });
  if (closed_) return std::nullopt;
  const auto first = std::ranges::find_if(waiting_, may_begin);
  Parcel parcel = std::move(*first);
  waiting_.erase(first);
  ++running_[static_cast<std::size_t>(parcel.lane)];
  if (std::ranges::any_of(waiting_, may_begin)) changed_.notify_one();
  return parcel;
}

void Worker::end_task(Lane lane) {
  const std::lock_guard lock(mutex_);
  --running_[static_cast<std::size_t>(lane)];
}

}  // namespace idx::server
