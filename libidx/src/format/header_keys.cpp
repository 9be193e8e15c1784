// From a header's text, however it was saved, to its keys and values.

#include <algorithm>

#include "core/look_alikes.hpp"
#include "core/text.hpp"
#include "format/header_parts.hpp"
#include "format/limits.hpp"
#include "idx/error.hpp"
#include "idx/saved_text.hpp"

namespace idx {
namespace {

void check_is_text_header(std::string_view text) {
  if (trim(text).starts_with('<')) {
    const bool midx = text.find("IdxMultipleDataset") != std::string_view::npos;
    unsupported(midx ? "it is a .midx file of formulas over other datasets (open their .idx files)"
                     : "it is a header in XML form");
  }
  if (text.find('\0') != std::string_view::npos) {
    throw Error(ErrorCode::damaged,
                "it is not an IDX header, but binary data; name the .idx file, or make one with idx convert");
  }
}

/// A comment that ends a line starts with a # on its own, since names may hold one. In brackets or before a
/// placeholder, even that is part of the value.
std::string_view without_comment(std::string_view line) {
  const auto is_blank = [&](std::size_t at) { return at == line.size() || line[at] == ' ' || line[at] == '\t'; };
  const auto placeholder = line.rfind("%0");
  std::int64_t depth = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    if (line[at] == '(') ++depth;
    if (line[at] == ')') --depth;
    if (line[at] != '#' || depth > 0 || (placeholder != std::string_view::npos && at < placeholder)) continue;
    if (at > 0 && is_blank(at - 1) && is_blank(at + 1)) return trim(line.substr(0, at));
  }
  return line;
}

/// Taken for an unknown key, such a line would be ignored, and the blocks looked for in the wrong places.
void check_key_stands_alone(std::string_view line) {
  for (const std::string_view key : {"(time)", "(interleave)", "(interleave block)", "(arco)", "(io mode)", "(endian)",
                                     "(compression type)", "(partition count)", "(libidx)"}) {
    if (line.starts_with(key) && line != key) bad_value("the line", line, "must hold its key alone");
  }
}

/// Inside a name such a space is harmless. At either end it would hide a key, or become part of a path.
void check_margins(std::string_view line) {
  const bool odd_start = first_character(line).kind == CharacterKind::odd_space;
  Character last;
  for (std::string_view rest = line; !rest.empty(); rest.remove_prefix(last.bytes)) last = first_character(rest);
  if (odd_start || last.kind == CharacterKind::odd_space) {
    const std::string name((odd_start ? first_character(line) : last).name);
    bad_value("the line", line, "must not begin or end with this " + name + "; retype it");
  }
}

}  // namespace

void split_keys(std::string_view text, Header& header) {
  const std::string saved = saved_text(text);
  if (saved.starts_with('(') && !text.starts_with('(')) {
    header.openvisus_obstacle = "the header starts with a byte-order mark";
  }
  text = saved;
  check_is_text_header(text);
  auto& keys = header.other_keys;
  auto current = keys.end();
  while (!text.empty()) {
    const auto end = std::min(text.find('\n'), text.size() - 1);
    const std::string_view whole = trim(text.substr(0, end + 1));
    text.remove_prefix(end + 1);
    if (whole.empty() || whole.starts_with('#')) continue;
    // The extension is JSON, whose strings may hold anything.
    const std::string_view line = whole.starts_with('{') ? whole : without_comment(whole);
    if (line != whole) header.openvisus_obstacle = "the header has a comment at the end of a line";
    check_margins(line);
    if (line.starts_with('(')) {
      check_key_stands_alone(line);
      current = keys.insert_or_assign(std::string(line), "").first;
      if (std::ssize(keys) > limits::header_keys) past_limit("the number of its keys", limits::header_keys);
    } else if (current != keys.end()) {
      current->second.append(current->second.empty() ? "" : " ").append(line);
    }
  }
}

}  // namespace idx
