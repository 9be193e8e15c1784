#pragma once

#include <functional>
#include <span>
#include <vector>

#include "idx/communicator.hpp"
#include "write/patch_memory.hpp"
#include "write/plan.hpp"

namespace idx {

/// Moves samples from the ranks' patches into the aggregators' tiles, round by round. It knows nothing of files.
/// It is kept between steps, since fresh memory is slow to touch.
class Exchange {
 public:
  /// Takes all the memory that the plan needs. The arguments must outlive it.
  Exchange(const Header& header, const Patches& patches, Plan plan, Communicator& communicator);

  const Plan& plan() const { return plan_; }

  /// Collective. `memory` has this rank's patches, in their order. `take` gets each round that this rank aggregates,
  /// with the complete tiles. It must not throw, as other ranks wait for the later rounds.
  void run(const std::vector<PatchMemory>& memory, const std::function<void(const Round&, std::span<std::byte>)>& take);

 private:
  void start_receives(const Round& round);
  void start_sends(const Round& round, const std::vector<PatchMemory>& memory);
  void clear_padding(const Round& round);
  void deposit(const Round& round, const Piece& piece, const PatchMemory& memory);
  void deposit_received(const Round& round);

  const Header& header_;
  Plan plan_;
  Communicator& communicator_;
  int first_own_patch_;
  Bytes tiles_;
  Bytes received_;
  Bytes sent_;
};

}  // namespace idx
