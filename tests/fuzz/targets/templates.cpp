// The input has a line each for a time template, a filename template, a number, and a name in a dataset's folder.

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <limits>

#include "core/text.hpp"
#include "format/file_names.hpp"
#include "format/layout.hpp"
#include "fuzz/target.hpp"

namespace idx::fuzz {
namespace {

/// Other programs hand the template to printf, which is safe for one that TimeTemplate took.
std::string printed(const std::string& text, int step) {
  std::string result(text.size() + 1024, '\0');
  result.resize(std::snprintf(result.data(), result.size(), text.c_str(), step));
  return result;
}

/// A digit behind the number would be read as a part of it.
bool has_delimited_number(const TimeTemplate& time) {
  const std::string zero = time.expand(0);
  const auto number = std::ranges::mismatch(zero, time.expand(1)).in1 - zero.begin();
  return number < std::ssize(zero) && std::isxdigit(static_cast<unsigned char>(zero[number + 1])) == 0;
}

void check_time(const std::string& text, int step, std::string_view name) {
  const TimeTemplate time(text);
  const std::string directory = time.expand(step);
  require(directory.starts_with(time.prefix()), "a step's directory starts with the prefix");
  time.step_at(name);
  if (step < 0 || text.find('\0') != std::string::npos) return;
  require(directory == printed(text, step), "a time template expands as printf does");
  if (has_delimited_number(time)) {
    require(time.step_at(directory.substr(time.prefix().size())) == step, "a step is found by its directory");
  }
}

void check_files(std::string_view text, BlockNumber block) {
  const FileTemplate files(text, "/data");
  const std::string name = files.name(block);
  const auto fits = [&](const std::string& pattern) {
    return std::ranges::equal(pattern, name, [](char wanted, char letter) {
      return wanted == letter ||
             (wanted == FileTemplate::any_digit && std::isxdigit(static_cast<unsigned char>(letter)) != 0);
    });
  };
  require(std::ranges::any_of(files.patterns(block), fits), "a file's name fits one of the patterns");
  for (int bit = 0; bit < 64 && !name.empty(); bit += 7) {
    require(files.name(block ^ BlockNumber{1} << bit) != name, "no two files have one name");
  }
}

void check_own_names(const std::string& name) {
  is_step_file(name);
  if (const auto step = parse_generation_directory(name)) {
    require(Folder("a.idx", "a").generation_directory(step->number, step->generation) == "a/" + name,
            "only a name that a writer gives is taken for a generation");
  }
  Header header;
  if (!accepts([&] { set_own_templates(header, folder_name_for(name)); })) return;
  require(accepts([&] { check_own_layout(header); }), "a reader takes the templates that a writer makes");
}

bool run(std::string_view input) {
  const std::string time(take_until(input, '\n'));
  const std::string_view files = take_until(input, '\n');
  const std::int64_t number = parse_integer(take_until(input, '\n')).value_or(0);
  check_own_names(std::string(input));
  const bool takes_time = accepts([&] { check_time(time, static_cast<int>(number), input); });
  return accepts([&] { check_files(files, number); }) && takes_time;
}

std::vector<std::string> seeds() {
  return {"time%09d/\n./data/%04x.bin\n40\ntime000000040.46cb68f69b13a1eb",
          "t%%%4x_\n$(CurrentFileDirectory)/%02x/%01x/%09x.bin\n1152921504606846975\np0001-0002.bin",
          "%i\n/one/file.bin\n-12\n50% of $a.idx", "steps/\n100%/%01x%01x\n4096\np0003-header.idx"};
}

}  // namespace

Target templates_target() { return {run, seeds}; }

}  // namespace idx::fuzz
