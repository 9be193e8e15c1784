#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "command/pending_file.hpp"
#include "idx/source.hpp"

namespace idx::command {

struct ReadArguments {
  std::string dataset;
  std::string field;
  std::string step;  ///< As for choose_step.
  std::optional<Box> box;
  std::optional<int> level;
  Index3 stride{1, 1, 1};
  OnMissing missing = OnMissing::automatic;
  OnDamage damaged = OnDamage::error;
  double rate = 0;
  std::uint64_t memory_limit = std::uint64_t{64} << 20;
  std::string out;
};

void run_read(Source& source, const ReadArguments& arguments);

/// What stands before the samples in version 1.0 of numpy's format.
std::string npy_header(const Field& field, const Index3& count);

/// Writes the samples into the file from `file_offset` on, piece by piece, and returns the warnings. `progress` gets
/// the fraction that is done, and may throw to cancel.
std::vector<std::string> copy_samples(Source& source, ReadRequest request, std::size_t sample_bytes,
                                      std::uint64_t memory_limit, PendingFile& file, std::uint64_t file_offset,
                                      const std::function<void(double)>& progress = {});

}  // namespace idx::command
