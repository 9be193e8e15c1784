#include "write/worker.hpp"

#include <utility>

namespace idx {

Worker::~Worker() {
  {
    const std::scoped_lock lock(mutex_);
    ending_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

std::future<void> Worker::add(std::function<void()> work) {
  std::unique_lock lock(mutex_);
  std::future<void> done = tasks_.emplace_back(Task{std::move(work), {}}).done.get_future();
  lock.unlock();
  changed_.notify_one();
  return done;
}

void Worker::run() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return ending_ || !tasks_.empty(); });
    if (tasks_.empty()) return;
    Task task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    try {
      std::exchange(task.work, {})();
      task.done.set_value();
    } catch (...) {
      task.done.set_exception(std::current_exception());
    }
  }
}

}  // namespace idx
