#pragma once

// The values of options. `option` is the name for messages, such as "--dims". Malformed text throws UsageError.

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "idx/box.hpp"
#include "idx/description.hpp"
#include "idx/geometry.hpp"
#include "idx/options.hpp"

namespace idx::command {

/// "X,Y,Z", all positive: a size or a stride.
Index3 parse_index3(std::string_view option, std::string_view text);
/// "X,Y,Z": a sample.
Index3 parse_position(std::string_view option, std::string_view text);
/// "MIN,MAX", both finite and in that order.
Range parse_range(std::string_view option, std::string_view text);
/// "X,Y,Z", all finite.
Vector3 parse_vector3(std::string_view option, std::string_view text);
/// "X0,Y0,Z0,X1,Y1,Z1". The box may be empty or reversed.
Box parse_box(std::string_view option, std::string_view text);
/// "WxH", both positive.
std::array<int, 2> parse_size(std::string_view option, std::string_view text);
/// A whole decimal number. CLI11 would read "010", as in the name of an output file, as octal.
std::int64_t parse_number(std::string_view option, std::string_view text);

struct StepRange {
  std::int64_t first = 0;
  std::int64_t last = 0;  ///< Inclusive.
  std::int64_t stride = 1;
};

/// "N", "A:B" or "A:B:STRIDE".
StepRange parse_step_range(std::string_view option, std::string_view text);

/// The step that --step names: a number, "first" or "last". An empty `text` means the only step, and is a
/// UsageError if there are several. Throws idx::Error if there is no such step.
std::int64_t choose_step(const Description& description, std::string_view text);

/// The writer's options from the values of --set, and the table of them for --help.
Options parse_settings(const std::vector<std::string>& assignments);
std::string settings_help();

}  // namespace idx::command
