#pragma once

// A header's two templates. They come from a file, so they never reach printf.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "format/blocking.hpp"

namespace idx {

/// Text such as "time%09d/", with at most one decimal placeholder.
class TimeTemplate {
 public:
  TimeTemplate() = default;
  /// Throws on any other use of %.
  explicit TimeTemplate(std::string_view text);

  std::string expand(std::int64_t step) const;

 private:
  std::string before_;
  std::string after_;
  bool has_number_ = false;
  std::size_t width_ = 0;
  bool zero_padded_ = false;
};

/// Text such as "./data/%02x/%04x.bin", whose placeholders share out the hex digits of a file's first block.
class FileTemplate {
 public:
  /// Relative templates start from `header_directory`. Throws if there is no placeholder.
  FileTemplate(std::string_view text, const std::string& header_directory);

  /// The path up to the first placeholder. The step's directory follows it.
  const std::string& prefix() const { return prefix_; }
  /// The rest of the path, behind the step's directory.
  std::string name(BlockNumber first_block) const;

 private:
  struct Placeholder {
    int digits;
    std::string text_after;
  };

  std::string prefix_;
  std::vector<Placeholder> placeholders_;
};

}  // namespace idx
