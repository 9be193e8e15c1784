#include <chrono>
#include <utility>

#include "work/crew.hpp"

namespace idx::server {
namespace {

class CrewOfThreads final : public Crew {
 public:
  CrewOfThreads(const Capacity& capacity, Execute execute)
      : dispatcher_(capacity, [this](Assignment task) { worker_.submit(std::move(task.parcel)); }),
        worker_(capacity.threads.front(), std::move(execute),
                [this](Parcel result) { dispatcher_.finish(std::move(result)); }) {}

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

std::unique_ptr<Crew> crew_of_threads(const Capacity& capacity, Execute execute) {
  return std::make_unique<CrewOfThreads>(capacity, std::move(execute));
}

}  // namespace idx::server
