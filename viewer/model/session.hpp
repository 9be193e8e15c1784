#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/answers/question.hpp"
#include "model/budgets.hpp"
#include "model/open.hpp"
#include "model/pictures/picture.hpp"
#include "model/workers.hpp"

namespace idx::viewer {

/// What the window wants to show.
struct Screen {
  State state{};
  Viewports viewports{};
  /// Goes through the steps at the state's rate, and starts again after the last. Pictures are as fine as that allows.
  bool playing = false;

  bool operator==(const Screen&) const = default;
};

/// How the session stands, for the status line.
struct Activity {
  bool loading = false;  ///< The last pictures are not the final ones for the last screen.
  /// Absent for local files. While the server is lost, cached views still work, and the session reconnects.
  std::optional<ConnectionStatus> connection{};
  std::string budget{};         ///< "RAM" or "GPU": the one to raise if a picture is held back.
  std::uint64_t ram_bytes = 0;  ///< Of the bricks.
  std::uint64_t disk_bytes = 0;
  std::uint64_t transferred_bytes = 0;  ///< Of all bricks so far.

  bool connected() const { return !connection || connection->state == ConnectionState::connected; }

  bool operator==(const Activity&) const = default;
};

/// What has happened since the session was last asked.
struct News {
  SourceAddress address{};  ///< Comes with the description, or with the choices.
  /// The source is open, and takes a screen. It comes again whenever the steps have changed.
  std::shared_ptr<const Description> description{};
  std::vector<std::string> choices{};  ///< The address names none of the server's datasets: see `choose`.
  Pictures pictures{};                 ///< The latest of each pane that has a new one. It may be of an earlier screen.
  /// The session has gone to another step: it is playing or following, or a restart has dropped the step. Put this
  /// into the state. There is no need to show that again.
  std::optional<std::int64_t> step{};
  std::optional<Error> error{};  ///< Opening, or the last screen, has failed.
  /// Ask the user, and call its `answer`. It is void once the connection's state changes.
  std::optional<SshQuestion> ssh_question{};
  Activity activity{};  ///< Always as of now.
};

/// One source, worked by threads of its own. No call waits for the source, and neither does the destructor.
class Session {
 public:
  /// Starts to open the source. Another thread calls `notify` when there is news, but never once the session is
  /// destroyed. It must not wait, nor call the session. Without `notify`, nobody is taken to be watching: ssh asks on
  /// the terminal, new steps go unnoticed, and a server that stays lost is an error.
  /// If `earlier` is a session with the same server, the two share its connection, and so its login.
  Session(Workers& workers, const Opener& open, const SourceAddress& address, std::function<void()> notify,
          const Budgets& budgets = {}, const Session* earlier = nullptr);
  ~Session();
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  /// Opens one of the choices, over the same connection.
  void choose(const std::string& dataset);

  /// The user's "try again", for a connection that has failed, also before the source was open.
  void reconnect();

  /// Replaces the screen before it. The same screen again retries what has failed.
  void show(const Screen& screen);

  template <class Answer>
  Ticket ask(Question<Answer> question, Reply<Answer> reply) {
    auto work = [question = std::move(question), done = std::move(reply.done)](const Inquiry& inquiry) -> Delivery {
      return [done, answer = question(inquiry)]() mutable {
        if (done) done(std::move(answer));
      };
    };
    return start(std::move(work), {.failed = std::move(reply.failed), .progress = std::move(reply.progress)});
  }

  /// The final pictures of a figure, from exact bricks. They go before the screen's, and within the same budgets.
  Ticket ask_pictures(const State& state, const Viewports& viewports, Reply<Pictures> reply);

  /// Also calls the replies that are due. They may call the session, but must not destroy it.
  News take_news();
  /// For a caller without an event loop: waits until there is news, or a reply.
  News wait_for_news();

 private:
  using Delivery = std::function<void()>;
  Ticket start(Question<Delivery> work, Reply<Delivery> reply);

  std::shared_ptr<class Mailbox> mailbox_;
  std::shared_ptr<class ServerLink> link_;  ///< Null for local files.
};

}  // namespace idx::viewer
