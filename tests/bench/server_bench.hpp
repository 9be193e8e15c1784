#pragma once

#include <chrono>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "bench/timing.hpp"
#include "idx/client.hpp"

namespace idx::bench {

/// The name of the cube of this side below `root`. It is written unless it is there.
std::string cube_in(const std::string& root, std::int64_t side);

/// One of the numbers that the server keeps for each rank.
std::vector<double> by_rank(Client& client, const std::string& key);

/// Checks a view's events against its plan and the cube's formula, and throws at the first that is wrong.
class ViewChecker {
 public:
  /// What the client holds: the bricks of the last plan that it has had.
  HeldBricks held() const;

  /// For a view that was asked for with `held`.
  void begin(const HeldBricks& held);

  /// False at the view's end.
  bool take(const ViewEvent& event);

  const ViewPlan& plan() const { return plan_; }

 private:
  ViewPlan plan_;
  std::set<Lattice> present_;
  std::set<Lattice> missing_;
};

void run_first_bricks(const std::string& root, std::int64_t side);
void run_slow_link(const std::string& root, std::int64_t side);
void run_transfer(const std::string& root, std::int64_t side);
void run_zoom(const std::string& root, std::int64_t side);

/// `program` is this one, which the clients that get killed run. Throws if anything goes wrong.
void run_crowd(const std::string& program, const std::string& root, std::int64_t side, std::chrono::seconds length);
void run_victim(const std::string& connection_file, const std::string& dataset);

}  // namespace idx::bench
