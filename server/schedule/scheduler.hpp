#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "schedule/task.hpp"

namespace idx::server {

struct Assignment {
  int worker = 0;
  Parcel parcel;
};

struct Capacity {
  std::vector<int> threads{1};  ///< Of each worker.
  /// How far one flow's work may run ahead of its deliveries. It is passed by at most one task.
  std::uint64_t ahead_bytes = std::uint64_t{32} << 20;
  /// Likewise for all flows together, except that each may always have one task.
  std::uint64_t queue_bytes = std::uint64_t{256} << 20;
};

struct SchedulerStatistics {
  std::uint64_t shared_tasks = 0;
  std::uint64_t pending_bytes = 0;
  bool is_overfull = false;    ///< The tasks that flows may always have take twice the queue's bytes.
  bool has_long_task = false;  ///< One outside the prompt lane is running, and a flow still wants it.
};

using FlowId = std::uint64_t;
using ResultBytes = std::shared_ptr<const std::string>;

/// Decides which worker does which task, and in what order results go to their client. A flow is one call of a
/// client, and has one job at a time. Identical tasks, of any flows, are done once. This is a plain state machine,
/// with no threads, no clock and no communication.
class Scheduler {
 public:
  explicit Scheduler(Capacity capacity);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  FlowId open(const std::string& client);
  void close(FlowId flow);

  /// Replaces the flow's job. The old one's waiting tasks and its results are dropped.
  void start(FlowId flow, Job job);
  /// Whether all of the job's results have been taken.
  bool done(FlowId flow) const;

  /// The next task that a worker has room for. Clients take turns, and so do each client's flows.
  std::optional<Assignment> assign();
  /// Gives the flows that may have waited for this.
  std::vector<FlowId> finish(std::uint64_t ticket, std::string result);

  /// The most urgent result that may be delivered, or null. It counts as pending until the next call.
  ResultBytes take(FlowId flow);

  /// The results that wait for their clients now will answer no further task.
  void stop_sharing_results();

  SchedulerStatistics statistics() const;

 private:
  /// One doing of a task. It lives while a flow wants it or a worker has it.
  struct Work {
    Work(Scheduler& owner, Task made);
    ~Work();
    Work(const Work&) = delete;
    Work& operator=(const Work&) = delete;

    Scheduler& scheduler;
    Task task;
    std::optional<int> worker;
    ResultBytes result;
    std::vector<FlowId> flows;
  };

  struct Entry {
    std::shared_ptr<Work> work;
    std::int64_t after = -1;
  };

  struct Flow {
    Job job{};
    std::int64_t made = 0;
    std::map<std::int64_t, Entry> entries{};  ///< Made, and not yet delivered.
    std::set<std::int64_t> waiting{};         ///< Those of them that may have no worker yet.
    std::uint64_t ahead_bytes = 0;
    std::uint64_t sending_bytes = 0;  ///< Of the result taken last.
  };

  struct Client {
    std::string name;
    std::list<FlowId> flows{};  ///< Whose turn is next comes first.
  };

  void make_tasks(FlowId id, Flow& flow);
  std::shared_ptr<Work> work_for(Task task);
  std::optional<Assignment> assign_from(Flow& flow);
  Assignment hand_over(const std::shared_ptr<Work>& work, int worker);
  int home_of(const Task& task) const;
  int free_threads(int worker, Lane lane) const;
  bool all_are_full(Lane lane) const;
  std::optional<int> idlest_worker(Lane lane) const;

  Capacity capacity_;
  // Each Work takes itself off these two, so they outlive the members below.
  std::uint64_t pending_bytes_ = 0;
  std::unordered_map<std::string_view, std::weak_ptr<Work>> shareable_;  ///< By request.

  std::map<FlowId, Flow> flows_;
  std::list<Client> clients_;  ///< Whose turn is next comes first.
  std::map<std::uint64_t, std::shared_ptr<Work>> running_;
  std::vector<std::array<int, lanes>> load_;      ///< Each worker's unfinished tasks.
  std::unordered_map<std::uint64_t, int> homes_;  ///< By affinity: the worker that got the first such task.
  FlowId last_flow_ = 0;
  std::uint64_t last_ticket_ = 0;
  std::uint64_t shared_tasks_ = 0;
};

}  // namespace idx::server
