#include <algorithm>
#include <array>
#include <limits>
#include <string>

#include "idx/error.hpp"
#include "idx/mpi.hpp"

namespace idx {
namespace {

/// MPI counts are ints, so longer transfers go in parts.
constexpr std::size_t most_bytes = std::size_t{1} << 30;
constexpr int transfer_tag = 0;
/// One tag serves all deliveries, since each starts with a reduction that no rank passes before the last has ended.
constexpr int delivery_tag = 1;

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

void finish(std::vector<MPI_Request>& requests) {
  const int status = MPI_Waitall(static_cast<int>(requests.size()), requests.data(), MPI_STATUSES_IGNORE);
  requests.clear();
  check(status, "MPI_Waitall");
}

bool all_done(std::vector<MPI_Request>& requests) {
  int done = 0;
  check(MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE), "MPI_Testall");
  return done != 0;
}

class MpiCommunicator final : public Communicator {
 public:
  explicit MpiCommunicator(MPI_Comm original) {
    check(MPI_Comm_dup(original, &comm_), "MPI_Comm_dup");
    MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN);
    MPI_Comm_rank(comm_, &rank_);
    MPI_Comm_size(comm_, &size_);
  }

  // A writer that is declared in main often outlives MPI_Finalize.
  ~MpiCommunicator() override {
    if (mpi_is_running()) MPI_Comm_free(&comm_);
  }

  MpiCommunicator(const MpiCommunicator&) = delete;
  MpiCommunicator& operator=(const MpiCommunicator&) = delete;

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  void broadcast(Bytes& bytes, int root) override {
    std::uint64_t size = bytes.size();
    check(MPI_Bcast(&size, 1, MPI_UINT64_T, root, comm_), "MPI_Bcast");
    bytes.resize(size);
    in_parts(std::span(bytes),
             [&](std::byte* part, int count) { check(MPI_Bcast(part, count, MPI_BYTE, root, comm_), "MPI_Bcast"); });
  }

  std::vector<Bytes> all_gather(std::span<const std::byte> bytes) override {
    const std::uint64_t own = bytes.size();
    std::vector<std::uint64_t> sizes(size_);
    check(MPI_Allgather(&own, 1, MPI_UINT64_T, sizes.data(), 1, MPI_UINT64_T, comm_), "MPI_Allgather");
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
    Bytes all(total);
    check(MPI_Allgatherv(bytes.data(), counts[rank_], MPI_BYTE, all.data(), counts.data(), offsets.data(), MPI_BYTE,
                         comm_),
          "MPI_Allgatherv");
    std::vector<Bytes> parts;
    parts.reserve(size_);
    for (int rank = 0; rank < size_; ++rank) {
      parts.emplace_back(all.begin() + offsets[rank], all.begin() + offsets[rank] + counts[rank]);
    }
    return parts;
  }

  void reduce(std::span<std::int64_t> values, Reduction reduction) override {
    MPI_Op operation = MPI_SUM;
    if (reduction != Reduction::sum) operation = reduction == Reduction::minimum ? MPI_MIN : MPI_MAX;
    check(MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T, operation, comm_),
          "MPI_Allreduce");
  }

  /// A synchronous send ends only once it is being received. So when all ranks have seen their own sends end, which
  /// a non-blocking barrier tells, nothing is left in flight.
  void deliver(const std::map<int, Bytes>& messages, const std::function<void(const Bytes&)>& receive) override {
    if (minimum(std::ranges::all_of(messages, [](const auto& message) { return message.second.size() <= most_bytes; })
                    ? 1
                    : 0) == 0) {
      throw Error(ErrorCode::unsupported, "a list of patches or ranges exceeds 1 GiB; use more partitions");
    }
    std::vector<MPI_Request> pending;
    for (const auto& [to, bytes] : messages) {
      check(MPI_Issend(bytes.data(), static_cast<int>(bytes.size()), MPI_BYTE, to, delivery_tag, comm_,
                       &pending.emplace_back()),
            "MPI_Issend");
    }
    while (!all_done(pending)) receive_any(receive);
    pending.assign(1, MPI_REQUEST_NULL);
    check(MPI_Ibarrier(comm_, pending.data()), "MPI_Ibarrier");
    while (!all_done(pending)) receive_any(receive);
  }

  void start_send(std::span<const std::byte> bytes, int to) override {
    in_parts(bytes, [&](const std::byte* part, int count) {
      check(MPI_Isend(part, count, MPI_BYTE, to, transfer_tag, comm_, &sends_.emplace_back()), "MPI_Isend");
    });
  }

  void start_receive(std::span<std::byte> bytes, int from) override {
    in_parts(bytes, [&](std::byte* part, int count) {
      check(MPI_Irecv(part, count, MPI_BYTE, from, transfer_tag, comm_, &receives_.emplace_back()), "MPI_Irecv");
    });
  }

  void finish_sends() override { finish(sends_); }
  void finish_receives() override { finish(receives_); }

 private:
  void receive_any(const std::function<void(const Bytes&)>& receive) {
    int found = 0;
    MPI_Status status;
    check(MPI_Iprobe(MPI_ANY_SOURCE, delivery_tag, comm_, &found, &status), "MPI_Iprobe");
    if (found == 0) return;
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    Bytes bytes(size);
    check(MPI_Recv(bytes.data(), size, MPI_BYTE, status.MPI_SOURCE, delivery_tag, comm_, MPI_STATUS_IGNORE),
          "MPI_Recv");
    receive(bytes);
  }

  MPI_Comm comm_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  std::vector<MPI_Request> sends_;
  std::vector<MPI_Request> receives_;
};

}  // namespace

std::shared_ptr<Communicator> mpi_communicator(MPI_Comm communicator) {
  if (!mpi_is_running()) throw Error(ErrorCode::invalid_argument, "MPI is not running; call MPI_Init first");
  if (communicator == MPI_COMM_NULL) throw Error(ErrorCode::invalid_argument, "the communicator is MPI_COMM_NULL");
  return std::make_shared<MpiCommunicator>(communicator);
}

}  // namespace idx
