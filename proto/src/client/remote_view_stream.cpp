#include "client/remote_view_stream.hpp"

#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>

#include "client/credit_window.hpp"
#include "wire/messages.hpp"
#include "wire/samples.hpp"

namespace idx::client {

using namespace wire;
namespace {

// Keeps an update under the server's limit on requests. A brick that is left out is only sent again.
constexpr int most_held_bricks = 40'000;

/// Turns responses into events, and checks each brick against its plan, so that callers can rely on their sizes.
class EventDecoder {
 public:
  /// Gives nothing for a response from a later release.
  std::optional<ViewEvent> decode(const v1::ViewResponse& response) {
    const auto event = [&](auto content) {
      return ViewEvent{response.view_id(), std::move(content), response.ByteSizeLong()};
    };
    switch (response.content_case()) {
      case v1::ViewResponse::kPlan: return event(decode_plan(response));
      case v1::ViewResponse::kBrick: return event(decode_brick(response));
      case v1::ViewResponse::kDone: return event(ViewDone{});
      case v1::ViewResponse::kError: return event(from_wire(response.error()));
      case v1::ViewResponse::kFragment: refuse("a brick is larger than 3 MiB");
      case v1::ViewResponse::CONTENT_NOT_SET: break;
    }
    return std::nullopt;
  }

 private:
  ViewPlan decode_plan(const v1::ViewResponse& response) {
    ViewPlan plan = from_wire(response.plan());
    view_id_ = response.view_id();
    field_ = from_wire(response.plan().field());
    generation_ = plan.generation;
    planned_.clear();
    for (const PlannedBrick& brick : plan.bricks) planned_.insert(brick.samples);
    return plan;
  }

  Brick decode_brick(const v1::ViewResponse& response) const {
    const v1::Brick& brick = response.brick();
    if (response.view_id() != view_id_ || brick.generation() != generation_ ||
        !planned_.contains(from_wire(brick.samples()))) {
      refuse("a brick is not in its view's plan");
    }
    return from_wire(brick, field_);
  }

  std::uint64_t view_id_ = 0;
  Field field_;
  Generation generation_ = 0;
  std::set<Lattice> planned_;
};

/// `next` reads from the call. A thread writes to it, so that `update` never waits for the network.
class RemoteViewStream final : public ViewStream {
 public:
  RemoteViewStream(std::shared_ptr<Connection> connection, std::string dataset)
      : connection_(std::move(connection)),
        dataset_(std::move(dataset)),
        context_(connection_->new_context()),
        call_(connection_->stub().StreamViews(context_.get())),
        sender_([this] { send_requests(); }) {}

  ~RemoteViewStream() override {
    close();
    if (sender_.joinable()) sender_.join();
  }

  std::uint64_t update(const View& view, const HeldBricks& held) override {
    v1::ViewUpdate message;
    message.set_dataset(dataset_);
    *message.mutable_view() = to_wire(view);
    *message.mutable_held() = to_wire(held);
    *message.mutable_encoding() = shuffled_zstd();
    auto& bricks = *message.mutable_held()->mutable_bricks();
    while (bricks.size() > most_held_bricks) bricks.RemoveLast();

    const std::lock_guard lock(mutex_);
    message.set_view_id(++latest_id_);
    unsent_ = std::move(message);
    changed_.notify_one();
    return latest_id_;
  }

  std::optional<ViewEvent> next() override {
    v1::ViewResponse response;
    while (!failure_ && !is_closed()) {
      if (!call_->Read(&response)) {
        finish();
      } else if (consume(response)) {
        if (auto event = connection_->checked([&] { return decoder_.decode(response); })) return event;
      }
    }
    if (is_closed()) return std::nullopt;
    throw Error(*failure_);
  }

  void close() override {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_one();
    context_->TryCancel();
  }

 private:
  bool is_closed() {
    const std::lock_guard lock(mutex_);
    return closed_;
  }

  /// Gives the response's cost back, and tells whether it belongs to the latest view.
  bool consume(const v1::ViewResponse& response) {
    const std::lock_guard lock(mutex_);
    window_.consume(response.cost());
    changed_.notify_one();
    return response.view_id() == latest_id_;
  }

  /// Waits for something to send. Of several updates, only the last goes out.
  std::optional<v1::ViewRequest> next_request() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return closed_ || ended_ || unsent_ || window_.has_credit(); });
    if (closed_ || ended_) return std::nullopt;
    v1::ViewRequest request;
    request.set_credit(window_.take_credit());
    if (unsent_) *request.mutable_update() = std::move(*unsent_);
    unsent_.reset();
    return request;
  }

  void send_requests() {
    while (const auto request = next_request()) {
      if (!call_->Write(*request)) return;  // The read fails too, and reports it.
    }
  }

  void finish() {
    {
      const std::lock_guard lock(mutex_);
      ended_ = true;
      changed_.notify_one();
    }
    sender_.join();  // gRPC allows no write during Finish.
    call_->WritesDone();
    failure_ = connection_->failure(call_->Finish(), *context_);
  }

  std::shared_ptr<Connection> connection_;
  std::string dataset_;
  std::unique_ptr<grpc::ClientContext> context_;
  std::unique_ptr<grpc::ClientReaderWriter<v1::ViewRequest, v1::ViewResponse>> call_;

  // Only `next` uses these.
  EventDecoder decoder_;
  std::optional<Error> failure_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t latest_id_ = 0;
  std::optional<v1::ViewUpdate> unsent_;
  CreditWindow window_;
  bool closed_ = false;  ///< By the caller.
  bool ended_ = false;   ///< By the server or the network.

  std::thread sender_;
};

}  // namespace

std::unique_ptr<ViewStream> open_remote_view_stream(std::shared_ptr<Connection> connection, std::string dataset) {
  return std::make_unique<RemoteViewStream>(std::move(connection), std::move(dataset));
}

}  // namespace idx::client
