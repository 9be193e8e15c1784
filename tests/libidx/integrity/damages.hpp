#pragma once

// Ways to damage one step of a small dataset.

#include <optional>

#include "history.hpp"

namespace idx::test {

/// Step 1 of this is the one that gets damaged.
History sound_history();

/// New content for files. Nothing deletes one.
struct Damage {
  std::string name;
  std::map<std::string, std::optional<std::string>> files;
};

/// Writes the dataset, and lists its damages: each file cut, deleted, swapped with the next, and replaced by its
/// namesake from another step or an earlier writing, and one in `flip_stride` of the meaningful bytes flipped.
std::vector<Damage> write_and_list_damages(const Scene& scene, const std::string& settings, std::size_t flip_stride);

/// Returns the damage that undoes it.
Damage inflict(const Damage& damage);

}  // namespace idx::test
