#include "format/block_table.hpp"

#include <cstring>

#include "core/checksum.hpp"

namespace idx {
namespace {

constexpr std::uint32_t tag = 0x4c494458;  // "LIDX"
constexpr std::uint32_t codec_mask = 0x0f;
constexpr std::uint32_t row_major_flag = 0x10;
constexpr int checksum_word = 6;

std::uint32_t word(const EntryBytes& bytes, int index) {
  std::uint32_t value = 0;
  for (int i = 0; i < 4; ++i) value = value << 8 | std::to_integer<std::uint32_t>(bytes[4 * index + i]);
  return value;
}

void set_word(EntryBytes& bytes, int index, std::uint32_t value) {
  for (int i = 0; i < 4; ++i) bytes[4 * index + i] = static_cast<std::byte>(value >> (24 - 8 * i));
}

/// The format puts the low word first.
std::uint64_t word_pair(const EntryBytes& bytes, int index) {
  return word(bytes, index) | std::uint64_t{word(bytes, index + 1)} << 32;
}

void set_word_pair(EntryBytes& bytes, int index, std::uint64_t value) {
  set_word(bytes, index, static_cast<std::uint32_t>(value));
  set_word(bytes, index + 1, static_cast<std::uint32_t>(value >> 32));
}

std::uint64_t block_checksum(EntryBytes bytes, const BlockIdentity& identity, std::span<const std::byte> payload) {
  set_word_pair(bytes, checksum_word, 0);
  const std::array<std::uint64_t, 4> rest{checksum(payload), identity.generation, identity.block, identity.field};
  std::array<std::byte, entry_bytes + sizeof(rest)> all{};
  std::memcpy(all.data(), bytes.data(), entry_bytes);
  std::memcpy(all.data() + entry_bytes, rest.data(), sizeof(rest));
  return checksum(all);
}

}  // namespace

BlockEntry decode_entry(const EntryBytes& bytes) {
  return {.offset = word_pair(bytes, 2),
          .size = word(bytes, 4),
          .codec = static_cast<CodecId>(word(bytes, 5) & codec_mask),
          .row_major = (word(bytes, 5) & row_major_flag) != 0};
}

EntryBytes seal_entry(const BlockEntry& entry, const BlockIdentity& identity, std::span<const std::byte> payload) {
  EntryBytes bytes{};
  set_word(bytes, 0, tag);
  set_word_pair(bytes, 2, entry.offset);
  set_word(bytes, 4, entry.size);
  set_word(bytes, 5, static_cast<std::uint32_t>(entry.codec) | (entry.row_major ? row_major_flag : 0));
  set_word_pair(bytes, checksum_word, block_checksum(bytes, identity, payload));
  return bytes;
}

bool is_sealed(const EntryBytes& bytes) {
  return (word_pair(bytes, 0) | word_pair(bytes, 6) | word_pair(bytes, 8)) != 0;
}

bool seal_matches(const EntryBytes& bytes, const BlockIdentity& identity, std::span<const std::byte> payload) {
  return word_pair(bytes, checksum_word) == block_checksum(bytes, identity, payload);
}

EntryBytes encode_label(const FileLabel& label) {
  EntryBytes bytes{};
  set_word(bytes, 0, tag);
  set_word(bytes, 1, label.table_fields);
  set_word_pair(bytes, 2, label.generation);
  set_word_pair(bytes, 4, label.first_block);
  set_word_pair(bytes, checksum_word, checksum(bytes));
  return bytes;
}

std::optional<FileLabel> decode_label(const EntryBytes& bytes) {
  const FileLabel label{
      .generation = word_pair(bytes, 2), .first_block = word_pair(bytes, 4), .table_fields = word(bytes, 1)};
  if (encode_label(label) != bytes) return std::nullopt;
  return label;
}

}  // namespace idx
