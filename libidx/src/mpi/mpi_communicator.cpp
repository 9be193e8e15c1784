// The collectives here are MPI's non-blocking ones, since only between two tests of a request can a rank sleep or do
// other work, and since a blocking collective on one rank would not match a non-blocking one on another.

#include <algorithm>
#include <array>
#include <chrono>
#include <limits>
#include <list>
#include <string>
#include <thread>
#include <utility>

#include "idx/error.hpp"
#include "idx/mpi.hpp"

namespace idx {
namespace {

using Clock = std::chrono::steady_clock;

/// MPI counts are ints, so longer transfers go in parts.
constexpr std::size_t most_bytes = std::size_t{1} << 30;
/// Memory may run out on one rank alone. From this size on, that is likely enough to be worth a reduction.
constexpr std::size_t least_agreed_bytes = std::size_t{64} << 10;
constexpr int transfer_tag = 0;
/// One tag serves all deliveries, since each starts with a reduction that no rank passes before the last has ended.
constexpr int delivery_tag = 1;
constexpr int note_tag = 2;

/// A test may advance a collective by just one of its stages.
constexpr int tests_between_naps = 8;
/// A nap is this part of the wait so far, which bounds what it adds to the wait.
constexpr int naps_in_wait = 8;
constexpr Clock::duration shortest_nap = std::chrono::microseconds(20);
constexpr Clock::duration longest_nap = std::chrono::milliseconds(2);
constexpr Clock::duration longest_nap_with_work = std::chrono::microseconds(100);

void check(int status, const char* call) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw Error(ErrorCode::internal, std::string(call) + " failed: " + text.data());
}

bool mpi_is_running() {
  int initialized = 0;
  int finalized = 0;
  MPI_Initialized(&initialized);
  MPI_Finalized(&finalized);
  return initialized != 0 && finalized == 0;
}

template <class Byte, class Transfer>
void in_parts(std::span<Byte> bytes, const Transfer& transfer) {
  for (std::size_t done = 0; done < bytes.size(); done += most_bytes) {
    transfer(bytes.data() + done, static_cast<int>(std::min(most_bytes, bytes.size() - done)));
  }
}

bool all_done(std::span<MPI_Request> requests) {
  int done = 0;
  check(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE), "MPI_Testall");
  return done != 0;
}

/// MPI_Finalize first of all deletes the attributes of MPI_COMM_SELF, and MPI still works while it does.
class FinalizeHook {
 public:
  explicit FinalizeHook(std::function<void()> work) : work_(std::move(work)) {
    check(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key_, nullptr), "MPI_Comm_create_keyval");
    check(MPI_Comm_set_attr(MPI_COMM_SELF, key_, this), "MPI_Comm_set_attr");
  }

  ~FinalizeHook() {
    if (!std::exchange(work_, {})) return;
    MPI_Comm_delete_attr(MPI_COMM_SELF, key_);
    MPI_Comm_free_keyval(&key_);
  }

  FinalizeHook(const FinalizeHook&) = delete;
  FinalizeHook& operator=(const FinalizeHook&) = delete;

 private:
  static int on_delete(MPI_Comm /*comm*/, int /*key*/, void* hook, void* /*extra*/) {
    if (const auto work = std::exchange(static_cast<FinalizeHook*>(hook)->work_, {})) work();
    return MPI_SUCCESS;
  }

  std::function<void()> work_;
  int key_ = MPI_KEYVAL_INVALID;
};

class MpiCommunicator final : public Communicator {
 public:
  MpiCommunicator(MPI_Comm original, bool patient) : patient_(patient) {
    check(MPI_Comm_dup(original, &comm_), "MPI_Comm_dup");
    MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
    MPI_Comm_rank(comm_, &rank_);
    MPI_Comm_size(comm_, &size_);
    MPI_Query_thread(&thread_level_);
  }

  // A writer that is declared in main often outlives MPI_Finalize.
  ~MpiCommunicator() override {
    if (!mpi_is_running()) return;
    for (SentNote& note : notes_) MPI_Wait(&note.request, MPI_STATUS_IGNORE);
    MPI_Comm_free(&comm_);
  }

  MpiCommunicator(const MpiCommunicator&) = delete;
  MpiCommunicator& operator=(const MpiCommunicator&) = delete;

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  void broadcast(Bytes& bytes, int root) override {
    std::uint64_t size = bytes.size();
    run("MPI_Ibcast", MPI_Ibcast, &size, 1, MPI_UINT64_T, root);
    make_room(size, [&] { bytes.resize(size); });
    in_parts(std::span(bytes),
             [&](std::byte* part, int count) { run("MPI_Ibcast", MPI_Ibcast, part, count, MPI_BYTE, root); });
  }

  std::vector<Bytes> all_gather(std::span<const std::byte> bytes) override {
    const std::uint64_t own = bytes.size();
    std::vector<std::uint64_t> sizes(size_);
    run("MPI_Iallgather", MPI_Iallgather, &own, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T);
    std::vector<int> counts;
    std::vector<int> offsets;
    std::uint64_t total = 0;
    for (const std::uint64_t size : sizes) {
      counts.push_back(static_cast<int>(size));
      offsets.push_back(static_cast<int>(total));
      total += size;
    }
    if (total > std::numeric_limits<int>::max()) {
      throw Error(ErrorCode::unsupported, "the ranks' descriptions of their data exceed 2 GiB together");
    }
    Bytes all;
    std::vector<Bytes> parts;
    make_room(total, [&] {
      all.resize(total);
      parts = std::vector<Bytes>(sizes.begin(), sizes.end());
    });
    run("MPI_Iallgatherv", MPI_Iallgatherv, bytes.data(), counts[rank_], MPI_BYTE, all.data(), counts.data(),
        offsets.data(), MPI_BYTE);
    for (int rank = 0; rank < size_; ++rank)
      std::copy_n(all.begin() + offsets[rank], counts[rank], parts[rank].begin());
    return parts;
  }

  void reduce(std::span<std::int64_t> values, Reduction reduction) override {
    MPI_Op operation = MPI_SUM;
    if (reduction != Reduction::sum) operation = reduction == Reduction::minimum ? MPI_MIN : MPI_MAX;
    run("MPI_Iallreduce", MPI_Iallreduce, MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T,
        operation);
  }

  /// A synchronous send ends only once it is being received. So when all ranks have seen their own sends end, which
  /// a non-blocking barrier tells, nothing is left in flight.
  void deliver(const std::map<int, Bytes>& messages, const std::function<void(const Bytes&)>& receive) override {
    std::int64_t longest = 0;
    for (const auto& [to, bytes] : messages) longest = std::max<std::int64_t>(longest, std::ssize(bytes));
    reduce({&longest, 1}, Reduction::maximum);
    if (std::cmp_greater(longest, most_bytes)) {
      throw Error(ErrorCode::unsupported, "a list of patches or ranges exceeds 1 GiB; use more partitions");
    }
    Note message;
    make_room(longest, [&] { message.bytes.reserve(longest); });
    std::vector<MPI_Request> pending;
    for (const auto& [to, bytes] : messages) {
      check(MPI_Issend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, to, delivery_tag, comm_,
                       &pending.emplace_back()),
            "MPI_Issend");
    }
    const auto receive_and_test = [&] {
      while (receive_any(delivery_tag, message)) receive(message.bytes);
      return all_done(pending);
    };
    wait_until(receive_and_test);
    pending.assign(1, MPI_REQUEST_NULL);
    check(MPI_Ibarrier(comm_, pending.data()), "MPI_Ibarrier");
    wait_until(receive_and_test);
  }

  void start_send(std::span<const std::byte> bytes, int to) override {
    in_parts(bytes, [&](const std::byte* part, int count) {
      check(MPI_Isend(part, count, MPI_BYTE, to, transfer_tag, comm(), &sends_.emplace_back()), "MPI_Isend");
    });
  }

  void start_receive(std::span<std::byte> bytes, int from) override {
    in_parts(bytes, [&](std::byte* part, int count) {
      check(MPI_Irecv(part, count, MPI_BYTE, from, transfer_tag, comm(), &receives_.emplace_back()), "MPI_Irecv");
    });
  }

  void finish_sends() override { finish(std::exchange(sends_, {})); }
  void finish_receives() override { finish(std::exchange(receives_, {})); }

  ThreadLevel thread_level() const override {
    if (thread_level_ >= MPI_THREAD_MULTIPLE) return ThreadLevel::multiple;
    if (thread_level_ >= MPI_THREAD_SERIALIZED) return ThreadLevel::serialized;
    return thread_level_ >= MPI_THREAD_FUNNELED ? ThreadLevel::funneled : ThreadLevel::single;
  }

  std::shared_ptr<Communicator> duplicate(bool patient) override {
    return std::make_shared<MpiCommunicator>(comm(), patient);
  }

  void send_note(std::span<const std::byte> bytes, int to) override {
    SentNote& note = notes_.emplace_back(SentNote{{bytes.begin(), bytes.end()}});
    check(MPI_Isend(note.bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, to, note_tag, comm(), &note.request),
          "MPI_Isend");
    forget_sent_notes();
  }

  std::optional<Note> take_note() override {
    Note note;
    return receive_any(note_tag, note) ? std::optional(std::move(note)) : std::nullopt;
  }

  void while_waiting(const std::function<void()>& work) override { work_ = work; }

  void before_finalize(const std::function<void()>& work) override {
    hook_ = work ? std::make_unique<FinalizeHook>(work) : nullptr;
  }

 private:
  struct SentNote {
    Bytes bytes;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  /// MPI would abort the program.
  MPI_Comm comm() const {
    if (mpi_is_running()) return comm_;
    throw Error(ErrorCode::invalid_argument, "MPI has ended; call libidx, and close its writers, before MPI_Finalize");
  }

  /// Collective. Runs `allocate`, which takes about `bytes` on every rank.
  void make_room(std::uint64_t bytes, const std::function<void()>& allocate) {
    if (bytes < least_agreed_bytes) return allocate();
    all_or_none(*this, allocate);
  }

  void forget_sent_notes() {
    notes_.remove_if([](SentNote& note) { return all_done({&note.request, 1}); });
  }

  template <class Done>
  void wait_until(const Done& done) {
    const Clock::time_point start = Clock::now();
    for (std::int64_t tests = 1; !done(); ++tests) {
      if (work_) work_();
      if (!patient_ || tests % tests_between_naps != 0) continue;
      std::this_thread::sleep_for(
          std::clamp((Clock::now() - start) / naps_in_wait, shortest_nap, work_ ? longest_nap_with_work : longest_nap));
    }
  }

  void finish(std::vector<MPI_Request> requests) {
    if (patient_ || work_) {
      wait_until([&] { return all_done(requests); });
    } else {
      check(MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE), "MPI_Waitall");
    }
    forget_sent_notes();
  }

  /// Starts a collective, and waits for it.
  template <class Call, class... Arguments>
  void run(const char* name, const Call& call, Arguments... arguments) {
    MPI_Request request = MPI_REQUEST_NULL;
    check(call(arguments..., comm(), &request), name);
    finish({request});
  }

  /// `work_` calls this, so it must not wait in a way that calls `work_`. The sender is under way already.
  bool receive_any(int tag, Note& note) {
    int found = 0;
    MPI_Status status;
    check(MPI_Iprobe(MPI_ANY_SOURCE, tag, comm(), &found, &status), "MPI_Iprobe");
    if (found == 0) return false;
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    note.from = status.MPI_SOURCE;
    note.bytes.resize(size);
    check(MPI_Recv(note.bytes.data(), size, MPI_BYTE, note.from, tag, comm_, MPI_STATUS_IGNORE), "MPI_Recv");
    return true;
  }

  bool patient_;
  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  int thread_level_ = MPI_THREAD_SINGLE;
  std::vector<MPI_Request> sends_;
  std::vector<MPI_Request> receives_;
  std::list<SentNote> notes_;
  std::function<void()> work_;
  std::unique_ptr<FinalizeHook> hook_;
};

}  // namespace

std::shared_ptr<Communicator> mpi_communicator(MPI_Comm communicator) {
  if (!mpi_is_running()) throw Error(ErrorCode::invalid_argument, "MPI is not running; call MPI_Init first");
  if (communicator == MPI_COMM_NULL) throw Error(ErrorCode::invalid_argument, "the communicator is MPI_COMM_NULL");
  int joins_groups = 0;
  check(MPI_Comm_test_inter(communicator, &joins_groups), "MPI_Comm_test_inter");
  if (joins_groups != 0)
    throw Error(ErrorCode::invalid_argument, "the communicator joins two groups; give an intracommunicator");
  return std::make_shared<MpiCommunicator>(communicator, /*patient=*/false);
}

}  // namespace idx
