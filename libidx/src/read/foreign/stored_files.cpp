#include "read/foreign/stored_files.hpp"

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "storage/files.hpp"

namespace idx {
namespace {

std::vector<DirectoryEntry> entries_beside(Storage& storage, const std::string& path) {
  const std::string directory = parent_of(path);
  if (storage.status(directory).kind != FileKind::directory) return {};
  return storage.list(directory);
}

bool fits(std::string_view pattern, std::string_view name) {
  return std::ranges::equal(pattern, name, [](char wanted, char c) {
    return wanted == FileTemplate::any_digit ? (c >= '0' && c <= '9') || (c >= 'a' && c <= 'f') : wanted == c;
  });
}

/// Lists only the directories that the pattern leads through. What follows its last digit is not looked up.
void add_matches(Storage& storage, const std::string& pattern, std::vector<std::string>& paths) {
  const auto digit = pattern.find(FileTemplate::any_digit);
  if (digit == std::string::npos) return paths.push_back(pattern);
  const auto first = pattern.rfind('/', digit) + 1;
  const auto length = std::min(pattern.find('/', digit), pattern.size()) - first;
  for (const DirectoryEntry& entry : entries_beside(storage, pattern.substr(0, digit))) {
    if (!fits(std::string_view(pattern).substr(first, length), entry.name)) continue;
    add_matches(storage, std::string(pattern).replace(first, length, entry.name), paths);
  }
}

std::optional<BlockNumber> number_in(std::string_view path, std::string_view pattern) {
  std::string digits = "0";
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == FileTemplate::any_digit) digits += path[at];
  }
  return parse_hex(digits);
}

}  // namespace

std::vector<BlockNumber> stored_files(Storage& storage, const std::string& start, const FileTemplate& names,
                                      BlockNumber last_block) {
  std::vector<BlockNumber> numbers;
  for (const std::string& name_pattern : names.patterns(last_block)) {
    const std::string pattern = start + name_pattern;
    std::vector<std::string> paths;
    add_matches(storage, pattern, paths);
    for (const std::string& path : paths) {
      const auto number = number_in(path, pattern);
      if (number && *number <= last_block && start + names.name(*number) == path) numbers.push_back(*number);
    }
  }
  std::ranges::sort(numbers);
  return numbers;
}

std::vector<std::int64_t> stored_steps(Storage& storage, const std::string& start, const TimeTemplate& time) {
  const std::string stem = name_of(start + time.prefix());
  std::set<std::int64_t> steps;
  for (const DirectoryEntry& entry : entries_beside(storage, start + time.prefix())) {
    if (!entry.name.starts_with(stem)) continue;
    const std::string rest = entry.name.substr(stem.size()) + (entry.kind == FileKind::file ? "" : "/");
    if (const auto step = time.step_at(rest)) steps.insert(*step);
  }
  return {steps.begin(), steps.end()};
}

}  // namespace idx
