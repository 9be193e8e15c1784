#include "write/publish/step_directories.hpp"

#include <algorithm>
#include <random>
#include <set>

#include "core/text.hpp"
#include "format/inventory.hpp"
#include "idx/error.hpp"
#include "write/output/target_directories.hpp"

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

bool may_be_ours(const DirectoryEntry& entry) { return entry.kind != FileKind::directory && is_step_file(entry.name); }

/// A user's 2024.bin looks like a file of blocks. The record, if there is one, tells which numbers those can have.
bool is_ours(const DirectoryEntry& entry, const std::optional<StepRecord>& record) {
  const auto block = parse_hex(std::string_view(entry.name).substr(0, entry.name.rfind('.')));
  if (!may_be_ours(entry) || !record || !block) return may_be_ours(entry);
  return *block % record->blocks_per_file == 0 && *block >> (record->bits.finest_level() - record->bits_per_block) == 0;
}

}  // namespace

std::uint64_t random_id() {
  std::random_device device;
  return std::uniform_int_distribution<std::uint64_t>(unknown_generation + 1)(device);
}

bool StepDirectories::move_if_present(const std::string& from, const std::string& to) {
  return if_present([&] { storage_.rename(from, to); });
}

void StepDirectories::check_vacant(std::int64_t step) {
  const std::string path = folder_.step_directory(step);
  const FileKind kind = storage_.status(path).kind;
  if (kind == FileKind::absent ||
      (kind == FileKind::directory && std::ranges::none_of(storage_.list(path), may_be_ours)))
    return;
  throw Error(ErrorCode::already_exists, path + " holds data that is not part of the dataset; move it away");
}

void StepDirectories::install(const StepEntry& step) {
  // A rename cannot replace a full directory. The old one needs no true name, as the catalogue has let go of it.
  const StepEntry old{.number = step.number, .generation = random_id()};
  const std::string usual = folder_.step_directory(step.number);
  const std::string aside = folder_.generation_directory(old.number, old.generation);
  const bool had_old = move_if_present(usual, aside);
  if (move_if_present(folder_.generation_directory(step.number, step.generation), usual)) {
    if (had_old) purge(old);
    return;
  }
  // Where locks do not work, a second writer can have installed it first. Then that is what was moved aside.
  if (had_old) storage_.rename(aside, usual);
  throw Error(ErrorCode::busy, "someone else has moved the new directory of " + usual + "; open the dataset again");
}

void StepDirectories::set_aside(const StepEntry& step) {
  move_if_present(folder_.step_directory(step.number), folder_.generation_directory(step.number, step.generation));
}

void StepDirectories::purge(const StepEntry& step) {
  const std::string path = folder_.generation_directory(step.number, step.generation);
  if (storage_.status(path).kind == FileKind::file) return;
  // Removal fails on a full directory and succeeds on a link, whose target lies outside the folder and so is kept.
  try {
    if_present([&] { storage_.remove(path); });
    return;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::already_exists) throw;
  }
  const std::optional<StepRecord> record = record_in(storage_, path);
  std::vector<std::string> ours;
  std::vector<std::string> others;
  const bool targets_cleared = FilesOnTargets(storage_, path).remove_all(sync_);
  for (const DirectoryEntry& entry : storage_.list(path)) {
    // While a target is out of reach, what leads to it stays, and a later writer tries again.
    const bool leads_to_target = entry.name == targets_name || (entry.kind == FileKind::link && may_be_ours(entry));
    if (targets_cleared || !leads_to_target) (is_ours(entry, record) ? ours : others).push_back(entry.name);
  }
  // NFS keeps a deleted file under such a name while a reader has it open. A later writer tries again.
  std::erase_if(others, [](const std::string& name) { return name.starts_with(".nfs"); });
  // The record stays as long as there are files to tell apart.
  if (!hand_on(others, path, folder_.step_directory(step.number))) std::erase(ours, record_name);
  const std::string prefix = path + "/";
  for (const std::string& name : ours) storage_.remove(prefix + name);
  if (storage_.list(path).empty()) storage_.remove(path);
}

bool StepDirectories::hand_on(const std::vector<std::string>& names, const std::string& from, const std::string& to) {
  if (names.empty()) return true;
  storage_.make_directory(to);
  std::set<std::string> taken;
  for (const DirectoryEntry& entry : storage_.list(to)) taken.insert(entry.name);
  for (const std::string& name : names) {
    const std::string tail = "/" + name;
    if (!taken.contains(name)) storage_.rename(from + tail, to + tail);
  }
  if (sync_) storage_.sync_directory(to);
  return std::ranges::none_of(names, [&](const std::string& name) { return taken.contains(name); });
}

void StepDirectories::settle(const Catalogue& catalogue, const std::set<Generation>& staged) {
  std::vector<StepEntry> abandoned;
  for (const DirectoryEntry& entry : storage_.list(folder_.path())) {
    const auto found = parse_generation_directory(entry.name);
    if (!found || entry.kind == FileKind::file) continue;
    const StepEntry* listed = find_step(catalogue.steps, found->number);
    if (listed != nullptr && listed->generation == found->generation) {
      install(*found);
    } else if (!staged.contains(found->generation)) {
      abandoned.push_back(*found);
    }
  }
  for (const StepEntry& step : abandoned) purge(step);
}

}  // namespace idx
