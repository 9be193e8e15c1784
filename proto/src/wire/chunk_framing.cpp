#include "wire/chunk_framing.hpp"

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/wire_format_lite.h>

#include "wire/parts.hpp"

namespace idx::wire {
namespace {

using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

constexpr std::uint32_t tag_of(int field) {
  return WireFormatLite::MakeTag(field, WireFormatLite::WIRETYPE_LENGTH_DELIMITED);
}

constexpr std::uint32_t chunk_tag = tag_of(v1::ReadResponse::kChunkFieldNumber);
constexpr std::uint32_t data_tag = tag_of(v1::Chunk::kDataFieldNumber);
constexpr std::uint32_t raw_tag = tag_of(v1::Samples::kRawFieldNumber);

/// Reads a record's length, and tells whether the record ends with the message.
bool is_last_record(CodedInputStream& message, std::size_t size) {
  std::uint32_t length = 0;
  return message.ReadVarint32(&length) && length == size - message.CurrentPosition();
}

}  // namespace

std::string head_of_raw_chunk(const v1::Chunk& chunk, std::size_t raw_bytes) {
  const auto record = [&](std::uint32_t tag, const std::string& head) {
    return record_head(tag, head.size() + raw_bytes) + head;
  };
  return record(chunk_tag, chunk.SerializeAsString() + record(data_tag, record(raw_tag, "")));
}

std::optional<v1::Chunk> read_head_of_raw_chunk(CodedInputStream& response, std::size_t size) {
  if (response.ReadTag() != chunk_tag || !is_last_record(response, size)) return std::nullopt;
  std::string head;
  {
    google::protobuf::io::StringOutputStream sink(&head);
    CodedOutputStream copy(&sink);
    for (std::uint32_t tag = response.ReadTag(); tag != data_tag; tag = response.ReadTag()) {
      if (!WireFormatLite::SkipField(&response, tag, &copy)) return std::nullopt;
    }
  }
  if (!is_last_record(response, size) || response.ReadTag() != raw_tag || !is_last_record(response, size)) {
    return std::nullopt;
  }
  v1::Chunk chunk;
  return chunk.ParseFromString(head) ? std::optional(std::move(chunk)) : std::nullopt;
}

}  // namespace idx::wire
