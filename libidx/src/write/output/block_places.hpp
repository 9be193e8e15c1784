#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "write/output/block_file.hpp"
#include "write/output/target_turns.hpp"
#include "write/plan/plan.hpp"

namespace idx {

/// The seconds for a byte that targets took in earlier steps, by their names in the options.
using TargetCosts = std::map<std::string, double>;

/// Local. Throws unless the targets can be used. Each rank looks at its share of them.
void check_targets(const Options& options, Storage& storage, const Communicator& communicator);

/// Where the files of blocks of one step lie: in its directory, or on targets and linked from there.
class BlockPlaces {
 public:
  /// The arguments must outlive it.
  BlockPlaces(const Options& options, const Output& output, Communicator& communicator)
      : options_(options), output_(output), communicator_(communicator) {}

  /// Collective. Makes the directories and sets their stripes. With `alone`, files are opened and written on a thread
  /// that may not communicate, so each rank coordinates its own. `folder` is the dataset's, and absolute.
  void begin(const StepEntry& step, const std::string& folder, const TargetCosts& costs, bool alone,
             std::vector<std::string>& warnings);

  /// Local. Files are opened and written inside `attend`, or else hold the coordinator up.
  std::unique_ptr<File> open(const Extent& extent);
  void attend(const std::function<void()>& work) { turns_ ? turns_->attend(work) : work(); }

  /// Collective, also after a failure. Comes after the last use of a file, and does nothing the second time.
  void end_turns(TargetCosts& costs);
  /// Local. Syncs this rank's share of the directories on targets.
  void sync() const;

 private:
  void list_directories(const StepEntry& step, const std::string& folder);
  void start_turns(Generation generation, const TargetCosts& costs, bool alone);
  /// False if the file system has no stripes.
  bool set_striping(const std::string& directory) const;
  std::unique_ptr<File> open_on(int target, const std::string& name, bool shared) const;

  const Options& options_;
  const Output& output_;
  Communicator& communicator_;
  std::string owner_;
  std::vector<std::string> directories_;  ///< One for each target.
  std::shared_ptr<Communicator> alone_;
  std::optional<TargetTurns> turns_;
};

}  // namespace idx
