#include "write/publish/publisher.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "format/limits.hpp"
#include "idx/error.hpp"
#include "storage/files.hpp"
#include "write/output/target_directories.hpp"
#include "write/publish/existing_dataset.hpp"

namespace idx {
namespace {

/// Beside its target, since a rename cannot cross file systems.
std::string temporary_for(const std::string& path) {
  return parent_of(path) + "/." + name_of(path) + std::string(temporary_suffix);
}

bool is_temporary(const DirectoryEntry& entry) {
  return entry.kind == FileKind::file && entry.name.starts_with('.') && entry.name.ends_with(temporary_suffix);
}

std::string text_if_present(Storage& storage, const std::string& path) {
  const auto file = open_if_present(storage, path);
  return file ? read_text(*file, limits::header_bytes) : "";
}

std::string text_within_limit(const Header& header) {
  std::string text = header_text(header);
  if (text.size() <= limits::header_bytes) return text;
  throw Error(ErrorCode::unsupported,
              "the header would pass the limit of " + std::to_string(limits::header_bytes >> 20) + " MiB");
}

Catalogue with_step(Catalogue catalogue, const StepEntry& step) {
  std::erase_if(catalogue.steps, [&](const StepEntry& old) { return old.number == step.number; });
  catalogue.steps.insert(std::ranges::lower_bound(catalogue.steps, step.number, {}, &StepEntry::number), step);
  return catalogue;
}

std::vector<std::int64_t> numbers_of(const std::vector<StepEntry>& steps) {
  std::vector<std::int64_t> numbers(steps.size());
  std::ranges::transform(steps, numbers.begin(), &StepEntry::number);
  return numbers;
}

}  // namespace

Publisher::Publisher(Storage& storage, std::string path, OnExisting existing, bool sync)
    : storage_(storage),
      path_(std::move(path)),
      existing_(existing),
      sync_(sync),
      folder_name_(folder_name_to_write(storage, path_, existing)),
      folder_(path_, folder_name_),
      directories_(storage, folder_, sync),
      made_folder_(storage.status(folder_.path()).kind == FileKind::absent) {
  make_directories(folder_.path());
  lock_.emplace(storage_, folder_.lock(), path_);
  settle();
  // From now on, what exists is this writer's own work.
  if (existing_ == OnExisting::error) existing_ = OnExisting::append;
}

Publisher::~Publisher() {
  try {
    for (const std::string& file : {path_, folder_.catalogue()}) {
      if (storage_.status(file).kind != FileKind::absent) return;
    }
    lock_->check();
    storage_.remove(folder_.lock());
    if (made_folder_) storage_.remove(folder_.path());
  } catch (...) {  // NOLINT(bugprone-empty-catch): an empty folder does no harm.
  }
}

void Publisher::make_directories(const std::string& path) {
  if (storage_.status(path).kind == FileKind::directory) return;
  if (parent_of(path) != path) make_directories(parent_of(path));
  storage_.make_directory(path);
  sync_directory(parent_of(path));
}

bool Publisher::load() {
  std::optional<Inventory> found = existing_dataset(storage_, path_, existing_);
  if (found && folder_name_in(found->header) != folder_name_) {
    throw Error(ErrorCode::busy, path_ + " was changed by someone else; open it again");
  }
  catalogue_ = found ? found->catalogue : catalogue_without_header(storage_, path_, folder_, existing_);
  header_ = found ? std::optional(found->header) : std::nullopt;
  header_text_ = found ? header_text(read_header(storage_, path_)) : "";
  spare_text_ = text_if_present(storage_, spare_header_path(folder_));
  return found && !found->problem.empty();
}

void Publisher::settle() {
  // Where locks do not work, an earlier writer may be about to commit. Without its temporary file it cannot, so the
  // catalogue that is loaded next is the last word.
  for (const DirectoryEntry& entry : storage_.list(folder_.path())) {
    if (is_temporary(entry)) remove_if_present(storage_, folder_.path() + "/" + entry.name);
  }
  if (load()) write_catalogue(catalogue_);
  // The catalogue that justifies a deletion must be on disk before the deletion is.
  sync_directory(folder_.path());
  directories_.settle(catalogue_, staged_);
  sync_directory(folder_.path());
  remove_if_present(storage_, temporary_for(path_));
  if (header_) write_header(*header_, catalogue_);
  settled_ = true;
}

void Publisher::prepare_change() {
  lock_->check();
  if (!settled_) settle();
}

void Publisher::recover() noexcept {
  settled_ = false;
  try {
    prepare_change();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report.
  }
}

void Publisher::abandon(Generation generation) noexcept {
  staged_.erase(generation);
  recover();
}

void Publisher::set_sync(bool sync) {
  sync_ = sync;
  directories_.set_sync(sync);
}

void Publisher::sync_directory(const std::string& path) {
  if (sync_) storage_.sync_directory(path);
}

void Publisher::replace_file(const std::string& path, const std::string& temporary, const std::string& text) {
  write_new_file(storage_, temporary, std::as_bytes(std::span(text)), sync_);
  try {
    lock_->check();
  } catch (const Error&) {
    remove_if_present(storage_, temporary);
    throw;
  }
  storage_.rename(temporary, path);
}

void Publisher::replace_header(const std::string& path, const std::string& text) {
  replace_file(path, temporary_for(path), text);
  sync_directory(parent_of(path));
}

void Publisher::write_catalogue(Catalogue catalogue) {
  // Two writers must never take each other's temporary file for their own.
  const std::string temporary = temporary_for(folder_.catalogue() + "." + hex_text(random_id()));
  replace_file(folder_.catalogue(), temporary, catalogue_text(catalogue));
  catalogue_ = std::move(catalogue);
  sync_directory(folder_.path());
}

void Publisher::write_spare_header(Header header) {
  header.steps.reset();
  const std::string text = text_within_limit(header);
  if (text == spare_text_) return;
  replace_header(spare_header_path(folder_), text);
  spare_text_ = text;
}

void Publisher::write_header(Header header, const Catalogue& catalogue) {
  // Other readers would take the missing global files of an unmerged step for zeros.
  header.steps.emplace();
  for (const StepEntry& step : catalogue.steps) {
    if (step.merged) header.steps->push_back(step.number);
  }
  const std::string text = text_within_limit(header);
  write_spare_header(header);
  if (text != header_text_) replace_header(path_, text);
  header_text_ = text;
  header_ = std::move(header);
}

Generation Publisher::stage(std::int64_t step) {
  prepare_change();
  if (find_step(catalogue_.steps, step) == nullptr) directories_.check_vacant(step);
  const Generation generation = random_id();
  try {
    storage_.make_directory(folder_.generation_directory(step, generation));
  } catch (...) {
    recover();
    throw;
  }
  staged_.insert(generation);
  return generation;
}

/// OpenVisus shows a listed step that has no files as zeros, so the header lets go of the steps first.
void Publisher::set_aside(const std::vector<StepEntry>& steps, const Catalogue& remaining) {
  if (header_) write_header(*header_, remaining);
  for (const StepEntry& step : steps) directories_.set_aside(step);
  sync_directory(folder_.path());
}

void Publisher::publish(const Header& header, const StepEntry& step) {
  prepare_change();
  staged_.erase(step.generation);
  sync_directory(folder_.generation_directory(step.number, step.generation));
  sync_directory(folder_.path());
  const std::uint64_t id = header.extension->dataset_id;
  Catalogue next{.dataset_id = id};
  std::vector<StepEntry> dropped;
  if (catalogue_.dataset_id == id) {
    next.steps = catalogue_.steps;
  } else {
    dropped = catalogue_.steps;
    set_aside(dropped, next);
    // A header never appears without a catalogue that fits it.
    if (!header_) write_catalogue(next);
  }
  if (header_ && header_->extension->dataset_id != id) {
    next.replaced_id = header_->extension->dataset_id;
    write_spare_header(header);
  } else {
    write_header(header, next);
  }
  const bool replaces = find_step(next.steps, step.number) != nullptr;
  try {
    write_catalogue(with_step(std::move(next), step));
    // The header's text may stay the same, but tools that cache, such as xarray, go by its time.
    if (replaces) header_text_.clear();
    directories_.install(step);
    sync_directory(folder_.path());
    write_header(header, catalogue_);
    for (const StepEntry& old : dropped) directories_.purge(old);
  } catch (const Error& error) {
    const StepEntry* listed = find_step(catalogue_.steps, step.number);
    if (listed == nullptr || listed->generation != step.generation) throw;
    throw error.in("the step is committed, but syncing or tidying up failed");
  }
}

void Publisher::mark_merged(std::int64_t number) {
  prepare_change();
  StepEntry step = *find_step(catalogue_.steps, number);
  step.merged = true;
  write_catalogue(with_step(catalogue_, step));
  write_header(*header_, catalogue_);
}

std::vector<std::int64_t> Publisher::remove(std::int64_t first, std::int64_t last, std::int64_t stride) {
  if (first < 0 || last < first || stride < 1) {
    throw Error(ErrorCode::invalid_argument, "the steps to remove need 0 <= first <= last and a positive stride");
  }
  prepare_change();
  std::vector<StepEntry> dropped;
  Catalogue remaining{.dataset_id = catalogue_.dataset_id};
  for (const StepEntry& step : catalogue_.steps) {
    const bool chosen = step.number >= first && step.number <= last && (step.number - first) % stride == 0;
    (chosen ? dropped : remaining.steps).push_back(step);
  }
  if (dropped.empty()) return {};
  try {
    set_aside(dropped, remaining);
    write_catalogue(std::move(remaining));
    for (const StepEntry& step : dropped) directories_.purge(step);
  } catch (...) {
    recover();
    throw;
  }
  return numbers_of(dropped);
}

}  // namespace idx
