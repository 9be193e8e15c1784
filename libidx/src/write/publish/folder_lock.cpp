#include "write/publish/folder_lock.hpp"

#include "core/text.hpp"
#include "idx/error.hpp"
#include "storage/files.hpp"
#include "write/publish/step_directories.hpp"

namespace idx {

FolderLock::FolderLock(Storage& storage, std::string path, std::string dataset)
    : storage_(storage),
      path_(std::move(path)),
      dataset_(std::move(dataset)),
      file_(storage.open(path_, FileMode::update)),
      signature_(hex_text(random_id()) + "\n") {
  if (!file_->try_lock()) {
    throw Error(ErrorCode::busy,
                "another writer has " + dataset_ + " open; wait for it to end, or choose another name");
  }
  write_fully(*file_, 0, std::as_bytes(std::span(signature_)));
  // Only then do other nodes see it.
  file_->sync();
}

void FolderLock::check() const {
  std::string found(signature_.size(), '\0');
  if (const auto file = open_if_present(storage_, path_))
    read_fully(*file, 0, std::as_writable_bytes(std::span(found)));
  if (found == signature_) return;
  throw Error(ErrorCode::busy, "another writer has taken over " + dataset_ + ", or it was moved; open it again");
}

}  // namespace idx
