#pragma once

// What the tests of asynchronous commits and of targets share.

#include <atomic>
#include <functional>
#include <future>
#include <string>
#include <vector>

#include "idx/writer.hpp"
#include "support/checks.hpp"
#include "support/faulty_storage.hpp"
#include "support/ranks.hpp"

namespace idx::test {

/// Starts MPI at the level that IDX_TEST_THREADS names, or else at MULTIPLE. Only rank 0 reports from then on.
void start_mpi(int& argc, char**& argv);
ThreadLevel thread_level();

/// Notes a problem and goes on, as the other ranks do.
void expect(bool holds, const std::string& what);
void expect_error(ErrorCode code, const std::string& text, const std::function<void()>& work);

/// Polls. False if it does not come to hold in half a minute.
bool eventually(const std::function<bool()>& holds);

bool writes_blocks(const Operation& operation);

/// A dataset of one float32 field "f", which the ranks write in slabs. Step s holds `value_at(position, s)`.
struct Scene {
  Scene(const SharedDirectory& directory, std::shared_ptr<Communicator> communicator);

  Writer open() const { return {path, setup, ranks}; }
  Box slab(int axis = 2) const;
  static float value_at(const Index3& position, std::int64_t salt);
  static std::vector<float> values_in(const Lattice& samples, std::int64_t salt);
  std::vector<float> values(std::int64_t salt) const { return values_in(lattice_in(slab()), salt); }
  /// Spoils its array as soon as the commit has returned. With a `salt`, it overwrites the step with that one's values.
  CommitReport commit(Writer& writer, std::int64_t step, std::optional<std::int64_t> salt = {}, int axis = 2) const;

  /// Those that a reader sees now.
  std::vector<std::int64_t> published() const;
  void expect_values(std::int64_t step, std::int64_t salt) const;
  /// Collective. The dataset has exactly these steps, they are sound, and its folder holds nothing of others.
  void expect_steps(const std::vector<std::int64_t>& steps) const;

  /// Collective. Makes that many directories, and names them in the options.
  void add_targets(int count);
  /// Collective. The targets hold exactly the files that the steps link to, and their directories.
  void expect_no_strays() const;

  bool on_any_rank(bool holds) const { return ranks->minimum(holds ? 0 : 1) == 0; }
  /// Collective. The others wait.
  void on_first_rank(const std::function<void()>& work) const;

  std::string root;
  std::string path;
  std::shared_ptr<Communicator> ranks;
  std::shared_ptr<FaultyStorage> storage = std::make_shared<FaultyStorage>();
  WriterSetup setup;
};

/// Collective. Runs `work` on that many ranks, and returns the first problem of any.
std::string in_scene(int ranks, const std::function<void(Scene&)>& work);

/// Holds the writes of blocks back until it is opened. If that never happens, they fail.
class Gate {
 public:
  explicit Gate(FaultyStorage& storage, const std::function<bool(const Operation&)>& holds_back = writes_blocks);

  void open() { *open_ = true; }
  bool is_open() const { return *open_; }
  /// Opens it once a call that does not wait for it has had ample time to return.
  void open_soon();

 private:
  std::shared_ptr<std::atomic<bool>> open_ = std::make_shared<std::atomic<bool>>(false);
  std::future<void> opener_;
};

/// Collective. Writes steps in each of the pipeline's modes, once plainly and once after `change`, and expects the same
/// samples and figures. What `change` returns is called between the last commit and the closing.
std::string same_in_every_mode(int ranks, const std::function<std::function<void()>(Scene&)>& change);

}  // namespace idx::test
