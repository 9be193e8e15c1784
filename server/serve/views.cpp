#include <atomic>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "limits.hpp"
#include "serve/call.hpp"
#include "wire/messages.hpp"

namespace idx::server {
namespace {

/// Bricks of one level that lie in one cell of 64 blocks share most of their blocks, and so do the slices through it.
std::uint64_t affinity_of(const Description& description, const PlannedBrick& brick) {
  const int level = std::max(0, brick.level - description.bits_per_block - 6);
  const Index3 size = description.bits.stride(level);
  std::uint64_t sum = level;
  for (int axis = 0; axis < 3; ++axis) sum = sum * 1'000'003 + brick.samples.first[axis] / size[axis];
  return sum;
}

/// A task for each of the plan's bricks that the client does not hold.
Job bricks_of(const Description& description, const v1::ViewUpdate& update, const ViewPlan& plan) {
  std::set<Lattice> held;
  if (update.held().generation() == plan.generation) {
    for (const v1::Lattice& brick : update.held().bricks()) held.insert(wire::from_wire(brick));
  }
  const Field& field = description.field(update.view().field());
  work::Request request;
  request.set_dataset(update.dataset());
  *request.mutable_encoding() = update.encoding();
  *request.mutable_brick()->mutable_field() = wire::to_wire(field);
  request.mutable_brick()->set_step(update.view().step());
  request.mutable_brick()->set_generation(plan.generation);

  std::vector<Task> tasks;
  std::vector<std::int64_t> task_of;  // For each planned brick: its task or, if it is held, its nearest ancestor's.
  for (const PlannedBrick& brick : plan.bricks) {
    const std::int64_t after = brick.parent < 0 ? -1 : task_of[brick.parent];
    const bool is_held = held.contains(brick.samples);
    task_of.push_back(is_held ? after : std::ssize(tasks));
    if (is_held) continue;
    *request.mutable_brick()->mutable_samples() = wire::to_wire(brick.samples);
    tasks.push_back({request.SerializeAsString(), brick.samples.volume() * field.sample_bytes(),
                     affinity_of(description, brick), after});
  }
  const std::int64_t count = std::ssize(tasks);
  return {count, [all = std::move(tasks)](std::int64_t index) { return all[index]; }};
}

/// One thread passes on the client's requests, while another plans and sends the latest view.
class ViewSession {
 public:
  ViewSession(const Call& call, const Respond<v1::ViewResponse>& respond)
      : call_(call), respond_(respond), flow_(call.dispatcher, call.client) {}

  void receive(v1::ViewRequest& request) {
    if (request.has_update()) {
      const std::lock_guard lock(mutex_);
      waiting_ = std::move(*request.mutable_update());
      replaced_ = true;
      flow_.start({});
      changed_.notify_one();
    }
    // Only now, or the old view would spend it.
    flow_.grant(request.credit());
  }

  void end_requests() {
    flow_.waive_credit();
    const std::lock_guard lock(mutex_);
    requests_ended_ = true;
    changed_.notify_one();
  }

  void send_views() {
    while (const std::optional<v1::ViewUpdate> update = next_update()) {
      try {
        send_view(*update);
      } catch (...) {
        if (!send_error(update->view_id(), current_error())) return;
      }
    }
  }

 private:
  std::optional<v1::ViewUpdate> next_update() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return waiting_ || requests_ended_; });
    replaced_ = false;
    return std::exchange(waiting_, std::nullopt);
  }

  /// Plans the view and puts the workers to it. Gives nothing if it has been replaced meanwhile.
  std::optional<v1::ViewPlan> start_view(const v1::ViewUpdate& update) {
    const View view = wire::from_wire(update.view());
    if (view.byte_budget > limits::view_bytes) wire::refuse("the view's budget is too large; ask for at most 8 GiB");
    const std::shared_ptr<Dataset> dataset = call_.datasets.get(update.dataset());
    const ViewPlan plan = dataset->plan(view);
    const Description description = dataset->describe();
    Job job = bricks_of(description, update, plan);
    v1::ViewPlan message = wire::to_wire(plan, description.field(view.field));

    const std::lock_guard lock(mutex_);
    if (replaced_) return std::nullopt;
    flow_.start(std::move(job));
    return message;
  }

  void send_view(const v1::ViewUpdate& update) {
    Results results(call_, "view", update.dataset());
    std::optional<v1::ViewPlan> plan = start_view(update);
    if (!plan) return;
    v1::ViewResponse response;
    response.set_view_id(update.view_id());
    *response.mutable_plan() = std::move(*plan);
    respond_(response);

    while (const auto bytes = flow_.next(call_.abandoned)) {
      work::Result result = results.unpack(*bytes);
      if (result.has_error()) {
        flow_.grant(bytes->size());  // The client is not told of this cost.
        throw wire::from_wire(result.error());
      }
      response.set_cost(bytes->size());
      *response.mutable_brick() = std::move(*result.mutable_brick());
      respond_(response);
    }
    if (replaced_) return;
    response.clear_cost();
    response.mutable_done();
    respond_(response);
  }

  /// False if the client has gone.
  bool send_error(std::uint64_t view_id, const Error& error) {
    flow_.start({});
    log_failure(call_, error);
    v1::ViewResponse response;
    response.set_view_id(view_id);
    *response.mutable_error() = wire::to_wire(error);
    try {
      respond_(response);
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  const Call& call_;
  const Respond<v1::ViewResponse>& respond_;
  Flow flow_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<v1::ViewUpdate> waiting_;
  std::atomic<bool> replaced_ = false;  ///< The view that is being sent has a successor.
  bool requests_ended_ = false;
};

}  // namespace

void answer_views(const Call& call, const std::function<bool(v1::ViewRequest&)>& receive,
                  const Respond<v1::ViewResponse>& respond) {
  ViewSession session(call, respond);
  std::thread sender([&] { session.send_views(); });
  for (v1::ViewRequest request; receive(request);) session.receive(request);
  session.end_requests();
  sender.join();
}

}  // namespace idx::server
