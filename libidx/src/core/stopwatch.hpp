#pragma once

#include <chrono>

namespace idx {

/// Runs `work`, and adds the seconds that it took to `total`.
template <class Work>
void timed(double& total, const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  total += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace idx
