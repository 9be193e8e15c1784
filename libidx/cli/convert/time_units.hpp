#pragma once

#include <map>
#include <optional>
#include <string>

namespace idx::cli {

/// Puts a time into the units `wanted`, such as "hours since 2020-01-31 12:00", if its attribute `time_units` names
/// others. Its attribute `calendar` is that of the CF conventions. Throws, with `whose` in front, if it cannot.
void convert_time(std::optional<double>& time, std::map<std::string, std::string>& attributes,
                  const std::string& wanted, const std::string& whose);

}  // namespace idx::cli
