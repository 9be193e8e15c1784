#pragma once

// The start of a binary file: ten words about the file, then ten for each field and slot. All are big-endian.

#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "codec/codec_id.hpp"
#include "format/blocking.hpp"
#include "idx/description.hpp"

namespace idx {

inline constexpr std::size_t entry_bytes = 40;
using EntryBytes = std::array<std::byte, entry_bytes>;

struct BlockEntry {
  std::uint64_t offset = 0;
  std::uint32_t size = 0;
  CodecId codec = CodecId::raw;
  bool row_major = false;

  bool stored() const { return offset != 0 && size != 0; }
};

/// What a block must be. Its checksum covers this, so a sound block in the wrong place is caught too.
struct BlockIdentity {
  Generation generation = 0;
  BlockNumber block = 0;
  std::uint64_t field = 0;
};

constexpr std::uint64_t entry_offset(std::int64_t field, std::int64_t slot, std::int64_t blocks_per_file) {
  return entry_bytes * static_cast<std::uint64_t>(1 + field * blocks_per_file + slot);
}

BlockEntry decode_entry(const EntryBytes& bytes);

/// The entry, with libidx's tag and checksum in the words that the format leaves spare.
EntryBytes seal_entry(const BlockEntry& entry, const BlockIdentity& identity, std::span<const std::byte> payload);
/// Whether any spare word is set. Other writers zero them all, also when they rewrite a block of ours.
bool is_sealed(const EntryBytes& bytes);
bool seal_matches(const EntryBytes& bytes, const BlockIdentity& identity, std::span<const std::byte> payload);

/// What libidx keeps in a file's first ten words.
struct FileLabel {
  Generation generation = 0;
  BlockNumber first_block = 0;
  std::uint32_t table_fields = 0;  ///< How many fields the table has room for.
};

EntryBytes encode_label(const FileLabel& label);
/// Nothing if the words are not a sound label.
std::optional<FileLabel> decode_label(const EntryBytes& bytes);

}  // namespace idx
