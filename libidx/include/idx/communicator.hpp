#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <vector>

namespace idx {

using Bytes = std::vector<std::byte>;

enum class Reduction : std::uint8_t { minimum, maximum, sum };

/// The ranks that work together: MPI's (idx/mpi.hpp), or one process. One thread at a time may use it.
class Communicator {
 public:
  virtual ~Communicator() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;

  /// Collective. Every rank ends up with `root`'s bytes.
  virtual void broadcast(Bytes& bytes, int root) = 0;
  /// Collective. Every rank's bytes, in the order of the ranks.
  virtual std::vector<Bytes> all_gather(std::span<const std::byte> bytes) = 0;
  /// Collective. Combines the ranks' values, position by position.
  virtual void reduce(std::span<std::int64_t> values, Reduction reduction) = 0;
  /// Collective. Delivers each rank's `messages`, by destination, to receivers that do not know whom to expect.
  /// `receive` gets them one at a time, in no set order, and must not throw.
  virtual void deliver(const std::map<int, Bytes>& messages, const std::function<void(const Bytes&)>& receive) = 0;

  /// Collective. The least of the ranks' values.
  std::int64_t minimum(std::int64_t value) {
    reduce({&value, 1}, Reduction::minimum);
    return value;
  }

  /// Local. These start a transfer with another rank, and borrow the bytes until the matching finish. Transfers
  /// between two ranks match in order, and both sides give the same size.
  virtual void start_send(std::span<const std::byte> bytes, int to) = 0;
  virtual void start_receive(std::span<std::byte> bytes, int from) = 0;
  virtual void finish_sends() = 0;
  virtual void finish_receives() = 0;
};

std::shared_ptr<Communicator> single_process();

/// Collective. Runs `work`, which must not communicate, on every rank. If it throws on any, every rank throws the
/// same idx::Error: that of the lowest such rank.
void all_or_none(Communicator& communicator, const std::function<void()>& work);

}  // namespace idx
