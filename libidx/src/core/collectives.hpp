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

/// Messages by destination.
using Mail = std::map<int, Bytes>;

/// Communicator::deliver, where an error in `write` or `take` on any rank reaches all. `take` is called until a
/// message is used up, so records for one rank can simply follow each other.
void exchange_mail(Communicator& communicator, const std::function<void(Mail&)>& write,
                   const std::function<void(std::span<const std::byte>&)>& take);

}  // namespace idx
