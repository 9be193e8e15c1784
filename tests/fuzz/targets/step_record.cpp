// The input has a line each for a frozen dataset's name and the JSON of its catalogue and of its record, and then the
// file of ranges. All get checksums that fit, as if a faulty writer had made them.

#include "format/step_record.hpp"

#include <algorithm>

#include "core/bytes.hpp"
#include "core/checksum.hpp"
#include "core/text.hpp"
#include "format/layout.hpp"
#include "fuzz/datasets.hpp"

namespace idx::fuzz {
namespace {

std::string sealed(const std::string& kind, std::string_view json) {
  const std::string start = "libidx " + kind + " " + std::to_string(format_version) + " ";
  const std::string body = std::string(json) + "\n";
  return start + hex_text(checksum(start + body)) + "\n" + body;
}

std::string unsealed(const std::filesystem::path& file) {
  const std::string text = content_of(file);
  return text.substr(text.find('\n') + 1);
}

/// Gives pages their checksums, from the deepest up.
struct PageSealer {
  Bytes& file;
  PyramidShape shape;
  int channels = 1;
  int pages_left = 100;  ///< Pages may point to each other.

  void seal(PageLocation& location, int depth) {
    if (location.offset > file.size() || --pages_left < 0) return;
    const auto page =
        std::span(file).subspan(location.offset).first(std::min(location.size, file.size() - location.offset));
    std::vector<PageEntry> entries;
    if (shape.entry_depth(depth) < shape.cell_depth &&
        accepts([&] { entries = decode_entries(page, channels, true); })) {
      for (PageEntry& entry : entries) seal(entry.page, shape.entry_depth(depth));
      std::ranges::copy(encode_entries(entries, true), page.begin());
    }
    location.checksum = checksum(page);
  }
};

/// A merge prints the record that it has read.
void check_printing(const StepRecord& record, const std::string& text) {
  StepRecord again;
  require(accepts([&] { again = parse_record(text); }), "a printed record parses");
  require(again.step == record.step && record_text(again) == text &&
              std::ranges::equal(again.fields, record.fields, {}, &FieldRecord::stored, &FieldRecord::stored),
          "a printed record means the same");
}

bool run(std::string_view input) {
  const std::string name(take_until(input, '\n'));
  if (!frozen_datasets().contains(name)) return false;
  const std::string catalogue = sealed("catalogue", take_until(input, '\n'));
  StepRecord record;
  if (!accepts([&] { record = parse_record(sealed("record", take_until(input, '\n'))); })) return false;

  Bytes ranges = to_bytes(input);
  for (FieldRecord& field : record.fields) {
    PageSealer{ranges, record.pyramid, channel_count(field.field)}.seal(field.pyramid, 0);
  }
  const std::string text = record_text(record);
  check_printing(record, text);
  const std::string step = frozen_step_directory(name);
  return use_dataset(name + ".idx", {{Folder(name + ".idx", name).catalogue(), catalogue},
                                     {step + std::string(record_name), text},
                                     {step + ranges_name(0), to_text(ranges)}});
}

std::vector<std::string> seeds() {
  std::vector<std::string> inputs;
  for (const auto& [name, description] : frozen_datasets()) {
    const std::filesystem::path step = frozen_folder() / frozen_step_directory(name);
    inputs.push_back(name + "\n" + unsealed(frozen_folder() / Folder(name + ".idx", name).catalogue()) +
                     unsealed(step / record_name) + content_of(step / ranges_name(0)));
  }
  // The frozen pyramids have one page each. Here the root's two entries share the page of another.
  const std::vector<RegionRange> channels{{.range = {0, 2000}}};
  const Bytes cells = encode_entries(std::vector<PageEntry>{{0, channels}, {1, channels}}, false);
  const PageLocation below{.size = cells.size()};
  const Bytes root = encode_entries(std::vector<PageEntry>{{0, channels, below}, {1, channels, below}}, true);
  const std::filesystem::path step = frozen_folder() / frozen_step_directory("partial");
  StepRecord record = parse_record(content_of(step / record_name));
  record.pyramid = {.cell_depth = 2, .page_digits = 1};
  record.fields.front().pyramid = {.offset = cells.size(), .size = root.size()};
  const std::string text = record_text(record);
  inputs.push_back("partial\n" + unsealed(frozen_folder() / "partial/catalogue.libidx") +
                   text.substr(text.find('\n') + 1) + to_text(cells) + to_text(root));
  return inputs;
}

}  // namespace

Target step_record_target() { return {run, seeds}; }

}  // namespace idx::fuzz
