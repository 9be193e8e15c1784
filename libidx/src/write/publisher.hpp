#pragma once

// The one rank that changes what a dataset consists of.
//
// A step is written into a directory named after its generation, and committed by the rename that replaces the
// catalogue. Before that rename, nothing that readers use has changed, save that the header may have gained fields.
// After it, readers find the step under either of its two names, so the moves that follow can be interrupted
// anywhere. From the catalogue and the directories' names alone, the next writer can tell how to finish them.
// Removal runs the same way backwards. With `sync`, each stage is on disk before the next one begins.

#include <memory>
#include <optional>
#include <string>

#include "format/catalogue.hpp"
#include "format/layout.hpp"
#include "idx/writer.hpp"
#include "write/folder_lock.hpp"
#include "write/step_directories.hpp"

namespace idx {

class Publisher {
 public:
  /// Locks the dataset, creating its folder if need be, and tidies up after an interrupted writer.
  Publisher(Storage& storage, std::string path, OnExisting existing, bool sync);
  /// Removes the folder again if it never got a step.
  ~Publisher();
  Publisher(const Publisher&) = delete;
  Publisher& operator=(const Publisher&) = delete;

  /// As on disk. Nothing until the dataset exists.
  const std::optional<Header>& header() const { return header_; }
  const Catalogue& catalogue() const { return catalogue_; }
  const std::string& folder_name() const { return folder_name_; }

  /// Creates the directory for a step's files, and returns the step's generation.
  Generation stage(std::int64_t step);
  /// Commits a staged step. If `header` has another id than the dataset on disk, it replaces that dataset.
  void publish(const Header& header, const StepEntry& step);
  /// After a failure: finds out what is committed, and deletes what is not. If that fails too, the next change
  /// tries again.
  void recover() noexcept;

  std::vector<std::int64_t> remove(std::int64_t first, std::int64_t last, std::int64_t stride);

 private:
  void load();
  void settle();
  void prepare_change();
  void drop(const std::vector<StepEntry>& steps, Catalogue remaining);
  void write_catalogue(Catalogue catalogue);
  void write_header(Header header, const Catalogue& catalogue);
  void replace_file(const std::string& path, const std::string& text);
  void sync_directory(const std::string& path);

  Storage& storage_;
  std::string path_;
  bool sync_;
  std::optional<Header> header_;
  std::string folder_name_;
  Folder folder_;
  StepDirectories directories_;
  std::optional<FolderLock> lock_;
  Catalogue catalogue_;
  bool settled_ = false;
};

}  // namespace idx
