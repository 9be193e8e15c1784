#pragma once

#include "core/strided.hpp"
#include "idx/dataset.hpp"

namespace idx {

class DirectRead {
 public:
  /// Dataset::read, into memory with any steps, for samples of `sample_bytes`. If there are `parts`, it is
  /// StepReader::read_parts.
  static ReadReport into(Dataset& dataset, const ReadRequest& request, const Samples& memory, std::size_t sample_bytes,
                         std::span<const Lattice> parts);
};

}  // namespace idx
