#include "convert/vtk/stored.hpp"

#include <libdeflate.h>

#include <charconv>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "idx/error.hpp"
#include "idx/storage.hpp"

namespace idx::cli {
namespace {

[[noreturn]] void refuse(const Stored& stored, const std::string& fault) {
  throw Error(ErrorCode::damaged, "the samples in " + stored.path + " " + fault + "; write or copy it again");
}

std::uint64_t size_after(File& file, std::uint64_t offset) { return std::max(file.size(), offset) - offset; }

/// Where the number ends, or `from` if there is none of this type.
template <class T>
const char* parse_number(const char* from, const char* end, T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    char* stop = nullptr;
    value = static_cast<T>(std::strtod(from, &stop));
    return stop;
  } else {
    const auto [stop, error] = std::from_chars(from, end, value);
    return error == std::errc() ? stop : from;
  }
}

}  // namespace

std::string content_of(const Stored& stored) {
  const auto file = posix_storage()->open(stored.path, FileMode::read);
  std::string content(size_after(*file, stored.offset), '\0');
  for (std::size_t done = 0; done < content.size();) {
    const std::size_t count =
        file->read(stored.offset + done, std::as_writable_bytes(std::span(content)).subspan(done));
    if (count == 0) refuse(stored, "are cut short");
    done += count;
  }
  return content;
}

std::string tail_of(const std::string& path) {
  constexpr std::uint64_t length = 1024;
  return content_of({path, std::max(posix_storage()->status(path).size, length) - length});
}

std::uint64_t checked_size(const Stored& stored, Coding coding, std::uint64_t bytes) {
  constexpr std::uint64_t best_of_deflate = 1032;
  const std::uint64_t most_ratio = coding == Coding::raw    ? 1
                                   : coding == Coding::text ? sizeof(double)
                                                            : best_of_deflate;
  const std::uint64_t size = size_after(*posix_storage()->open(stored.path, FileMode::read), stored.offset);
  if (size < bytes / most_ratio) {
    refuse(stored, "are cut short: " + std::to_string(size) + " bytes cannot hold " + std::to_string(bytes));
  }
  return size;
}

void inflate(const Stored& stored, std::span<std::byte> out) {
  const std::string content = content_of(stored);
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> state(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!state) throw std::bad_alloc();
  const auto decode = content.starts_with("\x1f\x8b") ? libdeflate_gzip_decompress_ex : libdeflate_zlib_decompress_ex;
  // Parallel compressors write several streams, one after another.
  for (std::string_view rest = content; !out.empty();) {
    std::size_t used = 0;
    std::size_t made = 0;
    const libdeflate_result result =
        decode(state.get(), rest.data(), rest.size(), out.data(), out.size(), &used, &made);
    if (result != LIBDEFLATE_SUCCESS) refuse(stored, "are damaged, cut short, or not as many as the header says");
    rest.remove_prefix(used);
    out = out.subspan(made);
  }
}

void parse_numbers(const Stored& stored, ScalarType type, std::span<std::byte> out) {
  constexpr const char* separators = " \t\n\r\v\f,";
  const std::string content = content_of(stored);
  const char* const end = content.c_str() + content.size();
  const char* next = content.c_str() + std::strspn(content.c_str(), separators);
  with_scalar_type(type, [&]<class T>(T value) {
    for (std::size_t at = 0; at < out.size(); at += sizeof value) {
      if (next == end) refuse(stored, "are cut short");
      const char* const stop = parse_number(next, end, value);
      if (stop == next) refuse(stored, "are not all numbers of type " + std::string(to_string(type)));
      std::memcpy(&out[at], &value, sizeof value);
      next = stop + std::strspn(stop, separators);
    }
  });
  if (next != end) refuse(stored, "are more than the header says");
}

}  // namespace idx::cli
