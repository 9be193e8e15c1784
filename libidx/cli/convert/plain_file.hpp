#pragma once

// Samples that lie in a file or in memory as they are.

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "idx/box.hpp"
#include "idx/field.hpp"
#include "idx/storage.hpp"

namespace idx::cli {

/// Fills `bytes` from the file at `path`, or throws.
void read_exactly(File& file, const std::string& path, std::uint64_t offset, std::span<std::byte> bytes);

/// A file's first bytes.
std::string start_of(const std::string& path, std::size_t most_bytes);

void reverse_byte_order(ScalarType type, std::span<std::byte> bytes);

/// Copies `count` items of `item_bytes` to `to`, with x fastest and `to_step` bytes from one to the next. In `from`,
/// `steps` bytes lead to the next item on each axis. They may be negative.
void gather(const std::byte* from, const Index3& steps, const Index3& count, std::size_t item_bytes, std::byte* to,
            std::size_t to_step);

/// The samples of `box` in a file: densely, with x fastest and the components interleaved.
struct PlainFile {
  std::shared_ptr<File> file;
  std::string path;
  std::uint64_t offset = 0;
  Box box;
  std::size_t sample_bytes = 0;

  /// Reads little more than the rows that hold `samples`.
  void read(const Lattice& samples, std::span<std::byte> bytes) const;
};

}  // namespace idx::cli
