#include "write/output/target_directories.hpp"

#include <algorithm>
#include <set>

#include "core/bytes.hpp"
#include "core/text.hpp"
#include "format/limits.hpp"
#include "storage/files.hpp"
#include "write/publish/step_directories.hpp"

namespace idx {
namespace {

constexpr std::string_view owner_name = "owner.libidx";
constexpr std::string_view list_heading = "libidx targets 1\n";
constexpr std::string_view owner_heading = "libidx owner 1\n";

std::string in_directory(const std::string& directory, std::string_view name) {
  return directory + "/" + std::string(name);
}

Folder folder_at(const std::string& path) { return {path, name_of(path)}; }

/// What follows the heading, without the last line's end. Empty if the file is absent, cut or something else.
std::string text_after(std::string_view heading, Storage& storage, const std::string& path) {
  const auto file = open_if_present(storage, path);
  if (!file || file->size() > limits::document_bytes) return "";
  const std::string text = read_text(*file, limits::document_bytes);
  if (text.size() <= heading.size() || !text.starts_with(heading) || !text.ends_with('\n')) return "";
  return text.substr(heading.size(), text.size() - heading.size() - 1);
}

/// The step and the generation, if `directory` is named like one on a target.
std::optional<StepEntry> step_of(const std::string& directory) {
  const std::string name = name_of(directory);
  const std::size_t dot = name.rfind(".time");
  return dot == std::string::npos ? std::nullopt : parse_generation_directory(name.substr(dot + 1));
}

std::vector<std::string> listed_directories(Storage& storage, const std::string& step_directory) {
  const std::string text = text_after(list_heading, storage, in_directory(step_directory, targets_name));
  std::vector<std::string> directories;
  for (const std::string_view line : split(text, '\n')) {
    if (step_of(std::string(line))) directories.emplace_back(line);
  }
  return directories;
}

/// Whether two paths lead to one folder, whose writer has just signed its lock.
bool is_same_folder(Storage& storage, const Folder& ours, const Folder& other) {
  if (ours.path() == other.path()) return true;
  const auto signature = [&](const Folder& folder) {
    const auto file = open_if_present(storage, folder.lock());
    return file ? std::optional(read_text(*file, limits::document_bytes)) : std::nullopt;
  };
  const auto own = signature(ours);
  if (!own || own != signature(other)) return false;
  // A copy made of hard links shares the lock, but not a new file. The next writer deletes one of this name.
  const std::string probe = "." + hex_text(random_id()) + std::string(temporary_suffix);
  storage.open(in_directory(ours.path(), probe), FileMode::create)->close();
  const bool same = storage.status(in_directory(other.path(), probe)).kind == FileKind::file;
  remove_if_present(storage, in_directory(ours.path(), probe));
  return same;
}

}  // namespace

std::string directory_on_target(const std::string& target, const Folder& folder, const StepEntry& step) {
  return in_directory(
      target, name_of(folder.path()) + "." + name_of(folder.generation_directory(step.number, step.generation)));
}

void list_target_directories(Storage& storage, const std::string& step_directory,
                             const std::vector<std::string>& directories, bool sync) {
  std::string text(list_heading);
  for (const std::string& directory : directories) text.append(directory).push_back('\n');
  write_new_file(storage, in_directory(step_directory, targets_name), to_bytes(text), sync);
  if (!sync) return;
  storage.sync_directory(step_directory);
  storage.sync_directory(parent_of(step_directory));
}

void make_target_directory(Storage& storage, const std::string& directory, const std::string& owner, bool sync) {
  storage.make_directory(directory);
  write_new_file(storage, in_directory(directory, owner_name), to_bytes(std::string(owner_heading) + owner + "\n"),
                 sync);
  if (!sync) return;
  storage.sync_directory(directory);
  storage.sync_directory(parent_of(directory));
}

FilesOnTargets::FilesOnTargets(Storage& storage, std::string step_directory)
    : storage_(storage),
      step_directory_(std::move(step_directory)),
      directories_(listed_directories(storage, step_directory_)) {}

FilesOnTargets::Claim FilesOnTargets::claim_on(const std::string& directory) {
  if (std::ranges::count(directories_, directory) == 0 || link_destination(storage_, directory)) return Claim::none;
  const std::string owner = text_after(owner_heading, storage_, in_directory(directory, owner_name));
  // A writer may have been killed before it named the owner.
  if (owner.empty()) return Claim::empty_directory;
  const Folder folder = folder_at(owner);
  if (!is_ours_.contains(owner))
    is_ours_[owner] = is_same_folder(storage_, folder_at(parent_of(step_directory_)), folder);
  if (is_ours_[owner]) return Claim::all;
  const StepEntry step = *step_of(directory);
  for (const std::string& theirs :
       {folder.step_directory(step.number), folder.generation_directory(step.number, step.generation)}) {
    if (std::ranges::count(listed_directories(storage_, theirs), directory) > 0) return Claim::none;
  }
  return Claim::linked_files;
}

void FilesOnTargets::remove(const std::string& name) {
  const std::string path = in_directory(step_directory_, name);
  const auto destination = directories_.empty() ? std::nullopt : link_destination(storage_, path);
  if (!destination) return remove_if_present(storage_, path);
  if (is_step_file(name_of(*destination)) && claim_on(parent_of(*destination)) >= Claim::linked_files)
    remove_if_present(storage_, *destination);
  storage_.remove(path);
}

void FilesOnTargets::clear(const std::string& directory, bool sync) {
  if (storage_.status(directory).kind != FileKind::directory) return;
  const Claim claim = claim_on(directory);
  if (claim == Claim::none) return;
  std::set<std::string> linked;
  if (claim == Claim::linked_files) {
    for (const DirectoryEntry& entry : storage_.list(step_directory_)) {
      if (entry.kind == FileKind::link) linked.insert(storage_.read_link(in_directory(step_directory_, entry.name)));
    }
  }
  bool still_owned = false;
  for (const DirectoryEntry& entry : storage_.list(directory)) {
    if (entry.kind != FileKind::file || !is_step_file(entry.name)) continue;
    const std::string path = in_directory(directory, entry.name);
    if (claim == Claim::all || linked.contains(path)) {
      storage_.remove(path);
    } else {
      still_owned = true;
    }
  }
  if (still_owned) return;
  if (sync) storage_.sync_directory(directory);
  remove_if_present(storage_, in_directory(directory, owner_name));
  if (storage_.list(directory).empty()) storage_.remove(directory);
  if (sync) storage_.sync_directory(parent_of(directory));
}

bool FilesOnTargets::remove_all(bool sync) {
  bool cleared = true;
  for (const std::string& directory : directories_) {
    try {
      if (storage_.status(parent_of(directory)).kind != FileKind::directory) cleared = false;
      clear(directory, sync);
    } catch (const Error&) {
      // A broken target must not keep every writer from opening the dataset.
      cleared = false;
    }
  }
  return cleared;
}

}  // namespace idx
