#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "model/picture.hpp"

namespace idx::viewer {

/// A scene that needs no display.
class Offscreen {
 public:
  /// Throws if there is no usable OpenGL, or if it cannot draw a picture of this size.
  explicit Offscreen(const Viewport& size);
  ~Offscreen();
  Offscreen(const Offscreen&) = delete;
  Offscreen& operator=(const Offscreen&) = delete;

  /// Three bytes for each pixel, from the top row down.
  std::vector<std::uint8_t> draw(const std::shared_ptr<const Picture>& picture);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace idx::viewer
