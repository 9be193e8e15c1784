#pragma once

// Where libidx puts the files of its own datasets.
//
//   NAME.idx
//   NAME/catalogue.libidx
//   NAME/lock.libidx
//   NAME/time000000040/{record.libidx, ranges.libidx, 0000.bin, ...}
//   NAME/time000000040.GENERATION/    the same, while the step is on its way in or out

#include <optional>
#include <string>
#include <string_view>

#include "format/header.hpp"

namespace idx {

inline constexpr std::string_view record_name = "record.libidx";
inline constexpr std::string_view next_record_name = "record.libidx.new";
inline constexpr std::string_view targets_name = "targets.libidx";
inline constexpr std::string_view partition_header_name = "header.idx";

/// "p0003-": what the names of a partition's own files start with.
std::string partition_prefix(std::int64_t partition);
/// For the number that a PageLocation gives.
std::string ranges_name(std::uint64_t file);

/// The name of the folder for a new dataset whose header is `header_path`. Throws unless that ends in ".idx".
std::string folder_name_for(const std::string& header_path);
/// The folder's name as a header of ours gives it. The header itself may have been renamed since.
std::string folder_name_in(const Header& header);

/// Sets the two templates of a header whose blocks are chosen.
void set_own_templates(Header& header, const std::string& folder_name);
/// Throws ErrorCode::damaged unless the header is one that libidx could have written. That keeps a writer from
/// being led outside the dataset's folder.
void check_own_layout(const Header& header);

class Folder {
 public:
  Folder(const std::string& header_path, const std::string& folder_name);

  const std::string& path() const { return path_; }
  std::string catalogue() const { return path_ + "/catalogue.libidx"; }
  std::string lock() const { return path_ + "/lock.libidx"; }
  /// Where a step normally is, and where OpenVisus looks.
  std::string step_directory(std::int64_t step) const;
  std::string generation_directory(std::int64_t step, Generation generation) const;

 private:
  std::string path_;
};

/// The step and the generation, if `name` is that of a generation directory.
std::optional<StepEntry> parse_generation_directory(std::string_view name);
/// Whether libidx gives this name to files in a step's directory.
bool is_step_file(std::string_view name);

}  // namespace idx
