#include "convert/names.hpp"

#include <algorithm>
#include <cctype>
#include <nlohmann/json.hpp>

namespace idx::cli {
namespace {

constexpr std::string_view digits = "0123456789";

bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Takes the run of digits off the front of `text`, and gives it without leading zeros.
std::string_view take_number(std::string_view& text) {
  const std::string_view run = text.substr(0, text.find_first_not_of(digits));
  text.remove_prefix(run.size());
  return run.substr(std::min(run.size(), run.find_first_not_of('0')));
}

std::string without_digits(std::string name) {
  std::erase_if(name, is_digit);
  return name;
}

/// Most locales sort as if there were no punctuation.
std::string without_punctuation(std::string name) {
  std::erase_if(name, [](unsigned char c) { return std::ispunct(c) != 0; });
  return name;
}

}  // namespace

bool naturally_less(std::string_view a, std::string_view b) {
  while (!a.empty() && !b.empty()) {
    if (is_digit(a.front()) && is_digit(b.front())) {
      const std::string_view m = take_number(a);
      const std::string_view n = take_number(b);
      if (m != n) return m.size() != n.size() ? m.size() < n.size() : m < n;
      continue;
    }
    if (a.front() != b.front()) break;
    a.remove_prefix(1);
    b.remove_prefix(1);
  }
  return a < b;
}

bool is_series_from_shell(const std::vector<std::string>& names) {
  return std::ranges::adjacent_find(names, std::not_equal_to{}, without_digits) == names.end() &&
         (std::ranges::is_sorted(names) || std::ranges::is_sorted(names, {}, without_punctuation));
}

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

std::string as_utf8(const std::string& text) {
  // The two ways to treat invalid bytes agree only if there are none.
  using Handler = nlohmann::json::error_handler_t;
  const nlohmann::json json = text;
  if (json.dump(-1, ' ', false, Handler::ignore) == json.dump(-1, ' ', false, Handler::replace)) return text;
  std::string result;
  for (const unsigned char c : text) {
    if (c >= 0x80) result += static_cast<char>(0xc0 | c >> 6);
    result += static_cast<char>(c >= 0x80 ? c & 0xbf : c);
  }
  return result;
}

std::string names_text(const std::vector<std::string>& names) {
  constexpr std::size_t most = 24;
  std::string text;
  for (std::size_t i = 0; i < std::min(most, names.size()); ++i) text += (i == 0 ? "'" : ", '") + names[i] + "'";
  return names.size() > most ? text + " and " + std::to_string(names.size() - most) + " more" : text;
}

}  // namespace idx::cli
