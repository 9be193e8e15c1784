#pragma once

#include <string>

#include "idx/description.hpp"
#include "model/state/page.hpp"

namespace idx::viewer {

/// A script for the package libidx that reads what the panes show of the colours' quantity, from wherever it is run.
/// With `salvaging` it reads past damaged samples. Throws if no sample is in view.
std::string python_code(const Description& description, const State& state, const Viewports& panes, bool salvaging);

}  // namespace idx::viewer
