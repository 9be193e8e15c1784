// The input is a .npy file.

#include "convert/arrays/npy.hpp"

#include <algorithm>

#include "fuzz/target.hpp"

namespace idx::fuzz {
namespace {

bool run(std::string_view input) {
  std::unique_ptr<cli::Container> container;
  if (!accepts([&] { container = cli::open_npy(scratch_file("input.npy", input), {"x", "tzyxc"}); })) return false;
  const cli::Array& array = container->arrays().front();
  const std::size_t value_bytes = size_of(array.type);
  require(array.count() * static_cast<double>(value_bytes) < static_cast<double>(input.size()), "the file holds it");

  cli::Slab all;
  for (const cli::Dimension& dimension : array.dimensions) {
    all.start.push_back(0);
    all.count.push_back(dimension.length);
  }
  std::string values(static_cast<std::size_t>(array.count()) * value_bytes, '\0');
  container->read(0, all, std::as_writable_bytes(std::span(values)));
  for (auto value = values.begin(); !container->offset(0) && value != values.end(); value += value_bytes) {
    std::reverse(value, value + value_bytes);
  }
  require(input.ends_with(values), "the values are the end of the file");
  return true;
}

std::string file_of(char version, const std::string& dictionary, std::size_t bytes) {
  std::string file = std::string("\x93NUMPY") + version + '\0' + static_cast<char>(dictionary.size());
  file.append(version == 1 ? 1 : 3, '\0').append(dictionary);
  for (std::size_t i = 0; i < bytes; ++i) file += static_cast<char>(i);
  return file;
}

std::vector<std::string> seeds() {
  return {file_of(1, "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }    \n", 24),
          file_of(2, "{'descr': '>i2', 'fortran_order': True, 'shape': (2L, 1L, 3L), }\n", 12),
          file_of(3, R"({"shape": (1, 2, 1, 2, 3), "descr": "|u1", "fortran_order": False})", 12)};
}

}  // namespace

Target npy_target() { return {run, seeds}; }

}  // namespace idx::fuzz
