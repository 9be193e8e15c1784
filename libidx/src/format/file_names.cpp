#include "format/file_names.hpp"

#include <ranges>

#include "core/text.hpp"
#include "idx/error.hpp"

namespace idx {
namespace {

constexpr std::string_view header_directory_variable = "$(CurrentFileDirectory)";
constexpr std::size_t placeholder_length = 4;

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
      if (has_number_ || end > at + 4 || (text[end] != 'd' && text[end] != 'i')) {
        throw Error(ErrorCode::unsupported,
                    "the time template " + in_quotes(text) + " may hold only one placeholder, such as %04d");
      }
      has_number_ = true;
      zero_padded_ = text[at + 1] == '0';
      width_ = parse_integer(text.substr(at + 1, end - at - 1)).value_or(0);
      at = end;
      continue;
    }
    (has_number_ ? after_ : before_) += text[at];
  }
}

std::string TimeTemplate::expand(std::int64_t step) const {
  if (!has_number_) return before_;
  std::string number = std::to_string(step);
  if (number.size() < width_) {
    number.insert(zero_padded_ && step < 0 ? 1 : 0, width_ - number.size(), zero_padded_ ? '0' : ' ');
  }
  return before_ + number + after_;
}

FileTemplate::FileTemplate(std::string_view text, const std::string& header_directory) {
  const std::size_t first = find_placeholder(text);
  if (first == std::string_view::npos) {
    throw Error(ErrorCode::unsupported, "the filename template " + in_quotes(text) +
                                            " has no placeholder such as %04x, which libidx does not support");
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
  while (first_block != 0) path.insert(0, take_digits(placeholders_.front().digits) + "/");
  return path;
}

}  // namespace idx
