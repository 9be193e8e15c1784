#pragma once

// The parts of writing a binary file that aggregators and the merge share.

#include <span>
#include <string>
#include <vector>

#include "format/block_table.hpp"
#include "format/header.hpp"
#include "idx/communicator.hpp"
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

struct TableEntry {
  std::uint64_t offset = 0;  ///< Of the entry in its file.
  EntryBytes bytes{};
};

/// Writes a file's label and table, normally with one request, and closes the file. Returns the bytes written.
///
/// Other readers find a field's entries by counting, so fields that are added later must find zeros there. That
/// room, between the table and the first block, stays a hole.
std::uint64_t finish_block_file(File& file, const Output& output, const Header& header, std::uint64_t label,
                                std::span<const TableEntry> entries);

}  // namespace idx
