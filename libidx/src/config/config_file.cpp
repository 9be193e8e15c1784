#include "config/config_file.hpp"

#include <toml++/toml.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <vector>

#include "config/option_table.hpp"
#include "config/spelling.hpp"
#include "core/look_alikes.hpp"
#include "core/text.hpp"
#include "idx/error.hpp"
#include "idx/saved_text.hpp"
#include "storage/files.hpp"

namespace idx {
namespace {

constexpr std::string_view datasets_key = "dataset";

/// One key of the file, with its value as Options::set takes it.
struct Setting {
  std::optional<std::string> dataset;
  std::string key;
  std::string value;
};

[[noreturn]] void refuse(const std::string& reason) { throw Error(ErrorCode::invalid_argument, reason); }

std::string without_extension(std::string_view name) {
  constexpr std::string_view extension = ".idx";
  if (name.ends_with(extension)) name.remove_suffix(extension.size());
  return std::string(name);
}

void apply(Options& options, const Setting& setting) {
  // A list in the file is the whole list, like any other value that takes precedence.
  if (value_kind(setting.key) == ValueKind::additions) options.set(setting.key, spelling::none);
  options.set(setting.key, setting.value);
}

/// toml++ says what it expected. This adds what to do about the usual slips.
std::string syntax_advice(std::string_view description, std::string_view line) {
  if (description.find("utf-8") != std::string_view::npos) return "; save it as UTF-8";
  if (std::string advice = retyping_advice(line.substr(0, line.find('#'))); !advice.empty()) return advice;
  if (trim(line).starts_with("[dataset.") && line.find(']') != std::string_view::npos &&
      description.find("expected") != std::string_view::npos) {
    return "; a name with accents or spaces goes in double quotes, as in [dataset.\"my run\"]";
  }
  if (description.find("redefine") != std::string_view::npos && line.find("codec") != std::string_view::npos) {
    return "; give each key once, and beside codec write that of a field in quotes, as \"codec.FIELD\"";
  }
  const std::size_t equals = line.find('=');
  const std::string_view value = equals == std::string_view::npos ? "" : trim(line.substr(equals + 1));
  if (value.empty() || value.find_first_of("\"'[{") == 0 || description.find("redefine") != std::string_view::npos) {
    return "";
  }
  return "; text goes in double quotes, as in memory_limit = \"64MiB\"";
}

/// Turns a file's tables into settings, and checks each.
class Parser {
 public:
  explicit Parser(const std::string& file) : file_(file) {}

  std::vector<Setting> parse(std::string text) && {
    toml::table root;
    try {
      text = saved_text(text);
      root = toml::parse(text);
    } catch (const Error& error) {
      refuse(file_ + ": " + error.what());
    } catch (const toml::parse_error& error) {
      const std::size_t line = error.source().begin.line;
      const std::vector<std::string_view> lines = split(text, '\n');
      const std::string advice = syntax_advice(error.description(), line - 1 < lines.size() ? lines[line - 1] : "");
      refuse(place(line) + ": this is not valid TOML (" + std::string(error.description()) + ")" + advice);
    }
    add_table(root, std::nullopt);
    return std::move(settings_);
  }

 private:
  std::string place(std::size_t line) const { return file_ + ", line " + std::to_string(line); }

  template <class Work>
  void at(const toml::key& key, const Work& work) const {
    try {
      work();
    } catch (const Error& error) {
      throw error.in(place(key.source().begin.line));
    }
  }

  void add_table(const toml::table& table, const std::optional<std::string>& dataset) {
    for (const auto& [name, node] : table) {
      const std::string key(name.str());
      if (key == datasets_key && !dataset && node.is_table()) {
        add_datasets(*node.as_table());
      } else if (key + "." == field_codec_prefix && node.is_table()) {
        for (const auto& [field, codec] : *node.as_table()) {
          add(field, dataset, std::string(field_codec_prefix).append(field.str()), codec);
        }
      } else {
        add(name, dataset, key, node);
      }
    }
  }

  void add_datasets(const toml::table& datasets) {
    for (const auto& [name, node] : datasets) {
      const bool valid = node.is_table() && !name.empty() && name.str().find('/') == std::string_view::npos;
      at(name, [&] {
        if (!valid) refuse("the options of NAME.idx go into a table [dataset.NAME], with no folder in the name");
      });
      add_table(*node.as_table(), without_extension(name.str()));
    }
  }

  void add(const toml::key& where, const std::optional<std::string>& dataset, const std::string& key,
           const toml::node& node) {
    at(where, [&] {
      if (node.is_table() || node.is_array_of_tables()) refuse_table(dataset, key, node);
      settings_.push_back({dataset, key, text_of(key, node)});
      Options scratch;
      apply(scratch, settings_.back());
    });
  }

  [[noreturn]] static void refuse_table(const std::optional<std::string>& dataset, const std::string& key,
                                        const toml::node& node) {
    std::string advice = dataset ? "a dataset's name goes in double quotes if it has dots"
                                 : "the options of NAME.idx go under [dataset.NAME], and those of all at the top";
    // TOML makes a table of a misspelt codec.FIELD too.
    if (node.is_table() && !node.as_table()->empty() && nearest_key(key) == "codec") {
      advice = "the nearest key is " + in_quotes(field_codec_help.key) + ", and " + advice;
    }
    refuse("there is no table " + in_quotes(key) + "; " + advice);
  }

  std::string text_of(const std::string& key, const toml::node& node) const {
    const ValueKind kind = value_kind(key);
    const toml::array* list = node.as_array();
    if (list == nullptr || (kind != ValueKind::additions && kind != ValueKind::directories)) {
      return item_text(key, kind, node);
    }
    if (key == "keep_box" && !list->empty() && list->front().is_integer()) return item_text(key, kind, node);
    std::vector<std::string> items;
    for (const toml::node& item : *list) {
      items.push_back(item_text(key, kind == ValueKind::directories ? ValueKind::file : kind, item));
      if (kind == ValueKind::directories && items.back().find(',') != std::string::npos) {
        refuse("the option " + key + " cannot hold " + in_quotes(items.back()) + "; use a path without a comma");
      }
    }
    return spelling::list_text(items, kind == ValueKind::directories ? ',' : ';');
  }

  std::string item_text(const std::string& key, ValueKind kind, const toml::node& node) const {
    const bool is_path = kind != ValueKind::plain && kind != ValueKind::additions;
    if (const auto* text = node.as_string()) return is_path ? located(kind, trim(text->get())) : text->get();
    if (is_path) refuse("the option " + key + " takes a path in double quotes, or \"none\"");
    if (const auto* flag = node.as_boolean()) return flag->get() ? "on" : "off";
    if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
    if (const auto* real = node.as_floating_point()) return real_text(real->get());
    if (kind != ValueKind::additions || !node.is_array()) {
      refuse("the option " + key + " takes one text, number or boolean");
    }
    std::vector<std::string> numbers;
    for (const toml::node& number : *node.as_array()) numbers.push_back(item_text(key, ValueKind::plain, number));
    return spelling::list_text(numbers, ',');
  }

  /// A relative path starts at the file's folder, wherever the job runs.
  std::string located(ValueKind kind, std::string_view path) const {
    if (path.empty() || path == spelling::none) return std::string(path);
    if (kind == ValueKind::program && path.find('/') == std::string_view::npos) return std::string(path);
    if (kind != ValueKind::directories) return (std::filesystem::path(parent_of(file_)) / path).string();
    std::vector<std::string> paths;
    for (const std::string_view one : split(path, ',')) paths.push_back(located(ValueKind::file, trim(one)));
    return spelling::list_text(paths, ',');
  }

  const std::string& file_;
  std::vector<Setting> settings_;
};

}  // namespace

void apply_config_file(Options& options, const std::string& file, const std::string& text, const std::string& dataset) {
  const std::vector<Setting> settings = Parser(file).parse(text);
  const std::string name = without_extension(name_of(dataset));
  for (const Setting& setting : settings) {
    if (!setting.dataset) apply(options, setting);
  }
  for (const Setting& setting : settings) {
    if (setting.dataset == name) apply(options, setting);
    if (setting.dataset && differ_in_accent_form(*setting.dataset, name)) {
      refuse(file + ": the table for " + in_quotes(*setting.dataset) + " does not fit the dataset " + in_quotes(name) +
             ", whose accents are stored in another way; copy the file's name into it");
    }
  }
}

}  // namespace idx
