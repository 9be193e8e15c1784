#pragma once

// Joining the results of work that was shared out. These touch only their arguments, and throw only where they say so.

#include "idx/error.hpp"
#include "idx/find.hpp"
#include "idx/read.hpp"

namespace idx {

/// For a read that is done in pieces: adds up the counts, and keeps the first warning of each kind. Throws
/// ErrorCode::stale if the pieces come from different generations.
void add_report(ReadReport& total, const ReadReport& piece);

/// For a search that is done step by step, in rising order: adds one step's result. Once `total` is truncated, the
/// later steps need not be searched.
void add_result(FindResult& total, const FindResult& step, const FindRequest& request);

/// The result for a step whose search failed: a warning, if all steps were asked for and this one merely is not
/// there. Otherwise it throws the error.
FindResult left_out(const Error& error, const FindRequest& request);

}  // namespace idx
