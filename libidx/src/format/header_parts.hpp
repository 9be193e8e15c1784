#pragma once

// The parsers of single header keys.

#include <string_view>
#include <vector>

#include "format/header.hpp"

namespace idx {

/// Throws ErrorCode::damaged: "(key) 'value' `complaint`".
[[noreturn]] void bad_value(std::string_view key, std::string_view value, const std::string& complaint);
std::vector<std::int64_t> parse_integers(std::string_view key, std::string_view value);
std::int64_t parse_one_integer(std::string_view key, std::string_view value);

/// Puts every key into `other_keys`, from where the parser takes those that it knows.
void split_keys(std::string_view text, Header& header);

std::vector<StoredField> parse_fields(std::string_view value);

/// Sets the steps and the time template.
void parse_time(std::string_view value, Header& header);

/// `key` is (physic_box), or PIDX's (physical box).
Geometry parse_physical_box(std::string_view key, std::string_view value, const Box& box);
Geometry parse_matrix(std::string_view value);

/// The (libidx) key. Parsing completes a header whose other keys have been read.
void parse_extension(std::string_view value, Header& header);
std::string extension_text(const Header& header);

}  // namespace idx
