#pragma once

// What the tests of asynchronous commits and of their thread share.

#include <fstream>
#include <thread>

#include "scene.hpp"

namespace idx::test {

inline const std::thread::id main_thread = std::this_thread::get_id();

inline constexpr int all = 3;
using Steps = std::vector<std::int64_t>;

inline bool all_behind() { return thread_level() == ThreadLevel::multiple; }

inline std::string in_async_scene(const std::function<void(Scene&)>& work, int ranks = all) {
  return in_scene(ranks, [&](Scene& scene) {
    scene.setup.options.async = true;
    work(scene);
  });
}

inline void write_config(Scene& scene, const std::string& text) {
  scene.setup.config = scene.root + "idx.toml";
  scene.on_first_rank([&] { std::ofstream(scene.setup.config) << text; });
}

}  // namespace idx::test
