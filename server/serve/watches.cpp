#include "serve/watches.hpp"

#include <exception>
#include <filesystem>

namespace idx::server {

Watches::Watcher::Watcher(Watches& watches, const std::string& dataset) : watches_(watches) {
  const std::lock_guard lock(watches_.mutex_);
  std::erase_if(watches_.watched_, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<Watched>& entry = watches_.watched_[std::filesystem::path(dataset).lexically_normal().string()];
  watched_ = entry.lock();
  if (!watched_) entry = watched_ = std::make_shared<Watched>();
  seen_ = watched_->begun;
  watched_->due = Clock::now();
}

SharedSteps Watches::Watcher::next(const Look& look) {
  Watched& watched = *watched_;
  std::unique_lock lock(watches_.mutex_);
  while (watched.steps_from <= seen_) {
    if (watched.is_looking) {
      watched.changed.wait(lock);
    } else if (Clock::now() < watched.due) {
      watched.changed.wait_until(lock, Clock::time_point(watched.due));
    } else {
      take_look(look, lock);
    }
  }
  seen_ = watched.steps_from;
  return watched.steps;
}

void Watches::Watcher::take_look(const Look& look, std::unique_lock<std::mutex>& lock) {
  Watched& watched = *watched_;
  watched.is_looking = true;
  watched.due = Clock::now() + watches_.interval_;
  ++watched.begun;
  ++watches_.looks_;
  SharedSteps steps = watched.steps;
  std::exception_ptr failure;
  lock.unlock();
  try {
    steps = look(steps);
  } catch (...) {
    failure = std::current_exception();
  }
  lock.lock();
  watched.is_looking = false;
  watched.changed.notify_all();
  if (failure) {
    watched.due = Clock::now();
    std::rethrow_exception(failure);
  }
  watched.steps = std::move(steps);
  watched.steps_from = watched.begun;
}

}  // namespace idx::server
