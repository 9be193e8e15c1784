#pragma once

#include <google/protobuf/descriptor.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace idx::wire {

inline constexpr std::size_t part_bytes = std::size_t{1} << 20;

/// What precedes a string or a message in its parent.
std::string record_head(std::uint32_t tag, std::size_t payload_bytes);

/// Cuts a serialized message into messages whose merge is the whole, and gives at least one. None has much more than
/// `most_bytes`, unless a single string or a single element of a list has.
std::vector<std::string> cut_into_parts(std::string_view message, const google::protobuf::Descriptor& type,
                                        std::size_t most_bytes = part_bytes);

}  // namespace idx::wire
