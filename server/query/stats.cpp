#include "query/stats.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "command/output.hpp"

namespace idx::query {
namespace {

using command::bytes_text;
using Json = nlohmann::json;
using Row = std::vector<std::string>;

std::string seconds_text(double seconds) { return command::number_text(std::round(seconds * 10) / 10) + " s"; }

std::string hits_text(std::uint64_t hits, std::uint64_t misses) {
  if (hits + misses == 0) return "-";
  return std::to_string(100 * hits / (hits + misses)) + "% of " + std::to_string(hits + misses);
}

Row row_of(const Json& rank) {
  return {rank.at("rank").dump(),
          rank.at("host").get<std::string>(),
          rank.at("threads").dump(),
          rank.at("tasks").dump(),
          rank.at("bricks").dump(),
          seconds_text(rank.at("busy_seconds")),
          bytes_text(rank.at("read_bytes")),
          hits_text(rank.at("cache_hits"), rank.at("cache_misses")),
          bytes_text(rank.at("cache_bytes")) + " of " + bytes_text(rank.at("cache_budget")),
          bytes_text(rank.at("peak_memory"))};
}

}  // namespace

std::string stats_text(const std::string& json) {
  const Json stats = Json::parse(json);
  const std::string others =
      command::count_text(stats.at("clients"), "client") + " with " + command::count_text(stats.at("calls"), "call");
  const std::vector<Row> server{{"up for", seconds_text(stats.at("uptime_seconds"))},
                                {"serving", others},
                                {"sent", bytes_text(stats.at("sent_bytes"))},
                                {"shared tasks", stats.at("shared_tasks").dump()}};
  std::vector<Row> ranks{
      {"rank", "host", "threads", "tasks", "bricks", "busy", "read", "cache hits", "cache", "peak memory"}};
  for (const Json& rank : stats.at("ranks")) ranks.push_back(row_of(rank));
  return command::table_text(server) + "\n" + command::table_text(ranks);
}

}  // namespace idx::query
