#pragma once

#include <functional>
#include <span>
#include <vector>

#include "idx/communicator.hpp"
#include "read/parallel/destination.hpp"
#include "read/parallel/plan.hpp"

namespace idx::reading {

/// Carries out one rank's plan.
class Exchange {
 public:
  using Read = std::function<void(const Fetch&, std::span<std::byte>)>;

  /// Local. Takes all the memory that `run` needs. There is a destination for each of this rank's wants.
  Exchange(const PlanInput& input, Communicator& communicator, std::vector<Destination> destinations);

  /// Collective. An error in `read` reaches all ranks before anything of that round is sent.
  void run(const Read& read);

 private:
  ConstSamples fetched(const Round& round, const Piece& piece) const;
  void transfer(const Round& round, const Batch& batch);

  std::vector<std::size_t> sample_bytes_;
  Communicator& communicator_;
  std::vector<Destination> destinations_;
  Plan plan_;
  Bytes fetched_;
  Bytes sent_;
  Bytes received_;
};

}  // namespace idx::reading
