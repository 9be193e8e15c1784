#include "convert/input.hpp"

#include <filesystem>

#include "command/output.hpp"
#include "convert/array_file.hpp"
#include "convert/npy.hpp"
#include "idx/error.hpp"

namespace idx::cli {

bool is_raw(const std::string& path) { return !path.ends_with(".npy"); }

std::unique_ptr<Input> open_input(const std::string& path, const InputHints& hints) {
  const auto status = std::filesystem::status(path);
  if (!exists(status)) throw Error(ErrorCode::not_found, "there is no file " + path + "; check the name");
  if (!is_regular_file(status)) {
    throw Error(ErrorCode::invalid_argument, path + " is not a plain file; name a file of samples");
  }
  if (is_raw(path)) {
    return open_array_file({.path = path, .shape = {hints.size.value(), hints.field.value()}},
                           "check --dims and --dtype");
  }
  auto input = open_npy(path);
  const InputShape& shape = input->shape();
  if (hints.size.value_or(shape.size) != shape.size || hints.field.value_or(shape.field) != shape.field) {
    throw Error(ErrorCode::invalid_argument,
                path + " holds " + to_string(shape) + "; leave out --dims and --dtype, which say otherwise");
  }
  return input;
}

std::string to_string(const InputShape& shape) {
  return idx::to_string(shape.size) + " " + command::type_text(shape.field);
}

}  // namespace idx::cli
