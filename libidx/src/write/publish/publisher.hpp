#pragma once

// The one rank that changes what a dataset consists of.
//
// A step is written into a directory named after its generation, and committed by the rename that replaces the
// catalogue. Before that rename, nothing that readers use has changed, save that the header may have gained fields.
// After it, readers find the step under either of its two names, so the moves that follow can be interrupted
// anywhere. From the catalogue and the directories' names alone, the next writer can tell how to finish them.
// Removal runs the same way backwards. With `sync`, each stage is on disk before the next one begins.
//
// The same rename replaces a whole dataset. Its new header waits as the folder's spare header, and the catalogue
// names the header that it outdates, so readers know which one to use.

#include <memory>
#include <optional>
#include <set>
#include <string>

#include "format/inventory.hpp"
#include "idx/writer.hpp"
#include "write/publish/folder_lock.hpp"
#include "write/publish/step_directories.hpp"

namespace idx {

class Publisher {
 public:
  /// Locks the dataset, creating its folder if need be, and tidies up after an interrupted writer.
  Publisher(Storage& storage, std::string path, OnExisting existing, bool sync);
  /// Leaves nothing behind if the dataset never came to be.
  ~Publisher();
  Publisher(const Publisher&) = delete;
  Publisher& operator=(const Publisher&) = delete;

  /// Nothing until the dataset exists, or if it is too damaged for anything but being replaced.
  const std::optional<Header>& header() const { return header_; }
  const Catalogue& catalogue() const { return catalogue_; }
  const std::string& folder_name() const { return folder_name_; }

  void set_sync(bool sync);

  /// Creates the directory for a step's files, and returns the step's generation. Several steps may be staged at once.
  Generation stage(std::int64_t step);
  /// Commits a staged step. If `header` has another id than the dataset on disk, it replaces that dataset.
  void publish(const Header& header, const StepEntry& step);
  /// After a staged step has failed, in publish or before: deletes it, unless it was committed.
  void abandon(Generation generation) noexcept;

  /// For a listed step whose record says so.
  void mark_merged(std::int64_t number);
  std::vector<std::int64_t> remove(std::int64_t first, std::int64_t last, std::int64_t stride);

 private:
  void make_directories(const std::string& path);
  /// Returns whether the catalogue had to be rebuilt.
  bool load();
  /// Loads the dataset, and finishes whatever was interrupted.
  void settle();
  void prepare_change();
  /// After a failure: finds out what is committed, and deletes what is neither that nor staged. If that fails too, the
  /// next change tries again.
  void recover() noexcept;
  void set_aside(const std::vector<StepEntry>& steps, const Catalogue& remaining);
  void write_catalogue(Catalogue catalogue);
  void write_spare_header(Header header);
  void write_header(Header header, const Catalogue& catalogue);
  void replace_file(const std::string& path, const std::string& temporary, const std::string& text);
  void replace_header(const std::string& path, const std::string& text);
  void sync_directory(const std::string& path);

  Storage& storage_;
  std::string path_;
  OnExisting existing_;
  bool sync_;
  std::string folder_name_;
  Folder folder_;
  StepDirectories directories_;
  bool made_folder_ = false;
  std::optional<FolderLock> lock_;
  std::optional<Header> header_;
  Catalogue catalogue_;
  /// What the two headers on disk say. They are written only when that changes.
  std::string header_text_;
  std::string spare_text_;
  std::set<Generation> staged_;
  bool settled_ = false;
};

}  // namespace idx
