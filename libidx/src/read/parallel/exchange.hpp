#pragma once

#include <functional>
#include <vector>

#include "core/hot_buffer.hpp"
#include "idx/communicator.hpp"
#include "read/parallel/destination.hpp"
#include "read/parallel/plan.hpp"

namespace idx::reading {

/// Carries out one rank's plan.
class Exchange {
 public:
  /// Reads a field's samples into memory: all of them, or if there are parts, as StepReader::read_parts does.
  using Read = std::function<void(int field, const Lattice&, const Samples&, std::span<const Lattice> parts)>;

  /// Local. Takes all the memory that `run` needs. There is a destination for each of this rank's wants.
  Exchange(const PlanInput& input, Communicator& communicator, std::vector<Destination> destinations);

  /// Collective. An error in `read` reaches all ranks before anything of that round is sent.
  void run(const Read& read);

 private:
  Samples buffer_of(const Fetch& fetch) const;
  void read_directly(const Read& read) const;
  void fetch(const Round& round, const Read& read) const;
  ConstSamples fetched(const Round& round, const Piece& piece) const;
  void transfer(const Round& round, const Batch& batch);

  std::vector<std::size_t> sample_bytes_;
  Communicator& communicator_;
  std::vector<Destination> destinations_;
  Plan plan_;
  HotBuffer fetched_;
  HotBuffer sent_;
  HotBuffer received_;
};

}  // namespace idx::reading
