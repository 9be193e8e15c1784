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

  std::int64_t minimum(std::int64_t value) override {
    std::int64_t least = 0;
    check(MPI_Allreduce(&value, &least, 1, MPI_INT64_T, MPI_MIN, comm_), "MPI_Allreduce");
    return least;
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
