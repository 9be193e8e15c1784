#pragma once

#include <functional>
#include <memory>

#include "format/step_record.hpp"
#include "idx/dataset.hpp"
#include "read/read_job.hpp"

namespace idx {

class RangePyramid;

/// A check of a whole dataset, of which this rank does a share.
struct Verification {
  VerifyReport report{};
  /// Asked once for each part of the work, in the same order on all ranks.
  std::function<bool()> is_mine;
  std::function<void(double)> progress;  ///< Within the present step.
  std::int64_t missing_blocks = 0;
  std::int64_t unchecked_blocks = 0;  ///< Those without a checksum.
};

/// How far to look for blocks that another program has rewritten. The first files hold the coarse levels, which
/// nearly any rewrite touches.
enum class Search : std::uint8_t { first_files, all_files };

/// One generation of one step, in whichever form it is stored. Safe for several threads.
class StepReader {
 public:
  using LatticeVisit = std::function<void(const Lattice&)>;

  virtual ~StepReader() = default;

  virtual Generation generation() const = 0;
  /// Fills all of the target, which lies inside the box.
  virtual void read(ReadJob& job, const Target& target) = 0;
  /// Fills only `parts` of the target, and may leave anything in the places of its other samples. Each part is all that
  /// some blocks hold of the target, and no two share a block.
  virtual void read_parts(ReadJob& job, const Target& target, std::span<const Lattice> parts) {
    for (const Lattice& part : parts) read(job, target.select(part));
  }
  /// Gives lattices in `box`, none empty and no two with a sample in common, that hold all that is stored or damaged
  /// there. A search of a sparse step reads only these.
  virtual void for_each_stored(int /*field*/, const Box& box, const LatticeVisit& visit) { visit(lattice_in(box)); }
  virtual void verify(Verification& verification) = 0;
  virtual std::uint64_t stored_bytes() = 0;

  /// Null for other writers' steps. Throws if it is damaged.
  virtual const StepRecord* record() const { return nullptr; }
  /// Whether the record's totals and the range pyramid describe the field's blocks as they are now.
  virtual bool ranges_hold(int /*field*/, Search /*search*/) { return false; }
  /// Only where ranges_hold. It must not outlive this reader.
  virtual std::unique_ptr<RangePyramid> pyramid(int field, int component);
};

}  // namespace idx
