#include <algorithm>
#include <chrono>

#include "limits.hpp"
#include "work/crew.hpp"

namespace idx::server {
namespace {

class CrewOfThreads final : public Crew {
 public:
  CrewOfThreads(OpenDatasets& datasets, int threads)
      : dispatcher_(capacity_of(1, threads), limits::flows,
                    [this](Assignment task) { worker_.submit({task.ticket, std::move(task.request)}); }),
        worker_(datasets, 0, threads,
                [this](Parcel result) { dispatcher_.finish(result.ticket, std::move(result.bytes)); }) {}

  Dispatcher& dispatcher() override { return dispatcher_; }

  void run(const StopRequested& stop_requested) override {
    while (!stop_requested()) std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }

  void dismiss() override {}

 private:
  Dispatcher dispatcher_;
  Worker worker_;
};

}  // namespace

Capacity capacity_of(int workers, int threads) {
  const std::int64_t pieces = std::clamp<std::int64_t>(std::int64_t{2} * workers * threads, 4, 32);
  return {
      .workers = workers, .threads = threads, .ahead_bytes = static_cast<std::uint64_t>(pieces * limits::piece_bytes)};
}

std::unique_ptr<Crew> crew_of_threads(OpenDatasets& datasets, int threads) {
  return std::make_unique<CrewOfThreads>(datasets, threads);
}

}  // namespace idx::server
