#pragma once

#include <string>

namespace idx::test {

/// Collective, on three ranks. Writes a field from arrays of a random type and layout, checks the dataset against a
/// formula, and reads random samples back into another such array.
void round_trip_of_arrays(const std::string& path, unsigned seed);

}  // namespace idx::test
