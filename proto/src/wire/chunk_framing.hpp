// A ReadResponse that ends with its chunk's raw samples, so that neither side copies them into or out of a message.
// To any other reader it is an ordinary message.
#pragma once

#include <google/protobuf/io/coded_stream.h>

#include <cstddef>
#include <optional>
#include <string>

#include "idx/v1/idx.pb.h"

namespace idx::wire {

/// All that comes before the samples. `chunk` has no data.
std::string head_of_raw_chunk(const v1::Chunk& chunk, std::size_t raw_bytes);

/// If the `size` bytes of `response` have that form, gives the chunk without its data, and stops before the samples.
std::optional<v1::Chunk> read_head_of_raw_chunk(google::protobuf::io::CodedInputStream& response, std::size_t size);

}  // namespace idx::wire
