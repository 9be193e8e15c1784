#pragma once

// Text to numbers and back. None of it depends on the locale.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace idx {

std::string_view trim(std::string_view text);
/// The runs of characters between white space.
std::vector<std::string_view> words(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);

/// These take the whole text or nothing.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<std::uint64_t> parse_hex(std::string_view text);
std::optional<double> parse_real(std::string_view text);

/// The shortest text that reads back as the same double.
std::string real_text(double value);
/// Lower case, with leading zeros up to `width`.
std::string hex_text(std::uint64_t value, int width = 16);
/// In quotes, cut short, and with control characters replaced: safe in a one-line message.
std::string in_quotes(std::string_view text);

}  // namespace idx
