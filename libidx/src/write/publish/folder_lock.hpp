#pragma once

#include <memory>
#include <string>

#include "idx/storage.hpp"

namespace idx {

/// Keeps a second writer out of a dataset's folder.
///
/// The operating system's lock ends with its process, so a crash leaves nothing to remove. Where such locks do not
/// cross nodes, a second writer gets in. Each writer therefore also signs the lock file, and checks the signature
/// before it changes the dataset: the later writer wins, and the earlier one fails with a clear error.
class FolderLock {
 public:
  /// Throws ErrorCode::busy if another writer has the lock. `dataset` is for messages.
  FolderLock(Storage& storage, std::string path, std::string dataset);

  /// Throws ErrorCode::busy if another writer has taken over.
  void check() const;

 private:
  Storage& storage_;
  std::string path_;
  std::string dataset_;
  std::unique_ptr<File> file_;
  std::string signature_;
};

}  // namespace idx
