// Both ends of the talk between rank 0 and the workers. Only main threads call MPI, as MPI_THREAD_FUNNELED demands.
//
// Rank 0 sends tasks, and at last `dismissed`. A worker sends results, perhaps `stop_requested`, and at last answers
// `dismissed` in kind. Messages between two ranks keep their order, so none is left when MPI ends. Workers wait in
// their sends and rank 0 never does, so the two cannot block each other.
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

enum class Tag : std::uint8_t { parcel, stop_requested, dismissed };

/// A rank that waits inside MPI burns a core, so ranks poll, and sleep the longer the less happens.
class Backoff {
 public:
  std::chrono::microseconds next(bool was_busy) {
    using namespace std::chrono_literals;
    pause_ = was_busy ? 0us : std::clamp(pause_ + pause_ / 4, 50us, 2000us);
    return pause_;
  }

 private:
  std::chrono::microseconds pause_{};
};

struct Message {
  Tag tag = Tag::parcel;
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

std::optional<Message> try_receive() {
  int arrived = 0;
  MPI_Status status;
  MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &arrived, &status);
  if (arrived == 0) return std::nullopt;
  int size = 0;
  MPI_Get_count(&status, MPI_BYTE, &size);
  std::string bytes(size, '\0');
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Irecv(bytes.data(), size, MPI_BYTE, status.MPI_SOURCE, status.MPI_TAG, MPI_COMM_WORLD, &request);
  finish(request);
  return Message{static_cast<Tag>(status.MPI_TAG), unpack(std::move(bytes))};
}

void send_to_rank_0(Tag tag, Parcel parcel = {}) {
  const std::string bytes = pack(std::move(parcel));
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Isend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, 0, static_cast<int>(tag), MPI_COMM_WORLD, &request);
  finish(request);
}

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
    for (int rank = 1; rank <= dispatcher_.workers(); ++rank) start_send(rank, Tag::dismissed, {});
    while (dismissed_ < dispatcher_.workers() || !sends_.empty()) exchange();
  }

 private:
  struct Send {
    std::string bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  void exchange() {
    std::optional<Assignment> task = unsent_.pop(backoff_.next(was_busy_));
    if (task) start_send(task->worker + 1, Tag::parcel, std::move(task->parcel));
    sends_.remove_if([](Send& send) { return has_finished(send.request); });
    std::optional<Message> message = try_receive();
    was_busy_ = task || message;
    if (!message) return;
    switch (message->tag) {
      case Tag::parcel: dispatcher_.finish(std::move(message->parcel)); break;
      case Tag::stop_requested: worker_wants_stop_ = true; break;
      case Tag::dismissed: ++dismissed_; break;
    }
  }

  void start_send(int rank, Tag tag, Parcel parcel) {
    Send& send = sends_.emplace_back(Send{pack(std::move(parcel))});
    MPI_Isend(send.bytes.data(), static_cast<int>(send.bytes.size()), MPI_BYTE, rank, static_cast<int>(tag),
              MPI_COMM_WORLD, &send.request);
  }

  Queue<Assignment> unsent_;
  Dispatcher dispatcher_;
  std::list<Send> sends_;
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
  Backoff backoff;
  bool was_busy = false;
  bool has_asked_to_stop = false;
  while (true) {
    std::optional<Parcel> result = results.pop(backoff.next(was_busy));
    std::optional<Message> message = try_receive();
    was_busy = result || message;
    if (message && message->tag == Tag::dismissed) break;
    if (message) worker.submit(std::move(message->parcel));
    if (result) send_to_rank_0(Tag::parcel, std::move(*result));
    if (stop_requested() && !std::exchange(has_asked_to_stop, true)) send_to_rank_0(Tag::stop_requested);
  }
  interrupt();
  send_to_rank_0(Tag::dismissed);
}

}  // namespace idx::server
