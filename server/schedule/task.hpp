#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace idx::server {

/// A running task cannot be interrupted, so tasks are sorted by how long they take, and none waits for a longer kind.
enum class Lane : std::uint8_t {
  prompt,   ///< Milliseconds: descriptions, plans and bricks.
  bulk,     ///< A piece of a read, a probe or a histogram.
  lengthy,  ///< As long as it takes to search a step.
};
inline constexpr std::size_t lanes = 3;

/// A piece of work. To the scheduler, its request and its result are only bytes.
struct Task {
  std::string request;
  Lane lane = Lane::prompt;
  std::uint64_t bytes = 0;  ///< About the most that its result can take.
  /// Equal for tasks that read the same blocks. Without one, any worker is as good as another.
  std::optional<std::uint64_t> affinity{};
  std::int64_t after = -1;  ///< An earlier task of the job whose result must be delivered first, or -1.
  /// It asks how things are now, so an identical task that has begun already cannot answer it.
  bool fresh = false;
  bool pinned = false;  ///< Only the worker whose number is the affinity can do it.
};

/// Tasks of one lane, the most urgent first. They are made as needed, so a job's length costs no memory.
struct Job {
  std::int64_t tasks = 0;
  std::function<Task(std::int64_t)> task{};
};

/// A task's request on its way to a worker, or its result on the way back.
struct Parcel {
  std::uint64_t ticket = 0;
  Lane lane = Lane::prompt;
  std::string bytes{};
};

}  // namespace idx::server
