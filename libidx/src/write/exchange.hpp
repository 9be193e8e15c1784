#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/hot_buffer.hpp"
#include "idx/communicator.hpp"
#include "write/patch_memory.hpp"
#include "write/plan.hpp"

namespace idx {

/// Moves samples from the ranks' patches into the aggregators' tiles, round by round. It knows nothing of files.
/// It is kept between steps, since fresh memory is slow to touch.
class Exchange {
 public:
  using Take = std::function<void(const Round&, std::span<std::byte>)>;

  /// Takes all the memory that the plan needs. The header and the communicator must outlive it.
  Exchange(const Header& header, Plan plan, Communicator& communicator);

  const Plan& plan() const { return plan_; }

  /// Collective. `puts` are this rank's patches. `take` gets each round that this rank aggregates, with the complete
  /// tiles. It must not throw, as other ranks wait for the later rounds.
  void run(const std::vector<PatchMemory>& puts, const Take& take, CommitTimes& seconds);

 private:
  const PatchMemory& source(const Piece& piece, const std::vector<PatchMemory>& puts) const {
    return piece.source >= 0 ? puts[piece.source] : box_memory_[-1 - piece.source];
  }
  void start_receives(const Round& round);
  void start_sends(const Round& round, const std::vector<PatchMemory>& puts);
  void clear_padding(const Round& round);
  void deposit(const Round& round, const Piece& piece, const PatchMemory& memory);
  void deposit_received(const Round& round);
  void fill_tiles(const Round& round, const std::vector<PatchMemory>& puts, double& exchanging, double& copying);

  const Header& header_;
  Plan plan_;
  Communicator& communicator_;
  HotBuffer boxes_;
  std::vector<PatchMemory> box_memory_;
  HotBuffer tiles_;
  HotBuffer received_;
  HotBuffer sent_;
};

}  // namespace idx
