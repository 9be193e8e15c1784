#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string>

#include "formula.hpp"
#include "model/open.hpp"
#include "model/pictures/picture.hpp"

namespace idx::test::soak {

/// Ends the program at once, from any thread.
[[noreturn]] void fail(const std::string& why);

/// Holds all that reaches a viewer, and the slices that it makes of that, to the formula. Any thread may call it.
class Audit {
 public:
  /// Opens real sources, whose answers pass through this audit. It must outlive them.
  viewer::Opener opener();

  /// After the caches in memory and on disk, which the sources do not see. False if it is not a slice at full detail.
  bool check(const viewer::Picture& picture);

  /// What the generation holds.
  Writing writing_of(Generation generation);

  /// How many of each kind were checked, as words and numbers.
  std::string tally() const;

 private:
  class AuditedSource;
  class AuditedStream;

  void note(Generation generation, const Writing& writing);
  void note(const StepEntry& step) { note(step.generation, Writing::of(step)); }
  /// A step can be replaced twice before anyone has seen its entry. Its values then tell their edition.
  void check(const std::string& what, const Field& field, std::int64_t step, Generation generation,
             const Lattice& samples, std::span<const std::byte> bytes, double tolerance = 0);

  std::mutex mutex_;
  std::map<Generation, Writing> writings_;
  std::atomic<std::int64_t> bricks_ = 0;
  std::atomic<std::int64_t> probes_ = 0;
  std::atomic<std::int64_t> queries_ = 0;
  std::atomic<std::int64_t> slices_ = 0;
};

}  // namespace idx::test::soak
