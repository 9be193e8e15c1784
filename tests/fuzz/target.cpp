#include "fuzz/target.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <stdexcept>

#include "idx/error.hpp"

namespace idx::fuzz {
namespace {

namespace fs = std::filesystem;

struct ScratchFolder {
  ScratchFolder() {
    std::string name = fs::temp_directory_path() / "idx-fuzz-XXXXXX";
    require(mkdtemp(name.data()) != nullptr, "there is a folder for temporary files");
    path = fs::canonical(name);
  }
  ~ScratchFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  fs::path path;
};

}  // namespace

void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(std::string("this does not hold: ") + property);
}

bool accepts(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::internal) throw std::logic_error(std::string("an internal error: ") + error.what());
    require(*error.what() != '\0', "an error has a message");
    last_refusal() = error.what();
    return false;
  }
}

std::string& last_refusal() {
  thread_local std::string message;
  return message;
}

std::string_view take_until(std::string_view& input, char separator) {
  const std::string_view part = input.substr(0, input.find(separator));
  input.remove_prefix(std::min(input.size(), part.size() + 1));
  return part;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  return text.replace(text.find(from), from.size(), to);
}

std::string content_of(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream) throw std::logic_error("cannot read " + file.string());
  return {std::istreambuf_iterator<char>(stream), {}};
}

fs::path tests_folder() { return IDX_TESTS_DIR; }

const fs::path& scratch_folder() {
  static const ScratchFolder folder;
  return folder.path;
}

std::string scratch_file(const std::string& name, std::string_view content) {
  const fs::path path = scratch_folder() / name;
  std::ofstream stream(path, std::ios::binary);
  require(static_cast<bool>(stream << content << std::flush), "a temporary file can be written");
  return path;
}

}  // namespace idx::fuzz
