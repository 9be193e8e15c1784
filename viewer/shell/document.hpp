#pragma once

#include <QObject>
#include <QTimer>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "model/session.hpp"
#include "model/state/undo.hpp"

namespace idx::viewer {

/// What the window has open: the state, its history, and the session that meets it. Widgets edit the state here, and
/// are told to read it again whenever anything has changed. No call waits.
class Document : public QObject {
 public:
  struct Listeners {
    std::function<void()> changed;  ///< After the watchers, and also while nothing is open.
    std::function<void()> opened;
    std::function<void(const QString&)> message;
    std::function<void(const std::vector<std::string>&)> choices;  ///< Answer with `choose` or `cancel_opening`.
    std::function<void(std::optional<SshQuestion>)> question;      ///< Nothing takes the last one back.
  };

  /// `workers` must outlive it.
  Document(Workers& workers, Opener opener, Budgets budgets, Listeners listeners);
  ~Document() override;

  /// What is open stays open, and in view, until the new source is.
  void open(const SourceAddress& address, const Wishes& wishes = {});
  /// A dataset, a saved state or a server's connection file.
  void open_file(const QString& path);
  void choose(const std::string& dataset);
  void cancel_opening();
  void close();
  /// Asks again for what has failed.
  void retry();

  const Budgets& budgets() const { return budgets_; }
  void set_budgets(const Budgets& budgets);

  bool is_open() const { return session_ != nullptr; }
  /// Null unless a source is being opened.
  const SourceAddress* opening() const { return opening_ ? &opening_->address : nullptr; }

  /// Unless the dataset cannot be shown in the changed state: then it gives a message, and false. Edits in a row with
  /// the same `gesture` are undone together.
  bool edit(const std::function<void(State&)>& change, const std::string& gesture = {});
  void end_gesture() { history_.end_gesture(); }
  const UndoStack& history() const { return history_; }
  void undo() { restore(history_.undo(state())); }
  void redo() { restore(history_.redo(state())); }

  /// By its place among the steps. It ends playing and following.
  void go_to_step(std::ptrdiff_t place);
  bool playing() const { return screen_.playing; }
  void set_playing(bool playing);

  /// The size of what shows the panes, in device pixels.
  void resize(const Viewport& size, double device_pixel_ratio);
  Page page() const { return screen_page(state(), size_, device_pixel_ratio_); }

  /// `update` is called after each change while a dataset is open.
  void watch(std::function<void()> update) { watchers_.push_back(std::move(update)); }

  // These hold only while a dataset is open.
  const State& state() const { return screen_.state; }
  /// As it is drawn.
  const Description& description() const { return *drawn_; }
  const std::shared_ptr<const Description>& shared_description() const { return description_; }
  Session& session() { return *session_; }
  const Pictures& pictures() const { return pictures_; }
  const Activity& activity() const { return activity_; }
  /// Why the state cannot be shown. Empty if it can.
  const std::string& problem() const { return problem_; }
  std::ptrdiff_t step_place() const;
  StepEntry step() const;
  /// From the latest pictures. Null until one has it.
  const Input* input(Role role) const;
  /// Changes with the session, and when a server returns: questions that were asked before need asking again.
  int epoch() const { return epoch_; }

  /// Runs `work` on another thread, and then on this one what it gives back. If it throws, there is a message.
  void in_background(std::function<std::function<void()>()> work);
  void tell(const QString& message) const { listeners_.message(message); }

 private:
  struct Attempt {
    SourceAddress address;
    Wishes wishes;
    std::unique_ptr<Session> session;
    std::optional<ConnectionStatus> connection{};
    bool same_dataset = false;  ///< Only the budgets are new.
  };
  struct Mailbox;

  void read_news();
  void read_opening_news();
  void read_session_news();
  void pass_question(const News& news, const std::optional<ConnectionStatus>& before) const;
  void adopt(const News& news);
  void take_description(std::shared_ptr<const Description> description);
  void take_state(State state);
  void restore(State state);
  void show();
  void announce();

  Workers& workers_;
  Opener opener_;
  Budgets budgets_;
  Listeners listeners_;
  std::vector<std::function<void()>> watchers_;
  std::shared_ptr<Mailbox> mailbox_;
  QTimer gesture_timer_;

  Screen screen_;
  UndoStack history_;
  Viewport size_{640, 480};
  double device_pixel_ratio_ = 1;
  std::shared_ptr<const Description> description_;
  std::shared_ptr<const Description> drawn_;
  Pictures pictures_;
  Activity activity_;
  std::string problem_;
  int epoch_ = 0;
  std::unique_ptr<Session> session_;
  std::optional<Attempt> opening_;
};

/// Keeps the answer to a question up to date. `Topic` is all that the answer depends on.
template <class Topic>
class StandingQuestion {
 public:
  /// A `patient` one lets the last question finish, so that answers keep coming while the topic keeps changing.
  explicit StandingQuestion(bool patient) : patient_(patient) {}

  /// Whether to call `ask`. A watcher is called after each answer, and so gets its turn.
  bool outdated(const Document& document, const Topic& topic) const {
    return epoch_ != document.epoch() || (topic_ != topic && !(patient_ && waiting_));
  }

  template <class Answer>
  void ask(Document& document, const Topic& topic, Question<Answer> question, const Reply<Answer>& reply) {
    topic_ = topic;
    epoch_ = document.epoch();
    waiting_ = true;
    const auto ending = [this](const auto& then) {
      return [this, then](const auto& result) {
        waiting_ = false;
        if (then) then(result);
      };
    };
    ticket_ = document.session().ask(std::move(question),
                                     Reply<Answer>{ending(reply.done), ending(reply.failed), reply.progress});
  }

  void cancel() { *this = StandingQuestion(patient_); }

 private:
  bool patient_;
  bool waiting_ = false;
  int epoch_ = 0;
  std::optional<Topic> topic_;
  Ticket ticket_;
};

}  // namespace idx::viewer
