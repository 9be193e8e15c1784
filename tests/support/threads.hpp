#pragma once

#include <functional>
#include <future>
#include <stdexcept>
#include <string>
#include <vector>

#include "idx/error.hpp"

namespace idx::test {

/// For checks on threads, where Qt Test's macros must not be used.
inline void require(bool condition, const std::string& what) {
  if (!condition) throw std::logic_error("expected " + what);
}

/// Runs `work` with each number below `threads`, all at once. Returns what the first of them threw, or nothing.
inline std::string on_threads(int threads, const std::function<void(int)>& work) {
  std::vector<std::future<void>> running(threads);
  for (int thread = 0; thread < threads; ++thread) running[thread] = std::async(std::launch::async, work, thread);
  try {
    for (std::future<void>& thread : running) thread.get();
  } catch (...) {
    return current_error().what();
  }
  return "";
}

}  // namespace idx::test
