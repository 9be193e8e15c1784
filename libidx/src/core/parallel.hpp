#pragma once

#include <cstddef>
#include <functional>

namespace idx {

/// Calls work(item, worker) for the items 0 to count - 1, on up to `threads` workers, of which the calling thread
/// is worker 0. After an exception no further item starts, and that of the lowest item is thrown on.
void parallel_for(std::size_t count, int threads, const std::function<void(std::size_t, int)>& work);

}  // namespace idx
