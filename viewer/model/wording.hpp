#pragma once

// What the legend and the status line say. All of it is plain text.

#include <span>
#include <string>

#include "model/pictures/picture.hpp"

namespace idx::viewer {

/// With at most `digits` significant digits.
std::string rounded_text(double value, int digits = 5);

/// With enough digits to show where in the range the value lies, however narrow that is.
std::string value_text(const Range& range, double value);

/// Such as "velocity, magnitude [m/s]".
std::string field_text(const Field& field, int component);
/// Only the name, if the dataset no longer has the field.
std::string field_text(const Description& description, const Quantity& quantity);

/// Such as "40 (t = 1.5)", with enough digits to tell its time from those of the other `steps`.
std::string step_text(const StepEntry& step, std::span<const StepEntry> steps = {});

/// Such as "z = 20", or "z = 0.25 (index 20)" where the two differ.
std::string plane_text(const Description& description, const AxisSlice& slice);

/// The plane that the picture shows. Empty for a volume and for 2D data.
std::string plane_text(const Picture& picture);

/// Of all panes together, but for their other planes.
Status status_of(const Pictures& pictures);

/// Empty if all that shows is stored data.
std::string missing_text(const Status& status);

/// Loading, final or held back, then the level, the bytes and what is missing, of all panes together. With
/// `loading`, newer pictures are on their way. `budget` names the one that holds the level back, such as "GPU".
std::string status_text(const Pictures& pictures, bool loading, const std::string& budget = "");

}  // namespace idx::viewer
