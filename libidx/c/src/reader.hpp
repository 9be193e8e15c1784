#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "handles.hpp"
#include "idx/parallel_read.hpp"
#include "ranks.hpp"

namespace idx::c {

/// What was asked for since the last perform.
struct ReadDraft {
  std::vector<std::function<void(ParallelRead&)>> gets;
  Mistake mistake;
};

struct ReaderState final : Object {
  static constexpr const char* kind = "reader";

  ReaderState(const std::string& path, const Ranks& given) : ranks(given), reader(path, given.communicator) {}

  Ranks ranks;
  ParallelReader reader;
  ReadSetup setup;
  ReadDraft draft;
  std::map<std::int64_t, StepSummary> summaries;  ///< Kept, since queries give pointers into them.
};

}  // namespace idx::c
