#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "convert/arrays/container.hpp"

namespace idx::cli {

/// A dense array that fills a file from `offset` to its end.
struct ArrayFile {
  std::string path;
  Array array{};
  std::uint64_t offset = 0;
  bool big_endian = false;
};

/// Throws, with both sizes, `shape` and `remedy`, unless the file has the array's size.
std::unique_ptr<Container> open_array_file(const ArrayFile& file, const std::string& shape, const std::string& remedy);

}  // namespace idx::cli
