#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/open.hpp"
#include "model/scheduler.hpp"
#include "model/workers.hpp"

namespace idx::viewer {

/// What has happened since the session was last asked.
struct News {
  SourceAddress address{};                           ///< Comes with the description, or with the choices.
  std::shared_ptr<const Description> description{};  ///< The source is open, and takes requests.
  std::vector<std::string> choices{};                ///< The server has several datasets. The session has ended.
  std::shared_ptr<const Picture> picture{};          ///< The latest. It may answer an earlier request than the last.
  std::optional<Error> error{};                      ///< Opening, or the last request, has failed.
};

/// One source, worked by threads of its own. No call waits for the source, and neither does the destructor.
class Session {
 public:
  /// Starts to open the source. Another thread calls `notify` when there is news, but never once the session is
  /// destroyed. It must not wait, nor call the session.
  Session(Workers& workers, const Opener& open, const SourceAddress& address, std::function<void()> notify,
          const Budgets& budgets = {});
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// Replaces the request before it. After a lost connection, it tries a new one.
  void show(const Request& request);

  News take_news();
  /// For a caller without an event loop: waits until there is news.
  News wait_for_news();

 private:
  class Impl;
  std::shared_ptr<Impl> impl_;
};

}  // namespace idx::viewer
