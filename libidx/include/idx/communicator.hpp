#pragma once

// The seam between libidx and MPI. One thread at a time may use a communicator. Buffers stay the caller's, and only
// start_send and start_receive borrow them past the call. A failure of MPI itself throws ErrorCode::internal, and only
// on the ranks that see it.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace idx {

using Bytes = std::vector<std::byte>;

enum class Reduction : std::uint8_t { minimum, maximum, sum };

/// What MPI allows a program with threads.
enum class ThreadLevel : std::uint8_t { single, funneled, serialized, multiple };

/// The ranks that work together: MPI's (idx/mpi.hpp), or one process.
class Communicator {
 public:
  virtual ~Communicator() = default;

  /// Local.
  virtual int rank() const = 0;
  virtual int size() const = 0;

  /// Collective. Every rank ends up with `root`'s bytes.
  virtual void broadcast(Bytes& bytes, int root) = 0;
  /// Collective. Every rank's bytes, in the order of the ranks.
  virtual std::vector<Bytes> all_gather(std::span<const std::byte> bytes) = 0;
  /// Collective. Combines the ranks' values, position by position.
  virtual void reduce(std::span<std::int64_t> values, Reduction reduction) = 0;
  /// Collective. Delivers each rank's `messages`, by destination, to receivers that do not know whom to expect.
  /// `receive` gets them one at a time, in no set order, and must neither keep a reference to one nor throw.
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

  /// Local. Only the options `async` and `targets` need the calls from here on. By default the level is `single`, and
  /// the others throw ErrorCode::unsupported.
  virtual ThreadLevel thread_level() const;
  /// Collective. The same ranks, with messages of their own. A `patient` one sleeps while it waits, where MPI would
  /// spin, and so leaves the core to the simulation.
  virtual std::shared_ptr<Communicator> duplicate(bool patient);

  struct Note {
    int from = 0;
    Bytes bytes;
  };
  /// Local. Sends a copy of a short message, to any rank, without waiting. Notes between two ranks stay in order.
  virtual void send_note(std::span<const std::byte> bytes, int to);
  /// Local. The next note that has come, if there is one.
  virtual std::optional<Note> take_note();
  /// Local. Calls `work` again and again whenever this rank waits for another, until it is replaced by an empty one.
  /// `work` may send and take notes, and must not throw.
  virtual void while_waiting(const std::function<void()>& work);
  /// Local. MPI_Finalize calls `work` before it ends anything, unless it was replaced by an empty one or this object is
  /// gone. `work` must not throw. By default this does nothing.
  virtual void before_finalize(const std::function<void()>& /*work*/) {}
};

/// Local. One rank, which needs no MPI.
std::shared_ptr<Communicator> single_process();

/// Collective. Runs `work`, which must not communicate, on every rank. If it throws on any, every rank throws the
/// same idx::Error: that of the lowest such rank.
void all_or_none(Communicator& communicator, const std::function<void()>& work);

}  // namespace idx
