#pragma once

#include "core/strided.hpp"
#include "idx/dataset.hpp"

namespace idx {

class DirectRead {
 public:
  /// Dataset::read, into memory with any steps, for samples of `sample_bytes`.
  static ReadReport into(Dataset& dataset, const ReadRequest& request, const Samples& memory, std::size_t sample_bytes);
};

}  // namespace idx
