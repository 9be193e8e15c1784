#pragma once

// The parts of writing a binary file that aggregators and the merge share.

#include <span>
#include <string>
#include <vector>

#include "codec/codec.hpp"
#include "format/header.hpp"
#include "idx/communicator.hpp"
#include "idx/options.hpp"
#include "idx/storage.hpp"

namespace idx {

/// Where a step's files go.
struct Output {
  Storage* storage = nullptr;
  std::string directory;
  Generation generation = 0;
  bool sync = true;

  std::string path_of(std::string_view name) const { return directory + "/" + std::string(name); }
};

/// Turns row-major samples into a payload that is never larger than they are. One thread at a time.
class BlockEncoder {
 public:
  BlockEncoder(Codec codec, BlockLayout layout) : codec_(codec), layout_(layout) {}

  /// Sets the entry's codec, layout and size. The result is `samples` itself, or lasts until the next call.
  std::span<const std::byte> encode(const Blocking& blocking, int level, bool padded,
                                    std::span<const std::byte> samples, BlockEntry& entry);

 private:
  Codec codec_;
  BlockLayout layout_;
  Compressor compressor_;
  std::pair<std::string, int> order_of_;  ///< The template and the level that `hz_order_` is for.
  std::vector<std::uint32_t> hz_order_;
  Bytes reordered_;
  Bytes compressed_;
};

struct TableEntry {
  std::uint64_t offset = 0;  ///< Of the entry in its file.
  EntryBytes bytes{};
};

/// Writes a file's label and table with one request, and closes the file. Returns the bytes written.
///
/// Other readers find a field's entries by counting, so fields that are added later must find zeros there. That
/// room, between the table and the first block, stays a hole.
std::uint64_t finish_block_file(File& file, const Output& output, const Header& header, std::uint64_t label,
                                std::span<const TableEntry> entries);

}  // namespace idx
