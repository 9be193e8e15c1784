#include "client/remote_streams.hpp"

#include <condition_variable>
#include <map>
#include <mutex>
#include <thread>

#include "client/credit_window.hpp"
#include "client/lasting_call.hpp"
#include "client/view_progress.hpp"
#include "wire/messages.hpp"
#include "wire/samples.hpp"

namespace idx::client {
namespace {

// Keeps an update under the server's limit on requests. A brick that is left out is only sent again.
constexpr int most_held_bricks = 65'536;
// Likewise for a watch. A step takes at most 33 bytes.
constexpr std::size_t most_known_steps = 100'000;
constexpr std::int64_t no_step = INT64_MIN;

/// `next` makes the call and reads from it. A thread writes to it, so that `update` never waits for the network.
class RemoteViewStream final : public ViewStream {
 public:
  RemoteViewStream(std::shared_ptr<Connection> connection, std::string dataset)
      : dataset_(std::move(dataset)), call_(std::move(connection)) {}

  ~RemoteViewStream() override {
    call_.close();
    stop_sender();
  }

  std::uint64_t update(const View& view, const HeldBricks& held) override {
    v1::ViewUpdate message;
    message.set_dataset(dataset_);
    *message.mutable_view() = wire::to_wire(view);
    *message.mutable_held() = wire::to_wire(held);
    *message.mutable_encoding() = wire::shuffled_zstd();

    const std::lock_guard lock(mutex_);
    message.set_view_id(latest_.view_id() + 1);
    latest_ = std::move(message);
    unsent_ = true;
    changed_.notify_one();
    return latest_.view_id();
  }

  std::optional<ViewEvent> next() override {
    if (failure_) throw Error(*failure_);
    v1::ViewResponse response;
    while (!call_.is_closed() && (stream_ || begin_call())) {
      try {
        grpc::ByteBuffer bytes;
        if (!stream_->Read(&bytes)) {
          end_call();
          continue;
        }
        call_->parse(bytes, response);
        if (!consume(response)) continue;
        if (auto event = call_->checked([&] { return progress_.decode(response); })) return event;
      } catch (const Error& error) {
        failure_ = error;
        throw;
      }
    }
    return std::nullopt;
  }

  void close() override { call_.close(); }

 private:
  bool begin_call() {
    if (!call_.renew()) return false;
    stream_ = call_->start_views();
    const std::lock_guard lock(mutex_);
    unsent_ = latest_.view_id() != 0 && progress_.resume(latest_);
    window_.restart();
    sending_ = true;
    sender_ = std::thread([this] { send_requests(); });
    return true;
  }

  void end_call() {
    stop_sender();  // gRPC allows no write during Finish.
    stream_->WritesDone();
    const grpc::Status status = stream_->Finish();
    stream_.reset();
    call_.ended(status);
  }

  /// Gives the response's cost back, and tells whether it belongs to the latest view.
  bool consume(const v1::ViewResponse& response) {
    const std::lock_guard lock(mutex_);
    window_.consume(response.cost(), Clock::now(), call_.link().round_trip());
    if (response.has_done() || response.has_error()) window_.pause();
    changed_.notify_one();
    return response.view_id() == latest_.view_id();
  }

  /// Waits for something to send. Of several updates, only the last goes out.
  std::optional<v1::ViewRequest> next_request() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !sending_ || unsent_ || window_.has_credit(); });
    if (!sending_) return std::nullopt;
    v1::ViewRequest request;
    request.set_credit(window_.take_credit());
    if (std::exchange(unsent_, false)) {
      *request.mutable_update() = latest_;
      auto& bricks = *request.mutable_update()->mutable_held()->mutable_bricks();
      while (bricks.size() > most_held_bricks) bricks.RemoveLast();
    }
    return request;
  }

  void send_requests() {
    while (const auto request = next_request()) {
      if (!stream_->Write(*request)) return;  // The read fails too, and reports it.
    }
  }

  void stop_sender() {
    {
      const std::lock_guard lock(mutex_);
      sending_ = false;
      changed_.notify_one();
    }
    if (sender_.joinable()) sender_.join();
  }

  std::string dataset_;
  LastingCall call_;
  std::unique_ptr<ViewsStream> stream_;

  // Only `next` uses these.
  ViewProgress progress_;
  std::optional<Error> failure_;

  std::mutex mutex_;
  std::condition_variable changed_;
  v1::ViewUpdate latest_;
  bool unsent_ = false;
  bool sending_ = false;
  CreditWindow window_;

  std::thread sender_;
};

class RemoteWatch final : public Watch {
 public:
  RemoteWatch(std::shared_ptr<Connection> connection, std::string dataset, const std::vector<StepEntry>& known)
      : dataset_(std::move(dataset)), call_(std::move(connection)) {
    remember({.committed = known});
  }

  std::optional<StepChanges> next() override {
    v1::StepChanges response;
    while (!call_.is_closed() && (stream_ || begin_call())) {
      grpc::ByteBuffer bytes;
      if (!stream_->Read(&bytes)) {
        const grpc::Status status = stream_->Finish();
        stream_.reset();
        call_.ended(status);
        continue;
      }
      call_->parse(bytes, response);
      if (StepChanges changes = news_in(call_->checked([&] { return wire::from_wire(response); })); !changes.empty()) {
        remember(changes);
        return changes;
      }
    }
    return std::nullopt;
  }

  void close() override { call_.close(); }

 private:
  bool begin_call() {
    if (!call_.renew()) return false;
    v1::WatchRequest request;
    request.set_dataset(dataset_);
    listed_.reset();
    if (known_.size() <= most_known_steps) {
      for (const auto& [number, step] : known_) *request.add_known() = wire::to_wire(step);
    } else {
      request.add_known()->set_number(no_step);
      listed_.emplace();
    }
    stream_ = call_->start("Watch", request);
    return true;
  }

  /// A watch that knows too many steps to name them claims to know just one, which does not exist. The server then
  /// lists all steps, in parts, and the last part drops that one.
  StepChanges news_in(StepChanges changes) {
    if (!listed_) return changes;
    listed_->insert(listed_->end(), changes.committed.begin(), changes.committed.end());
    if (changes.dropped.empty()) return {};
    std::vector<StepEntry> known;
    known.reserve(known_.size());
    for (const auto& [number, step] : known_) known.push_back(step);
    changes = changes_between(known, *listed_);
    listed_.reset();
    return changes;
  }

  void remember(const StepChanges& changes) {
    for (const StepEntry& step : changes.committed) known_[step.number] = step;
    for (const StepEntry& step : changes.replaced) known_[step.number] = step;
    for (const std::int64_t number : changes.dropped) known_.erase(number);
  }

  std::string dataset_;
  LastingCall call_;
  std::unique_ptr<ResponseStream> stream_;
  std::map<std::int64_t, StepEntry> known_;
  std::optional<std::vector<StepEntry>> listed_;  ///< While the server lists all steps.
};

}  // namespace

std::unique_ptr<ViewStream> open_remote_view_stream(std::shared_ptr<Connection> connection, std::string dataset) {
  return std::make_unique<RemoteViewStream>(std::move(connection), std::move(dataset));
}

std::unique_ptr<Watch> open_remote_watch(std::shared_ptr<Connection> connection, std::string dataset,
                                         const std::vector<StepEntry>& known) {
  return std::make_unique<RemoteWatch>(std::move(connection), std::move(dataset), known);
}

}  // namespace idx::client
