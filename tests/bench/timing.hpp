#pragma once

// What all benchmarks share. They print a line for each measure, for run.py: its name, and its values.

#include <chrono>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

namespace idx::bench {

inline double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

struct Contestant {
  std::string name;
  std::function<double()> run;  ///< Returns the seconds that count.
  std::vector<double> seconds{};
};

/// Memory is slow and erratic to touch for the first time, so the first turn does not count, and the order of the
/// contestants rotates.
inline void race(std::vector<Contestant>& contestants, int turns) {
  for (int turn = 0; turn <= turns; ++turn) {
    for (std::size_t i = 0; i < contestants.size(); ++i) {
      Contestant& contestant = contestants[(i + turn) % contestants.size()];
      const double seconds = contestant.run();
      if (turn > 0) contestant.seconds.push_back(seconds);
    }
  }
}

inline void print(const std::string& name, const std::vector<double>& values) {
  std::printf("%s", name.c_str());
  for (const double value : values) std::printf(" %.9g", value);
  std::printf("\n");
  std::fflush(stdout);
}

inline void print(const std::vector<Contestant>& contestants) {
  for (const Contestant& contestant : contestants) print(contestant.name, contestant.seconds);
}

}  // namespace idx::bench
