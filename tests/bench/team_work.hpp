// A rank's share of the data that all contestants write and read. work.py makes its files.
#pragma once

#include <cstdlib>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "idx/box.hpp"
#include "idx/field.hpp"

namespace idx::bench {

/// From "X,Y,Z".
Index3 parse_index(const std::string& text);

/// Starts on a page, as the peers' arrays do. On some processors, pread is five times slower into other memory.
class PageBuffer {
 public:
  explicit PageBuffer(std::size_t size = 0);

  std::span<std::byte> bytes() const { return {memory_.get(), size_}; }

 private:
  std::size_t size_;
  std::unique_ptr<std::byte, decltype(&std::free)> memory_;
};

struct Variable {
  Field field;
  PageBuffer values;
  PageBuffer found = PageBuffer();  ///< Where reads go.
};

struct Work {
  Index3 size{};
  Box box{};  ///< This rank's.
  std::vector<Variable> variables{};
};

/// `words` are the grid's edge, the ranks on each axis, the edge of the files' cubes, which repeat to fill the grid,
/// and then a name, a type, a number of components and a file for each field.
Work load_work(std::span<const std::string> words, int rank);

/// Room for so many samples in `variable.found`, full of NaNs, so that a read cannot pass by doing nothing.
std::span<std::byte> blank(Variable& variable, std::int64_t samples);

/// The most by which `variable.found` differs from the values at `samples`, which lie in `box`.
double largest_error(const Variable& variable, const Box& box, const Lattice& samples);

}  // namespace idx::bench
