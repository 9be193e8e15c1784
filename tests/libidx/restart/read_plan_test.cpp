// Checks the plans of all ranks against each other and against a model that goes sample by sample.

#include <algorithm>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "read/parallel/plan.hpp"
#include "support/checks.hpp"
#include "support/dice.hpp"

using namespace idx;
using namespace idx::reading;
using namespace idx::test;

namespace {

constexpr std::uint64_t default_limit = std::uint64_t{64} << 20;

std::vector<Index3> positions(const Lattice& samples) {
  std::vector<Index3> all(samples.volume(), samples.first);
  for (std::int64_t i = 0; i < std::ssize(all); ++i) {
    for (std::int64_t axis = 0, rest = i; axis < 3; rest /= samples.count[axis++])
      all[i][axis] += rest % samples.count[axis] * samples.stride[axis];
  }
  return all;
}

std::vector<Plan> all_plans(const PlanInput& input) {
  std::vector<Plan> plans(input.ranks);
  for (int rank = 0; rank < input.ranks; ++rank) plans[rank] = make_plan(input, rank);
  return plans;
}

std::size_t bytes_of(const std::vector<Message>& messages) {
  std::size_t bytes = 0;
  for (const Message& message : messages) bytes += message.bytes;
  return bytes;
}

struct Sums {
  std::size_t fetches = 0;
  std::size_t blocks = 0;
  std::size_t received_bytes = 0;
  std::size_t most_messages_of_a_route = 0;  ///< In one round.
};

Sums sums_of(const PlanInput& input, const Plan& plan) {
  Sums sums;
  for (const Round& round : plan.rounds) {
    sums.fetches += round.fetches.size();
    for (const Fetch& fetch : round.fetches) sums.blocks += input.blocking.blocks_holding(fetch.samples).size();
    std::map<int, std::size_t> messages;
    for (const Batch& batch : round.batches) {
      sums.received_bytes += bytes_of(batch.receives);
      for (const Message& message : batch.receives)
        sums.most_messages_of_a_route = std::max(sums.most_messages_of_a_route, ++messages[message.rank]);
    }
  }
  return sums;
}

std::string check_blocks(const PlanInput& input, const std::vector<Plan>& plans) {
  using Block = std::pair<int, BlockNumber>;
  const auto blocks_of = [&](int field, const Lattice& samples) {
    std::set<Block> blocks;
    for (const Index3& at : positions(samples)) blocks.emplace(field, input.blocking.block_of(at));
    return blocks;
  };
  std::set<Block> wanted;
  for (const Want& want : input.wants) wanted.merge(blocks_of(want.field, want.samples));

  std::map<int, std::vector<std::size_t>> loads;
  for (int rank = 0; rank < input.ranks; ++rank) {
    for (const Round& round : plans[rank].rounds) {
      for (const Fetch& fetch : round.fetches) {
        for (const Block& block : blocks_of(fetch.field, fetch.samples)) {
          if (wanted.erase(block) == 0) return "a block is read twice, or nobody wants it";
          loads.try_emplace(input.blocking.level(block.second), input.ranks).first->second[rank] +=
              input.sample_bytes[fetch.field];
        }
      }
    }
  }
  for (const auto& [level, load] : loads) {
    std::size_t total = 0;
    for (const std::size_t bytes : load) total += bytes;
    const std::size_t share = (total + input.ranks - 1) / input.ranks;
    // Levels that count as one have at most a block for each rank, so their share is at most the widest block.
    const std::size_t widest = std::ranges::max(input.sample_bytes);
    const bool one_width = widest == std::ranges::min(input.sample_bytes);
    if (std::ranges::max(load) >= (one_width ? share : std::max(share, widest)) + widest)
      return "level " + std::to_string(level) + " is uneven";
  }
  return wanted.empty() ? "" : "a wanted block is not read";
}

std::string check_deliveries(const PlanInput& input, const Plan& plan, int rank) {
  std::map<int, std::vector<Index3>> delivered;
  for (const Round& round : plan.rounds) {
    std::vector<Piece> pieces = round.own;
    for (const Fetch& fetch : round.fetches) {
      if (!fetch.is_direct &&
          fetch.offset + fetch.samples.volume() * input.sample_bytes[fetch.field] > plan.fetch_bytes)
        return "a fetch overflows its buffer";
    }
    for (const Batch& batch : round.batches) {
      if (bytes_of(batch.sends) > plan.send_bytes || bytes_of(batch.receives) > plan.receive_bytes)
        return "a batch overflows its buffer";
      for (const Message& message : batch.receives) std::ranges::copy(message.pieces, std::back_inserter(pieces));
    }
    for (const Piece& piece : pieces)
      std::ranges::copy(positions(piece.samples), std::back_inserter(delivered[piece.want]));
  }
  int index = 0;
  for (const Want& want : input.wants) {
    if (want.rank != rank) continue;
    std::vector<Index3> wanted = positions(want.samples);
    std::ranges::sort(wanted);
    std::ranges::sort(delivered[index]);
    if (delivered[index++] != wanted) return "a want does not get each of its samples once";
  }
  return plan.fetch_bytes + plan.send_bytes + plan.receive_bytes <= input.memory_limit ? "" : "past the memory limit";
}

/// Plays a round as a network with no buffers would: a message moves only while both ranks are in its batch.
std::string check_progress(const std::vector<Plan>& plans, std::size_t round) {
  std::vector<std::deque<Batch>> left;
  for (const Plan& plan : plans) {
    if (plan.rounds.size() != plans[0].rounds.size()) return "the ranks have different numbers of rounds";
    left.emplace_back(plan.rounds[round].batches.begin(), plan.rounds[round].batches.end());
  }
  for (bool moved = true; std::exchange(moved, false);) {
    for (int rank = 0; rank < std::ssize(left); ++rank) {
      if (left[rank].empty()) continue;
      std::vector<Message>& sends = left[rank].front().sends;
      for (auto send = sends.begin(); send != sends.end(); ++send) {
        if (left[send->rank].empty()) return "a message is not received";
        std::vector<Message>& receives = left[send->rank].front().receives;
        const auto receive = std::ranges::find(receives, rank, &Message::rank);
        if (receive == receives.end()) continue;
        if (send->bytes != receive->bytes ||
            !std::ranges::equal(send->pieces, receive->pieces, {}, &Piece::samples, &Piece::samples))
          return "two ranks disagree about a message";
        receives.erase(receive);
        sends.erase(send);
        moved = true;
        break;
      }
      if (!sends.empty() || !left[rank].front().receives.empty()) continue;
      left[rank].pop_front();
      moved = true;
    }
  }
  return std::ranges::all_of(left, [](const auto& batches) { return batches.empty(); }) ? "" : "deadlock";
}

std::string check(const PlanInput& input) {
  const std::vector<Plan> plans = all_plans(input);
  std::string problem = check_blocks(input, plans);
  for (int rank = 0; rank < input.ranks && problem.empty(); ++rank)
    problem = check_deliveries(input, plans[rank], rank);
  for (std::size_t round = 0; round < plans[0].rounds.size() && problem.empty(); ++round)
    problem = check_progress(plans, round);
  return problem;
}

/// One float32 field, of which each rank wants its box.
PlanInput restart(const Index3& size, const Index3& parts, std::int64_t ghosts = 0, const Index3& stride = {1, 1, 1}) {
  PlanInput input{{Template::covering(size), 15}, {4}, {}, static_cast<int>(Box{{}, parts}.volume()), default_limit};
  for (int rank = 0; rank < input.ranks; ++rank)
    input.wants.push_back({rank, 0, lattice_in(box_of(rank, parts, size, ghosts), stride)});
  return input;
}

}  // namespace

class ReadPlanTest : public QObject {
  Q_OBJECT

 private slots:
  void drawn_plans_are_sound() {
    for (unsigned seed = 0; seed < 400; ++seed) {
      Dice dice(seed);
      const Index3 size = dice.triple(1, 22);
      PlanInput input{{dice.bits(size), static_cast<int>(dice.between(0, 7))}, {}, {}};
      input.ranks = static_cast<int>(dice.between(1, 12));
      for (auto fields = dice.between(1, 3); fields > 0; --fields) input.sample_bytes.push_back(dice.between(1, 9));
      input.memory_limit = 3 * std::ranges::max(input.sample_bytes) * input.blocking.samples_per_block()
                           << dice.between(0, 8);
      for (int rank = 0; rank < input.ranks; ++rank) {
        for (auto wants = dice.between(0, 3); wants > 0; --wants) {
          const bool repeats = !input.wants.empty() && dice.between(0, 3) == 0;
          input.wants.push_back({rank, static_cast<int>(dice.between(0, std::ssize(input.sample_bytes) - 1)),
                                 repeats ? input.wants.back().samples : dice.lattice({{}, size}), seed % 2});
        }
      }
      const std::string problem = check(input);
      QVERIFY2(problem.empty(), ("seed " + std::to_string(seed) + ": " + problem).c_str());
    }
  }

  void aligned_restart_sends_only_the_coarse_levels() {
    const PlanInput input = restart({512, 512, 512}, {4, 4, 4});
    for (const Plan& plan : all_plans(input)) {
      const Sums sums = sums_of(input, plan);
      // The 64 blocks that are wider than a box hold 1/64 of the samples. Each later level is one read.
      QVERIFY(sums.received_bytes <= 128 * 128 * 128 * 4 / 64);
      QCOMPARE(sums.blocks, 64U);
      QCOMPARE(sums.fetches, 7U);
      QCOMPARE(sums.most_messages_of_a_route, 1U);
    }
  }

  void tiles_that_go_straight_to_their_array_need_no_rounds() {
    PlanInput input = restart({512, 512, 512}, {1, 1, 2});
    QVERIFY(make_plan(input, 0).rounds.size() > 10);
    for (Want& want : input.wants) want.takes_reads = 1;
    QCOMPARE(make_plan(input, 0).rounds.size(), 1U);
  }

  void ghost_layers_add_only_themselves() {
    const PlanInput input = restart({512, 512, 512}, {4, 4, 4}, 2);
    for (const Plan& plan : all_plans(input)) {
      constexpr std::size_t inner = 128 * 128 * 128;
      QVERIFY(sums_of(input, plan).received_bytes <= (132 * 132 * 132 - inner + inner / 64) * 4);
    }
  }

  void coarse_blocks_go_to_different_ranks() {
    const PlanInput input = restart({1024, 1024, 1024}, {4, 4, 4}, 0, {16, 16, 16});
    std::size_t blocks = 0;
    for (const Plan& plan : all_plans(input)) {
      QVERIFY(sums_of(input, plan).blocks <= 1);
      blocks += sums_of(input, plan).blocks;
    }
    QCOMPARE(blocks, 8U);
  }

  void thousands_of_ranks_make_few_reads() {
    // Boxes of 125 samples meet no border of a block.
    const PlanInput input = restart({2000, 2000, 2000}, {16, 16, 16}, 1);
    const std::size_t blocks = input.blocking.blocks_holding(lattice_in({{}, {2000, 2000, 2000}})).size();
    const std::size_t levels = input.blocking.bits().finest_level() - input.blocking.bits_per_block() + 1;
    const Sums sums = sums_of(input, make_plan(input, 2345));
    QVERIFY(sums.blocks <= blocks / 4096 + levels);
    QVERIFY(sums.fetches < sums.blocks);
  }

  void a_region_that_thousands_want_stays_within_the_limit() {
    PlanInput input = restart({256, 256, 256}, {16, 16, 16});
    for (Want& want : input.wants) want.samples = lattice_in({{}, {256, 256, 256}});
    const Plan plan = make_plan(input, 7);
    QCOMPARE(sums_of(input, plan).blocks, 1U);
    QCOMPARE(sums_of(input, plan).received_bytes, 511U * 32 * 32 * 32 * 4);
    QVERIFY(plan.fetch_bytes + plan.send_bytes + plan.receive_bytes <= default_limit);
  }

  void a_small_limit_is_refused_with_the_least_that_works() {
    PlanInput input = restart({64, 64, 32}, {2, 1, 1});
    input.memory_limit = 393215;
    IDX_VERIFY_ERROR(invalid_argument, "give at least 393216", make_plan(input, 0));
    input.memory_limit = 393216;
    QCOMPARE(check(input), "");
  }
};

QTEST_APPLESS_MAIN(ReadPlanTest)
#include "read_plan_test.moc"
