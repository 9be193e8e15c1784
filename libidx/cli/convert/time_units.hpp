#pragma once

#include <optional>
#include <string>

namespace idx::cli {

/// A time in the units `from`, such as "hours since 2020-01-31 12:00", in the units `to`. Nothing if they are of
/// another form, or if the calendar of the CF conventions is not known.
std::optional<double> convert_time(double time, const std::string& from, const std::string& to,
                                   const std::string& calendar);

}  // namespace idx::cli
