#include "core/parallel.hpp"

#ifdef __linux__
#include <pthread.h>
#include <sched.h>
#endif

#include <atomic>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace idx {
namespace {

/// Linux often queues a new thread behind the one that made it, where it waits some milliseconds beside an idle core.
/// That is as long as a slice takes to read. Afterwards, it may run wherever it could before.
void send_to_another_core([[maybe_unused]] std::thread& helper) {
#ifdef __linux__
  cpu_set_t allowed;
  const int core = ::sched_getcpu();
  if (core < 0 || ::sched_getaffinity(0, sizeof(allowed), &allowed) != 0) return;
  cpu_set_t others = allowed;
  CPU_CLR(core, &others);
  if (::pthread_setaffinity_np(helper.native_handle(), sizeof(others), &others) == 0)
    ::pthread_setaffinity_np(helper.native_handle(), sizeof(allowed), &allowed);
#endif
}

}  // namespace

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
      send_to_another_core(helpers.back());
    } catch (const std::system_error&) {
      break;  // The process may have no more threads. Those that it has do the work.
    }
  }
  take_items(0);
  for (std::thread& helper : helpers) helper.join();
  if (failure) std::rethrow_exception(failure);
}

}  // namespace idx
