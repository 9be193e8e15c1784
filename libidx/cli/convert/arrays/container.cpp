#include "convert/arrays/container.hpp"

#include <iterator>
#include <sstream>

#include "idx/error.hpp"

namespace idx::cli {

const Attribute& Attributes::operator[](const std::string& name) const {
  static const Attribute absent;
  const auto found = by_name.find(name);
  return found == by_name.end() ? absent : found->second;
}

std::string Attributes::text(const std::string& name) const {
  const std::vector<std::string>& texts = (*this)[name].texts;
  // Fortran pads with spaces.
  return texts.empty() ? "" : texts.front().substr(0, texts.front().find_last_not_of(' ') + 1);
}

std::vector<double> Attributes::numbers(const std::string& name) const {
  const Attribute& attribute = (*this)[name];
  if (attribute.texts.empty()) return attribute.numbers;
  std::istringstream stream(text(name));
  double value = 0;
  return stream >> value && stream.eof() ? std::vector{value} : std::vector<double>{};
}

std::optional<double> Attributes::number(const std::string& name) const {
  const std::vector<double> values = numbers(name);
  return values.size() == 1 ? std::optional(values.front()) : std::nullopt;
}

std::vector<std::string> Attributes::words(const std::string& name) const {
  std::istringstream stream(text(name));
  return {std::istream_iterator<std::string>(stream), {}};
}

double Array::count() const {
  double product = 1;
  for (const Dimension& dimension : dimensions) product *= static_cast<double>(dimension.length);
  return product;
}

std::string group_of(const std::string& path) { return path.substr(0, path.rfind('/')); }

const Attributes& Container::attributes_of(const std::string& group) const {
  static const Attributes none;
  const auto found = groups_.find(group);
  return found == groups_.end() ? none : found->second;
}

std::optional<std::size_t> Container::find(const std::string& name, std::string group) const {
  const bool is_absolute = name.starts_with('/');
  const std::string tail = is_absolute ? name : "/" + name;
  for (group = is_absolute ? "" : group;; group = group_of(group)) {
    if (const auto found = by_path_.find(group + tail); found != by_path_.end()) return found->second;
    if (group.empty()) return std::nullopt;
  }
}

std::vector<double> Container::numbers(std::size_t array) {
  constexpr double most_numbers = 1 << 26;
  const Array& stored = arrays_[array];
  if (!stored.obstacle.empty() || stored.count() > most_numbers) {
    throw Error(ErrorCode::unsupported,
                "'" + stored.path + "' " + (stored.obstacle.empty() ? "is too long" : stored.obstacle));
  }
  Slab slab{.start = std::vector<std::int64_t>(stored.dimensions.size())};
  for (const Dimension& dimension : stored.dimensions) slab.count.push_back(dimension.length);
  const Field field{.type = stored.type};
  std::vector<double> values(static_cast<std::size_t>(stored.count()));
  std::vector<std::byte> bytes(values.size() * field.sample_bytes());
  if (!bytes.empty()) read(array, slab, bytes);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = value_of(field, &bytes[i * field.sample_bytes()]);
  return values;
}

void Container::add(Array array) {
  by_path_[array.path] = arrays_.size();
  arrays_.push_back(std::move(array));
}

}  // namespace idx::cli
