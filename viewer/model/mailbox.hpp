#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "model/director.hpp"
#include "model/session.hpp"

namespace idx::viewer {

using Delivery = std::function<void()>;

struct QuestionOrder {
  Question<Delivery> work{};
  Reply<Delivery> reply{};
  Ticket::Flag cancelled{};
};

/// All that passes between a session's owner and its threads. Its lock is held only to move things in and out, so the
/// owner never waits for any work.
class Mailbox {
 public:
  explicit Mailbox(std::function<void()> notify) : watched_(notify != nullptr), notify_(std::move(notify)) {}

  /// Whether a person is looking, who can wait for a server to return and can cancel.
  bool watched() const { return watched_; }

  // For the owner.
  void choose(const std::string& dataset);
  void try_again();
  void show(const Screen& screen);
  void order(FigureOrder figure);
  void order(QuestionOrder question);
  News take_news(bool wait);
  void close();

  // For the connection.
  /// Before there are threads, and so without announcing it.
  void start_with(const ConnectionStatus& status) { activity_.connection = status; }
  void tell(const ConnectionStatus& status);
  void tell(SshQuestion question);

  // For the threads.
  struct Orders {
    std::optional<ScreenOrder> screen{};
    std::vector<FigureOrder> figures{};
    bool connected = true;
    bool frame_taken = true;
    bool closed = false;
  };
  /// Waits for something new from the owner, for `ring`, or for the deadline.
  Orders wait_for_orders(Clock::time_point deadline);
  void ring();
  /// These give nothing once closed. An empty choice is for the same dataset again.
  std::optional<std::string> wait_for_choice();
  std::optional<QuestionOrder> wait_for_question();
  /// False if closed meanwhile.
  bool pause(Clock::duration time);

  void tell_choices(const SourceAddress& address, std::vector<std::string> choices);
  void tell_description(const SourceAddress& address, std::shared_ptr<const Description> description);
  /// Opening has failed, and so has all that was ordered so far.
  void tell_failure(const Error& error);
  /// The activity's connection and loading are filled in here.
  void tell(Report report, Activity activity);
  void deliver(const Ticket::Flag& cancelled, Delivery delivery);
  /// Works on a question, on the calling thread, and delivers what comes of it.
  void answer(const QuestionOrder& order, Source& source, const Description& description);

 private:
  // These two need the lock held.
  void announce();
  void wake();

  const bool watched_;
  const std::function<void()> notify_;
  std::mutex mutex_;
  std::condition_variable for_owner_;
  std::condition_variable for_conductor_;
  std::condition_variable for_others_;
  bool closed_ = false;

  bool rung_ = false;
  std::optional<std::string> choice_;
  Orders orders_;
  std::deque<QuestionOrder> questions_;
  std::uint64_t serial_ = 0;
  std::uint64_t last_seek_ = 0;
  std::optional<std::int64_t> playing_at_;  ///< The step that the owner has, while it plays.

  bool has_news_ = false;
  News news_;
  SourceAddress address_;
  Activity activity_;
  std::vector<std::pair<Ticket::Flag, Delivery>> deliveries_;
};

}  // namespace idx::viewer
