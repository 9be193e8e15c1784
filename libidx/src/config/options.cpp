#include "idx/options.hpp"

#include <algorithm>
#include <numeric>
#include <optional>

#include "config/option_table.hpp"
#include "config/spelling.hpp"
#include "core/bytes.hpp"
#include "core/checks.hpp"
#include "core/text.hpp"
#include "idx/error.hpp"

namespace idx {
namespace {

[[noreturn]] void refuse_value(std::string_view key, std::string_view value, const OptionHelp& help) {
  refuse("the option " + std::string(key) + " cannot be " + in_quotes(value) + "; use " + std::string(help.values));
}

/// The fewest letters to add, drop or change, to get from one text to the other. Case does not count.
int edit_distance(std::string_view a, std::string_view b) {
  constexpr char case_bit = 'a' - 'A';
  std::vector<int> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    int diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const int changed = diagonal + ((letter | case_bit) == (b[j - 1] | case_bit) ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({changed, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

const OptionDefinition& definition_of(std::string_view key) {
  for (const OptionDefinition& definition : option_table()) {
    if (definition.help.key == key) return definition;
  }
  refuse("there is no option " + in_quotes(key) + "; the nearest is " + in_quotes(nearest_key(key)));
}

/// The FIELD of codec.FIELD.
std::optional<std::string> field_in(std::string_view key) {
  if (!key.starts_with(field_codec_prefix) || key == field_codec_prefix) return std::nullopt;
  return std::string(key.substr(field_codec_prefix.size()));
}

}  // namespace

Options& Options::set(std::string_view key, std::string_view value) {
  if (const auto field = field_in(key)) {
    const std::optional<FieldCodec> chosen = spelling::parse_field_codec(trim(value));
    if (!chosen) refuse_value(in_quotes(key), value, field_codec_help);
    field_codecs[*field] = *chosen;
    return *this;
  }
  const OptionDefinition& definition = definition_of(trim(key));
  if (!definition.value.set(*this, trim(value))) refuse_value(definition.help.key, value, definition.help);
  return *this;
}

Options& Options::set(std::string_view assignment) {
  const auto equals = assignment.find('=');
  if (equals == std::string_view::npos) {
    refuse("the option " + in_quotes(assignment) + " must be of the form KEY=VALUE");
  }
  return set(trim(assignment.substr(0, equals)), assignment.substr(equals + 1));
}

std::string Options::get(std::string_view key) const {
  const auto field = field_in(key);
  if (!field) return definition_of(trim(key)).value.get(*this);
  const auto own = field_codecs.find(*field);
  return spelling::codec_text(own != field_codecs.end() ? own->second : FieldCodec{codec, tolerance}, rate);
}

std::vector<OptionHelp> option_help() {
  std::vector<OptionHelp> help(option_table().size());
  std::ranges::transform(option_table(), help.begin(), &OptionDefinition::help);
  help.insert(help.begin() + 1, field_codec_help);
  return help;
}

std::string nearest_key(std::string_view key) {
  const std::size_t dot = key.find('.');
  const std::string_view word = key.substr(0, std::min<std::size_t>(dot, 64));
  const auto distance = [&](const OptionDefinition& definition) {
    const std::string_view known = definition.help.key;
    // "memory" is nearer to "memory_limit" than to "merge", although more letters are missing.
    const bool part = word.size() > 3 && (known.find(word) != known.npos || word.starts_with(known));
    return std::pair(!part, edit_distance(word, known));
  };
  std::string nearest(std::ranges::min(option_table(), {}, distance).help.key);
  if (nearest != "codec" || dot == std::string_view::npos) return nearest;
  return dot + 1 < key.size() ? nearest + std::string(key.substr(dot)) : std::string(field_codec_help.key);
}

ValueKind value_kind(std::string_view key) { return field_in(key) ? ValueKind::plain : definition_of(key).value.kind; }

std::vector<std::pair<std::string, std::string>> settings_of(const Options& options) {
  std::vector<std::pair<std::string, std::string>> settings;
  for (const auto& [help, value] : option_table()) settings.emplace_back(help.key, value.get(options));
  for (const auto& [field, codec] : options.field_codecs) {
    settings.emplace_back(std::string(field_codec_prefix) + field, spelling::codec_text(codec, options.rate));
  }
  return settings;
}

Bytes describe_options(const Options& options) {
  Bytes bytes;
  for (const auto& [key, value] : settings_of(options)) {
    append_list(bytes, key);
    append_list(bytes, value);
  }
  return bytes;
}

void check_options(const Options& options) {
  Options checked;
  for (const auto& [key, value] : settings_of(options)) {
    // Regions and rules are checked with each step, which knows the grid and the fields.
    if (value_kind(key) != ValueKind::additions) checked.set(key, value);
  }
  if (options.codec == Codec::zfp_rate && !options.field_codecs.empty()) {
    refuse("zfp:rate holds for a whole dataset, so field " + in_quotes(options.field_codecs.begin()->first) +
           " cannot have a codec of its own; use zfp:tolerance, or another dataset for that field");
  }
}

}  // namespace idx
