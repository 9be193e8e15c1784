#pragma once

// What is on disk, learnt from directory listings. A sparse dataset has far too many possible files to try each.

#include <string>
#include <vector>

#include "format/file_names.hpp"
#include "idx/storage.hpp"

namespace idx {

/// The numbers, up to `last_block` and in rising order, for which `start` + names.name(number) exists.
std::vector<BlockNumber> stored_files(Storage& storage, const std::string& start, const FileTemplate& names,
                                      BlockNumber last_block);

/// The steps, in rising order, for which something starts with `start` + time.expand(step).
std::vector<std::int64_t> stored_steps(Storage& storage, const std::string& start, const TimeTemplate& time);

}  // namespace idx
