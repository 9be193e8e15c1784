#include "damages.hpp"

#include <cstring>
#include <filesystem>

#include "format/block_table.hpp"

namespace idx::test {
namespace {

std::map<std::string, std::string> files_in(const std::string& directory) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    files[entry.path().filename()] = read_file(entry.path());
  }
  return files;
}

/// All offsets of a file but for those of blank entries and of the gaps between blocks.
std::vector<std::size_t> meaningful_offsets(const std::string& name, const std::string& content,
                                            const Description& description) {
  std::vector<std::size_t> offsets;
  const auto add = [&](std::size_t first, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) offsets.push_back(first + i);
  };
  add(0, name.ends_with(".bin") ? entry_bytes : content.size());
  if (!name.ends_with(".bin")) return offsets;
  for (std::size_t slot = 1; slot <= description.fields.size() * description.blocks_per_file; ++slot) {
    EntryBytes bytes;
    std::memcpy(bytes.data(), &content.at(slot * entry_bytes), entry_bytes);
    if (const BlockEntry entry = decode_entry(bytes); entry.stored()) {
      add(slot * entry_bytes, entry_bytes);
      add(entry.offset, entry.size);
    }
  }
  return offsets;
}

}  // namespace

History sound_history() { return {{0, {1}}, {1, {3}}}; }

std::vector<Damage> write_and_list_damages(const Scene& scene, const std::string& settings, std::size_t flip_stride) {
  write_history(scene.path, small_setup(settings), {{1, {2}}});
  const auto earlier = files_in(scene.step_directory(1));
  write_history(scene.path, small_setup(settings), sound_history());
  const auto other_step = files_in(scene.step_directory(0));
  const auto files = files_in(scene.step_directory(1));
  const Description description = Dataset(scene.path).describe();
  const std::string prefix = scene.step_directory(1) + "/";

  std::vector<Damage> damages;
  for (auto file = files.begin(); file != files.end(); ++file) {
    const std::string& content = file->second;
    const auto add = [&](const std::string& what, const std::optional<std::string>& changed) {
      damages.push_back({file->first + " " + what, {{prefix + file->first, changed}}});
    };
    add("deleted", std::nullopt);
    add("zeroed", std::string(content.size(), '\0'));
    add("of an earlier writing", earlier.at(file->first));
    add("of another step", other_step.at(file->first));
    const auto next = std::next(file) == files.end() ? files.begin() : std::next(file);
    add("swapped with " + next->first, next->second);
    damages.back().files[prefix + next->first] = content;
    const std::vector<std::size_t> offsets = meaningful_offsets(file->first, content, description);
    for (std::size_t i = 0; i < offsets.size(); i += flip_stride) {
      std::string flipped = content;
      flipped[offsets[i]] = static_cast<char>(flipped[offsets[i]] ^ 1 << i % 8);
      add("flipped at " + std::to_string(offsets[i]), flipped);
      if (i / flip_stride % 37 == 0) add("cut at " + std::to_string(offsets[i]), content.substr(0, offsets[i]));
    }
    add("without its last byte", content.substr(0, content.size() - 1));
  }
  return damages;
}

Damage inflict(const Damage& damage) {
  Damage undo;
  for (const auto& [path, content] : damage.files) {
    undo.files[path] = std::filesystem::exists(path) ? std::optional(read_file(path)) : std::nullopt;
    std::filesystem::remove(path);
    if (content) write_file(path, *content);
  }
  return undo;
}

}  // namespace idx::test
