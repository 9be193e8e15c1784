#include "write/publisher.hpp"

#include <algorithm>

#include "format/limits.hpp"
#include "idx/error.hpp"
#include "storage/files.hpp"

namespace idx {
namespace {

std::optional<Header> existing_header(Storage& storage, const std::string& path, OnExisting existing) {
  if (storage.status(path).kind == FileKind::absent) return std::nullopt;
  if (existing == OnExisting::error) {
    throw Error(ErrorCode::already_exists, path + " exists already; choose another name, or ask to overwrite it");
  }
  Header header = read_header(storage, path);
  if (!header.extension) {
    throw Error(ErrorCode::unsupported, path +
                                            " was written by other software, and libidx changes only its own "
                                            "datasets; choose another name");
  }
  // A copy of a header still points to the original's data.
  const std::string original = Folder(path, folder_name_in(header)).path() + ".idx";
  if (original != path && storage.status(original).kind != FileKind::absent) {
    throw Error(ErrorCode::already_exists, path + " shares its data with " + original + "; write to that one");
  }
  return header;
}

void make_directories(Storage& storage, const std::string& path) {
  if (storage.status(path).kind == FileKind::directory) return;
  if (parent_of(path) != path) make_directories(storage, parent_of(path));
  storage.make_directory(path);
}

/// Beside its target, since a rename cannot cross file systems.
std::string temporary_for(const std::string& path) { return parent_of(path) + "/." + name_of(path) + ".libidx-new"; }

void remove_if_present(Storage& storage, const std::string& path) {
  if (storage.status(path).kind != FileKind::absent) storage.remove(path);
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
      sync_(sync),
      header_(existing_header(storage, path_, existing)),
      folder_name_(header_ ? folder_name_in(*header_) : folder_name_for(path_)),
      folder_(path_, folder_name_),
      directories_(storage, folder_) {
  make_directories(storage_, folder_.path());
  lock_.emplace(storage_, folder_.lock(), path_);
  // Another writer may have come and gone before the lock was ours.
  header_ = existing_header(storage_, path_, existing);
  if (header_ && existing == OnExisting::replace && storage_.status(folder_.catalogue()).kind == FileKind::absent) {
    write_catalogue({.dataset_id = header_->extension->dataset_id});
  }
  load();
  if (!header_ && !catalogue_.steps.empty() && existing != OnExisting::replace) {
    throw Error(ErrorCode::already_exists, folder_.path() + " holds the steps of a dataset whose header is not at " +
                                               path_ + "; remove that directory, or choose another name");
  }
  settle();
}

Publisher::~Publisher() {
  try {
    lock_->check();
    if (storage_.list(folder_.path()).size() > 1) return;
    storage_.remove(folder_.lock());
    storage_.remove(folder_.path());
  } catch (...) {  // NOLINT(bugprone-empty-catch): an empty folder does no harm.
  }
}

void Publisher::load() {
  const bool has_catalogue = header_ || storage_.status(folder_.catalogue()).kind != FileKind::absent;
  catalogue_ = has_catalogue ? read_catalogue(storage_, folder_.catalogue()) : Catalogue{};
  if (header_) check_catalogue(catalogue_, *header_, folder_.catalogue());
}

void Publisher::settle() {
  // The catalogue that justifies a deletion must be on disk before the deletion is.
  sync_directory(folder_.path());
  directories_.settle(catalogue_);
  remove_if_present(storage_, temporary_for(folder_.catalogue()));
  remove_if_present(storage_, temporary_for(path_));
  if (header_) write_header(*header_, catalogue_);
  settled_ = true;
}

void Publisher::prepare_change() {
  lock_->check();
  if (settled_) return;
  header_ = existing_header(storage_, path_, OnExisting::append);
  load();
  settle();
}

void Publisher::recover() noexcept {
  settled_ = false;
  try {
    prepare_change();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the first failure is the one to report.
  }
}

void Publisher::sync_directory(const std::string& path) {
  if (sync_) storage_.sync_directory(path);
}

void Publisher::replace_file(const std::string& path, const std::string& text) {
  write_new_file(storage_, temporary_for(path), std::as_bytes(std::span(text)), sync_);
  storage_.rename(temporary_for(path), path);
  sync_directory(parent_of(path));
}

void Publisher::write_catalogue(Catalogue catalogue) {
  replace_file(folder_.catalogue(), catalogue_text(catalogue));
  catalogue_ = std::move(catalogue);
}

/// Writes only if something changes.
void Publisher::write_header(Header header, const Catalogue& catalogue) {
  header.steps = numbers_of(catalogue.steps);
  const std::string text = header_text(header);
  if (text.size() > limits::header_bytes) {
    throw Error(ErrorCode::unsupported,
                "the header would pass the limit of " + std::to_string(limits::header_bytes >> 20) + " MiB");
  }
  if (header_ && text == header_text(*header_)) return;
  replace_file(path_, text);
  header_ = std::move(header);
}

Generation Publisher::stage(std::int64_t step) {
  prepare_change();
  if (find_step(catalogue_.steps, step) == nullptr) directories_.check_vacant(step);
  const Generation generation = random_id();
  storage_.make_directory(folder_.generation_directory(step, generation));
  return generation;
}

/// OpenVisus shows a listed step that has no files as zeros, so the header lets go of the steps first.
void Publisher::drop(const std::vector<StepEntry>& steps, Catalogue remaining) {
  if (header_) write_header(*header_, remaining);
  for (const StepEntry& step : steps) directories_.set_aside(step);
  sync_directory(folder_.path());
  write_catalogue(std::move(remaining));
}

void Publisher::publish(const Header& header, const StepEntry& step) {
  lock_->check();
  sync_directory(folder_.generation_directory(step.number, step.generation));
  sync_directory(folder_.path());
  std::vector<StepEntry> dropped;
  if (catalogue_.dataset_id != header.extension->dataset_id) {
    dropped = catalogue_.steps;
    drop(dropped, {.dataset_id = header.extension->dataset_id});
    sync_directory(parent_of(folder_.path()));
  }
  write_header(header, catalogue_);

  Catalogue next = catalogue_;
  const auto place = std::ranges::lower_bound(next.steps, step.number, {}, &StepEntry::number);
  if (place != next.steps.end() && place->number == step.number) {
    *place = step;
  } else {
    next.steps.insert(place, step);
  }
  write_catalogue(std::move(next));

  try {
    directories_.install(step);
    sync_directory(folder_.path());
    write_header(header, catalogue_);
    for (const StepEntry& old : dropped) directories_.purge(old);
  } catch (const Error& error) {
    throw error.in("the step is committed, but tidying up failed");
  }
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
    drop(dropped, std::move(remaining));
    for (const StepEntry& step : dropped) directories_.purge(step);
  } catch (...) {
    recover();
    throw;
  }
  return numbers_of(dropped);
}

}  // namespace idx
