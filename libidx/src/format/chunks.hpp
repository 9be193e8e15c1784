#pragma once

// Datasets of zfp chunks, in which 4 x 4 x 4 neighbours are compressed to a fixed size and then act as one sample.
//
// On disk the template and the block size count chunks, as in PIDX. In a Header they count samples: the template
// ends in the digits that lie inside a chunk. So partitions, ranges and views need not know of chunks, and whatever
// handles blocks works on block_header(), to which a chunk is a sample of opaque bytes.

#include <functional>

#include "format/header.hpp"
#include "format/step_record.hpp"

namespace idx {

inline constexpr std::int64_t chunk_edge = 4;
inline constexpr std::int64_t chunk_values = chunk_edge * chunk_edge * chunk_edge;
/// A chunk starts with its exponent, which takes up to 12 bits.
inline constexpr double least_rate = 0.25;
inline constexpr double most_rate = 64;

/// Whether chunks can be stored at this rate, which takes whole bytes.
bool is_storable_rate(double rate);
/// Of one component of a chunk.
inline std::size_t bytes_at_rate(double rate) { return static_cast<std::size_t>(rate * chunk_values / 8); }

/// The template without the last two digits of each axis.
Template chunk_template(const Template& samples);
/// The inverse. An axis of one or two samples gets only the digits that it needs.
Template sample_template(const Template& chunks, const Index3& size);
/// How many of a template's digits lie inside a chunk.
int digits_in_chunk(const Template& samples);

/// The chunks whose first sample lies in `samples`. Boxes that tile the grid give boxes that tile its chunks.
Box chunks_starting_in(const Box& samples);
Box samples_of_chunks(const Box& chunks);
/// The samples of the k-th of `chunks`.
Box nth_chunk(const Lattice& chunks, std::int64_t k);

/// Makes the box count chunks, and each field `bytes_of(field)` opaque bytes.
void make_chunks_samples(Header& header, const std::function<std::size_t(const Field&)>& bytes_of);

/// The header and the record as the blocks see them. Without chunks, they stay as they are.
Header block_header(Header header);
StepRecord block_record(StepRecord record);

}  // namespace idx
