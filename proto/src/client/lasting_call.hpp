#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "client/call.hpp"
#include "client/connection.hpp"

namespace idx::client {

/// What a view stream and a watch share: a call that is made anew on each link, until someone closes it.
class LastingCall {
 public:
  explicit LastingCall(std::shared_ptr<Connection> connection) : connection_(std::move(connection)) {}

  /// Waits for a link, and replaces the call with a new one on it. False once closed.
  bool renew() {
    std::shared_ptr<Link> link = connection_->link_for_stream(closed_);
    const std::lock_guard lock(mutex_);
    if (!link || closed_) return false;
    call_.reset();
    link_ = std::move(link);
    call_.emplace(*link_);
    return true;
  }

  Call& operator*() { return *call_; }
  Call* operator->() { return &*call_; }
  const Link& link() const { return *link_; }

  /// The call has ended. Throws unless another is worth trying.
  void ended(const grpc::Status& status) {
    if (closed_) return;
    try {
      call_->fail(status);
    } catch (const LinkFailure& failure) {
      connection_->drop(*link_, failure);
    }
  }

  bool is_closed() const { return closed_; }

  /// Any thread may call it.
  void close() {
    closed_ = true;
    connection_->wake();
    const std::lock_guard lock(mutex_);
    if (call_) call_->context()->TryCancel();
  }

 private:
  std::shared_ptr<Connection> connection_;
  StopFlag closed_ = false;
  std::mutex mutex_;
  std::shared_ptr<Link> link_;
  std::optional<Call> call_;
};

}  // namespace idx::client
