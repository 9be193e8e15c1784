#pragma once

// The files that `idx convert` reads. Each format implements Input, and open_input picks one.

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "idx/box.hpp"
#include "idx/field.hpp"
#include "idx/writer.hpp"

namespace idx::cli {

struct InputShape {
  Index3 size{};
  Field field{};  ///< Without a name, where the format has none.
  /// The order of the file, which reads keep: the writer reorders the samples anyway.
  MemoryLayout layout{};
};

/// One field of one step.
class Input {
 public:
  virtual ~Input() = default;

  virtual const InputShape& shape() const = 0;
  /// Reads the samples of `box` and no others, in this machine's byte order.
  virtual void read(const Box& box, std::span<std::byte> destination) const = 0;
};

/// What --dims and --dtype say. A raw file needs both, and any other must agree with them.
struct InputHints {
  std::optional<Index3> size;
  std::optional<Field> field;
};

bool is_raw(const std::string& path);

/// Checks all that can be checked without reading the samples. The file does not stay open: there may be thousands.
std::unique_ptr<Input> open_input(const std::string& path, const InputHints& hints);

/// Such as "64,64,32 float32[3]".
std::string to_string(const InputShape& shape);

}  // namespace idx::cli
