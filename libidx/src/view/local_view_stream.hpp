#pragma once

#include <memory>

#include "idx/dataset.hpp"

namespace idx {

/// A stream whose `threads` workers, at least one, plan and read on `dataset`, which must outlive it.
std::unique_ptr<ViewStream> open_local_view_stream(Dataset& dataset, int threads);

}  // namespace idx
