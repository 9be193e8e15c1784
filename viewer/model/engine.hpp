#pragma once

#include <cstdint>

#include "idx/source.hpp"
#include "model/budgets.hpp"
#include "model/state/state.hpp"

namespace idx::viewer {

class Mailbox;

/// What the budgets are spent on.
struct Shares {
  std::uint64_t block_bytes;  ///< Local files' decoded blocks.
  std::uint64_t brick_bytes;
  std::uint64_t gpu_bytes;  ///< One set of textures.
};

Shares shares_of(const Budgets& budgets);

/// Describes the source, which may throw, and then works on the mailbox's orders until that is closed.
void run_engine(Mailbox& mailbox, Source& source, const SourceAddress& address, const Budgets& budgets);

}  // namespace idx::viewer
