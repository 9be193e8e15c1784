#include "model/session.hpp"

#include <algorithm>
#include <utility>

#include "model/engine.hpp"
#include "model/mailbox.hpp"
#include "model/server_link.hpp"

namespace idx::viewer {
namespace {

/// Until a dataset is open, or the session is closed. The source ends on this thread, since that may take a while.
void open_and_run(Mailbox& mailbox, const Opener& open, Opening opening, const Budgets& budgets) {
  while (true) {
    try {
      Opened opened = open(opening);
      if (opened.source) return run_engine(mailbox, *opened.source, opened.address, budgets);
      mailbox.tell_choices(opened.address, std::move(opened.choices));
    } catch (...) {
      mailbox.tell_failure(current_error());
    }
    const std::optional<std::string> choice = mailbox.wait_for_choice();
    if (!choice) return;
    if (!choice->empty()) opening.address.dataset = *choice;
  }
}

}  // namespace

Session::Session(Workers& workers, const Opener& open, const SourceAddress& address, std::function<void()> notify,
                 const Budgets& budgets, const Session* earlier)
    : mailbox_(std::make_shared<Mailbox>(std::move(notify))) {
  Opening opening{.address = address, .block_bytes = shares_of(budgets).block_bytes};
  if (address.remote()) {
    const bool shared = earlier != nullptr && earlier->link_ && earlier->link_->leads_to(address);
    link_ = shared ? earlier->link_ : std::make_shared<ServerLink>(address, mailbox_->watched());
    link_->add_listener(mailbox_);
    if (shared) link_->client().reconnect();  // Its login may have failed, and would not be tried again.
    opening.client = link_->client();
  }
  // The thread lets go as it ends, and so frees everything before the workers forget it.
  workers.start([mailbox = mailbox_, open, opening, budgets]() mutable {
    open_and_run(*std::exchange(mailbox, nullptr), open, std::exchange(opening, {}), budgets);
  });
}

Session::~Session() {
  mailbox_->close();
  if (link_) link_->remove_listener(mailbox_);
}

void Session::choose(const std::string& dataset) { mailbox_->choose(dataset); }

void Session::reconnect() {
  if (link_) link_->client().reconnect();
  mailbox_->try_again();
}

void Session::show(const Screen& screen) { mailbox_->show(screen); }

Ticket Session::start(Question<Delivery> work, Reply<Delivery> reply) {
  const auto cancelled = std::make_shared<std::atomic<bool>>(false);
  mailbox_->order(QuestionOrder{std::move(work), std::move(reply), cancelled});
  return Ticket(cancelled);
}

Ticket Session::ask_pictures(const State& state, const Viewports& viewports, Reply<Pictures> reply) {
  const auto cancelled = std::make_shared<std::atomic<bool>>(false);
  // The order lives in the mailbox, or in a thread that holds it.
  Mailbox* mailbox = mailbox_.get();
  const auto done = [=, call = std::move(reply.done)](Pictures pictures) {
    if (call) mailbox->deliver(cancelled, [call, pictures = std::move(pictures)] { call(pictures); });
  };
  const auto failed = [=, call = std::move(reply.failed)](const Error& error) {
    if (call) mailbox->deliver(cancelled, [call, error] { call(error); });
  };
  mailbox_->order(FigureOrder{state, viewports, cancelled, done, failed});
  return Ticket(cancelled);
}

News Session::take_news() { return mailbox_->take_news(false); }

News Session::wait_for_news() { return mailbox_->take_news(true); }

}  // namespace idx::viewer
