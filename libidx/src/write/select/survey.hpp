#pragma once

// Looking at the values in situ, for value rules and quotas. A rank scans its own patches in cells, which are nodes of
// the template with a block's worth of samples, and at most 32^3.

#include <map>
#include <vector>

#include "write/encode/patch_memory.hpp"
#include "write/plan/job.hpp"
#include "write/plan/patches.hpp"

namespace idx {

/// A place where a value rule holds.
struct Finding {
  Box box;
  int field = 0;  ///< The one to store finely.
  int level = 0;
};

/// The finite values of one component in a rank's part of a cell.
struct Spread {
  std::uint64_t node = 0;  ///< 2^depth plus its number.
  int field = 0;
  int component = 0;
  Range values;
};

struct Survey {
  std::vector<Finding> findings;
  std::vector<Spread> spreads;
};

/// By partition. `memory` is that of `own`. It reads only the fields that a rule or a quota is about.
std::map<std::int64_t, Survey> survey_patches(const std::vector<Patch>& own, const std::vector<PatchMemory>& memory,
                                              const Header& header, const Job& job, int digits);

}  // namespace idx
