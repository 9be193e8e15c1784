#pragma once

#include <cstdint>
#include <vector>

#include "idx/idx.h"
#include "idx/read.hpp"
#include "idx/writer.hpp"

namespace idx::c {

/// These make a report, unless `handle` is null.
void give_report(idx_report** handle, const std::vector<CommitReport>& commits);
void give_report(idx_report** handle, std::int64_t step, const ReadReport& read);

}  // namespace idx::c
