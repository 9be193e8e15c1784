#pragma once

#include "idx/read.hpp"

namespace idx {

/// For a read that is done in pieces: adds up the counts, and keeps the first warning of each kind. Throws
/// ErrorCode::stale if the pieces come from different generations.
void add_report(ReadReport& total, const ReadReport& piece);

}  // namespace idx
