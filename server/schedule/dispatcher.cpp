#include "schedule/dispatcher.hpp"

#include <chrono>
#include <utility>

#include "idx/error.hpp"

namespace idx::server {

Dispatcher::Dispatcher(const Capacity& capacity, std::size_t most_flows, Send send)
    : scheduler_(capacity), most_flows_(most_flows), send_(std::move(send)) {}

void Dispatcher::finish(std::uint64_t ticket, std::string result) {
  const std::lock_guard lock(mutex_);
  scheduler_.finish(ticket, std::move(result));
  advance();
}

void Dispatcher::stop() {
  const std::lock_guard lock(mutex_);
  stopped_ = true;
  advance();
}

void Dispatcher::send_tasks() {
  if (stopped_) return;
  while (auto assignment = scheduler_.assign()) send_(std::move(*assignment));
}

void Dispatcher::advance() {
  send_tasks();
  changed_.notify_all();
}

Flow::Flow(Dispatcher& dispatcher, const std::string& client) : dispatcher_(dispatcher) {
  const std::lock_guard lock(dispatcher_.mutex_);
  if (dispatcher_.scheduler_.flows() >= dispatcher_.most_flows_) {
    throw Error(ErrorCode::busy, "the server already has " + std::to_string(dispatcher_.most_flows_) +
                                     " reads, finds and view streams open; close some, or try again later");
  }
  id_ = dispatcher_.scheduler_.open(client);
}

Flow::~Flow() {
  const std::lock_guard lock(dispatcher_.mutex_);
  dispatcher_.scheduler_.close(id_);
}

void Flow::start(Job job) {
  const std::lock_guard lock(dispatcher_.mutex_);
  dispatcher_.scheduler_.start(id_, std::move(job));
  dispatcher_.advance();
}

void Flow::grant(std::uint64_t credit) {
  const std::lock_guard lock(dispatcher_.mutex_);
  dispatcher_.scheduler_.grant(id_, credit);
  dispatcher_.advance();
}

void Flow::waive_credit() {
  const std::lock_guard lock(dispatcher_.mutex_);
  dispatcher_.scheduler_.waive_credit(id_);
  dispatcher_.advance();
}

std::optional<std::string> Flow::next(const std::function<bool()>& abandoned) {
  while (!abandoned()) {
    std::unique_lock lock(dispatcher_.mutex_);
    if (dispatcher_.stopped_) throw Error(ErrorCode::unavailable, "the server is stopping; start it again");
    if (dispatcher_.scheduler_.done(id_)) return std::nullopt;
    if (auto result = dispatcher_.scheduler_.take(id_)) {
      dispatcher_.send_tasks();
      return result;
    }
    dispatcher_.changed_.wait_for(lock, std::chrono::milliseconds(200));
  }
  throw Error(ErrorCode::cancelled, "the client has gone");
}

}  // namespace idx::server
