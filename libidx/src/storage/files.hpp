#pragma once

// Whole transfers and whole files, on top of any Storage.

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "idx/storage.hpp"

namespace idx {

/// Reads until `bytes` is full or the file ends, and returns how many were read.
std::size_t read_fully(File& file, std::uint64_t offset, std::span<std::byte> bytes);
void write_fully(File& file, std::uint64_t offset, std::span<const std::byte> bytes);

/// For reading. Null if there is no such file.
std::unique_ptr<File> open_if_present(Storage& storage, const std::string& path);

/// Throws ErrorCode::unsupported, before reading anything, if the file has more than `most_bytes`.
std::string read_text(File& file, std::uint64_t most_bytes);

void write_new_file(Storage& storage, const std::string& path, std::span<const std::byte> bytes, bool sync);

void remove_if_present(Storage& storage, const std::string& path);

/// Where the link at `path` leads. Nothing if there is no link, or if the storage has none.
std::optional<std::string> link_destination(Storage& storage, const std::string& path);

/// The directory that holds `path`: "." for a bare name.
std::string parent_of(const std::string& path);
std::string name_of(const std::string& path);

}  // namespace idx
