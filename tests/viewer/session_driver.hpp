#pragma once

#include <QDeadlineTimer>
#include <QThread>
#include <algorithm>
#include <functional>
#include <optional>
#include <source_location>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "model/session.hpp"

namespace idx::test {

/// Does for a session what the window does.
class SessionDriver {
 public:
  SessionDriver(viewer::Workers& workers, const viewer::Opener& open, const viewer::SourceAddress& address,
                const viewer::Budgets& budgets = {})
      : session(workers, open, address, [] {}, budgets) {
    wait_until([&] { return description != nullptr; });
    screen = {viewer::first_state(*description, address), {{viewer::Pane::z, {400, 400}}}};
  }

  /// Throws the session's error.
  void wait_until(const std::function<bool()>& condition, std::source_location at = std::source_location::current()) {
    for (const QDeadlineTimer deadline(120'000); take_news(), !condition(); QThread::msleep(2)) {
      if (deadline.hasExpired()) throw std::runtime_error("line " + std::to_string(at.line()) + " waits in vain");
    }
  }

  /// Of the screen's first pane.
  const viewer::Picture& picture() const { return *pictures.at(screen.viewports.begin()->first); }

  const viewer::Picture& final_picture(std::source_location at = std::source_location::current()) {
    session.show(screen);
    wait_until([&] { return !activity.loading; }, at);
    return picture();
  }

  template <class Answer>
  Answer answer(const viewer::Question<Answer>& question) {
    std::optional<Answer> result;
    const viewer::Ticket ticket = session.ask(question, reply_into(result));
    wait_until([&] { return result.has_value(); });
    return *result;
  }

  template <class Answer>
  static viewer::Reply<Answer> reply_into(std::optional<Answer>& result) {
    return {[&](Answer value) { result = std::move(value); }, [](const Error& error) { throw Error(error); }};
  }

  viewer::Session session;
  viewer::Screen screen;
  std::shared_ptr<const Description> description;
  viewer::Pictures pictures;
  viewer::Activity activity;
  std::vector<std::int64_t> steps;  ///< Those that the session has gone to by itself.
  std::uint64_t most_ram_bytes = 0;

 private:
  void take_news() {
    const viewer::News news = session.take_news();
    if (news.description) description = news.description;
    for (const auto& [pane, picture] : news.pictures) pictures[pane] = picture;
    if (news.step) steps.push_back(screen.state.step = *news.step);
    activity = news.activity;
    most_ram_bytes = std::max(most_ram_bytes, activity.ram_bytes);
    if (news.error) throw Error(*news.error);
  }
};

}  // namespace idx::test
