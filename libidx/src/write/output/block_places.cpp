#include "write/output/block_places.hpp"

#include <algorithm>
#include <filesystem>

#include "core/bytes.hpp"
#include "core/collectives.hpp"
#include "core/stopwatch.hpp"
#include "core/text.hpp"
#include "storage/files.hpp"
#include "write/output/target_directories.hpp"

namespace idx {
namespace {

template <class Visit>
void for_own_share(const std::vector<std::string>& paths, const Communicator& communicator, const Visit& visit) {
  for (std::size_t i = communicator.rank(); i < paths.size(); i += communicator.size()) visit(paths[i]);
}

std::string absolute(const std::string& path) {
  std::string full = std::filesystem::absolute(path).string();
  while (full.ends_with('/')) full.pop_back();
  return full;
}

/// A file that takes a turn for each request, and is opened in the first one. Starting a sync can block on a
/// busy target, so a file that `will_sync` does that in the turn of each write.
class FileOnTarget final : public File {
 public:
  using Open = std::function<std::unique_ptr<File>(int target)>;

  FileOnTarget(TargetTurns& turns, const TurnNote& first, bool will_sync, Open open)
      : turns_(turns), first_(first), will_sync_(will_sync), open_(std::move(open)) {}

  std::size_t read(std::uint64_t offset, std::span<std::byte> bytes) override {
    std::size_t done = 0;
    in_turn({TurnNote::ends_turn}, [&] { done = file_->read(offset, bytes); });
    return done;
  }

  std::size_t write(std::uint64_t offset, std::span<const std::byte> bytes) override {
    in_turn({TurnNote::ends_turn, std::ssize(bytes)}, [&] {
      write_fully(*file_, offset, bytes);
      if (will_sync_) file_->start_sync(offset, bytes.size());
    });
    return bytes.size();
  }

  std::uint64_t size() override {
    std::uint64_t size = 0;
    in_turn({TurnNote::ends_turn}, [&] { size = file_->size(); });
    return size;
  }

  bool try_lock() override {
    bool locked = false;
    in_turn({TurnNote::ends_turn}, [&] { locked = file_->try_lock(); });
    return locked;
  }

  void sync() override {
    in_turn({TurnNote::ends_turn}, [&] { file_->sync(); });
  }

  void close() override {
    in_turn({TurnNote::ends_last_turn}, [&] { file_->close(); });
  }

 private:
  void in_turn(TurnNote end, const std::function<void()>& request) {
    const int target = turns_.wait_for(file_ ? TurnNote{TurnNote::wants_turn} : first_);
    try {
      timed(end.seconds, [&] {
        if (!file_) {
          file_ = open_(target);
          turns_.tell({TurnNote::has_opened});
        }
        request();
      });
    } catch (...) {
      turns_.tell({TurnNote::ends_last_turn});
      throw;
    }
    turns_.tell(end);
  }

  TargetTurns& turns_;
  TurnNote first_;
  bool will_sync_;
  Open open_;
  std::unique_ptr<File> file_;
};

}  // namespace

void check_targets(const Options& options, Storage& storage, const Communicator& communicator) {
  for_own_share(options.targets, communicator, [&](const std::string& target) {
    if (absolute(target).find('\n') != std::string::npos)
      throw Error(ErrorCode::invalid_argument, "the path of the target " + in_quotes(target) + " has a line break");
    if (std::ranges::count(options.targets, absolute(target), absolute) > 1)
      throw Error(ErrorCode::invalid_argument, "the target " + target + " is named twice; use writers_per_target");
    // Creating it could fill the disk that lies under a mount point.
    if (storage.status(target).kind != FileKind::directory)
      throw Error(ErrorCode::not_found, "the target " + target + " is not a directory; create it, or mount it");
  });
}

bool BlockPlaces::set_striping(const std::string& directory) const {
  return (options_.stripe_count == 0 && options_.stripe_size == 0) ||
         output_.storage->set_striping(directory, {options_.stripe_count, options_.stripe_size});
}

/// Rank 0's paths count, as ranks may have started in different directories.
void BlockPlaces::list_directories(const StepEntry& step, const std::string& folder) {
  const Bytes paths = from_rank_zero(communicator_, [&] {
    std::vector<std::string> directories;
    Bytes bytes;
    append_list(bytes, folder);
    for (const std::string& target : options_.targets) {
      directories.push_back(directory_on_target(absolute(target), Folder(folder, name_of(folder)), step));
      append_list(bytes, directories.back());
    }
    list_target_directories(*output_.storage, output_.directory, directories, output_.sync);
    return bytes;
  });
  std::span<const std::byte> rest = paths;
  owner_ = to_text(take_list(rest));
  while (!rest.empty()) directories_.push_back(to_text(take_list(rest)));
}

void BlockPlaces::start_turns(Generation generation, const TargetCosts& costs, bool alone) {
  std::vector<double> known(directories_.size());
  std::ranges::transform(options_.targets, known.begin(),
                         [&](const std::string& target) { return costs.contains(target) ? costs.at(target) : 0; });
  if (alone) alone_ = single_process();
  // Steps of few files, and ranks that choose alone, must not all start on one target.
  const auto first = static_cast<int>((generation + communicator_.rank()) % directories_.size());
  turns_.emplace(alone ? *alone_ : communicator_, TargetScheduler(known, options_.writers_per_target, first));
}

void BlockPlaces::begin(const StepEntry& step, const std::string& folder, const TargetCosts& costs, bool alone,
                        std::vector<std::string>& warnings) {
  if (options_.targets.empty() && options_.stripe_count == 0 && options_.stripe_size == 0) return;
  if (!options_.targets.empty()) list_directories(step, folder);
  bool striped = true;
  try {
    all_or_none(communicator_, [&] {
      if (directories_.empty() && communicator_.rank() == 0) striped = set_striping(output_.directory);
      for_own_share(directories_, communicator_, [&](const std::string& directory) {
        make_target_directory(*output_.storage, directory, owner_, output_.sync);
        striped = set_striping(directory) && striped;
      });
      if (!directories_.empty()) start_turns(step.generation, costs, alone);
    });
  } catch (...) {
    // Ending the turns is collective, so all ranks must have them or none.
    turns_.reset();
    throw;
  }
  if (communicator_.minimum(striped ? 1 : 0) == 0)
    warnings.emplace_back("stripe_count and stripe_size were passed over, as the file system does not take them");
}

std::unique_ptr<File> BlockPlaces::open_on(int target, const std::string& name, bool shared) const {
  const std::string path = directories_[target] + "/" + name;
  try {
    output_.storage->make_link(output_.path_of(name), path);
  } catch (const Error& error) {
    if (!shared || error.code() != ErrorCode::already_exists) throw;
  }
  return output_.storage->open(path, shared ? FileMode::update : FileMode::create);
}

std::unique_ptr<File> BlockPlaces::open(const Extent& extent) {
  const Partition& partition = *extent.partition;
  const std::string name = partition.file_name(extent.file);
  const bool shared = extent.shared;
  if (!turns_) return output_.storage->open(output_.path_of(name), shared ? FileMode::update : FileMode::create);
  TurnNote first{
      .kind = TurnNote::wants_first_turn, .bytes = extent.sample_bytes, .file = partition.label(extent.file)};
  // Ranks that cannot talk must agree on a shared file's target all the same.
  if (options_.target_choice == TargetChoice::fixed || (alone_ && shared)) {
    const auto number = extent.file / partition.header().blocks_per_file + partition.number();
    first.target = static_cast<std::int64_t>(number % directories_.size());
  }
  return std::make_unique<FileOnTarget>(*turns_, first, output_.sync,
                                        [=, this](int target) { return open_on(target, name, shared); });
}

void BlockPlaces::end_turns(TargetCosts& costs) {
  if (!turns_) return;
  const std::vector<double> measured = turns_->end();
  turns_.reset();
  for (std::size_t i = 0; i < measured.size(); ++i) costs[options_.targets[i]] = measured[i];
}

void BlockPlaces::sync() const {
  if (!output_.sync) return;
  for_own_share(directories_, communicator_, [&](const std::string& path) { output_.storage->sync_directory(path); });
}

}  // namespace idx
