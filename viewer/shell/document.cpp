#include "shell/document.hpp"

#include <QFile>
#include <QGuiApplication>
#include <QJsonDocument>
#include <QJsonObject>
#include <algorithm>
#include <atomic>
#include <mutex>

#include "model/state/state_file.hpp"

namespace idx::viewer {
namespace {

/// Turns of the wheel and repeats of a key have no end but a pause.
constexpr int gesture_pause_ms = 700;

bool is_connection_file(const QString& path) {
  QFile file(path);
  return file.open(QFile::ReadOnly) && QJsonDocument::fromJson(file.read(1 << 16)).object().contains("token");
}

}  // namespace

/// The way from other threads, which may outlive the document, to its own.
struct Document::Mailbox {
  std::mutex mutex;
  Document* document = nullptr;
  std::atomic<bool> news_posted = false;

  void post(const std::function<void()>& call) {
    const std::scoped_lock lock(mutex);
    if (document) QMetaObject::invokeMethod(document, call, Qt::QueuedConnection);
  }

  void post_news() {
    if (!news_posted.exchange(true)) post([this] { document->read_news(); });
  }
};

Document::Document(Workers& workers, Opener opener, Budgets budgets, Listeners listeners)
    : workers_(workers),
      opener_(std::move(opener)),
      budgets_(std::move(budgets)),
      listeners_(std::move(listeners)),
      mailbox_(std::make_shared<Mailbox>()) {
  mailbox_->document = this;
  gesture_timer_.setInterval(gesture_pause_ms);
  gesture_timer_.callOnTimeout([this] {
    if (QGuiApplication::mouseButtons() != Qt::NoButton) return;
    gesture_timer_.stop();
    end_gesture();
  });
}

Document::~Document() {
  const std::scoped_lock lock(mailbox_->mutex);
  mailbox_->document = nullptr;
}

void Document::in_background(std::function<std::function<void()>()> work) {
  workers_.start([this, mailbox = mailbox_, work = std::move(work)] {
    try {
      if (const std::function<void()> rest = work()) mailbox->post(rest);
    } catch (...) {
      mailbox->post([this, message = QString(current_error().what())] { tell(message); });
    }
  });
}

void Document::open(const SourceAddress& address, const Wishes& wishes) {
  const auto notify = [mailbox = mailbox_] { mailbox->post_news(); };
  opening_ =
      Attempt{address, wishes, std::make_unique<Session>(workers_, opener_, address, notify, budgets_, session_.get())};
  listeners_.question({});
  tell({});
  announce();
}

void Document::open_file(const QString& path) {
  const std::string name = path.toStdString();
  if (path.endsWith(".idx")) return open({.dataset = name});
  in_background([this, path, name]() -> std::function<void()> {
    if (is_connection_file(path)) return [this, name] { open({.connection_file = name}); };
    if (!is_state_file(name)) return [this, name] { open({.dataset = name}); };
    return [this, saved = load_state(name).state] { open(saved.source, {.saved = saved}); };
  });
}

void Document::choose(const std::string& dataset) {
  if (!opening_) return;
  opening_->address.dataset = dataset;
  opening_->session->choose(dataset);
  announce();
}

void Document::cancel_opening() {
  opening_.reset();
  listeners_.question({});
  announce();
}

void Document::close() {
  session_.reset();
  pictures_.clear();
  history_ = {};
  activity_ = {};
  problem_.clear();
  screen_ = {};
  cancel_opening();
}

void Document::retry() {
  if (!session_) return;
  if (!activity_.connected()) session_->reconnect();
  show();
}

void Document::set_budgets(const Budgets& budgets) {
  if (std::exchange(budgets_, budgets) == budgets || !session_) return;
  open(state().source);
  opening_->same_dataset = true;
}

bool Document::edit(const std::function<void(State&)>& change, const std::string& gesture) {
  if (!session_) return false;
  State changed = state();
  try {
    change(changed);
    if (changed.layers != state().layers || changed.crop != state().crop || changed.oblique != state().oblique ||
        changed.exaggeration != state().exaggeration) {
      check_state(*description_, changed);
    }
  } catch (const Error& error) {
    tell(error.what());
    announce();
    return false;
  }
  if (changed == state()) {
    announce();
    return true;
  }
  history_.record(state(), changed, gesture);
  gesture_timer_.start();
  take_state(std::move(changed));
  show();
  return true;
}

void Document::take_description(std::shared_ptr<const Description> description) {
  description_ = std::move(description);
  drawn_ = as_drawn(description_, state().exaggeration);
}

void Document::take_state(State state) {
  if (state.exaggeration != screen_.state.exaggeration) drawn_ = as_drawn(description_, state.exaggeration);
  screen_.state = std::move(state);
}

void Document::restore(State state) {
  if (playing() || state.follow) state.step = screen_.state.step;
  take_state(std::move(state));
  if (session_) show();
}

void Document::go_to_step(std::ptrdiff_t place) {
  if (!session_ || description_->steps.empty()) return;
  set_playing(false);
  const auto change = [&](State& state) {
    state.step = description_->steps[std::clamp<std::ptrdiff_t>(place, 0, std::ssize(description_->steps) - 1)].number;
    state.follow = false;
  };
  edit(change, "step");
}

void Document::set_playing(bool playing) {
  if (!session_ || std::exchange(screen_.playing, playing) == playing) return;
  if (playing) screen_.state.follow = false;
  show();
}

void Document::resize(const Viewport& size, double device_pixel_ratio) {
  if (size == size_ && device_pixel_ratio == device_pixel_ratio_) return;
  size_ = size;
  device_pixel_ratio_ = device_pixel_ratio;
  if (session_) show();
}

std::ptrdiff_t Document::step_place() const {
  const std::vector<StepEntry>& steps = description_->steps;
  return std::ranges::lower_bound(steps, state().step, {}, &StepEntry::number) - steps.begin();
}

StepEntry Document::step() const {
  const std::ptrdiff_t place = step_place();
  const bool listed = place < std::ssize(description_->steps) && description_->steps[place].number == state().step;
  return listed ? description_->steps[place] : StepEntry{.number = state().step};
}

const Input* Document::input(Role role) const {
  for (const auto& [pane, picture] : pictures_) {
    if (const Input* found = picture->input(role)) return found;
  }
  return nullptr;
}

void Document::read_news() {
  mailbox_->news_posted = false;
  if (opening_) read_opening_news();
  if (session_) read_session_news();
  announce();
}

void Document::pass_question(const News& news, const std::optional<ConnectionStatus>& before) const {
  const std::optional<ConnectionStatus>& now = news.activity.connection;
  if (news.ssh_question || (now && before && now->state != before->state)) listeners_.question(news.ssh_question);
}

void Document::read_opening_news() {
  const News news = opening_->session->take_news();
  pass_question(news, std::exchange(opening_->connection, news.activity.connection));
  if (news.description) {
    adopt(news);
  } else if (news.error) {
    cancel_opening();
    tell(news.error->what());
  } else if (!news.choices.empty()) {
    listeners_.choices(news.choices);
  }
}

/// A wish that cannot be met still opens the dataset, where the panels show what there is to choose from.
void Document::adopt(const News& news) {
  Attempt attempt = *std::exchange(opening_, std::nullopt);
  std::optional<State> first;
  if (attempt.same_dataset) first = state();
  for (const Wishes& wishes : {attempt.wishes, Wishes{}}) {
    try {
      if (!first) first = first_state(*news.description, news.address, wishes);
    } catch (const std::exception& error) {
      tell(error.what());
    }
  }
  if (!first) return;
  if (!attempt.same_dataset) {
    screen_ = {.state = *first};
    history_ = {};
    pictures_.clear();
  }
  take_description(news.description);
  session_ = std::move(attempt.session);
  activity_ = news.activity;
  ++epoch_;
  show();
  if (!attempt.same_dataset) listeners_.opened();
}

void Document::read_session_news() {
  News news = session_->take_news();
  pass_question(news, activity_.connection);
  if (news.activity.connected() && !activity_.connected()) ++epoch_;
  activity_ = news.activity;
  if (news.description) take_description(news.description);
  if (news.step) screen_.state.step = *news.step;
  for (auto& [pane, picture] : news.pictures) {
    if (!screen_.viewports.contains(pane)) continue;
    if (picture->request.state == state() && picture->status.final) problem_.clear();
    pictures_[pane] = std::move(picture);
  }
  if (news.error) problem_ = news.error->what();
}

void Document::show() {
  screen_.viewports = page().viewports();
  std::erase_if(pictures_, [this](const auto& entry) { return !screen_.viewports.contains(entry.first); });
  problem_.clear();
  session_->show(screen_);
  // Until the session says otherwise.
  activity_.loading = true;
  mailbox_->post_news();
  announce();
}

void Document::announce() {
  if (session_) {
    for (const auto& update : watchers_) update();
  }
  listeners_.changed();
}

}  // namespace idx::viewer
