#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "format/layout.hpp"
#include "format/step_record.hpp"

namespace idx {

/// Finds the files of one generation of a step that libidx wrote, while a writer may be moving its directory.
class StepDirectory {
 public:
  /// Whether the catalogue should list the step.
  enum Stage : std::uint8_t { committed, staged };

  StepDirectory(Storage& storage, const std::string& header_path, const Header& header, const StepEntry& step,
                Stage stage = committed)
      : storage_(&storage),
        header_path_(header_path),
        folder_(header_path, folder_name_in(header)),
        step_(step),
        stage_(stage) {}

  Storage& storage() const { return *storage_; }
  const std::string& header_path() const { return header_path_; }
  const StepEntry& step() const { return step_; }
  Stage stage() const { return stage_; }
  /// Where the file normally is.
  std::string path_of(std::string_view name) const {
    return folder_.step_directory(step_.number) + "/" + std::string(name);
  }

  /// Opens the first file of one of these names that `accept` does not throw ErrorCode::damaged on. If there is
  /// none, it throws ErrorCode::stale where the catalogue has moved on, ErrorCode::offline where the directory is
  /// gone, and otherwise ErrorCode::damaged.
  std::unique_ptr<File> open(const std::vector<std::string>& names, const std::function<void(File&)>& accept) const;

  StepRecord read_record() const;

 private:
  [[noreturn]] void explain_absence(const std::string& problem) const;

  Storage* storage_;
  std::string header_path_;
  Folder folder_;
  StepEntry step_;
  Stage stage_;
};

}  // namespace idx
