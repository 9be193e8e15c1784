// A serialized message is a row of records, and parsing two rows one after the other merges them. So parts are cut
// between records, and no value is ever parsed.
#include "wire/parts.hpp"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <array>
#include <cstdint>

#include "idx/error.hpp"

namespace idx::wire {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

CodedInputStream reader_of(std::string_view bytes) {
  return CodedInputStream(reinterpret_cast<const std::uint8_t*>(bytes.data()), static_cast<int>(bytes.size()));
}

/// Between two numbers of a packed list. A varint ends at the first byte whose top bit is clear.
std::vector<std::string> cut_numbers(std::string_view numbers, const FieldDescriptor& field, std::size_t most_bytes) {
  const auto type = static_cast<WireFormatLite::FieldType>(field.type());
  const bool varints = WireFormatLite::WireTypeForFieldType(type) == WireFormatLite::WIRETYPE_VARINT;
  std::vector<std::string> pieces;
  while (!numbers.empty()) {
    std::size_t size = std::min(numbers.size(), (most_bytes + 7) / 8 * 8);
    while (varints && size < numbers.size() && (numbers[size - 1] & 0x80) != 0) ++size;
    pieces.emplace_back(numbers.substr(0, size));
    numbers.remove_prefix(size);
  }
  return pieces;
}

/// Several records that mean the same as one large one, if its field allows that.
std::vector<std::string> cut_record(std::string_view record, const FieldDescriptor* field, std::size_t most_bytes) {
  const bool is_message = field != nullptr && field->message_type() != nullptr && !field->is_repeated();
  if (record.size() <= most_bytes || field == nullptr || !(is_message || field->is_packed())) {
    return {std::string(record)};
  }
  CodedInputStream reader = reader_of(record);
  const std::uint32_t tag = reader.ReadTag();
  std::uint32_t size = 0;
  if (!reader.ReadVarint32(&size)) return {std::string(record)};
  const std::string_view payload = record.substr(reader.CurrentPosition());
  std::vector<std::string> records = is_message ? cut_into_parts(payload, *field->message_type(), most_bytes)
                                                : cut_numbers(payload, *field, most_bytes);
  for (std::string& piece : records) piece.insert(0, record_head(tag, piece.size()));
  return records;
}

}  // namespace

std::string record_head(std::uint32_t tag, std::size_t payload_bytes) {
  std::array<std::uint8_t, 16> head{};
  std::uint8_t* end = CodedOutputStream::WriteVarint32ToArray(tag, head.data());
  return {head.data(), CodedOutputStream::WriteVarint64ToArray(payload_bytes, end)};
}

std::vector<std::string> cut_into_parts(std::string_view message, const google::protobuf::Descriptor& type,
                                        std::size_t most_bytes) {
  if (message.size() <= most_bytes) return {std::string(message)};
  std::vector<std::string> parts(1);
  CodedInputStream reader = reader_of(message);
  for (int start = 0; start < std::ssize(message); start = reader.CurrentPosition()) {
    const std::uint32_t tag = reader.ReadTag();
    if (!WireFormatLite::SkipField(&reader, tag)) throw Error(ErrorCode::internal, "an answer cannot be read");
    const FieldDescriptor* field = type.FindFieldByNumber(WireFormatLite::GetTagFieldNumber(tag));
    for (const std::string& record :
         cut_record(message.substr(start, reader.CurrentPosition() - start), field, most_bytes)) {
      if (!parts.back().empty() && parts.back().size() + record.size() > most_bytes) parts.emplace_back();
      parts.back() += record;
    }
  }
  return parts;
}

}  // namespace idx::wire
