#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "model/open.hpp"

namespace idx::test {

/// Stands between a viewer and a real source. It holds things back, and notes what passes.
class Gate : public std::enable_shared_from_this<Gate> {
 public:
  static constexpr std::int64_t all = INT64_MAX;

  struct Log {
    std::vector<View> views;
    std::vector<Lattice> bricks;  ///< Those that have passed.
    int waiting = 0;              ///< Calls that are being held back.
    int streams = 0;              ///< Those that are open.
  };

  /// Opens real sources, behind this gate.
  viewer::Opener opener(viewer::Opener real = viewer::open_source);

  /// Lets this many more bricks pass. At first, all may.
  void allow_bricks(std::int64_t count);
  /// Makes describe_step hang, as on a dead file system.
  void block_steps(bool blocked);

  Log log();
  void clear_log();

 private:
  class GatedSource;
  class GatedStream;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::int64_t allowed_ = all;
  bool steps_blocked_ = false;
  Log log_;
};

}  // namespace idx::test
