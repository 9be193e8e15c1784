#include "core/parallel.hpp"

#include <atomic>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace idx {

void parallel_for(std::size_t count, int threads, const std::function<void(std::size_t, int)>& work) {
  std::atomic<std::size_t> next = 0;
  std::mutex mutex;
  std::exception_ptr failure;
  std::size_t failed_item = count;
  const auto take_items = [&](int worker) {
    for (std::size_t item = next++; item < count; item = next++) {
      try {
        work(item, worker);
      } catch (...) {
        next = count;
        const std::scoped_lock lock(mutex);
        if (item < failed_item) {
          failed_item = item;
          failure = std::current_exception();
        }
      }
    }
  };
  std::vector<std::thread> helpers;
  for (int worker = 1; worker < threads && static_cast<std::size_t>(worker) < count; ++worker) {
    try {
      helpers.emplace_back(take_items, worker);
    } catch (const std::system_error&) {
      break;  // The process may have no more threads. Those that it has do the work.
    }
  }
  take_items(0);
  for (std::thread& helper : helpers) helper.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace idx
