#pragma once

// What a reader will get back from zfp, without decoding.
//
// The writer needs those values for its ranges and to check the error, and decoding would add half to the time of
// compressing. But nearly all of zfp's time goes into packing bits, which loses nothing. The steps that do lose
// something are integer arithmetic on each group of 4 x 4 x 4 values, so they are repeated here, exactly, for several
// groups side by side.

#include "core/strided.hpp"
#include "idx/field.hpp"

namespace idx {

/// One of the two is 0.
struct ZfpLoss {
  double tolerance = 0;
  double rate = 0;
};

/// Fills `out`, which has the steps of `values` and may be them, with what decoding `count` samples of a floating-point
/// field gives. False if the caller must decode them after all: a count is no multiple of 4, a value is near the ends
/// of its type's range or not finite, or the zfp library was built to round in another way.
bool predict_zfp(const Field& field, const ZfpLoss& loss, const ConstSamples& values, std::byte* out,
                 const Index3& count, Instructions instructions = best_instructions());

}  // namespace idx
