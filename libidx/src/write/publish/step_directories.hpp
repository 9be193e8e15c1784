#pragma once

#include <set>

#include "format/catalogue.hpp"
#include "format/layout.hpp"
#include "idx/storage.hpp"

namespace idx {

std::uint64_t random_id();

/// Moves and deletes the directories of steps. It deletes only files that bear libidx's names, and hands anything
/// else that it finds in a step's directory on to the directory's successor.
class StepDirectories {
 public:
  StepDirectories(Storage& storage, Folder folder, bool sync)
      : storage_(storage), folder_(std::move(folder)), sync_(sync) {}

  void set_sync(bool sync) { sync_ = sync; }

  /// For a step that the catalogue does not list. Throws if data lies where the step would go.
  void check_vacant(std::int64_t step);

  /// Gives a committed step its usual name, and deletes the generation that had it.
  void install(const StepEntry& step);
  /// Gives a step its generation's name, under which readers still find it.
  void set_aside(const StepEntry& step);
  /// Deletes a generation's directory, if it is there, and its files on targets.
  void purge(const StepEntry& step);

  /// Finishes what an interrupted writer left: installs the generations that the catalogue lists, and purges the
  /// rest, save those that are still being written.
  void settle(const Catalogue& catalogue, const std::set<Generation>& staged);

 private:
  /// False if there was nothing to move.
  bool move_if_present(const std::string& from, const std::string& to);
  /// Moves entries between directories. False if some had to stay, as their names are taken.
  bool hand_on(const std::vector<std::string>& names, const std::string& from, const std::string& to);

  Storage& storage_;
  Folder folder_;
  bool sync_;
};

}  // namespace idx
