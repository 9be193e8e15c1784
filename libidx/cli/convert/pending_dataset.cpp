#include "convert/pending_dataset.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

namespace idx::cli {

namespace fs = std::filesystem;

/// The operating system's files, with one of them under another name.
class HidingStorage final : public Storage {
 public:
  explicit HidingStorage(const std::string& header)
      : header_(header),
        hidden_(fs::path(header).replace_filename("." + fs::path(header).filename().string() + ".unfinished")) {}

  bool has_header() const { return files_->status(header_).kind != FileKind::absent; }
  bool has_hidden_header() const { return files_->status(hidden_).kind != FileKind::absent; }
  bool hides() const { return hides_; }
  void hide(bool wanted) { hides_ = wanted; }

  void reveal(bool sync) {
    files_->rename(hidden_, header_);
    if (sync) files_->sync_directory(fs::absolute(header_).parent_path());
  }

  /// For a dataset without steps. The header goes last, since it marks the rest as unfinished.
  void remove_hidden() const {
    for (const char* name : {"header.libidx", "catalogue.libidx"}) fs::remove(fs::path(lock_).replace_filename(name));
    fs::remove(hidden_);
  }

  std::unique_ptr<File> open(const std::string& path, FileMode mode) override {
    if (lock_.empty() && path.ends_with("/lock.libidx")) lock_ = path;
    return files_->open(real(path), mode);
  }
  FileStatus status(const std::string& path) override { return files_->status(real(path)); }
  std::vector<DirectoryEntry> list(const std::string& directory) override { return files_->list(directory); }
  void make_directory(const std::string& path) override { files_->make_directory(path); }
  void rename(const std::string& from, const std::string& to) override { files_->rename(real(from), real(to)); }
  void remove(const std::string& path) override { files_->remove(real(path)); }
  void sync_directory(const std::string& path) override { files_->sync_directory(path); }
  void make_link(const std::string& path, const std::string& destination) override {
    files_->make_link(path, destination);
  }
  std::string read_link(const std::string& path) override { return files_->read_link(path); }
  bool set_striping(const std::string& directory, const Striping& striping) override {
    return files_->set_striping(directory, striping);
  }

 private:
  std::string real(const std::string& path) const { return hides_ && path == header_ ? hidden_ : path; }

  std::shared_ptr<Storage> files_ = posix_storage();
  std::string header_;
  std::string hidden_;
  std::string lock_;  ///< It tells which folder the writer chose.
  bool hides_ = false;
};

PendingDataset::PendingDataset(const std::string& path, WriterSetup setup,
                               const std::shared_ptr<Communicator>& communicator)
    : communicator_(communicator), storage_(std::make_shared<HidingStorage>(path)) {
  Bytes found(2);
  all_or_none(*communicator, [&] {
    if (communicator->rank() == 0)
      found = {std::byte{storage_->has_header()}, std::byte{storage_->has_hidden_header()}};
  });
  communicator->broadcast(found, 0);
  const bool is_new = found[0] == std::byte{0};
  is_left_over_ = is_new && found[1] != std::byte{0};
  storage_->hide(is_new);
  setup.storage = storage_;
  setup.existing = is_left_over_ ? OnExisting::replace : is_new ? OnExisting::error : OnExisting::append;
  writer_.emplace(path, setup, communicator);
  old_steps_ = writer_->steps();
  // A program that is told of each step must be able to open it.
  if (!is_left_over_ && !writer_->options().after_commit.empty()) storage_->hide(false);
}

std::vector<CommitReport> PendingDataset::publish() {
  all_or_none(*communicator_, [&] {
    if (storage_->hides() && communicator_->rank() == 0) storage_->reveal(writer_->options().sync);
  });
  storage_->hide(false);
  Writer closing = *std::exchange(writer_, std::nullopt);
  return closing.close();
}

std::vector<std::int64_t> PendingDataset::discard() {
  if (!writer_) return {};
  try {
    writer_->wait();
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a step that failed needs no taking back.
  }
  std::vector<std::int64_t> replaced;
  std::vector<std::pair<std::int64_t, std::int64_t>> added;  // Runs with no old step in between.
  bool continues_run = false;
  for (const StepEntry& step : writer_->steps()) {
    const auto old = std::ranges::lower_bound(old_steps_, step.number, {}, &StepEntry::number);
    const bool is_added = old == old_steps_.end() || old->number != step.number;
    if (!is_added && old->generation != step.generation) replaced.push_back(step.number);
    if (is_added && !continues_run) added.emplace_back(step.number, step.number);
    if (is_added) added.back().second = step.number;
    continues_run = is_added;
  }
  for (const auto& [first, last] : added) writer_->remove_steps(first, last);
  all_or_none(*communicator_, [&] {
    // Until a first step replaces them, the steps that were left over still need their header.
    const bool is_empty = !is_left_over_ || !added.empty();
    if (storage_->hides() && is_empty && communicator_->rank() == 0) storage_->remove_hidden();
  });
  Writer closing = *std::exchange(writer_, std::nullopt);
  closing.close();
  return replaced;
}

}  // namespace idx::cli
