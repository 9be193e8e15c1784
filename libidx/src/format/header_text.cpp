#include "core/text.hpp"
#include "format/chunks.hpp"
#include "format/header.hpp"
#include "format/header_parts.hpp"

namespace idx {
namespace {

std::string fields_text(const Header& header) {
  std::string text;
  for (const StoredField& stored : header.fields) {
    if (stored.alias.empty()) continue;
    text += (text.empty() ? "" : "\n+ ") + stored.alias + " " + std::string(to_string(stored.field.type));
    if (stored.field.components > 1) text += "[" + std::to_string(stored.field.components) + "]";
    if (!stored.compression.empty()) text += " default_compression(" + stored.compression + ")";
    text += stored.hz_layout ? " default_layout(hzorder)" : " default_layout(rowmajor)";
  }
  return text;
}

/// Lists exactly the steps that exist: OpenVisus would show any other as zeros.
std::string time_text(const Header& header) {
  if (!header.steps || header.steps->empty()) return "* * " + header.time_template;
  const std::vector<std::int64_t>& steps = *header.steps;
  if (steps.back() - steps.front() + 1 == std::ssize(steps)) {
    return std::to_string(steps.front()) + " " + std::to_string(steps.back()) + " " + header.time_template;
  }
  std::string text = header.time_template;
  for (std::size_t first = 0; first < steps.size();) {
    const std::int64_t stride = first + 1 < steps.size() ? steps[first + 1] - steps[first] : 1;
    std::size_t last = first;
    while (last + 1 < steps.size() && steps[last + 1] - steps[last] == stride) ++last;
    text +=
        " (" + std::to_string(steps[first]) + "," + std::to_string(steps[last]) + "," + std::to_string(stride) + ")";
    first = last + 1;
  }
  return text;
}

std::string for_each_axis(int axes, const auto& text_of) {
  std::string text = text_of(0);
  for (int axis = 1; axis < axes; ++axis) text += " " + text_of(axis);
  return text;
}

/// The nearest that other readers come to our geometry: the space that the samples' cells fill.
std::pair<std::string, std::string> geometry_key(const Header& header, int axes) {
  const Geometry& geometry = header.geometry;
  const auto start = [&](int axis) { return geometry.position(axis, -0.5); };
  const auto end = [&](int axis) { return geometry.position(axis, static_cast<double>(header.box.hi[axis]) - 0.5); };
  if (!geometry.to_world) {
    return {"(physic_box)",
            for_each_axis(axes, [&](int axis) { return real_text(start(axis)) + " " + real_text(end(axis)); })};
  }
  const auto row_text = [&](int row) {
    const auto map = std::span(*geometry.to_world).subspan(4 * row, 4);
    const auto entry = [&](int axis) {
      return real_text(map[axis] * (end(axis) - start(axis)) / static_cast<double>(header.box.hi[axis]));
    };
    return for_each_axis(3, entry) + " " +
           real_text(map[0] * start(0) + map[1] * start(1) + map[2] * start(2) + map[3]);
  };
  return {"(logic_to_physic)", for_each_axis(3, row_text) + " 0 0 0 1"};
}

}  // namespace

std::string header_text(const Header& header) {
  std::string text;
  const auto add = [&](const std::string& key, const std::string& value) { text += key + "\n" + value + "\n"; };
  const int axes = header.rate > 0 ? 3 : header.axes();
  add("(version)", "6");
  add("(box)", for_each_axis(axes, [&](int axis) { return "0 " + std::to_string(header.box.hi[axis] - 1); }));
  std::apply(add, geometry_key(header, axes));
  add("(fields)", fields_text(header));
  if (header.rate > 0) {
    add("(compression type)", "2");
    add("(compression bit rate)", real_text(header.rate));
  }
  add("(bits)", (header.rate > 0 ? chunk_template(header.bits) : header.bits).text());
  add("(bitsperblock)", std::to_string(header.bits_per_block - (header.rate > 0 ? digits_in_chunk(header.bits) : 0)));
  add("(blocksperfile)", std::to_string(header.blocks_per_file));
  add("(interleave block)", "0");
  if (!header.time_template.empty()) add("(time)", time_text(header));
  add("(filename_template)", header.file_template);
  for (const auto& [key, value] : header.other_keys) add(key, value);
  if (header.extension) add("(libidx)", extension_text(header));
  return text;
}

}  // namespace idx
