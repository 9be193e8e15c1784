// The input is a header's text. It lies beside the frozen datasets, so its templates can lead to real blocks.

#include "format/header.hpp"

#include <algorithm>

#include "fuzz/datasets.hpp"

namespace idx::fuzz {
namespace {

/// A writer that adds a step prints the header that it has read.
void check_printing(const Header& header) {
  const std::string text = header_text(header);
  Header again;
  require(accepts([&] { again = parse_header(text); }), "a printed header parses");
  require(again.box == header.box && again.bits == header.bits && again.bits_per_block == header.bits_per_block &&
              again.geometry == header.geometry && again.steps == header.steps &&
              std::ranges::equal(again.fields, header.fields, {}, &StoredField::field, &StoredField::field),
          "a printed header means the same");
}

bool run(std::string_view input) {
  Header header;
  if (!accepts([&] { header = parse_header(input); })) return false;
  if (header.extension) check_printing(header);
  return use_dataset("input.idx", {{"input.idx", std::string(input)}});
}

std::vector<std::string> seeds() {
  std::vector<std::string> headers;
  for (const auto& [name, description] : frozen_datasets()) headers.push_back(frozen_header(name));
  const std::string plain = as_foreign(frozen_header("plain"));
  const std::string pidx = plain + "(endian)\nlittle\n(restructure box size)\n4 4 4\n(physical box)\n0 1 0 2 0 3\n";
  const std::string huge = replaced(plain, "V01012012012", "V012012012012012012012012012012012012012012012012012012");
  headers.insert(
      headers.end(),
      {plain, as_foreign(frozen_header("zip_hz")), replaced(plain, "3 3 time%09d/", "* * time%09d/"),
       replaced(plain, "3 3 time%09d/", "time%09d/ (3,9,2) (20,20,1)"),
       replaced(plain, "float32", "1*float32 default_value(7) format(0) description(a + b)"),
       replaced(huge, "0 10 0 8 0 4", "2 200000 0 100000 5 262143"),
       plain + "# Turned.\r\n(logic_to_physic)\r\n0 2 0 1 -2 0 0 1 0 0 1 0 0 0 0 1\r\n", plain + "(arco)\n4096\n",
       pidx + "(io mode)\nidx\n(compression type)\n0\n(partition count)\n1 1 1\n"});
  return headers;
}

}  // namespace

Target header_target() { return {run, seeds}; }

}  // namespace idx::fuzz
