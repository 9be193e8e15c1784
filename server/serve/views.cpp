#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "limits.hpp"
#include "serve/answers.hpp"
#include "wire/messages.hpp"
#include "work/results.hpp"

namespace idx::server {
namespace {

/// What a response's id, cost and framing take.
constexpr std::uint64_t envelope_bytes = 16;

/// A task for each of the plan's bricks that the client does not hold.
Job bricks_of(const v1::ViewUpdate& update, const work::Plan& plan) {
  std::set<Lattice> held;
  if (update.held().generation() == plan.for_client().generation()) {
    for (const v1::Lattice& brick : update.held().bricks()) held.insert(wire::from_wire(brick));
  }
  struct Wanted {
    Lattice samples;
    std::uint64_t affinity;
    std::int64_t after;
  };
  const std::uint64_t dataset = std::hash<std::string>{}(update.dataset());
  std::vector<Wanted> wanted;
  std::vector<std::int64_t> task_of;  // For each planned brick: its task or, if it is held, its nearest ancestor's.
  for (const BrickToBuild& brick : bricks_in(plan)) {
    const std::int64_t after = brick.parent < 0 ? -1 : task_of[brick.parent];
    const bool is_held = held.contains(brick.samples);
    task_of.push_back(is_held ? after : std::ssize(wanted));
    if (!is_held) wanted.push_back({brick.samples, brick.affinity + dataset, after});
  }

  work::Request common;
  common.set_dataset(update.dataset());
  *common.mutable_encoding() = update.encoding();
  *common.mutable_brick()->mutable_field() = plan.for_client().field();
  common.mutable_brick()->set_step(update.view().step());
  common.mutable_brick()->set_generation(plan.for_client().generation());
  common.mutable_brick()->set_tolerance(update.view().tolerance());
  const std::size_t sample_bytes = wire::from_wire(plan.for_client().field()).sample_bytes();
  const std::int64_t count = std::ssize(wanted);
  return {count, [common, sample_bytes, all = std::move(wanted)](std::int64_t index) {
            work::Request request = common;
            *request.mutable_brick()->mutable_samples() = wire::to_wire(all[index].samples);
            return Task{.request = request.SerializeAsString(),
                        .bytes = all[index].samples.volume() * sample_bytes,
                        .affinity = all[index].affinity,
                        .after = all[index].after};
          }};
}

Job planning(const v1::ViewUpdate& update) {
  if (wire::from_wire(update.view()).byte_budget > limits::view_bytes) {
    wire::refuse("the view's budget is too large; ask for at most 8 GiB");
  }
  work::Request request;
  request.set_dataset(update.dataset());
  *request.mutable_encoding() = update.encoding();
  *request.mutable_plan() = update.view();
  return asking(request);
}

/// One thread passes on the client's requests, while another sends the latest view.
class ViewSession {
 public:
  ViewSession(Call& call, const Respond<v1::ViewResponse>& respond) : call_(call), respond_(respond) {}

  void receive(v1::ViewRequest& request) {
    const std::lock_guard lock(mutex_);
    if (request.has_update()) {
      waiting_ = std::move(*request.mutable_update());
      call_.start({});
    }
    credit_ += static_cast<std::int64_t>(std::min<std::uint64_t>(request.credit(), limits::credit_bytes - credit_));
    changed_.notify_one();
  }

  void end_requests() {
    const std::lock_guard lock(mutex_);
    requests_ended_ = true;
    changed_.notify_one();
  }

  /// Gives the error that ended the last view, if one did.
  std::optional<Error> send_views() {
    std::optional<Error> failure;
    while (const std::optional<v1::ViewUpdate> update = next_update()) {
      call_.begin("view", update->dataset(), field_and_step(update->view().field(), update->view().step()));
      view_id_ = update->view_id();
      try {
        send_view(*update);
        failure.reset();
      } catch (...) {
        failure = current_error();
        send_error(*failure);
      }
      call_.end(failure);
    }
    return failure;
  }

 private:
  std::optional<v1::ViewUpdate> next_update() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return waiting_ || requests_ended_; });
    return std::exchange(waiting_, std::nullopt);
  }

  /// Called with the lock, so that nothing of a view starts or goes out once its successor has come.
  void check_current() const {
    if (waiting_) throw Error(ErrorCode::cancelled, "a new view replaced it");
  }

  void start(Job job) {
    const std::lock_guard lock(mutex_);
    check_current();
    call_.start(std::move(job));
  }

  /// Gives nothing after the job's last result.
  std::optional<work::Result> next() {
    std::optional<work::Result> result = call_.next();
    const std::lock_guard lock(mutex_);
    check_current();
    return result;
  }

  void send_view(const v1::ViewUpdate& update) {
    start(planning(update));
    work::Result planned = next().value();
    start(bricks_of(update, planned.plan()));
    v1::ViewResponse response;
    *response.mutable_plan() = std::move(*planned.mutable_plan()->mutable_for_client());
    planned.Clear();
    send(response);
    while (std::optional<work::Result> result = next()) {
      *response.mutable_brick() = std::move(*result->mutable_brick());
      send(response);
    }
    response.mutable_done();
    send_free(response);
  }

  void send(v1::ViewResponse& response) {
    response.set_view_id(view_id_);
    response.clear_cost();
    if (response.ByteSizeLong() <= limits::view_response_bytes) return send_on_credit(response);
    const std::string bytes = response.SerializeAsString();
    for (std::size_t first = 0; first < bytes.size(); first += wire::part_bytes) {
      response.mutable_fragment()->set_data(bytes.substr(first, wire::part_bytes));
      response.mutable_fragment()->set_last(first + wire::part_bytes >= bytes.size());
      send_on_credit(response);
    }
  }

  void send_on_credit(v1::ViewResponse& response) {
    response.set_cost(response.ByteSizeLong() + envelope_bytes);
    {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return credit_ > 0 || waiting_ || requests_ended_; });
      check_current();
      credit_ -= static_cast<std::int64_t>(response.cost());
    }
    respond_(response);
  }

  void send_free(v1::ViewResponse& response) {
    response.set_view_id(view_id_);
    response.clear_cost();
    respond_(response);
  }

  void send_error(const Error& error) {
    call_.start({});
    // A server that stops ends the whole call, so that the client resumes the view on the next one.
    if (error.code() == ErrorCode::cancelled || error.code() == ErrorCode::unavailable) return;
    v1::ViewResponse response;
    *response.mutable_error() = wire::to_wire(Error(error.code(), std::string(error.what()).substr(0, 2000)));
    try {
      send_free(response);
    } catch (const Error&) {
      return;  // The client has gone, which also ends the requests.
    }
  }

  Call& call_;
  const Respond<v1::ViewResponse>& respond_;
  std::uint64_t view_id_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<v1::ViewUpdate> waiting_;
  std::int64_t credit_ = 0;
  bool requests_ended_ = false;
};

}  // namespace

void answer(Call& call, const ReceiveView& receive, const Respond<v1::ViewResponse>& respond) {
  ViewSession session(call, respond);
  std::optional<Error> failure;
  std::thread sender([&] { failure = session.send_views(); });
  for (v1::ViewRequest request; receive(request);) session.receive(request);
  session.end_requests();
  sender.join();
  if (failure) throw Error(*failure);
}

}  // namespace idx::server
