#pragma once

// Writing, from one rank or many. Collective calls take the same arguments on all ranks, and either succeed on all or
// throw the same idx::Error on all; the writer can then go on with another step. One thread at a time may use a writer
// and its steps. Arguments are copied, but for the samples of a put. A step that was committed or moved away, and a
// writer that was closed or moved away, refuse to write or remove anything more, with ErrorCode::invalid_argument.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <vector>

#include "idx/box.hpp"
#include "idx/communicator.hpp"
#include "idx/description.hpp"
#include "idx/error.hpp"
#include "idx/field.hpp"
#include "idx/geometry.hpp"
#include "idx/memory.hpp"
#include "idx/options.hpp"
#include "idx/storage.hpp"

namespace idx {

/// What a writer does about a dataset that is there already.
enum class OnExisting : std::uint8_t {
  error,
  append,   ///< Add steps to it. Its size must be the writer's, and its geometry stays.
  replace,  ///< Drop it, once the first new step is safely on disk.
};

struct CommitReport;

struct WriterSetup {
  Index3 size{};  ///< Of the whole grid. For 2D data, z is 1.
  std::vector<Field> fields{};
  Geometry geometry{};
  OnExisting existing = OnExisting::error;
  Options options{};
  std::shared_ptr<Storage> storage = posix_storage();  ///< Not null.
  /// For AMR: how much finer each refinement level is than the one before, in powers of two. The size and the
  /// geometry are those of the finest level.
  std::vector<Index3> refinement_ratios{};
  /// A TOML file, whose options take precedence over `options`. IDX_CONFIG names one in its place.
  std::string config{};
  /// Texts "KEY=VALUE", such as those of a command line. They take precedence over the file.
  std::vector<std::string> overrides{};
  /// Rank 0 calls it for each published step, inside one of the writer's collective calls and on that call's thread.
  /// It must not use the writer. What it throws becomes one of the step's warnings.
  std::function<void(const std::string& path, const CommitReport& report)> on_commit{};
};

/// The time and the attributes are rank 0's, and may differ on the others.
struct StepSetup {
  std::optional<double> time{};  ///< Physical time.
  bool overwrite = false;        ///< Allows replacing a step that has this number.
  std::map<std::string, std::string> attributes{};
  std::optional<Resolution> resolution{};  ///< In place of that of the options.
  /// For the fields that differ from the others, by name.
  std::map<std::string, Resolution> field_resolutions{};
  /// Allows the patches to leave gaps, as those of one refinement level do. Exactly the samples in the gaps read as
  /// never written.
  bool partial = false;
};

/// Seconds, of the slowest rank in each phase.
struct CommitTimes {
  double plan = 0;  ///< Checking the patches and planning. Next to nothing while the patches stay the same.
  double restructure = 0;
  double exchange = 0;  ///< Packing messages, and waiting for them.
  double encode = 0;    ///< Filling blocks, taking ranges and checksums, and compressing.
  double write = 0;     ///< In the file system, syncs included.
  double merge = 0;
  double publish = 0;  ///< Storing the ranges and the record, and committing.
  double stage = 0;    ///< Under `async`: waiting for room, and copying the caller's arrays.
  double blocked = 0;  ///< Inside commit, whatever it was doing.
  double total = 0;    ///< From the call of commit until the step was published.
};

/// The same on every rank.
struct CommitReport {
  Generation generation = 0;
  std::uint64_t sample_bytes = 0;
  std::uint64_t stored_bytes = 0;
  std::int64_t files = 0;  ///< Of blocks, before any merge.
  std::int64_t partitions = 1;
  std::int64_t aggregators = 0;  ///< Ranks that wrote blocks.
  std::int64_t messages = 0;     ///< Those that carried samples, of all ranks together.
  std::uint64_t message_bytes = 0;
  std::uint64_t buffer_bytes = 0;  ///< The most that any rank held.
  CommitTimes seconds{};
  /// The samples that were asked for, over those in the stored blocks.
  double storage_efficiency = 1;
  /// For each field with a lossy codec, the most by which a value changed.
  std::map<std::string, double> largest_errors{};
  std::int64_t step = 0;
  /// False while an asynchronous commit goes on. Only `step` and `warnings` are then known; Writer::wait has the rest.
  bool published = false;
  /// What went wrong without harm to the step: the log, or a program that could not be told.
  std::vector<std::string> warnings{};
};

class Step;

/// Writes one dataset.
class Writer {
 public:
  /// Collective. `path` is the header, NAME.idx; the data goes into the directory NAME beside it. The dataset
  /// appears with its first step. Throws ErrorCode::busy while another writer has it, and already_exists if
  /// it is there and `setup.existing` does not allow that.
  Writer(const std::string& path, const WriterSetup& setup,
         std::shared_ptr<Communicator> communicator = single_process());
  /// Does not finish an uncommitted step. Under `async` it finishes the committed ones, but reports no errors and does
  /// not call `on_commit`. Without MPI_THREAD_MULTIPLE that is collective, and if an exception is leaving they stay
  /// unpublished.
  ~Writer();
  Writer(Writer&&) noexcept;
  /// Ends this writer first, as the destructor does.
  Writer& operator=(Writer&&) noexcept;

  /// Collective. Declares one more field. In the steps that do not hold it, it reads as never written.
  void add_field(const Field& field);

  /// Local. The published steps, in rising order. Under `async`, as of the latest collective call. The next such call
  /// may change this list, and the options below.
  const std::vector<StepEntry>& steps() const;

  /// Local. The options in force, with those of the configuration file and the overrides.
  const Options& options() const;

  /// Collective. Step numbers run from 0 to 2^31 - 1. The step must not outlive the writer. Throws
  /// ErrorCode::already_exists for a number that is taken, unless `setup.overwrite` is set.
  Step begin_step(std::int64_t number, StepSetup setup = {});

  /// Collective. Removes those of the steps first, first + stride, ... up to and including `last` that exist, and
  /// returns their numbers. Under `async` it waits first, and removes nothing if a pending step fails.
  std::vector<std::int64_t> remove_steps(std::int64_t first, std::int64_t last, std::int64_t stride = 1);

  /// Collective. Returns once every committed step is published, or throws the error of one that will not be. Gives
  /// the reports of the asynchronous commits that have ended since the last wait.
  std::vector<CommitReport> wait();

  /// Collective. Waits like `wait`, but leaves the errors and the reports for the next call that gives them.
  void finish_pending();

  /// Collective. Waits, and lets go of the dataset, also if it throws. A second close does nothing.
  std::vector<CommitReport> close();

 private:
  friend class Step;
  class Impl;
  std::unique_ptr<Impl> impl_;
};

/// One output time being written. Dropping it without a commit leaves no trace.
class Step {
 public:
  ~Step();
  Step(Step&&) noexcept;
  Step& operator=(Step&&) noexcept;

  /// Local. Hands over the samples of `box`, any number of times. Nothing is copied: `values` is borrowed, and
  /// must not change, until commit has ended or the step is dropped. A mistake does not throw here, where the other
  /// ranks would miss it, but in commit.
  template <std::ranges::contiguous_range Values>
    requires std::ranges::borrowed_range<Values>
  void put(const std::string& field, const Box& box, Values&& values, const MemoryLayout& layout = {}) {
    put_bytes(field, box, scalar_type_of<std::ranges::range_value_t<Values>>(), std::as_bytes(std::span(values)),
              layout);
  }

  /// Local. The same, but the step takes the vector over.
  template <class T>
  void put(const std::string& field, const Box& box, std::vector<T>&& values, const MemoryLayout& layout = {}) {
    auto owned = std::make_shared<const std::vector<T>>(std::move(values));
    put(field, box, *owned, layout);
    keep(std::move(owned));
  }

  /// Local. The same for a type that is known only at run time.
  void put_bytes(const std::string& field, const Box& box, ScalarType type, std::span<const std::byte> bytes,
                 const MemoryLayout& layout = {});

  /// Local. The same three for AMR data. Finer patches take precedence over coarser ones. The calls above put on
  /// the finest level.
  template <std::ranges::contiguous_range Values>
    requires std::ranges::borrowed_range<Values>
  void put(const std::string& field, int refinement, const Box& box, Values&& values, const MemoryLayout& layout = {}) {
    put_bytes(field, refinement, box, scalar_type_of<std::ranges::range_value_t<Values>>(),
              std::as_bytes(std::span(values)), layout);
  }

  template <class T>
  void put(const std::string& field, int refinement, const Box& box, std::vector<T>&& values,
           const MemoryLayout& layout = {}) {
    auto owned = std::make_shared<const std::vector<T>>(std::move(values));
    put(field, refinement, box, *owned, layout);
    keep(std::move(owned));
  }

  void put_bytes(const std::string& field, int refinement, const Box& box, ScalarType type,
                 std::span<const std::byte> bytes, const MemoryLayout& layout = {});

  /// Local. The same for an array with any strides, on the finest level unless `refinement` names another. Only the
  /// samples are borrowed, and not `array` itself.
  void put_array(const std::string& field, const Box& box, const StridedArray<const std::byte>& array,
                 std::optional<int> refinement = {});

  /// Fills `bytes` with `samples`, densely, with x fastest and the components interleaved. It must not keep them.
  using Supplier = std::function<void(const Lattice& samples, std::span<std::byte> bytes)>;

  /// Local. For samples that are not in memory: commit asks `supplier` for them, a few MiB at a time, in no set order
  /// and level by level, on commit's own thread. What it throws, commit throws on all ranks.
  void put_from(const std::string& field, const Box& box, Supplier supplier);

  /// Local. Makes commit throw `error` on all ranks, as after a mistake in a put.
  void fail(const Error& error);

  /// Collective. Writes and publishes the step, and ends this object, also if it throws. Each field that any rank put
  /// must cover the grid exactly once, unless the step is `partial`. For AMR, that holds of level 0, and the patches of
  /// any other level must not overlap.
  /// Whatever fails, also a node or the power, the step is whole or absent afterwards. The message of an error
  /// that came too late to stop it says that it is committed.
  /// Under `async` it returns once the arrays may be changed. It may throw an earlier step's error, which spares this.
  CommitReport commit();

 private:
  friend class Writer;
  struct Impl;
  explicit Step(std::unique_ptr<Impl> impl);
  void keep(std::shared_ptr<const void> memory);

  std::unique_ptr<Impl> impl_;
};

/// Collective. Merges the partitions of each step that needs it, so that other readers see it too, and returns those
/// steps' numbers. Offline steps are passed over. It is safe to interrupt and to repeat, and readers may go on
/// meanwhile, but an open writer makes it throw ErrorCode::busy. A damaged step throws only once the others are merged.
std::vector<std::int64_t> merge_steps(const std::string& path, Communicator& communicator,
                                      const std::shared_ptr<Storage>& storage = posix_storage());

/// Local. Writer::remove_steps for a dataset that no writer has open. Otherwise it throws ErrorCode::busy.
std::vector<std::int64_t> remove_steps(const std::string& path, std::int64_t first, std::int64_t last,
                                       std::int64_t stride = 1,
                                       const std::shared_ptr<Storage>& storage = posix_storage());

}  // namespace idx
