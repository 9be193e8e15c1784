#pragma once

// A header's two templates. They come from a file, so they never reach printf.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "format/blocking.hpp"

namespace idx {

/// Text such as "time%09d/", with at most one placeholder: decimal or hex, with an optional width.
class TimeTemplate {
 public:
  TimeTemplate() = default;
  /// Throws on any other use of %.
  explicit TimeTemplate(std::string_view text);

  std::string expand(std::int64_t step) const;

  /// The text up to the placeholder.
  const std::string& prefix() const { return before_; }
  /// The step whose number `text` starts with, if the template would have written it that way.
  std::optional<std::int64_t> step_at(std::string_view text) const;

 private:
  std::string number_text(std::int64_t step) const;

  std::string before_;
  std::string after_;
  bool has_number_ = false;
  bool hex_ = false;
  std::size_t width_ = 0;
  bool zero_padded_ = false;
};

/// Text such as "./data/%02x/%04x.bin", whose placeholders share out the hex digits of a file's first block.
/// Without any % it names the one file for all blocks.
class FileTemplate {
 public:
  /// Stands for a hex digit in a pattern. No file name holds it.
  static constexpr char any_digit = '\0';

  /// Relative templates start from `header_directory`. Throws for a URL, and for a % without any placeholder.
  FileTemplate(std::string_view text, const std::string& header_directory);

  /// The path up to the first placeholder. The step's directory follows it.
  const std::string& prefix() const { return prefix_; }
  /// The rest of the path, behind the step's directory.
  std::string name(BlockNumber first_block) const;
  /// What the names of the files up to `last_block` look like: a pattern for each number of added directories.
  std::vector<std::string> patterns(BlockNumber last_block) const;

  /// Whether the text has a % that is part of no placeholder.
  static bool has_stray_percent(std::string_view text);

 private:
  struct Placeholder {
    int digits;
    std::string text_after;
  };

  std::string prefix_;
  std::vector<Placeholder> placeholders_;
};

}  // namespace idx
