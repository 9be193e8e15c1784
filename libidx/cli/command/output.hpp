#pragma once

// Text for people.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "idx/find.hpp"
#include "idx/read.hpp"

namespace idx::command {

/// With control characters, and bytes that are not UTF-8, as \xNN. Datasets come from strangers, and a terminal
/// obeys what it is sent.
std::string printable(std::string_view text);

/// Prints "warning: message" on standard error.
void warn(std::string_view message);

/// The shortest text that reads back as the same value of `type`.
std::string number_text(double value, ScalarType type = ScalarType::float64);
/// As a Match has it, since a double cannot hold every 64-bit integer.
using ExactValue = decltype(Match::value);
ExactValue exact_value(const Field& field, const std::byte* sample, int component);
std::string value_text(const ExactValue& value, ScalarType type);
/// Such as "100%", "37.5%" and "0.00153%". Only all and nothing give 100% and 0%.
std::string percent_text(double fraction);
/// Such as "never written".
std::string state_text(SampleState state);
/// Such as "512 B" and "1.5 GiB".
std::string bytes_text(std::uint64_t bytes);
/// Such as "1 step" and "3 steps".
std::string count_text(std::uint64_t count, std::string_view noun);
/// Such as "float32" and "float32[3]".
std::string type_text(const Field& field);
/// Rising numbers in the spelling of --steps, such as "0:90:10, 95". The middle of a long list is left out.
std::string steps_text(const std::vector<std::int64_t>& steps);

/// Printable cells in aligned columns, a line for each row.
std::string table_text(const std::vector<std::vector<std::string>>& rows);

}  // namespace idx::command
