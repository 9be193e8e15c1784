#pragma once

#include "idx/box.hpp"
#include "idx/template.hpp"

namespace idx {

/// The samples of `box` on the finest level that has at most `most` of them, or else on the coarsest that has any.
inline Lattice overview(const Template& bits, const Box& box, std::int64_t most) {
  Lattice samples = lattice_in(box);
  for (int level = bits.finest_level(); level >= 0 && samples.volume() > most; --level) {
    const Lattice fewer = lattice_in(box, bits.stride(level));
    if (fewer.empty()) break;
    samples = fewer;
  }
  return samples;
}

}  // namespace idx
