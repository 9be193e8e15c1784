#pragma once

// What the legend and the status line say.

#include <string>
#include <vector>

#include "model/picture.hpp"

namespace idx::viewer {

/// With at most `digits` significant digits.
std::string rounded_text(double value, int digits = 5);

/// With enough digits to show where in the scale's range the value lies, however narrow that is.
std::string value_text(const ValueScale& scale, double value);

/// Such as "velocity, magnitude [m/s]".
std::string field_text(const Field& field, int component);

/// Such as "40 (t = 1.5)".
std::string step_text(const StepEntry& step);

/// Such as "z = 20", or "z = 0.25 (index 20)" where the two differ.
std::string plane_text(const Description& description, const AxisSlice& slice);

/// The step and the plane that the picture shows.
std::string caption_text(const Picture& picture);

/// Empty if all that shows is stored data.
std::string missing_text(const Status& status);

/// Loading, final or held back, then the level, the bytes and what is missing. `final` overrides the picture's own
/// status while a newer picture is on its way.
std::string status_text(const Picture& picture, bool final);

}  // namespace idx::viewer
