#include "model/answers/python_code.hpp"

#include <filesystem>

#include "model/answers/exports.hpp"

namespace idx::viewer {
namespace {

/// For a pane. Pasting the code must not exhaust a laptop's memory.
constexpr std::uint64_t most_bytes = std::uint64_t{1} << 30;

std::string literal(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string result = "\"";
  for (const unsigned char letter : text) {
    if (letter < ' ') {
      result += {'\\', 'x', digits[letter / 16], digits[letter % 16]};
      continue;
    }
    if (letter == '"' || letter == '\\') result += '\\';
    result += static_cast<char>(letter);
  }
  return result + '"';
}

std::string path_literal(const std::string& path) { return literal(std::filesystem::absolute(path).string()); }

/// What `open` is called on, with its opening parenthesis and the dataset.
std::string opening(const SourceAddress& source) {
  if (!source.remote()) return "data = libidx.open(" + path_literal(source.dataset);
  std::string arguments;
  if (source.ssh.empty()) {
    arguments = path_literal(source.connection_file);
  } else {
    if (!source.connection_file.empty()) arguments = literal(source.connection_file) + ", ";
    arguments += "ssh=" + literal(source.ssh);
    if (!source.ssh_config.empty()) arguments += ", ssh_config=" + path_literal(source.ssh_config);
  }
  return "server = libidx.connect(" + arguments + ")\ndata = server.open(" + literal(source.dataset);
}

std::string index_of(const Lattice& samples, int axis, std::int64_t start, bool is_plane) {
  std::string first = std::to_string(samples.first[axis] - start);
  if (is_plane) return first;
  const std::string stride = samples.stride[axis] == 1 ? "" : ":" + std::to_string(samples.stride[axis]);
  return first + ":" + std::to_string(samples.bounds().hi[axis] - start) + stride;
}

std::string reading(const Description& description, const State& state, Pane pane, const Viewport& viewport) {
  const Quantity& quantity = state.colours().quantity;
  const Box box = visible_box(description, state, pane, viewport);
  const Lattice samples = samples_within(description, quantity.field, box, most_bytes);
  const std::optional<AxisSlice> slice = state.axis_slice(pane);
  std::string key;
  for (const int axis : {2, 1, 0}) {
    key += index_of(samples, axis, description.box.lo[axis], slice && slice->axis == axis) + (axis > 0 ? ", " : "");
  }
  const bool is_vector = resolve_field(description, quantity.field).components > 1;
  if (is_vector && quantity.component != value_or_magnitude) key += ", " + std::to_string(quantity.component);
  return "field[" + key + "]  # z, y, x" + (samples == lattice_in(box) ? "" : "; the strides keep it within 1 GiB");
}

}  // namespace

std::string python_code(const Description& description, const State& state, const Viewports& panes, bool salvaging) {
  std::string code = "import libidx\n\n" + opening(state.source) + ", missing=\"coarser\"" +
                     (salvaging ? ", damaged=\"fill\"" : "") + ")\n";
  code += "field = data[" + literal(state.colours().quantity.field) + "].at(" + std::to_string(state.step) + ")\n";
  constexpr std::array<const char*, pane_count> names{"x_slice", "y_slice", "z_slice", "around_slice", "volume"};
  for (const auto& [pane, viewport] : panes) {
    code += panes.size() == 1 ? "values" : names.at(static_cast<std::size_t>(pane));
    code += " = " + reading(description, state, pane, viewport) + "\n";
  }
  return code;
}

}  // namespace idx::viewer
