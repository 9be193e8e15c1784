#pragma once

// Brings a rank's share of each field to the writer, in bounded memory.
//
// The writer asks for samples level by level, and so comes back to each place several times. A file that holds plain
// rows serves that as it is. Any other would decode each chunk again and again. So it is read once, in pieces of whole
// chunks, into plain rows: in memory while that lasts, and then in a scratch file that has no name.

#include <map>
#include <memory>
#include <string>

#include "convert/grids.hpp"
#include "convert/job.hpp"
#include "convert/target.hpp"
#include "convert/timeline.hpp"

namespace idx::cli {

class Loader {
 public:
  Loader(Job job, Grid grid) : job_(std::move(job)), grid_(std::move(grid)) {}

  /// What it puts lasts until the next call.
  void load(const std::map<std::string, Provenance>& fields, Share& share);

 private:
  /// Room for one field's share of the moments that have their chunks in common.
  struct Slot {
    Bytes memory{};
    std::uint64_t scratch_offset = 0;
    std::uint64_t capacity = 0;
    std::optional<Provenance> first{};
    /// Cuts along x. The samples of each lie together, one column after another.
    std::vector<Box> columns{};
    std::vector<Tally> tallies{};  ///< One for each moment that it holds.
  };
  struct Task;

  GridFile& file_for(std::size_t input);
  void load_field(const Field& field, const Provenance& from, double weight, Share& share);
  void make_room(Slot& slot, std::uint64_t bytes);
  void fill(Slot& slot, const Task& task, const std::function<void(double)>& advance);
  /// `box` lies in one column.
  void store(Slot& slot, const Task& task, std::size_t moment, const Box& box, std::span<const std::byte> values);

  Job job_;
  Grid grid_;
  std::map<std::size_t, std::unique_ptr<GridFile>> files_;  ///< Those of the latest step, by input.
  std::map<std::string, Slot> slots_;
  std::uint64_t memory_bytes_ = 0;
  std::shared_ptr<File> scratch_;
  std::string scratch_path_;
  std::uint64_t scratch_bytes_ = 0;
};

}  // namespace idx::cli
