#include "gray_scott.hpp"

#include <algorithm>
#include <cmath>
#include <complex>

namespace demo {
namespace {

constexpr float feed = 0.0545F;
constexpr float kill = 0.062F;
constexpr float time_step = 1.5F;
constexpr float u_diffusion = 2e-5 / (GrayScott::cell_size * GrayScott::cell_size);
constexpr float v_diffusion = 1e-5 / (GrayScott::cell_size * GrayScott::cell_size);

/// Less v than this counts as none. Its square would soon be denormal, and those are many times slower.
constexpr float least_v = 1e-12F;

/// 1 on a knot that winds twice round the grid's z axis and five times round its own torus, and fading to 0 off it.
double seed(const idx::Index3& cell, const idx::Index3& grid_size) {
  const auto centred = [&](int axis) { return static_cast<double>(2 * cell[axis] + 1 - grid_size[axis]) / 2; };
  const auto side = static_cast<double>(std::min(grid_size[0], grid_size[1]));
  const double major_radius = 0.23 * side;
  const double minor_radius = 0.11 * side;
  const double thickness = std::max(3.0, side / 40);

  // In the half-plane through the axis and the cell, the knot is at two opposite points of the torus's circle.
  const std::complex<double> plan(centred(0), centred(1));
  const std::complex<double> section(std::sqrt(std::norm(plan)) - major_radius, centred(2));
  if (std::sqrt(std::norm(section)) > minor_radius + 4 * thickness) return 0;
  const std::complex<double> strand = std::polar(minor_radius, 2.5 * std::arg(plan) + 0.5);
  return std::exp(-std::min(std::norm(section - strand), std::norm(section + strand)) / (thickness * thickness));
}

/// The pointers are to a row's first cell.
void advance_row(const float* u, const float* v, float* next_u, float* next_v, std::int64_t cells,
                 const idx::Index3& pitch) {
  const auto laplacian = [y = pitch[1], z = pitch[2]](const float* at) {
    return (at[-1] + at[1]) + (at[-y] + at[y]) + (at[-z] + at[z]) - 6 * at[0];
  };
#pragma omp simd
  for (std::int64_t x = 0; x < cells; ++x) {
    const float reaction = u[x] * v[x] * v[x];
    const float new_v = v[x] + time_step * (v_diffusion * laplacian(v + x) + reaction - (feed + kill) * v[x]);
    next_u[x] = u[x] + time_step * (u_diffusion * laplacian(u + x) - reaction + feed * (1 - u[x]));
    next_v[x] = new_v < least_v ? 0 : new_v;
  }
}

}  // namespace

GrayScott::GrayScott(const Subdomain& subdomain)
    : subdomain_(subdomain), u_(subdomain.array_size()), v_(u_.size()), next_u_(u_.size()), next_v_(u_.size()) {
  const idx::Box& box = subdomain.box();
  for (auto z = box.lo[2]; z < box.hi[2]; ++z) {
    for (auto y = box.lo[1]; y < box.hi[1]; ++y) {
      for (auto x = box.lo[0]; x < box.hi[0]; ++x) {
        const double amount = seed({x, y, z}, subdomain.grid_size());
        const std::int64_t at = subdomain.offset({x, y, z});
        u_[at] = static_cast<float>(1 - 0.7 * amount);
        v_[at] = static_cast<float>(0.4 * amount);
      }
    }
  }
}

void GrayScott::advance(int iterations) {
  const idx::Box& box = subdomain_.box();
  for (int iteration = 0; iteration < iterations; ++iteration) {
    subdomain_.exchange_ghosts({u_.data(), v_.data()});
    for (auto z = box.lo[2]; z < box.hi[2]; ++z) {
      for (auto y = box.lo[1]; y < box.hi[1]; ++y) {
        const std::int64_t at = subdomain_.offset({box.lo[0], y, z});
        advance_row(&u_[at], &v_[at], &next_u_[at], &next_v_[at], box.size()[0], subdomain_.pitch());
      }
    }
    u_.swap(next_u_);
    v_.swap(next_v_);
    time_ += time_step;
  }
}

}  // namespace demo
