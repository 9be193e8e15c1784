#include "command/output.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <iostream>

namespace idx::command {
namespace {

bool continues_character(unsigned char byte) { return byte >> 6 == 2; }

/// The length of the UTF-8 character that `text` begins with, or 0 if it is malformed or a control character.
std::size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  if (length == 0) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  std::uint32_t code = lead & (0x7fU >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if (!continues_character(byte)) return 0;
    code = code << 6 | (byte & 0x3fU);
  }
  // Smaller codes are overlong, or the controls from 0x80 to 0x9f.
  constexpr std::array<std::uint32_t, 3> least{0xa0, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code >= least[length - 2] && code <= 0x10ffff && !surrogate ? length : 0;
}

std::size_t width_of(std::string_view text) { return text.size() - std::ranges::count_if(text, continues_character); }

template <class Number, class... Format>
std::string to_text(Number value, Format... format) {
  std::array<char, 32> buffer{};
  return {buffer.data(), std::to_chars(buffer.data(), buffer.data() + buffer.size(), value, format...).ptr};
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = printable_length(text);
    const unsigned byte = static_cast<unsigned char>(text.front());
    if (length == 0) result += (byte < 0x10 ? "\\x0" : "\\x") + to_text(byte, 16);
    result += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

void warn(std::string_view message) { std::cerr << "warning: " + printable(message) + "\n"; }

std::string number_text(double value, ScalarType type) {
  if (std::isnan(value)) return "nan";
  if (value == std::trunc(value) && std::abs(value) < 1e7) return to_text(value, std::chars_format::fixed);
  return type == ScalarType::float32 ? to_text(static_cast<float>(value)) : to_text(value);
}

ExactValue exact_value(const Field& field, const std::byte* sample, int component) {
  return with_scalar_type(field.type, [&]<class T>(T value) -> ExactValue {
    std::memcpy(&value, sample + component * sizeof(T), sizeof(T));
    if constexpr (std::is_floating_point_v<T>) {
      return static_cast<double>(value);
    } else {
      return static_cast<std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>(value);
    }
  });
}

std::string value_text(const ExactValue& value, ScalarType type) {
  if (const double* real = std::get_if<double>(&value)) return number_text(*real, type);
  return std::visit([](auto whole) { return std::to_string(whole); }, value);
}

std::string percent_text(double fraction) {
  std::array<char, 32> text{};
  const double percent = fraction < 1 ? std::min(100 * fraction, 99.9) : 100 * fraction;
  const auto end = std::to_chars(text.begin(), text.end(), percent, std::chars_format::general, 3).ptr;
  return std::string(text.begin(), end) + "%";
}

std::string state_text(SampleState state) {
  constexpr std::array names{"complete", "coarser", "never written", "damaged"};
  return names.at(static_cast<std::size_t>(state));
}

std::string bytes_text(std::uint64_t bytes) {
  if (bytes < 1024) return std::to_string(bytes) + " B";
  const int power = (static_cast<int>(std::bit_width(bytes)) - 1) / 10;
  const double scaled = std::ldexp(static_cast<double>(bytes), -10 * power);
  return to_text(scaled, std::chars_format::fixed, 1) + " " + "KMGTPE"[power - 1] + "iB";
}

std::string count_text(std::uint64_t count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

std::string type_text(const Field& field) {
  return std::string(to_string(field.type)) +
         (field.components > 1 ? "[" + std::to_string(field.components) + "]" : "");
}

std::string steps_text(const std::vector<std::int64_t>& steps) {
  constexpr int most_runs = 10;
  std::string text;
  std::size_t first = 0;
  for (int runs = 0; first < steps.size(); ++runs) {
    if (runs == most_runs) return text + ", ... " + std::to_string(steps.back());
    text += (runs > 0 ? ", " : "") + std::to_string(steps[first]);
    const auto gap_after = [&](std::size_t i) { return steps[i + 1] - steps[i]; };
    std::size_t last = first;
    while (last + 1 < steps.size() && gap_after(last) == gap_after(first)) ++last;
    if (last - first >= 2) {
      text += ":" + std::to_string(steps[last]) + (gap_after(first) > 1 ? ":" + std::to_string(gap_after(first)) : "");
      first = last;
    }
    ++first;
  }
  return text;
}

std::string table_text(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(printable(row[i])));
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      if (widths[i] > 0) line += cell + std::string(widths[i] - width_of(cell) + 2, ' ');
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

}  // namespace idx::command
