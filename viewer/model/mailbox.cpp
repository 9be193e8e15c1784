#include "model/mailbox.hpp"

namespace idx::viewer {

void Mailbox::announce() {
  if (!std::exchange(has_news_, true) && !closed_ && notify_) notify_();
  for_owner_.notify_all();
}

void Mailbox::wake() {
  rung_ = true;
  for_conductor_.notify_one();
}

void Mailbox::ring() {
  const std::scoped_lock lock(mutex_);
  wake();
}

void Mailbox::choose(const std::string& dataset) {
  const std::scoped_lock lock(mutex_);
  choice_ = dataset;
  for_others_.notify_all();
}

void Mailbox::try_again() { choose(""); }

void Mailbox::show(const Screen& screen) {
  const std::scoped_lock lock(mutex_);
  ++serial_;
  if (!screen.playing || playing_at_ != screen.state.step) {
    last_seek_ = serial_;
    // A frame that the owner has not taken comes from where it no longer wants to be.
    if (std::exchange(news_.step, std::nullopt) && playing_at_) news_.pictures.clear();
  }
  playing_at_ = screen.playing ? std::optional(screen.state.step) : std::nullopt;
  orders_.screen = {screen, serial_, last_seek_};
  news_.error.reset();
  activity_.loading = true;
  wake();
}

void Mailbox::order(FigureOrder figure) {
  const std::scoped_lock lock(mutex_);
  orders_.figures.push_back(std::move(figure));
  wake();
}

void Mailbox::order(QuestionOrder question) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(questions_, [](const QuestionOrder& old) { return old.cancelled->load(); });
  questions_.push_back(std::move(question));
  for_others_.notify_all();
}

News Mailbox::take_news(bool wait) {
  std::unique_lock lock(mutex_);
  for_owner_.wait(lock, [&] { return has_news_ || !wait; });
  has_news_ = false;
  News news = std::exchange(news_, {});
  news.address = address_;
  news.activity = activity_;
  if (news.step && playing_at_) {
    playing_at_ = news.step;
    wake();
  }
  const auto deliveries = std::exchange(deliveries_, {});
  lock.unlock();
  for (const auto& [cancelled, delivery] : deliveries) {
    if (!*cancelled) delivery();
  }
  return news;
}

void Mailbox::close() {
  const std::scoped_lock lock(mutex_);
  closed_ = true;
  wake();
  for_others_.notify_all();
}

void Mailbox::tell(const ConnectionStatus& status) {
  const std::scoped_lock lock(mutex_);
  if (activity_.connection && activity_.connection->state != status.state) news_.ssh_question.reset();
  activity_.connection = status;
  wake();
  announce();
}

void Mailbox::tell(SshQuestion question) {
  const std::scoped_lock lock(mutex_);
  news_.ssh_question = std::move(question);
  announce();
}

Mailbox::Orders Mailbox::wait_for_orders(Clock::time_point deadline) {
  std::unique_lock lock(mutex_);
  for_conductor_.wait_until(lock, deadline, [&] { return rung_; });
  rung_ = false;
  Orders orders = std::exchange(orders_, {});
  orders.connected = activity_.connected();
  orders.frame_taken = !news_.step;
  orders.closed = closed_;
  return orders;
}

std::optional<std::string> Mailbox::wait_for_choice() {
  std::unique_lock lock(mutex_);
  for_others_.wait(lock, [&] { return closed_ || choice_; });
  return closed_ ? std::nullopt : std::exchange(choice_, std::nullopt);
}

std::optional<QuestionOrder> Mailbox::wait_for_question() {
  std::unique_lock lock(mutex_);
  for_others_.wait(lock, [&] { return closed_ || !questions_.empty(); });
  if (closed_) return std::nullopt;
  QuestionOrder question = std::move(questions_.front());
  questions_.pop_front();
  return question;
}

bool Mailbox::pause(Clock::duration time) {
  std::unique_lock lock(mutex_);
  return !for_others_.wait_for(lock, time, [&] { return closed_; });
}

void Mailbox::tell_choices(const SourceAddress& address, std::vector<std::string> choices) {
  const std::scoped_lock lock(mutex_);
  address_ = address;
  news_.choices = std::move(choices);
  announce();
}

void Mailbox::tell_description(const SourceAddress& address, std::shared_ptr<const Description> description) {
  const std::scoped_lock lock(mutex_);
  address_ = address;
  news_.description = std::move(description);
  announce();
}

void Mailbox::tell_failure(const Error& error) {
  std::unique_lock lock(mutex_);
  news_.error = error;
  activity_.loading = false;
  for (const QuestionOrder& question : std::exchange(questions_, {})) {
    if (!question.reply.failed) continue;
    deliveries_.emplace_back(question.cancelled, [failed = question.reply.failed, error] { failed(error); });
  }
  const std::vector<FigureOrder> figures = std::exchange(orders_.figures, {});
  announce();
  lock.unlock();
  for (const FigureOrder& figure : figures) figure.failed(error);
}

void Mailbox::tell(Report report, Activity activity) {
  const std::scoped_lock lock(mutex_);
  if (report.step && report.serial < last_seek_) {
    report.step.reset();
    if (report.is_frame) report.pictures.clear();
  }
  if (report.serial != serial_) report.error.reset();
  activity.loading = report.loading || report.serial != serial_;
  activity.connection = activity_.connection;
  const bool is_news = report.description || !report.pictures.empty() || report.step || report.error ||
                       activity.loading != activity_.loading;
  activity_ = std::move(activity);
  // The pictures that these replace are freed after the lock, with the report.
  for (auto& [pane, picture] : report.pictures) news_.pictures[pane].swap(picture);
  if (report.description) news_.description = report.description;
  if (report.step) news_.step = report.step;
  if (report.error) news_.error = report.error;
  if (is_news) announce();
}

void Mailbox::deliver(const Ticket::Flag& cancelled, Delivery delivery) {
  const std::scoped_lock lock(mutex_);
  if (closed_ || *cancelled) return;
  deliveries_.emplace_back(cancelled, std::move(delivery));
  announce();
}

void Mailbox::answer(const QuestionOrder& order, Source& source, const Description& description) {
  const Reply<Delivery>& reply = order.reply;
  double reported = -1;
  const auto progress = [&](double done) {
    if (*order.cancelled || !pause({})) throw Error(ErrorCode::cancelled, "the answer is no longer wanted");
    if (!reply.progress || done < reported + 0.01) return;
    reported = done;
    deliver(order.cancelled, [call = reply.progress, done] { call(done); });
  };
  try {
    if (!*order.cancelled) deliver(order.cancelled, order.work({source, description, progress}));
  } catch (...) {
    if (reply.failed) deliver(order.cancelled, [call = reply.failed, error = current_error()] { call(error); });
  }
}

}  // namespace idx::viewer
