#pragma once

// The targets of the stored format put their input into a real dataset, so that it meets all the code that trusts it.

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "fuzz/target.hpp"
#include "idx/description.hpp"

namespace idx::fuzz {

/// The datasets of the first release, of every kind that libidx writes.
std::filesystem::path frozen_folder();

/// By name, without ".idx".
const std::map<std::string, Description, std::less<>>& frozen_datasets();
std::string frozen_header(const std::string& name);
/// That of the dataset's first step, from the frozen folder on, with a slash at its end.
std::string frozen_step_directory(const std::string& name);

/// The same blocks, as another program would have described them.
std::string as_foreign(const std::string& header);

/// Lays `files` over a copy of the frozen folder that lies in memory, and asks the dataset `header` for all that a user
/// can. Returns whether it opened and gave its samples with no damage.
bool use_dataset(const std::string& header, const std::map<std::string, std::string>& files);

}  // namespace idx::fuzz
