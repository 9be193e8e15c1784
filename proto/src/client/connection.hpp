#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "client/link.hpp"
#include "idx/client.hpp"

namespace idx::client {

/// One link after another, as idx/client.hpp describes it. A thread of its own makes the links and watches over
/// them, so that any number of callers share one attempt, and none of them is ever stuck inside ssh.
class Connection {
 public:
  explicit Connection(ClientOptions options) : options_(std::move(options)) {}
  ~Connection() { close(); }

  /// Waits for a link, or throws why there is none.
  std::shared_ptr<Link> link_for_call();

  /// The same for a stream or a watch. Gives null once the connection is closed, or `closed` is set; call `wake`
  /// after setting that.
  std::shared_ptr<Link> link_for_stream(const StopFlag& closed);
  void wake();

  /// Reports that `link` has failed. That it is already replaced does no harm.
  void drop(const Link& link, const Error& reason);

  ConnectionStatus status() const;
  void reconnect();
  void close();

 private:
  using Lock = std::unique_lock<std::mutex>;
  using Patience = std::optional<std::chrono::milliseconds>;

  /// Returns once there is a link, `gives_up`, or `patience` has passed with no user's attempt under way.
  void await_link(Lock& lock, Patience patience, const std::function<bool()>& gives_up);
  void want_attempt();
  bool is_connecting() const { return attempt_wanted_ || status_.state == ConnectionState::connecting; }

  // On the connection's own thread.
  void supervise();
  void attempt(Lock& lock, Router& router);
  void keep_watch(Lock& lock);
  void announce(Lock& lock, ConnectionState state, const std::string& text);

  const ClientOptions options_;
  StopFlag closed_ = false;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  ConnectionStatus status_{ConnectionState::failed, "not connected yet"};
  Error failure_{ErrorCode::unavailable, "not connected yet"};  ///< Why there is no link.
  std::shared_ptr<Link> link_;
  std::shared_ptr<Link> greeted_;  ///< The link of the attempt that is under way.
  int waiting_calls_ = 0;
  bool attempt_wanted_ = false;
  bool login_failed_ = false;
  bool has_worked_ = false;

  std::once_flag joined_;
  std::thread supervisor_;
};

}  // namespace idx::client
