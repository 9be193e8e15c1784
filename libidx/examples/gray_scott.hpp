#pragma once

#include <vector>

#include "subdomain.hpp"

namespace demo {

/// The Gray-Scott model of two chemicals, in which v feeds on u:
///
///   du/dt = Du lap(u) - u v^2 + F (1 - u)
///   dv/dt = Dv lap(v) + u v^2 - (F + k) v
///
/// It takes explicit Euler steps with the seven-point Laplacian. v starts as a thin five-lobed knot, which swells
/// into hollow, folded shells. The results are the same on any number of ranks, bit for bit.
class GrayScott {
 public:
  static constexpr double cell_size = 1.0 / 64;

  /// Local. The subdomain must outlive the solver.
  explicit GrayScott(const Subdomain& subdomain);

  /// Collective.
  void advance(int iterations);

  double time() const { return time_; }
  /// With ghost cells, as the subdomain lays them out.
  const std::vector<float>& u() const { return u_; }
  const std::vector<float>& v() const { return v_; }

 private:
  const Subdomain& subdomain_;
  double time_ = 0;
  std::vector<float> u_;
  std::vector<float> v_;
  std::vector<float> next_u_;
  std::vector<float> next_v_;
};

}  // namespace demo
