#pragma once

// Collective calls that are built from a Communicator's own.

#include <functional>
#include <span>
#include <string>

#include "idx/communicator.hpp"

namespace idx {

/// Throws on every rank unless all give the same `description` of `what`.
void check_same(Communicator& communicator, const std::string& what, Bytes description);

/// Runs `work` on rank 0 alone, and gives its result or its error to all.
Bytes from_rank_zero(Communicator& communicator, const std::function<Bytes()>& work);

/// The same for a number.
std::uint64_t number_from_rank_zero(Communicator& communicator, const std::function<std::uint64_t()>& work);

/// Hands the other ranks' non-empty `bytes` to `take` on rank 0, one at a time, so that they need not fit its
/// memory together. An error in `take` reaches all ranks.
void gather_in_turn(Communicator& communicator, std::span<const std::byte> bytes,
                    const std::function<void(std::span<const std::byte>)>& take);

}  // namespace idx
