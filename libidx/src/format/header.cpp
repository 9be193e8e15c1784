#include "format/header.hpp"

#include <algorithm>

#include "core/arithmetic.hpp"
#include "core/text.hpp"
#include "format/header_parts.hpp"
#include "format/limits.hpp"
#include "idx/error.hpp"
#include "storage/files.hpp"

namespace idx {
namespace {

using Keys = std::map<std::string, std::string, std::less<>>;

std::optional<std::string> take_key(Keys& keys, const std::string& key) {
  auto node = keys.extract(key);
  if (node.empty()) return std::nullopt;
  return std::move(node.mapped());
}

std::string take_required(Keys& keys, const std::string& key) {
  auto value = take_key(keys, key);
  if (!value || value->empty()) throw Error(ErrorCode::damaged, "it has no " + key + ", which an IDX header needs");
  return std::move(*value);
}

std::int64_t take_integer(Keys& keys, const std::string& key, std::int64_t least, std::int64_t most) {
  const std::string text = take_required(keys, key);
  const std::int64_t value = parse_one_integer(key, text);
  if (value < least) bad_value(key, text, "must be at least " + std::to_string(least));
  if (value > most) past_limit(key + " " + std::to_string(value), most);
  return value;
}

void check_version(const std::string& text) {
  const auto version = parse_real(text);
  if (!version) bad_value("(version)", text, "is not a number");
  if (!(*version >= 6 && *version < 7)) unsupported("it is IDX version " + real_text(*version) + " and not 6");
}

Box parse_box(const std::string& text) {
  const auto ends = parse_integers("(box)", text);
  if (ends.size() < 2 || ends.size() % 2 != 0) {
    bad_value("(box)", text, "needs a first and a last sample for each axis");
  }
  Box box{{}, {1, 1, 1}};
  for (std::size_t axis = 0; 2 * axis < ends.size(); ++axis) {
    const std::int64_t first = ends[2 * axis];
    const std::int64_t last = ends[2 * axis + 1];
    if (first < 0 || last < first) bad_value("(box)", text, "is negative or reversed");
    if (last >= power_of_two(Template::most_digits)) unsupported("(box) " + in_quotes(text) + " is past 2^60 samples");
    if (axis >= 3 && last != 0) unsupported("(box) " + in_quotes(text) + " has more than three axes");
    if (axis >= 3) continue;
    box.lo[axis] = first;
    box.hi[axis] = last + 1;
  }
  return box;
}

/// The template's highest digit sets the number of axes, and further axes of the box are dropped.
void fit_box_to_template(Header& header) {
  // PIDX's chunks of 4^3 samples count as one in the template.
  const std::string_view compression = header.other_key("(compression type)");
  const std::int64_t unit = compression.empty() || compression == "0" ? 1 : 4;
  const Index3 extent = header.bits.extent();
  for (int axis = 2; axis > 0 && extent[axis] == 1 && unit == 1 && !header.extension; --axis) {
    header.box.lo[axis] = 0;
    header.box.hi[axis] = 1;
  }
  for (int axis = 0; axis < 3; ++axis) {
    if (divide_up(header.box.hi[axis], unit) <= extent[axis]) continue;
    bad_value("(bits)", header.bits.text(), "does not cover the box " + to_string(header.box));
  }
}

void take_arco(Keys& keys, Header& header) {
  const std::string text = take_key(keys, "(arco)").value_or("0");
  const std::int64_t block_bytes = parse_one_integer("(arco)", text);
  if (block_bytes == 0) return;
  std::int64_t widest = 1;
  for (const StoredField& stored : header.fields) widest = std::max<std::int64_t>(widest, stored.field.sample_bytes());
  if (block_bytes < widest) bad_value("(arco)", text, "is smaller than one sample");
  header.arco = true;
  header.bits_per_block = std::min(header.bits.finest_level(), log2_down(block_bytes / widest));
}

Template parse_bits(const std::string& text) {
  try {
    return Template(text);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::unsupported) throw;
    throw Error(ErrorCode::damaged, std::string("(bits): ") + error.what());
  }
}

void take_blocks(Keys& keys, Header& header) {
  header.bits = parse_bits(take_required(keys, "(bits)"));
  const int digits = header.bits.finest_level();
  // As in OpenVisus, a block is never larger than the grid.
  header.bits_per_block =
      std::min(digits, static_cast<int>(take_integer(keys, "(bitsperblock)", 0, Template::most_digits)));
  header.blocks_per_file = take_integer(keys, "(blocksperfile)", 1, limits::blocks_per_file);
  const std::string interleave = keys.contains("(interleave block)") ? "(interleave block)" : "(interleave)";
  if (keys.contains(interleave)) {
    header.interleave = std::max<std::int64_t>(1, take_integer(keys, interleave, 0, limits::blocks_per_file));
  }
  take_arco(keys, header);
  if (header.bits_per_block == 0 && digits > 0 && !header.arco && !keys.contains("(libidx)")) {
    unsupported("its (bitsperblock) is 0 and leaves the size of a block to be guessed");
  }
}

void take_geometry(Keys& keys, Header& header) {
  if (const auto box = take_key(keys, "(physical box)")) {
    header.geometry = parse_physical_box("(physical box)", *box, header.box);
  }
  if (const auto matrix = take_key(keys, "(logic_to_physic)")) header.geometry = parse_matrix(*matrix);
  if (const auto box = take_key(keys, "(physic_box)")) {
    header.geometry = parse_physical_box("(physic_box)", *box, header.box);
  }
}

void check_supported(const Header& header) {
  const std::string_view endian = header.other_key("(endian)");
  if (!endian.empty() && endian != "little") unsupported("its (endian) is " + in_quotes(endian));
  const std::string_view mode = header.other_key("(io mode)");
  if (!mode.empty() && mode != "idx" && mode != "l_part_idx" && mode != "raw") {
    unsupported("its (io mode) is " + in_quotes(mode));
  }
  if (header.other_keys.contains("(raw_dump)")) unsupported("it is in PIDX's old (raw_dump) mode");
  const auto all_ones = [&](std::string_view key) {
    return std::ranges::all_of(parse_integers(key, header.other_key(key)), [](std::int64_t n) { return n == 1; });
  };
  if (!all_ones("(compressed box)")) unsupported("its chunks are given by (compressed box)");
  if (mode != "l_part_idx" && !all_ones("(partition count)")) {
    unsupported("it has a (partition count) without the (io mode) l_part_idx");
  }
}

}  // namespace

void unsupported(const std::string& what) {
  throw Error(ErrorCode::unsupported, what + ", which libidx does not support");
}

void past_limit(const std::string& what, std::int64_t limit) {
  throw Error(ErrorCode::unsupported, what + " is past the limit of " + std::to_string(limit));
}

void bad_value(std::string_view key, std::string_view value, const std::string& complaint) {
  throw Error(ErrorCode::damaged, std::string(key) + " " + in_quotes(value) + " " + complaint);
}

std::vector<std::int64_t> parse_integers(std::string_view key, std::string_view value) {
  if (value.size() > 1000) bad_value(key, value, "is too long");
  std::vector<std::int64_t> numbers;
  for (const std::string_view word : words(value)) {
    const auto number = parse_integer(word);
    if (!number) bad_value(key, value, "must be whole numbers below 2^63");
    numbers.push_back(*number);
  }
  return numbers;
}

std::int64_t parse_one_integer(std::string_view key, std::string_view value) {
  const auto number = parse_integer(value);
  if (!number) bad_value(key, value, "must be a whole number below 2^63");
  return *number;
}

std::string_view Header::other_key(std::string_view key) const {
  const auto found = other_keys.find(key);
  return found == other_keys.end() ? std::string_view{} : found->second;
}

int Header::field_index(std::string_view name) const {
  const auto found = std::ranges::find_if(fields, [&](const StoredField& stored) { return stored.field.name == name; });
  return found == fields.end() ? -1 : static_cast<int>(found - fields.begin());
}

void check_limits(const Header& header) {
  if (std::ssize(header.fields) > limits::fields) {
    throw Error(ErrorCode::unsupported, "the fields are past the limit of " + std::to_string(limits::fields));
  }
  for (const StoredField& stored : header.fields) {
    if (header.bits_per_block <= limits::bits_per_block &&
        static_cast<std::int64_t>(stored.field.sample_bytes()) <= limits::block_bytes >> header.bits_per_block) {
      continue;
    }
    throw Error(ErrorCode::unsupported, "a block of field " + in_quotes(stored.field.name) + " is past the limit of " +
                                            std::to_string(limits::block_bytes >> 20) + " MiB or 2^" +
                                            std::to_string(limits::bits_per_block) + " samples");
  }
}

Header parse_header(std::string_view text) {
  Header header;
  split_keys(text, header);
  Keys& keys = header.other_keys;
  check_version(take_required(keys, "(version)"));
  check_supported(header);
  header.box = parse_box(take_required(keys, "(box)"));
  header.fields = parse_fields(take_required(keys, "(fields)"));
  header.file_template = take_required(keys, "(filename_template)");
  header.steps = std::vector<std::int64_t>{0};
  if (const auto time = take_key(keys, "(time)"); time && !time->empty()) parse_time(*time, header);
  // The step's directory goes before the first placeholder, so without one there is none.
  if (header.file_template.find('%') == std::string::npos) header.time_template.clear();
  if (header.other_key("(io mode)") == "raw") {
    header.bits = Template::covering(header.box.hi);
  } else {
    take_blocks(keys, header);
  }
  const auto extension = take_key(keys, "(libidx)");
  if (extension) header.extension.emplace();
  fit_box_to_template(header);
  take_geometry(keys, header);
  if (extension) parse_extension(*extension, header);
  check_limits(header);
  return header;
}

Header read_header(Storage& storage, const std::string& path) {
  const FileKind kind = storage.status(path).kind;
  if (kind == FileKind::absent) throw Error(ErrorCode::not_found, "there is no file " + path + "; check the path");
  if (kind == FileKind::directory) {
    throw Error(ErrorCode::invalid_argument, path + " is a directory; name the dataset's .idx file");
  }
  const auto file = storage.open(path, FileMode::read);
  try {
    return parse_header(read_text(*file, limits::header_bytes));
  } catch (const Error& error) {
    throw error.in(path);
  }
}

}  // namespace idx
