#pragma once

#include <functional>
#include <string>

#include "idx/writer.hpp"

namespace idx::test {

/// A sample's value from its position and its component.
using Formula = std::function<double(const Index3&, int)>;

/// The formula's values on a lattice, as a read returns them.
Bytes evaluate(const Field& field, const Lattice& samples, const Formula& formula);

/// Writes, or replaces, one step from this process. Every field of the setup gets the formula's values.
void write_step(const std::string& path, WriterSetup setup, std::int64_t step, const Formula& formula);

}  // namespace idx::test
