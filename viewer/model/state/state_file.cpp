#include "model/state/state_file.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <span>

#include "idx/saved_text.hpp"
#include "idx/storage.hpp"
#include "model/answers/exports.hpp"
#include "model/state/state_form.hpp"

namespace idx::viewer {
namespace {

namespace fs = std::filesystem;
using json_form::Document;
using json_form::Json;

constexpr int version = 1;
constexpr std::uint64_t most_file_bytes = 4 << 20;
constexpr int deepest_nesting = 16;

[[noreturn]] void refuse(const std::string& reason) { throw Error(ErrorCode::invalid_argument, reason); }

/// Null if the address has none.
std::string* path_on_this_machine(SourceAddress& source) {
  if (!source.ssh.empty()) return nullptr;
  return source.remote() ? &source.connection_file : &source.dataset;
}

/// Without links, through which ".." would lead elsewhere.
fs::path folder_of(const fs::path& file) { return fs::weakly_canonical(fs::absolute(file).parent_path()); }

std::string text_of(const std::string& path) {
  const std::unique_ptr<File> file = posix_storage()->open(path, FileMode::read);
  if (file->size() > most_file_bytes) refuse("it is too large for a state file; choose one that idx-viewer saved");
  std::string text(file->size(), '\0');
  std::span<std::byte> rest = std::as_writable_bytes(std::span(text));
  while (const std::size_t count = rest.empty() ? 0 : file->read(text.size() - rest.size(), rest))
    rest = rest.subspan(count);
  return text;
}

Json parsed(const std::string& text) {
  const auto limit_depth = [](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > deepest_nesting) refuse("it is nested too deeply for a state file; choose one that idx-viewer saved");
    return true;
  };
  try {
    return Json::parse(text, limit_depth, /*allow_exceptions=*/true, /*ignore_comments=*/true);
  } catch (const Json::exception& error) {
    const std::string message = error.what();
    const auto* syntax = dynamic_cast<const Json::parse_error*>(&error);
    const std::string advice = syntax != nullptr ? retyping_advice(text, syntax->byte - 1) : "";
    refuse("it is not JSON:" + message.substr(message.find(']') + 1) + advice);
  }
}

Document document_in(const Json& json) {
  if (!json.contains("idx_viewer_state")) {
    refuse(json.contains("token") ? "it is a server's connection file; open it with --connect"
                                  : "it has no key 'idx_viewer_state'; choose a file that idx-viewer saved");
  }
  Document document{.saved = {unstated_state()}};
  json_form::from_json(json["idx_viewer_state"], "idx_viewer_state", document.version);
  if (document.version < 1 || document.version > version) {
    throw Error(ErrorCode::unsupported, "it has version " + std::to_string(document.version) +
                                            ", and this viewer reads " + std::to_string(version) +
                                            "; use the idx-viewer that saved it");
  }
  json_form::from_json(json, "", document);
  State& state = document.saved.state;
  state.cameras = document.cameras.of_pane;
  if (state.source == SourceAddress{}) refuse("it names no dataset; give 'source.dataset'");
  json_form::expect(!state.source.ssh.starts_with('-'), "source.ssh", "a host");
  json_form::expect(!state.layers.empty(), "layers", "a list that begins with the colours");
  const Viewport size = document.saved.size.value_or(Viewport{});
  json_form::expect(size.width > 0 && size.height > 0, "size", "positive");
  return document;
}

}  // namespace

bool is_state_file(const std::string& path) {
  std::string extension = fs::path(path).extension();
  std::ranges::transform(extension, extension.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return extension == ".json";
}

void save_state(const std::string& path, const SavedState& saved) {
  Document document{.version = version, .saved = saved, .cameras = {saved.state.cameras}};
  if (std::string* data = path_on_this_machine(document.saved.state.source)) {
    std::error_code absent;
    if (fs::equivalent(*data, path, absent)) {
      throw Error(ErrorCode::already_exists, path + " is the file that leads to the data; choose another name");
    }
    document.saved_in = folder_of(path);
    *data = (folder_of(*data) / fs::path(*data).filename()).lexically_relative(document.saved_in);
  }
  std::string text;
  try {
    text = json_form::to_json(document).dump(2) + "\n";
  } catch (const Json::exception&) {
    refuse("cannot write " + path + ": a path or a name is not UTF-8, which JSON needs; rename it");
  }
  write_file(path, text);
}

SavedState load_state(const std::string& path) {
  Document document;
  try {
    document = document_in(parsed(saved_text(text_of(path))));
  } catch (const Error& error) {
    const bool names_the_file = error.code() == ErrorCode::not_found || error.code() == ErrorCode::io;
    throw names_the_file ? error : error.in(path);
  }
  if (std::string* data = path_on_this_machine(document.saved.state.source)) {
    const fs::path beside = (folder_of(path) / *data).lexically_normal();
    const fs::path left_behind = (fs::path(document.saved_in) / *data).lexically_normal();
    std::error_code absent;
    const bool moved_alone =
        !document.saved_in.empty() && !fs::exists(beside, absent) && fs::exists(left_behind, absent);
    *data = moved_alone ? left_behind : beside;
  }
  return document.saved;
}

}  // namespace idx::viewer
