#include "core/text.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/look_alikes.hpp"

namespace idx {
namespace {

constexpr std::string_view white_space = " \t\r\n\v\f";

template <class Number, class... Format>
std::optional<Number> parse(std::string_view text, Format... format) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Number value{};
  const char* first = std::to_address(text.begin());
  const auto [end, error] = std::from_chars(first, first + text.size(), value, format...);
  if (error != std::errc{} || end != first + text.size()) return std::nullopt;
  return value;
}

}  // namespace

std::string_view trim(std::string_view text) {
  const auto first = text.find_first_not_of(white_space);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(white_space) - first + 1);
}

std::vector<std::string_view> words(std::string_view text) {
  std::vector<std::string_view> result;
  for (text = trim(text); !text.empty(); text = trim(text.substr(result.back().size()))) {
    result.push_back(text.substr(0, text.find_first_of(white_space)));
  }
  return result;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  while (true) {
    const auto end = text.find(separator);
    parts.push_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::optional<std::int64_t> parse_integer(std::string_view text) { return parse<std::int64_t>(text); }
std::optional<std::uint64_t> parse_hex(std::string_view text) { return parse<std::uint64_t>(text, 16); }
std::optional<double> parse_real(std::string_view text) { return parse<double>(text); }

std::string real_text(double value) {
  std::array<char, 32> buffer{};
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), value).ptr};
}

std::string hex_text(std::uint64_t value, int width) {
  std::array<char, 16> buffer{};
  const std::string digits(buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), value, 16).ptr);
  return std::string(std::max<std::size_t>(width, digits.size()) - digits.size(), '0') + digits;
}

std::string in_quotes(std::string_view text) {
  std::size_t length = std::min<std::size_t>(text.size(), 80);
  const auto continues_character = [&](std::size_t at) { return (static_cast<unsigned char>(text[at]) >> 6) == 2; };
  while (length > 0 && length < text.size() && continues_character(length)) --length;
  std::string shown = revealed(text.substr(0, length));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < 0x20 || c == 0x7f; }, '?');
  return "'" + shown + (length < text.size() ? "...'" : "'");
}

}  // namespace idx
