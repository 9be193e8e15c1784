#include "format/file_names.hpp"

#include <algorithm>
#include <charconv>
#include <ranges>

#include "core/text.hpp"
#include "idx/error.hpp"

namespace idx {
namespace {

constexpr std::string_view header_directory_variable = "$(CurrentFileDirectory)";
constexpr std::size_t placeholder_length = 4;
constexpr std::size_t most_path_bytes = 4096;

std::size_t find_placeholder(std::string_view text) {
  for (auto at = text.find("%0"); at != std::string_view::npos; at = text.find("%0", at + 1)) {
    if (at + 3 < text.size() && text[at + 2] >= '1' && text[at + 2] <= '9' && text[at + 3] == 'x') return at;
  }
  return std::string_view::npos;
}

std::string resolve(std::string_view prefix, const std::string& directory) {
  if (prefix.starts_with(header_directory_variable)) {
    return directory + std::string(prefix.substr(header_directory_variable.size()));
  }
  if (prefix.starts_with('/')) return std::string(prefix);
  if (prefix.starts_with("./")) prefix.remove_prefix(2);
  return directory + "/" + std::string(prefix);
}

}  // namespace

TimeTemplate::TimeTemplate(std::string_view text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text.substr(at).starts_with("%%")) {
      ++at;
    } else if (text[at] == '%') {
      const auto end = text.find_first_not_of("0123456789", at + 1);
      if (has_number_ || end > at + 4 || std::string_view("diux").find(text[end]) == std::string_view::npos) {
        throw Error(ErrorCode::unsupported,
                    "the time template " + in_quotes(text) + " may hold only one placeholder, such as %04d");
      }
      has_number_ = true;
      hex_ = text[end] == 'x';
      zero_padded_ = text[at + 1] == '0';
      width_ = parse_integer(text.substr(at + 1, end - at - 1)).value_or(0);
      at = end;
      continue;
    }
    (has_number_ ? after_ : before_) += text[at];
  }
}

std::string TimeTemplate::number_text(std::int64_t step) const {
  std::string number = hex_ ? hex_text(static_cast<std::uint32_t>(step), 1) : std::to_string(step);
  if (number.size() < width_) {
    number.insert(zero_padded_ && number.starts_with('-') ? 1 : 0, width_ - number.size(), zero_padded_ ? '0' : ' ');
  }
  return number;
}

std::string TimeTemplate::expand(std::int64_t step) const {
  return has_number_ ? before_ + number_text(step) + after_ : before_;
}

std::optional<std::int64_t> TimeTemplate::step_at(std::string_view text) const {
  const std::string digits(trim(text));
  std::int32_t step = 0;
  if (!has_number_ ||
      std::from_chars(digits.data(), digits.data() + digits.size(), step, hex_ ? 16 : 10).ec != std::errc{}) {
    return std::nullopt;
  }
  const std::string written = number_text(step) + after_;
  return text.starts_with(written) || written.starts_with(text) ? std::optional(step) : std::nullopt;
}

FileTemplate::FileTemplate(std::string_view text, const std::string& header_directory) {
  const std::size_t first = std::min(find_placeholder(text), text.size());
  if (first == text.size() && has_stray_percent(text)) {
    throw Error(ErrorCode::unsupported, "the filename template " + in_quotes(text) +
                                            " has a % but no placeholder such as %04x, which libidx does not support");
  }
  if (text.size() > most_path_bytes) {
    throw Error(ErrorCode::damaged, "the filename template " + in_quotes(text) + " is longer than any path");
  }
  if (text.find("://") != std::string_view::npos) {
    throw Error(ErrorCode::unsupported, "the filename template " + in_quotes(text) + " is a URL; libidx reads files");
  }
  prefix_ = resolve(text.substr(0, first), header_directory);
  for (text.remove_prefix(first); !text.empty(); text.remove_prefix(placeholders_.back().text_after.size())) {
    const int digits = text[2] - '0';
    text.remove_prefix(placeholder_length);
    placeholders_.push_back({digits, std::string(text.substr(0, find_placeholder(text)))});
  }
}

std::string FileTemplate::name(BlockNumber first_block) const {
  const auto take_digits = [&first_block](int digits) {
    const BlockNumber unit = BlockNumber{1} << (4 * digits);
    const std::string text = hex_text(first_block % unit, digits);
    first_block /= unit;
    return text;
  };
  std::string path;
  for (const Placeholder& placeholder : placeholders_ | std::views::reverse) {
    path.insert(0, take_digits(placeholder.digits) + placeholder.text_after);
  }
  while (first_block != 0 && !path.empty()) path.insert(0, take_digits(placeholders_.front().digits) + "/");
  return path;
}

std::vector<std::string> FileTemplate::patterns(BlockNumber last_block) const {
  std::string pattern;
  for (const Placeholder& placeholder : placeholders_) {
    pattern.append(placeholder.digits, any_digit).append(placeholder.text_after);
  }
  std::vector<std::string> result{pattern};
  while (result.back().size() < name(last_block).size()) {
    result.push_back(std::string(placeholders_.front().digits, any_digit) + "/" + result.back());
  }
  return result;
}

bool FileTemplate::has_stray_percent(std::string_view text) {
  for (auto at = text.find('%'); at != std::string_view::npos; at = text.find('%', at + 1)) {
    if (find_placeholder(text.substr(at, placeholder_length)) != 0) return true;
  }
  return false;
}

}  // namespace idx
