#include "schedule/scheduler.hpp"

#include <QTest>
#include <algorithm>
#include <random>
#include <set>

#include "schedule/dispatcher.hpp"
#include "support/checks.hpp"

using namespace idx::server;

namespace {

/// Tasks whose requests are `name` and their index, with homes in turn unless one is given.
Job job_of(const std::string& name, std::int64_t tasks, std::optional<std::uint64_t> home = {}) {
  return {tasks, [=](std::int64_t i) { return Task{name + std::to_string(i), 100, home.value_or(i)}; }};
}

FlowId start_flow(Scheduler& scheduler, const std::string& client, Job job) {
  const FlowId flow = scheduler.open(client);
  scheduler.waive_credit(flow);
  scheduler.start(flow, std::move(job));
  return flow;
}

std::vector<Assignment> assign_all(Scheduler& scheduler) {
  std::vector<Assignment> assignments;
  while (auto assignment = scheduler.assign()) assignments.push_back(*assignment);
  return assignments;
}

/// Does all the work there is, with results of 100 bytes, and counts the tasks.
int work_all(Scheduler& scheduler) {
  int count = 0;
  for (; const auto assignment = scheduler.assign(); ++count)
    scheduler.finish(assignment->ticket, std::string(100, 'x'));
  return count;
}

int take_all(Scheduler& scheduler, FlowId flow) {
  int count = 0;
  while (scheduler.take(flow)) ++count;
  return count;
}

}  // namespace

class SchedulerTest : public QObject {
  Q_OBJECT

 private slots:
  void clients_take_turns_however_many_flows_they_have() {
    Scheduler scheduler({});
    for (const char* name : {"a", "b", "c"}) start_flow(scheduler, "greedy", job_of(name, 100));
    start_flow(scheduler, "modest", job_of("m", 100));
    std::map<char, int> counts;
    for (int i = 0; i < 60; ++i) {
      const Assignment task = scheduler.assign().value();
      ++counts[task.request.front()];
      scheduler.finish(task.ticket, "");
    }
    QVERIFY((counts == std::map<char, int>{{'a', 10}, {'b', 10}, {'c', 10}, {'m', 30}}));
  }

  void a_newcomer_gets_the_first_free_place() {
    Scheduler scheduler({.workers = 2});
    start_flow(scheduler, "reader", job_of("r", 1000));
    const auto running = assign_all(scheduler);
    start_flow(scheduler, "viewer", job_of("v", 1, running[0].worker));
    scheduler.finish(running[0].ticket, "");
    QCOMPARE(scheduler.assign().value().request, "v0");
  }

  void tasks_stay_at_home_while_workers_keep_up() {
    Scheduler scheduler({.workers = 3});
    const auto home_of = [](std::int64_t i) { return static_cast<std::uint64_t>(i / 5 % 3); };
    start_flow(scheduler, "", {60, [&](std::int64_t i) { return Task{std::to_string(i), 1, home_of(i)}; }});
    int count = 0;
    for (auto round = assign_all(scheduler); !round.empty(); round = assign_all(scheduler)) {
      for (const Assignment& task : round) {
        QCOMPARE(static_cast<std::uint64_t>(task.worker), home_of(std::stoi(task.request)));
        scheduler.finish(task.ticket, "");
        ++count;
      }
    }
    QCOMPARE(count, 60);
  }

  void idle_workers_help_one_that_is_behind() {
    Scheduler scheduler({.workers = 3});
    start_flow(scheduler, "", job_of("t", 10, 1));
    std::vector<int> workers;
    for (const Assignment& task : assign_all(scheduler)) workers.push_back(task.worker);
    QCOMPARE(workers, (std::vector{1, 1, 0, 2}));
  }

  void every_result_comes_once_and_after_its_parent() {
    std::mt19937 random(1);
    for (int trial = 0; trial < 200; ++trial) {
      std::vector<Task> tasks;
      tasks.reserve(80);
      for (int i = 0; i < 80; ++i) {
        tasks.push_back({std::to_string(i), 1 + random() % 50, random(), static_cast<int>(random() % (i + 1)) - 1});
      }
      Scheduler scheduler({.workers = 1 + trial % 5, .threads = 1 + trial % 2, .ahead_bytes = 1 + random() % 400});
      const FlowId flow = start_flow(scheduler, "", {80, [&](std::int64_t i) { return tasks[i]; }});
      std::vector<Assignment> running;
      std::set<std::int64_t> delivered{-1};
      while (!scheduler.done(flow)) {
        std::ranges::copy(assign_all(scheduler), std::back_inserter(running));
        QVERIFY2(!running.empty(), "the flow is stuck");
        std::ranges::shuffle(running, random);
        scheduler.finish(running.back().ticket, running.back().request);
        running.pop_back();
        while (const auto result = scheduler.take(flow)) {
          QVERIFY(delivered.contains(tasks[std::stoi(*result)].after));
          QVERIFY(delivered.insert(std::stoi(*result)).second);
        }
      }
      QCOMPARE(delivered.size(), 81U);
    }
  }

  void a_new_job_drops_the_old_at_once() {
    Scheduler scheduler({});
    const FlowId flow = start_flow(scheduler, "", job_of("old", 100));
    const auto running = assign_all(scheduler);
    scheduler.finish(running[0].ticket, "ready, and not taken");
    scheduler.start(flow, job_of("new", 2));
    scheduler.finish(running[1].ticket, "late");
    QVERIFY(!scheduler.take(flow));
    for (const char* expected : {"new0", "new1"}) {
      const Assignment task = scheduler.assign().value();
      scheduler.finish(task.ticket, task.request);
      QCOMPARE(scheduler.take(flow).value(), expected);
    }
    QVERIFY(scheduler.done(flow) && !scheduler.assign());
  }

  void a_slow_client_holds_bounded_bytes_and_no_worker() {
    Scheduler scheduler({.ahead_bytes = 1000, .most_credit = 500});
    const FlowId slow = scheduler.open("slow");
    scheduler.start(slow, job_of("s", 1'000'000'000));
    QCOMPARE(work_all(scheduler), 10);
    QCOMPARE(take_all(scheduler, slow), 0);
    scheduler.grant(slow, 250);
    QCOMPARE(take_all(scheduler, slow), 3);
    QCOMPARE(work_all(scheduler), 3);
    scheduler.grant(slow, 50);  // Only pays the debt.
    QCOMPARE(take_all(scheduler, slow), 0);
    scheduler.grant(slow, UINT64_MAX);
    QCOMPARE(take_all(scheduler, slow), 5);
    QCOMPARE(work_all(scheduler), 5);

    const FlowId quick = start_flow(scheduler, "quick", job_of("q", 7));
    QCOMPARE(work_all(scheduler), 7);
    QCOMPARE(take_all(scheduler, quick), 7);
  }

  void a_closed_flow_frees_its_workers() {
    Scheduler scheduler({});
    const FlowId flow = start_flow(scheduler, "gone", job_of("g", 100));
    const auto running = assign_all(scheduler);
    scheduler.close(flow);
    for (const Assignment& task : running) scheduler.finish(task.ticket, "");
    start_flow(scheduler, "next", job_of("n", 100));
    QCOMPARE(assign_all(scheduler).size(), running.size());
  }

  void the_dispatcher_refuses_too_many_flows_and_ends_waits() {
    Dispatcher dispatcher({}, 1, [](const Assignment&) {});
    Flow flow(dispatcher, "");
    IDX_VERIFY_ERROR(busy, "try again later", const Flow another(dispatcher, ""));
    flow.start(job_of("never finished", 1));
    IDX_VERIFY_ERROR(cancelled, "has gone", flow.next([] { return true; }));
    dispatcher.stop();
    IDX_VERIFY_ERROR(unavailable, "stopping", flow.next([] { return false; }));
  }
};

QTEST_GUILESS_MAIN(SchedulerTest)
#include "scheduler_test.moc"
