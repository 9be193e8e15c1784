#pragma once

// What a picture needs from a source. Lists go by input, in the order of `inputs_of`. Nothing here waits.

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "model/pictures/picture.hpp"

namespace idx::viewer {

/// The quantities to survey. None for a volume's pane in which all layers are hidden.
std::vector<Quantity> inputs_of(const Request& request);

/// A picture without textures. `all_steps` may be left empty.
Picture begin_picture(std::shared_ptr<const Description> description, const Request& request,
                      const std::vector<StepValues>& values, const std::vector<std::optional<Range>>& all_steps = {});

/// Exact views, with the byte budgets that textures of `gpu_bytes` can show.
std::vector<View> views_of(const Picture& picture, std::uint64_t gpu_bytes);

/// An error that changes no colour by more than one shade. 0 where there is no such error.
double display_tolerance(const Picture& picture, std::size_t input);

}  // namespace idx::viewer
