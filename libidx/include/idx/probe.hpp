#pragma once

// The request and the result of Source::probe, as plain values.

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "idx/read.hpp"

namespace idx {

/// The most values, points times steps, in one probe.
inline constexpr std::int64_t most_probe_values = 1 << 20;

/// Asks for a field at some samples in some steps: under a cursor, along a line, or at one place through time.
struct ProbeRequest {
  std::string field;
  std::vector<std::int64_t> steps{};  ///< All if empty.
  std::vector<Index3> points{};
};

/// The points of one step, in the order of the request.
struct ProbedStep {
  StepEntry step{};
  /// In the field's type, components interleaved. What could not be read holds the fill value.
  std::vector<std::byte> data{};
  /// A step that is offline, or does not hold the field, counts as never written.
  std::vector<SampleState> states{};
  std::string problem{};  ///< Why not all are complete.

  bool operator==(const ProbedStep&) const = default;
};

struct ProbeResult {
  Field field{};
  std::vector<ProbedStep> steps{};

  bool operator==(const ProbeResult&) const = default;
};

/// The samples nearest to the line between two positions in the grid's frame, in order and each once. It leaves out
/// what lies outside the data, and thins them evenly if there are more than `most`. A pure function. Throws
/// ErrorCode::invalid_argument unless the ends are finite and `most` is from 2 to most_probe_values.
std::vector<Index3> samples_along(const Description& description, const Vector3& from, const Vector3& to,
                                  std::int64_t most = 4096);

}  // namespace idx
