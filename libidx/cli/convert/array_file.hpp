#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "convert/input.hpp"
#include "idx/storage.hpp"

namespace idx::cli {

/// A dense array that fills a file from `offset` to its end.
struct ArrayFile {
  std::string path;
  InputShape shape;
  std::uint64_t offset = 0;
  bool big_endian = false;
};

/// Throws, with both sizes and `remedy`, unless the file has the array's size.
std::unique_ptr<Input> open_array_file(const ArrayFile& array, const std::string& remedy);

/// Fills `bytes` from the file at `path`, or throws.
void read_exactly(File& file, const std::string& path, std::uint64_t offset, std::span<std::byte> bytes);

void reverse_byte_order(ScalarType type, std::span<std::byte> bytes);

}  // namespace idx::cli
