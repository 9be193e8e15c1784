#include "convert/time_units.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <sstream>

#include "convert/names.hpp"
#include "idx/error.hpp"

namespace idx::cli {
namespace {

constexpr double day_seconds = 86400;

struct TimeUnits {
  double seconds = 1;
  double epoch_seconds = 0;
};

std::optional<double> day_number(int year, int month, int day, const std::string& calendar) {
  using namespace std::chrono;
  if (month < 1 || month > 12 || day < 1 || day > 31 || year < 0 || year > 9999) return std::nullopt;
  const auto civil = [&](int in_year) {
    return static_cast<double>(sys_days(std::chrono::year(in_year) / month / day).time_since_epoch().count());
  };
  if (calendar == "360_day") return 360.0 * year + 30 * month + day;
  if (calendar == "noleap" || calendar == "365_day") return 365.0 * year + civil(1971);
  if (calendar == "all_leap" || calendar == "366_day") return 366.0 * year + civil(1972);
  // The standard calendar is the Julian one until 1582.
  const bool is_standard = calendar.empty() || calendar == "standard" || calendar == "gregorian";
  if (calendar == "proleptic_gregorian" || (is_standard && year > 1582)) return civil(year);
  return std::nullopt;
}

std::optional<TimeUnits> parse(const std::string& text, const std::string& calendar) {
  const std::map<std::string, double> lengths{{"second", 1},  {"sec", 1},   {"minute", 60},      {"min", 60},
                                              {"hour", 3600}, {"hr", 3600}, {"day", day_seconds}};
  std::istringstream stream(lower_case(text));
  std::string unit;
  std::string since;
  std::array<int, 3> date{};
  char dash = 0;
  if (!(stream >> unit >> since >> date[0] >> dash >> date[1] >> dash >> date[2]) || since != "since")
    return std::nullopt;
  if (unit.ends_with('s')) unit.pop_back();
  const auto days = day_number(date[0], date[1], date[2], lower_case(calendar));
  if (!lengths.contains(unit) || !days) return std::nullopt;

  std::string clock;
  std::getline(stream, clock);
  std::ranges::replace_if(clock, [](char c) { return c == 't' || c == ':' || c == 'z' || c == 'u' || c == 'c'; }, ' ');
  const std::size_t zone = std::min(clock.size(), clock.find_first_of("+-"));
  if (clock.find_first_of("123456789", zone) != std::string::npos) return std::nullopt;
  TimeUnits units{lengths.at(unit), *days * day_seconds};
  std::istringstream parts(clock.substr(0, zone));
  for (const double seconds : {3600, 60, 1}) {
    if (double count = 0; parts >> count) units.epoch_seconds += count * seconds;
  }
  return parts.eof() || (parts >> std::ws).eof() ? std::optional(units) : std::nullopt;
}

}  // namespace

void convert_time(std::optional<double>& time, std::map<std::string, std::string>& attributes,
                  const std::string& wanted, const std::string& whose) {
  const auto units = attributes.find("time_units");
  if (!time || units == attributes.end() || units->second == wanted) return;
  const std::string calendar = attributes.contains("calendar") ? attributes.at("calendar") : "";
  const auto from = parse(units->second, calendar);
  const auto to = parse(wanted, calendar);
  if (!from || !to) {
    throw Error(ErrorCode::invalid_argument, whose + " has times in '" + units->second +
                                                 "', which cannot be put into '" + wanted + "'; give them with --time");
  }
  time = (*time * from->seconds + (from->epoch_seconds - to->epoch_seconds)) / to->seconds;
  units->second = wanted;
}

}  // namespace idx::cli
