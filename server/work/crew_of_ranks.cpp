// Both ends of the talk between rank 0 and the workers. Only main threads call MPI, as MPI_THREAD_FUNNELED demands.
//
// Rank 0 sends tasks, and at last `dismissed`. A worker sends results, perhaps `stop_requested`, and at last answers
// `dismissed` in kind. Messages between two ranks keep their order, so none is left when MPI ends. Nobody waits in a
// send, so the two cannot block each other. Only parcels of the prompt lane are taken out of turn, or a brick would
// wait behind every piece of a read that is ready.
#include <mpi.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <list>
#include <thread>
#include <utility>

#include "work/crew.hpp"
#include "work/queue.hpp"

namespace idx::server {
namespace {

enum class Tag : std::uint8_t { prompt_parcel, other_parcel, stop_requested, dismissed };

/// A rank that waits inside MPI burns a core, so ranks poll, and sleep the longer the less happens. Some networks
/// move a message only while its sender polls.
class Backoff {
 public:
  std::chrono::microseconds next(bool was_busy, bool is_sending) {
    using namespace std::chrono_literals;
    pause_ = was_busy ? 0us : std::clamp(pause_ + pause_ / 4, 50us, is_sending ? 100us : 2000us);
    return pause_;
  }

 private:
  std::chrono::microseconds pause_{};
};

struct Message {
  Tag tag = Tag::dismissed;
  Parcel parcel{};
};

/// The ticket and the lane go last, so that taking them off moves nothing.
std::string pack(Parcel parcel) {
  parcel.bytes.append(reinterpret_cast<const char*>(&parcel.ticket), sizeof parcel.ticket);
  parcel.bytes.push_back(static_cast<char>(parcel.lane));
  return std::move(parcel.bytes);
}

Parcel unpack(std::string bytes) {
  Parcel parcel{.lane = static_cast<Lane>(bytes.back())};
  const std::size_t size = bytes.size() - 1 - sizeof parcel.ticket;
  std::memcpy(&parcel.ticket, &bytes[size], sizeof parcel.ticket);
  bytes.resize(size);
  parcel.bytes = std::move(bytes);
  return parcel;
}

bool has_finished(MPI_Request& request) {
  int finished = 0;
  MPI_Test(&request, &finished, MPI_STATUS_IGNORE);
  return finished != 0;
}

/// Unlike MPI_Wait, it leaves the core to the threads that build bricks while the other rank is not ready.
void finish(MPI_Request& request) {
  while (!has_finished(request)) std::this_thread::sleep_for(std::chrono::microseconds(20));
}

Message receive(const MPI_Status& probed) {
  int size = 0;
  MPI_Get_count(&probed, MPI_BYTE, &size);
  std::string bytes(size, '\0');
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(bytes.data(), size, MPI_BYTE, probed.MPI_SOURCE, probed.MPI_TAG, MPI_COMM_WORLD, &request);
  finish(request);
  return {static_cast<Tag>(probed.MPI_TAG), unpack(std::move(bytes))};
}

std::optional<MPI_Status> probe(int tag) {
  int arrived = 0;
  MPI_Status status;
  MPI_Iprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &arrived, &status);
  return arrived != 0 ? std::optional(status) : std::nullopt;
}

class Inbox {
 public:
  std::optional<Message> try_receive() {
    const std::optional<MPI_Status> first = probe(MPI_ANY_TAG);
    if (!first) return std::nullopt;
    const bool may_overtake = first->MPI_TAG == static_cast<int>(Tag::other_parcel) && overtaken_ < most_overtaking;
    const std::optional<MPI_Status> prompt = may_overtake ? probe(static_cast<int>(Tag::prompt_parcel)) : std::nullopt;
    overtaken_ = prompt ? overtaken_ + 1 : 0;
    return receive(prompt.value_or(*first));
  }

 private:
  /// So many bricks have about the bytes of one piece, so pictures cannot starve a read.
  static constexpr int most_overtaking = 64;

  int overtaken_ = 0;
};

/// The sends that have started and not finished.
class Outbox {
 public:
  void send(int rank, Tag tag, Parcel parcel = {}) {
    Send& send = sends_.emplace_back(Send{pack(std::move(parcel))});
    MPI_Isend(send.bytes.data(), static_cast<int>(send.bytes.size()), MPI_BYTE, rank, static_cast<int>(tag),
              MPI_COMM_WORLD, &send.request);
  }

  void send(int rank, Parcel parcel) {
    const Tag tag = parcel.lane == Lane::prompt ? Tag::prompt_parcel : Tag::other_parcel;
    send(rank, tag, std::move(parcel));
  }

  /// Moves them on, and tells whether any is left.
  bool is_sending() {
    sends_.remove_if([](Send& send) { return has_finished(send.request); });
    return !sends_.empty();
  }

 private:
  struct Send {
    std::string bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  std::list<Send> sends_;
};

class CrewOfRanks final : public Crew {
 public:
  explicit CrewOfRanks(const Capacity& capacity)
      : dispatcher_(capacity, [this](Assignment task) { unsent_.push(std::move(task)); }) {}

  Dispatcher& dispatcher() override { return dispatcher_; }

  void run(const StopRequested& stop_requested) override {
    while (!stop_requested() && !worker_wants_stop_) exchange();
  }

  void dismiss() override {
    while (unsent_.pop({})) continue;
    for (int rank = 1; rank <= dispatcher_.workers(); ++rank) outbox_.send(rank, Tag::dismissed);
    while (dismissed_ < dispatcher_.workers() || outbox_.is_sending()) exchange();
  }

 private:
  void exchange() {
    std::optional<Assignment> task = unsent_.pop(backoff_.next(was_busy_, outbox_.is_sending()));
    if (task) outbox_.send(task->worker + 1, std::move(task->parcel));
    std::optional<Message> message = inbox_.try_receive();
    was_busy_ = task || message;
    if (!message) return;
    switch (message->tag) {
      case Tag::prompt_parcel:
      case Tag::other_parcel: dispatcher_.finish(std::move(message->parcel)); break;
      case Tag::stop_requested: worker_wants_stop_ = true; break;
      case Tag::dismissed: ++dismissed_; break;
    }
  }

  Queue<Assignment> unsent_;
  Dispatcher dispatcher_;
  Outbox outbox_;
  Inbox inbox_;
  Backoff backoff_;
  bool was_busy_ = false;
  bool worker_wants_stop_ = false;
  int dismissed_ = 0;
};

}  // namespace

std::unique_ptr<Crew> crew_of_ranks(const Capacity& capacity) { return std::make_unique<CrewOfRanks>(capacity); }

void serve_rank_0(int threads, Execute execute, const StopRequested& stop_requested,
                  const std::function<void()>& interrupt) {
  Queue<Parcel> results;
  Worker worker(threads, std::move(execute), [&](Parcel result) { results.push(std::move(result)); });
  Outbox outbox;
  Inbox inbox;
  Backoff backoff;
  bool was_busy = false;
  bool has_asked_to_stop = false;
  while (true) {
    std::optional<Parcel> result = results.pop(backoff.next(was_busy, outbox.is_sending()));
    std::optional<Message> message = inbox.try_receive();
    was_busy = result || message;
    if (message && message->tag == Tag::dismissed) break;
    if (message) worker.submit(std::move(message->parcel));
    if (result) outbox.send(0, std::move(*result));
    if (stop_requested() && !std::exchange(has_asked_to_stop, true)) outbox.send(0, Tag::stop_requested);
  }
  interrupt();
  outbox.send(0, Tag::dismissed);
  while (outbox.is_sending()) std::this_thread::sleep_for(backoff.next(false, true));
}

}  // namespace idx::server
