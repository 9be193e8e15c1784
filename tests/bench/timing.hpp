#pragma once

#include <cstdio>
#include <functional>
#include <string>
#include <vector>

namespace idx::bench {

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

/// A line for each contestant, for run.py: its name, and its times.
inline void print(const std::vector<Contestant>& contestants) {
  for (const Contestant& contestant : contestants) {
    std::printf("%s", contestant.name.c_str());
    for (const double seconds : contestant.seconds) std::printf(" %.6f", seconds);
    std::printf("\n");
  }
}

}  // namespace idx::bench
