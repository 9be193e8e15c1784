#include "write/step_directories.hpp"

#include <algorithm>
#include <random>

#include "idx/error.hpp"

namespace idx {
namespace {

/// False if `action` found its path absent.
template <class Action>
bool if_present(const Action& action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found) throw;
    return false;
  }
}

bool is_ours(const DirectoryEntry& entry) { return entry.kind != FileKind::directory && is_step_file(entry.name); }

}  // namespace

std::uint64_t random_id() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>(1)(device);
}

bool StepDirectories::move_if_present(const std::string& from, const std::string& to) {
  return if_present([&] { storage_.rename(from, to); });
}

void StepDirectories::check_vacant(std::int64_t step) {
  const std::string path = folder_.step_directory(step);
  const FileKind kind = storage_.status(path).kind;
  if (kind == FileKind::absent || (kind == FileKind::directory && std::ranges::none_of(storage_.list(path), is_ours)))
    return;
  throw Error(ErrorCode::already_exists, path + " holds data that is not part of the dataset; move it away");
}

void StepDirectories::install(const StepEntry& step) {
  // A rename cannot replace a full directory. The old one needs no true name, as the catalogue has let go of it.
  const StepEntry old{.number = step.number, .generation = random_id()};
  const std::string usual = folder_.step_directory(step.number);
  const bool had_old = move_if_present(usual, folder_.generation_directory(old.number, old.generation));
  storage_.rename(folder_.generation_directory(step.number, step.generation), usual);
  if (had_old) purge(old);
}

void StepDirectories::set_aside(const StepEntry& step) {
  move_if_present(folder_.step_directory(step.number), folder_.generation_directory(step.number, step.generation));
}

void StepDirectories::purge(const StepEntry& step) {
  const std::string path = folder_.generation_directory(step.number, step.generation);
  if (storage_.status(path).kind == FileKind::absent) {
    if_present([&] { storage_.remove(path); });  // A link that leads nowhere.
    return;
  }
  // Removal fails on a full directory and succeeds on a link, whose target lies outside the folder and so is kept.
  try {
    return storage_.remove(path);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::already_exists) throw;
  }
  const std::string usual = folder_.step_directory(step.number);
  bool emptied = true;
  for (const DirectoryEntry& entry : storage_.list(path)) {
    if (is_ours(entry)) {
      storage_.remove(path + "/" + entry.name);
    } else if (entry.name.starts_with(".nfs") || storage_.status(usual + "/" + entry.name).kind != FileKind::absent) {
      emptied = false;
    } else {
      storage_.make_directory(usual);
      storage_.rename(path + "/" + entry.name, usual + "/" + entry.name);
    }
  }
  // NFS keeps a deleted file under another name while a reader has it open. A later writer tries again.
  if (emptied && storage_.list(path).empty()) storage_.remove(path);
}

void StepDirectories::settle(const Catalogue& catalogue) {
  std::vector<StepEntry> abandoned;
  for (const DirectoryEntry& entry : storage_.list(folder_.path())) {
    const auto found = parse_generation_directory(entry.name);
    if (!found || entry.kind == FileKind::file) continue;
    const StepEntry* listed = find_step(catalogue.steps, found->number);
    if (listed != nullptr && listed->generation == found->generation) {
      install(*found);
    } else {
      abandoned.push_back(*found);
    }
  }
  for (const StepEntry& step : abandoned) purge(step);
}

}  // namespace idx
