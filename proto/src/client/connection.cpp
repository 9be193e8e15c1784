#include "client/connection.hpp"

#include <algorithm>

namespace idx::client {
namespace {

using namespace std::chrono_literals;

constexpr Clock::duration heartbeat = 2s;
constexpr Clock::duration first_pause = 125ms;
constexpr Clock::duration usual_pause = 4s;
constexpr Clock::duration longest_pause = 60s;

template <class Work>
std::optional<Error> unlocked(std::unique_lock<std::mutex>& lock, const Work& work) {
  std::optional<Error> failure;
  lock.unlock();
  try {
    work();
  } catch (...) {
    failure = current_error();
  }
  lock.lock();
  return failure;
}

}  // namespace

std::shared_ptr<Link> Connection::link_for_call() {
  Lock lock(mutex_);
  const auto has_failed = [&] { return status_.state == ConnectionState::failed && !attempt_wanted_; };
  if (has_failed() && !login_failed_) want_attempt();
  ++waiting_calls_;
  if (!link_) changed_.notify_all();
  await_link(lock, options_.call_patience, has_failed);
  --waiting_calls_;
  if (closed_) throw Error(ErrorCode::cancelled, "the connection was closed");
  if (link_) return link_;
  throw has_failed() ? Error(failure_) : Error(ErrorCode::unavailable, failure_.what());
}

std::shared_ptr<Link> Connection::link_for_stream(const StopFlag& closed) {
  Lock lock(mutex_);
  await_link(lock, options_.stream_patience, [&] { return closed.load(); });
  if (closed_ || closed) return nullptr;
  if (link_) return link_;
  throw login_failed_ ? Error(failure_) : Error(ErrorCode::unavailable, failure_.what());
}

void Connection::await_link(Lock& lock, Patience patience, const std::function<bool()>& gives_up) {
  const auto is_over = [&] { return link_ || closed_ || gives_up(); };
  if (patience) {
    // The clock's nanoseconds overflow after 292 years.
    changed_.wait_for(lock, std::min<std::chrono::milliseconds>(*patience, 24h * 365 * 100), is_over);
  }
  changed_.wait(lock, [&] { return is_over() || (patience && !is_connecting()); });
}

void Connection::wake() {
  const Lock lock(mutex_);
  changed_.notify_all();
}

void Connection::drop(const Link& link, const Error& reason) {
  const Lock lock(mutex_);
  if (link_.get() != &link) return;
  std::exchange(link_, nullptr)->cut();
  failure_ = reason;
  changed_.notify_all();
}

ConnectionStatus Connection::status() const {
  const Lock lock(mutex_);
  return closed_ ? ConnectionStatus{ConnectionState::failed, "the connection was closed"} : status_;
}

void Connection::reconnect() {
  const Lock lock(mutex_);
  if (!link_ && !is_connecting()) want_attempt();
}

void Connection::want_attempt() {
  if (closed_) return;
  if (!supervisor_.joinable()) supervisor_ = std::thread([this] { supervise(); });
  attempt_wanted_ = true;
  changed_.notify_all();
}

void Connection::close() {
  {
    const Lock lock(mutex_);
    closed_ = true;
    if (link_) link_->cut();
    if (greeted_) greeted_->cut();
    changed_.notify_all();
  }
  std::call_once(joined_, [&] {
    if (supervisor_.joinable()) supervisor_.join();
  });
}

void Connection::supervise() {
  Router router(options_, closed_);
  Clock::duration pause = first_pause;
  Clock::time_point lost_at;
  Lock lock(mutex_);
  for (;;) {
    const auto is_called = [&] { return closed_ || attempt_wanted_; };
    if (status_.state == ConnectionState::lost) {
      changed_.wait_for(lock, pause, is_called);
      pause = std::min(2 * pause, usual_pause);
      // Each attempt starts a shell on the login node, and a viewer may stay open for days after its job.
      const Clock::duration rest = std::min((Clock::now() - lost_at) / 30, longest_pause) - usual_pause;
      changed_.wait_for(lock, rest, [&] { return is_called() || waiting_calls_ > 0; });
    } else {
      changed_.wait(lock, is_called);
    }
    if (closed_) return;
    attempt(lock, router);
    if (status_.state != ConnectionState::connected) continue;
    const Clock::time_point start = Clock::now();
    keep_watch(lock);
    lost_at = Clock::now();
    // A link that breaks at once, again and again, must not be made at full speed.
    if (lost_at - start > pause) pause = first_pause;
  }
}

void Connection::attempt(Lock& lock, Router& router) {
  if (std::exchange(attempt_wanted_, false)) {
    const std::string& login_node = options_.ssh.destination;
    announce(lock, ConnectionState::connecting, login_node.empty() ? "connecting" : "connecting to " + login_node);
  }
  const auto greet = [&](const Route& route) {
    const auto link = std::make_shared<Link>(route);
    {
      const Lock inner(mutex_);
      greeted_ = link;
      if (closed_) link->cut();
    }
    link->ping();
  };
  bool login_failed = false;
  const std::optional<Error> failure = unlocked(lock, [&] {
    try {
      router.connect(greet);
    } catch (const LoginFailure&) {
      login_failed = true;
      throw;
    }
  });
  const std::shared_ptr<Link> link = std::exchange(greeted_, nullptr);
  login_failed_ = login_failed;
  // A wish that came during this attempt has had its answer, if that is a link or a failed login.
  if (!failure || login_failed) attempt_wanted_ = false;
  if (failure) {
    failure_ = *failure;
    announce(lock, has_worked_ && !login_failed ? ConnectionState::lost : ConnectionState::failed, failure->what());
  } else {
    link_ = link;
    has_worked_ = true;
    announce(lock, ConnectionState::connected, "connected to " + link->route().server);
  }
}

void Connection::keep_watch(Lock& lock) {
  while (link_ && !closed_) {
    unlocked(lock, [this, link = link_] {
      try {
        link->ping();
      } catch (const Error& error) {
        drop(*link, error);
      }
    });
    changed_.wait_for(lock, heartbeat, [&] { return !link_ || closed_; });
  }
  announce(lock, ConnectionState::lost, failure_.what());
}

void Connection::announce(Lock& lock, ConnectionState state, const std::string& text) {
  const ConnectionStatus status{state, text};
  const bool is_news = std::exchange(status_, status) != status;
  changed_.notify_all();
  if (is_news && !closed_ && options_.on_status) unlocked(lock, [&] { options_.on_status(status); });
}

}  // namespace idx::client
