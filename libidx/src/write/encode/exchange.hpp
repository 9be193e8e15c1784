#pragma once

#include <exception>
#include <functional>
#include <span>
#include <vector>

#include "core/hot_buffer.hpp"
#include "idx/communicator.hpp"
#include "write/encode/patch_memory.hpp"
#include "write/plan/plan.hpp"

namespace idx {

/// Moves samples from the ranks' patches into the aggregators' tiles, round by round. It knows nothing of files.
/// It is kept between steps, since fresh memory is slow to touch.
class Exchange {
 public:
  /// The memory of a piece of one of this rank's puts. Pieces come in the plan's order: a round's sends, then its own.
  using Puts = std::function<PatchMemory(const Piece&)>;
  using Take = std::function<void(const Round&, std::span<std::byte>)>;

  /// Takes all the memory that the plan needs. The arguments must outlive it.
  Exchange(const Header& header, const Plan& plan, Communicator& communicator);

  /// Collective. `take` gets each round that this rank aggregates, with the tiles, whose padding is undefined.
  /// Returns the first failure of either function or of a copy. The rank then only sends and receives, as others wait
  /// for the later rounds, and what it sends is worthless.
  [[nodiscard]] std::exception_ptr run(const Puts& puts, const Take& take, CommitTimes& seconds);

 private:
  template <class Work>
  void attempt(const Work& work) {
    try {
      if (!failure_) work();
    } catch (...) {
      failure_ = std::current_exception();
    }
  }
  PatchMemory source(const Piece& piece, const Puts& puts) const {
    return piece.source >= 0 ? puts(piece) : box_memory_[-1 - piece.source];
  }
  void start_receives(const Round& round);
  void start_sends(const Round& round, const Puts& puts);
  void clear_tiles(const Round& round);
  void deposit(const Round& round, const Piece& piece, const PatchMemory& memory);
  void deposit_received(const Round& round);
  void fill_tiles(const Round& round, const Puts& puts, double& exchanging, double& copying);

  const Header& header_;
  const Plan& plan_;
  Communicator& communicator_;
  HotBuffer boxes_;
  std::vector<PatchMemory> box_memory_;
  HotBuffer tiles_;
  HotBuffer received_;
  HotBuffer sent_;
  std::exception_ptr failure_;
};

}  // namespace idx
