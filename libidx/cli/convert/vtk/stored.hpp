#pragma once

// The bytes that a NRRD or MetaImage header points to. VTK's readers take a cut or damaged deflate stream for a whole
// one, and misread or round text, so those two are decoded here.

#include <cstdint>
#include <span>
#include <string>

#include "idx/field.hpp"

namespace idx::cli {

enum class Coding : std::uint8_t { raw, text, deflate };

/// A file from `offset` on.
struct Stored {
  std::string path;
  std::uint64_t offset = 0;
};

std::string content_of(const Stored& stored);
/// The last lines of a file.
std::string tail_of(const std::string& path);

/// The size of what is stored. Throws if that cannot hold `bytes` of samples, before anything is made for so many.
std::uint64_t checked_size(const Stored& stored, Coding coding, std::uint64_t bytes);

/// Decodes gzip or zlib data. Throws unless it has exactly the size of `out`, and its checksum holds.
void inflate(const Stored& stored, std::span<std::byte> out);

/// Parses exactly as many numbers as fill `out`, or throws.
void parse_numbers(const Stored& stored, ScalarType type, std::span<std::byte> out);

}  // namespace idx::cli
