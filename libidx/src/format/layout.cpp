#include "format/layout.hpp"

#include <algorithm>
#include <bit>

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "format/file_names.hpp"
#include "idx/error.hpp"
#include "storage/files.hpp"

namespace idx {
namespace {

constexpr std::string_view own_time_template = "time%09d/";
constexpr std::int64_t least_name_digits = 4;
constexpr std::int64_t most_name_digits = 9;  // A placeholder's width is one digit.

std::string step_name(std::int64_t step) {
  std::string name = TimeTemplate(own_time_template).expand(step);
  name.pop_back();
  return name;
}

std::string own_file_template(const Header& header, const std::string& folder_name) {
  const std::int64_t digits = divide_up(header.bits.finest_level() - header.bits_per_block, 4);
  if (digits > most_name_digits) {
    throw Error(ErrorCode::unsupported, "the grid is past the limit of 2^36 blocks; raise bits_per_block");
  }
  return "./" + folder_name + "/%0" + std::to_string(std::max(digits, least_name_digits)) + "x.bin";
}

}  // namespace

std::string partition_prefix(std::int64_t partition) { return "p" + hex_text(partition, 4) + "-"; }

std::string ranges_name(std::uint64_t file) {
  return (file == 0 ? "" : partition_prefix(static_cast<std::int64_t>(file - 1))) + "ranges.libidx";
}

std::string folder_name_for(const std::string& header_path) {
  constexpr std::string_view suffix = ".idx";
  const std::string name = name_of(header_path);
  if (!name.ends_with(suffix) || name.find_first_not_of('.') >= name.size() - suffix.size()) {
    throw Error(ErrorCode::invalid_argument, "a dataset's name must be of the form NAME.idx, unlike " + header_path);
  }
  std::string folder;
  for (const char c : name.substr(0, name.size() - suffix.size())) {
    // In a filename template, these would be placeholders, variables, separators or the end of the line.
    const bool special = c == '%' || c == '$' || c == '\\' || static_cast<unsigned char>(c) < ' ';
    folder += special ? "_" + hex_text(static_cast<unsigned char>(c), 2) : std::string(1, c);
  }
  return folder;
}

std::string folder_name_in(const Header& header) {
  const auto parts = split(header.file_template, '/');
  return parts.size() == 3 ? std::string(parts[1]) : "";
}

void set_own_templates(Header& header, const std::string& folder_name) {
  header.file_template = own_file_template(header, folder_name);
  header.time_template = own_time_template;
}

void check_own_layout(const Header& header) {
  const std::string folder = folder_name_in(header);
  if (folder.find_first_not_of('.') == std::string::npos || folder.find('%') != std::string::npos ||
      header.file_template != own_file_template(header, folder) || header.time_template != own_time_template) {
    throw Error(ErrorCode::damaged, "the filename template " + in_quotes(header.file_template) +
                                        " or the time template is not what libidx wrote");
  }
  if (header.arco || header.interleave != 1 || header.box.lo != Index3{} ||
      !std::has_single_bit(static_cast<std::uint64_t>(header.blocks_per_file))) {
    throw Error(ErrorCode::damaged, "the box or the arrangement of the blocks is not what libidx wrote");
  }
}

Folder::Folder(const std::string& header_path, const std::string& folder_name)
    : path_(header_path.substr(0, header_path.size() - name_of(header_path).size()) + folder_name) {}

std::string Folder::step_directory(std::int64_t step) const { return path_ + "/" + step_name(step); }

std::string Folder::generation_directory(std::int64_t step, Generation generation) const {
  return step_directory(step) + "." + hex_text(generation);
}

std::optional<StepEntry> parse_generation_directory(std::string_view name) {
  const auto parts = split(name, '.');
  if (parts.size() != 2 || !name.starts_with("time")) return std::nullopt;
  const auto step = parse_integer(parts[0].substr(4));
  const auto generation = parse_hex(parts[1]);
  if (!step || !generation || name != step_name(*step) + "." + hex_text(*generation)) return std::nullopt;
  return StepEntry{.number = *step, .generation = *generation};
}

bool is_step_file(std::string_view name) {
  if (name.size() > 6 &&
      name.starts_with(partition_prefix(static_cast<std::int64_t>(parse_hex(name.substr(1, 4)).value_or(0))))) {
    name.remove_prefix(6);
    if (name == partition_header_name) return true;
  }
  if (name == record_name || name == next_record_name || name == targets_name || name == ranges_name(0)) return true;
  const auto digits = name.find_first_not_of("0123456789abcdef");
  return digits >= least_name_digits && digits <= most_name_digits && name.substr(digits) == ".bin";
}

}  // namespace idx
