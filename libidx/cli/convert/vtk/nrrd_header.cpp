#include "convert/vtk/nrrd_header.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <fstream>
#include <sstream>

#include "idx/error.hpp"

namespace idx::cli {
namespace {

using Role = Volume::Role;

[[noreturn]] void refuse(const std::string& fault) {
  throw Error(ErrorCode::damaged, "its NRRD header " + fault + "; write or copy it again");
}

std::string lowered(std::string text) {
  std::ranges::transform(text, text.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return text;
}

std::string trimmed(const std::string& text, const char* margin = " \t\r") {
  const std::size_t first = text.find_first_not_of(margin);
  return first == std::string::npos ? "" : text.substr(first, text.find_last_not_of(margin) + 1 - first);
}

/// NaN, which NRRD writes for what is unknown, also for no text.
double real(const std::string& text) {
  if (text.empty()) return std::nan("");
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (*end != '\0') refuse("has '" + text + "' for a number");
  return value;
}

std::int64_t whole(const std::string& text) {
  const double value = real(text);
  if (value != std::trunc(value) || std::abs(value) > 0x1p53) refuse("has '" + text + "' for a whole number");
  return static_cast<std::int64_t>(value);
}

/// "(1,0,0)", with one to four numbers. All 0 for no vector. `length` is 0 where the header does not say.
std::array<double, 4> vector_of(const std::string& text, std::int64_t length) {
  std::array<double, 4> vector{};
  if (text.empty() || text == "none") return vector;
  if (!text.starts_with('(') || !text.ends_with(')') || std::ranges::count(text, ',') > 3) {
    refuse("has '" + text + "' for a vector");
  }
  // A decimal comma would pass for one more number.
  if (length > 0 && std::ranges::count(text, ',') >= length) {
    refuse("has '" + text + "' for " + std::to_string(length) + " numbers with decimal points");
  }
  std::istringstream numbers(text.substr(1, text.size() - 2));
  std::string number;
  for (std::size_t i = 0; std::getline(numbers, number, ','); ++i) vector.at(i) = real(number);
  return std::isnan(vector[0]) ? std::array<double, 4>{} : vector;
}

/// `spatial` is what the rest of the header suggests.
Role role_of(const std::string& kind, bool spatial) {
  if (kind == "time") return Role::time;
  const bool unknown = kind.empty() || kind == "???" || kind == "none";
  return (unknown ? spatial : kind == "domain" || kind == "space") ? Role::space : Role::components;
}

}  // namespace

NrrdHeader::NrrdHeader(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string line(4, '\0');
  if (!file.read(line.data(), 4) || line != "NRRD") {
    throw Error(ErrorCode::damaged, "it does not begin as a NRRD file does; check its name");
  }
  std::getline(file, line);
  while (std::getline(file, line) && !trimmed(line).empty()) {
    const std::size_t colon = line.find(':');
    if (text("datafile").starts_with("LIST")) {
      file_list_ += trimmed(line) + "\n";
    } else if (!line.starts_with('#') && line.find(":=") == std::string::npos) {
      if (colon == std::string::npos) refuse("is damaged or cut short");
      std::string name = lowered(line.substr(0, colon));
      std::erase(name, ' ');
      fields_[name == "centerings" ? "centers" : name] = trimmed(line.substr(colon + 1));
    }
  }
  if (file.good()) size_ = static_cast<std::uint64_t>(file.tellg());
  if (!file.good() && text("datafile").empty()) refuse("is cut short");
  for (const std::string name : {"type", "dimension", "sizes", "encoding"}) {
    if (text(name).empty()) refuse("has no " + name);
  }
}

std::string NrrdHeader::text(const std::string& name) const { return fields_.contains(name) ? fields_.at(name) : ""; }

std::string NrrdHeader::word(const std::string& name) const { return lowered(text(name)); }

std::int64_t NrrdHeader::integer(const std::string& name) const { return text(name).empty() ? 0 : whole(text(name)); }

std::vector<std::string> NrrdHeader::items(const std::string& name, std::size_t count) const {
  std::vector<std::string> found;
  std::istringstream words(word(name));
  for (std::string item; words >> item;) {
    // A vector may have spaces in it.
    if (!found.empty() && found.back().starts_with('(') && !found.back().ends_with(')')) {
      found.back() += item;
    } else {
      found.push_back(item);
    }
  }
  if (found.empty()) found.resize(count);
  if (found.size() != count) {
    refuse("has " + std::to_string(found.size()) + " items for " + name + ", and needs " + std::to_string(count));
  }
  return found;
}

Volume NrrdHeader::volume() const {
  constexpr std::size_t most_axes = 16;  // The format's own limit.
  const auto count = static_cast<std::size_t>(integer("dimension"));
  if (count < 1 || count > most_axes) refuse("has a dimension that is not from 1 to 16");
  const auto sizes = items("sizes", count);
  const auto kinds = items("kinds", count);
  const auto directions = items("spacedirections", count);
  const auto spacings = items("spacings", count);
  const bool has_directions = !text("spacedirections").empty();
  const bool has_spacings = std::ranges::any_of(spacings, [](const auto& item) { return !std::isnan(real(item)); });
  // The names of spaces with a fourth axis are such as "RAST" and "scanner-xyz-time".
  const std::string space = word("space");
  const bool timed = space.ends_with('t') || space.ends_with("time");
  const std::int64_t length = space.empty() ? integer("spacedimension") : timed ? 4 : 3;
  Volume volume{.field = {.units = trimmed(text("sampleunits"), "\"")},
                .first = vector_of(items("spaceorigin", 1)[0], length)};
  for (std::size_t i = 0; i < count; ++i) {
    Volume::Axis axis{.length = whole(sizes[i]), .step = vector_of(directions[i], length)};
    const bool directed = axis.step != std::array<double, 4>{};
    // Where nothing is said, a short first axis of four is a vector or a tensor, as is NRRD's custom.
    const bool customary = i == 0 && count > 3 && axis.length <= 9;
    const bool spatial = has_directions ? directed : has_spacings ? !std::isnan(real(spacings[i])) : !customary;
    axis.role = role_of(kinds[i], spatial);
    if (has_directions && !directed && axis.role == Role::space) axis.role = Role::time;
    volume.axes.push_back(axis);
  }
  place_by_spacings(volume);
  return volume;
}

/// For the axes that have no direction.
void NrrdHeader::place_by_spacings(Volume& volume) const {
  const std::size_t count = volume.axes.size();
  const auto spacings = items("spacings", count);
  const auto least = items("axismins", count);
  const auto most = items("axismaxs", count);
  const auto centres = items("centers", count);
  int spatial = 0;
  for (std::size_t i = 0; i < count; ++i) {
    Volume::Axis& axis = volume.axes[i];
    const int along = axis.role == Role::space ? std::min(spatial++, 3) : 3;
    if (axis.role == Role::components || axis.step != std::array<double, 4>{}) continue;
    const bool cells = centres[i] != "node";
    double spacing = real(spacings[i]);
    if (std::isnan(spacing)) spacing = (real(most[i]) - real(least[i])) / static_cast<double>(axis.length - !cells);
    if (!std::isfinite(spacing)) spacing = along < 3 ? 1 : 0;
    axis.step[along] = spacing;
    if (!std::isnan(real(least[i]))) volume.first[along] = real(least[i]) + (cells ? spacing / 2 : 0);
  }
}

}  // namespace idx::cli
