// No rank can wait for ever. All messages of a round have a place in one order that both of their ranks agree on, and
// each rank works through its own in that order, a batch at a time. So the earliest unfinished message is in the
// present batch of both its ranks, and both have started it.

#include "read/parallel/plan.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>

#include "idx/error.hpp"
#include "read/parallel/assignment.hpp"

namespace idx::reading {
namespace {

/// For fetching, sending and receiving. Each must hold a block.
constexpr std::uint64_t buffers = 3;

std::size_t buffer_bytes(const PlanInput& input) {
  std::size_t widest = 0;
  for (const Want& want : input.wants) widest = std::max(widest, input.sample_bytes[want.field]);
  const std::uint64_t least = buffers * widest * input.blocking.samples_per_block();
  if (input.memory_limit < least) {
    throw Error(ErrorCode::invalid_argument, "a memory_limit of " + std::to_string(input.memory_limit) +
                                                 " bytes is too small for this dataset's blocks; give at least " +
                                                 std::to_string(least));
  }
  return input.memory_limit / buffers;
}

/// Follows all ranks' rounds as the tiles are given out, and keeps what concerns one rank.
class Planner {
 public:
  Planner(const PlanInput& input, const Tiling& tiling, int rank, std::size_t buffer_bytes)
      : input_(input), tiling_(tiling), rank_(rank), buffer_bytes_(buffer_bytes), readers_(input.ranks) {}

  void add(const Tile& tile, int reader) {
    const std::vector<int>& wants = tiling_.demands()[tile.parts.front().demand].wants;
    const Want& first = input_.wants[wants.front()];
    const bool is_direct =
        tile.parts.size() == 1 && wants.size() == 1 && first.rank == reader && first.takes_reads != 0;
    const std::size_t bytes = is_direct ? 0 : tile.samples.volume() * input_.sample_bytes[tile.field];
    Reader& state = readers_[reader];
    if (state.bytes + bytes > buffer_bytes_) state = {.round = state.round + 1};
    if (state.round == plan_.rounds.size()) {
      plan_.rounds.emplace_back();
      routes_.emplace_back();
    }
    if (reader == rank_) {
      plan_.rounds[state.round].fetches.push_back({tile.field, tile.samples, state.bytes, is_direct});
      plan_.fetch_bytes = std::max(plan_.fetch_bytes, state.bytes + bytes);
    }
    state.bytes += bytes;
    for (const Part& part : tile.parts) add_pieces(part, reader, state.round);
  }

  Plan finish() {
    for (std::size_t round = 0; round < routes_.size(); ++round) plan_.rounds[round].batches = batches(routes_[round]);
    return std::move(plan_);
  }

 private:
  struct Reader {
    std::size_t round = 0;
    std::size_t bytes = 0;
  };
  /// The messages from one rank to another. There are several only where a rank's wants overlap.
  using Routes = std::map<std::pair<int, int>, std::vector<Message>>;

  void add_pieces(const Part& part, int reader, std::size_t round) {
    std::span<const int> wants = tiling_.demands()[part.demand].wants;
    if (reader != rank_)
      wants = std::ranges::equal_range(wants, rank_, {}, [&](int i) { return input_.wants[i].rank; });
    for (const int index : wants) {
      const Want& want = input_.wants[index];
      const auto first_of_rank = std::ranges::lower_bound(input_.wants, want.rank, {}, &Want::rank);
      const Piece piece{.want = index - static_cast<int>(first_of_rank - input_.wants.begin()),
                        .fetch = static_cast<int>(plan_.rounds[round].fetches.size()) - 1,
                        .samples = part.samples,
                        .bytes = part.samples.volume() * input_.sample_bytes[want.field]};
      if (want.rank == reader) {
        plan_.rounds[round].own.push_back(piece);
        continue;
      }
      std::vector<Message>& messages = routes_[round][{reader, want.rank}];
      if (messages.empty() || messages.back().bytes + piece.bytes > buffer_bytes_)
        messages.push_back({.rank = reader == rank_ ? want.rank : reader});
      messages.back().bytes += piece.bytes;
      messages.back().pieces.push_back(piece);
    }
  }

  std::vector<Batch> batches(Routes& routes) {
    // Ordering by the distance between the ranks has all send at once, and each to another.
    std::map<std::tuple<int, std::size_t, int>, Message*> order;
    for (auto& [route, messages] : routes) {
      const auto [from, to] = route;
      for (std::size_t i = 0; i < messages.size(); ++i)
        order[{(to - from + input_.ranks) % input_.ranks, i, from}] = &messages[i];
    }
    std::vector<Batch> result;
    std::size_t sent = 0;
    std::size_t received = 0;
    for (const auto& [place, message] : order) {
      const bool is_send = std::get<2>(place) == rank_;
      std::size_t& used = is_send ? sent : received;
      if (result.empty() || used + message->bytes > buffer_bytes_) {
        result.emplace_back();
        sent = received = 0;
      }
      used += message->bytes;
      (is_send ? result.back().sends : result.back().receives).push_back(std::move(*message));
      plan_.send_bytes = std::max(plan_.send_bytes, sent);
      plan_.receive_bytes = std::max(plan_.receive_bytes, received);
    }
    return result;
  }

  const PlanInput& input_;
  const Tiling& tiling_;
  int rank_;
  std::size_t buffer_bytes_;
  std::vector<Reader> readers_;
  std::vector<Routes> routes_;  ///< Of each round.
  Plan plan_;
};

}  // namespace

Plan make_plan(const PlanInput& input, int rank) {
  const std::size_t bytes = buffer_bytes(input);
  const Tiling tiling(input, bytes);
  Planner planner(input, tiling, rank, bytes);
  assign_tiles(input, tiling, [&](const Tile& tile, int reader) { planner.add(tile, reader); });
  return planner.finish();
}

}  // namespace idx::reading
