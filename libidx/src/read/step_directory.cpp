#include "read/step_directory.hpp"

#include "format/catalogue.hpp"
#include "format/limits.hpp"
#include "idx/error.hpp"
#include "storage/files.hpp"

namespace idx {
namespace {

std::string absence_of(Storage& storage, const std::string& path) {
  const auto destination = link_destination(storage, path);
  if (!destination) return "the file is missing";
  return "it is a link to " + *destination + ", which is missing; mount or restore that target";
}

}  // namespace

std::unique_ptr<File> StepDirectory::open(const std::vector<std::string>& names,
                                          const std::function<void(File&)>& accept) const {
  const std::string usual = folder_.step_directory(step_.number) + "/";
  const std::string passing = folder_.generation_directory(step_.number, step_.generation) + "/";
  std::string problem;
  // A writer may move the directory between two tries, in either direction.
  for (const std::string& directory : {usual, passing, usual}) {
    for (const std::string& name : names) {
      try {
        std::unique_ptr<File> file = open_if_present(*storage_, directory + name);
        if (!file) continue;
        accept(*file);
        return file;
      } catch (const Error& error) {
        if (error.code() != ErrorCode::damaged) throw;
        problem = error.what();
      }
    }
  }
  explain_absence(problem.empty() ? absence_of(*storage_, usual + names.front()) : problem);
}

void StepDirectory::explain_absence(const std::string& problem) const {
  const std::string usual = folder_.step_directory(step_.number);
  const bool offline =
      storage_->status(usual).kind == FileKind::absent &&
      storage_->status(folder_.generation_directory(step_.number, step_.generation)).kind == FileKind::absent;
  const std::string step = "step " + std::to_string(step_.number);
  if (stage_ == committed && is_superseded(*storage_, folder_.catalogue(), step_)) {
    throw Error(ErrorCode::stale, step + " was replaced or removed while it was being read; read it again");
  }
  if (offline) {
    throw Error(ErrorCode::offline, step + " is offline: its directory " + usual + " is gone; put it back to read it");
  }
  throw Error(ErrorCode::damaged, problem);
}

StepRecord StepDirectory::read_record() const {
  StepRecord record;
  open({std::string(record_name)}, [&](File& file) {
    record = parse_record(read_text(file, limits::document_bytes));
    if (record.step.generation != step_.generation) {
      throw Error(ErrorCode::damaged, "it belongs to another writing of the step");
    }
  });
  return record;
}

}  // namespace idx
