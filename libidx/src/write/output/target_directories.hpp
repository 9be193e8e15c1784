#pragma once

// A step's files on targets, and which of them libidx may delete.
//
//   NAME/time000000040/targets.libidx                  lists the step's directories on targets
//   NAME/time000000040/0000.bin                        a link
//   TARGET/NAME.time000000040.GENERATION/owner.libidx  names the dataset's folder
//   TARGET/NAME.time000000040.GENERATION/0000.bin
//
// They are made in that order, but for the link, which comes just before its file. They are deleted in the opposite
// one. So whatever an interrupted writer leaves on a target can be found from the dataset's folder.
//
// Nothing is deleted because a link leads to it. The directory must be listed, must be no link itself, and must name
// this folder as its owner. If it names another that still has the step, this dataset is a copy, and deletes nothing.
// If it names one that has not, this dataset was moved, and deletes the files that it links to.

#include <map>
#include <string>
#include <vector>

#include "format/layout.hpp"
#include "idx/storage.hpp"

namespace idx {

/// Ends the names of hidden files in a dataset's folder that the next writer deletes.
constexpr std::string_view temporary_suffix = ".libidx-new";

/// Where a step's files go on `target`.
std::string directory_on_target(const std::string& target, const Folder& folder, const StepEntry& step);
void list_target_directories(Storage& storage, const std::string& step_directory,
                             const std::vector<std::string>& directories, bool sync);
/// `owner` is the absolute path of the dataset's folder.
void make_target_directory(Storage& storage, const std::string& directory, const std::string& owner, bool sync);

/// Deletes them, for a writer that holds the dataset's lock.
class FilesOnTargets {
 public:
  FilesOnTargets(Storage& storage, std::string step_directory);

  /// Removes an entry of the step's directory, if it is there, and the file on a target that it stands for.
  void remove(const std::string& name);
  /// Removes what the step has on targets, and leaves its own directory alone. False if a target is out of reach.
  bool remove_all(bool sync);

 private:
  enum class Claim : std::uint8_t { none, empty_directory, linked_files, all };

  Claim claim_on(const std::string& directory);
  void clear(const std::string& directory, bool sync);

  Storage& storage_;
  std::string step_directory_;
  std::vector<std::string> directories_;
  std::map<std::string, bool> is_ours_;  ///< By owner, since finding out may take a new file.
};

}  // namespace idx
