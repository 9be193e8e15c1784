#pragma once

// The plan of a parallel read. Making it takes no MPI and no files.

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "format/blocking.hpp"

namespace idx::reading {

/// Samples of a field that a rank asks for. There is at least one.
struct Want {
  int rank = 0;
  int field = 0;
  Lattice samples{};
  /// Whether a read can scatter straight into its array. As wide as the rest, since padding must not travel.
  std::int64_t takes_reads = 0;
};

/// The same on all ranks.
struct PlanInput {
  Blocking blocking;
  std::vector<std::size_t> sample_bytes;  ///< Of each field.
  std::vector<Want> wants;                ///< In the order of the ranks.
  int ranks = 1;
  std::uint64_t memory_limit = 0;
};

/// One read from the dataset. No other, on any rank, touches its blocks.
struct Fetch {
  int field = 0;
  Lattice samples{};
  std::size_t offset = 0;  ///< In the round's buffer.
  /// Whether it is a single piece, for this rank, that goes straight to its destination and takes no room in the
  /// buffer.
  bool is_direct = false;
};

/// The samples that a want gets from a fetch.
struct Piece {
  int want = 0;   ///< Among the wants of the rank that gets the piece.
  int fetch = 0;  ///< Among the round's fetches. Only for the rank that makes them.
  Lattice samples{};
  std::size_t bytes = 0;
};

struct Message {
  int rank = 0;  ///< The other one.
  std::size_t bytes = 0;
  std::vector<Piece> pieces{};
};

/// Messages that are under way together.
struct Batch {
  std::vector<Message> sends;
  std::vector<Message> receives;
};

struct Round {
  std::vector<Fetch> fetches;
  std::vector<Piece> own;  ///< What this rank wants of its own fetches.
  std::vector<Batch> batches;
};

/// One rank's work. All ranks have the same number of rounds.
struct Plan {
  std::vector<Round> rounds;
  /// The sizes of the three buffers. Together they are within the memory limit.
  std::size_t fetch_bytes = 0;
  std::size_t send_bytes = 0;
  std::size_t receive_bytes = 0;
};

/// Throws if the memory limit is too small, and names the least that works.
Plan make_plan(const PlanInput& input, int rank);

}  // namespace idx::reading
