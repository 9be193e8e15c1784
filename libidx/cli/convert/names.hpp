#pragma once

// The names of files and variables.

#include <string>
#include <string_view>
#include <vector>

namespace idx::cli {

/// Whether `a` comes first when runs of digits count as numbers, as in out2 and out10.
bool naturally_less(std::string_view a, std::string_view b);

/// Whether the names differ only in their numbers, and stand as a shell sorts them: out10 before out2.
bool is_series_from_shell(const std::vector<std::string>& names);

std::string lower_case(std::string text);

/// Text that is not UTF-8 is taken for Latin-1, in which older files spell their units.
std::string as_utf8(const std::string& text);

/// Such as "'a', 'b', 'c'". The end of a long list is left out.
std::string names_text(const std::vector<std::string>& names);

}  // namespace idx::cli
