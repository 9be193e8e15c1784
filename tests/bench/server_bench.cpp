// Measures a real idx-server, which must be on the PATH. Each line of output is a name and its values.
//
//   server_bench first DIRECTORY SIDE            the first brick of a SIDE^3 cube, and of one of a quarter the side,
//                                                through a slow link
//   server_bench link  DIRECTORY SIDE            moves and whole views of those cubes, through that link
//   server_bench read  DIRECTORY SIDE            the whole cube on loopback, beside a bare gRPC stream
//   server_bench zoom  DIRECTORY SIDE            what a close view reads from disk
//   server_bench crowd DIRECTORY SIDE SECONDS    32 clients at once, and some that misbehave
//
// The cubes stay in DIRECTORY for the next run.
#include "bench/server_bench.hpp"

#include <QCoreApplication>
#include <QJsonArray>
#include <QJsonDocument>
#include <QJsonObject>
#include <cstdio>
#include <filesystem>

#include "bench/server_data.hpp"

namespace idx::bench {

std::string cube_in(const std::string& root, std::int64_t side) {
  std::string name = "cube" + std::to_string(side) + ".idx";
  std::filesystem::create_directories(root);
  if (!std::filesystem::exists(root + "/" + name)) write_cube(root + "/" + name, side);
  return name;
}

std::vector<double> by_rank(Client& client, const std::string& key) {
  const QJsonArray ranks = QJsonDocument::fromJson(QByteArray::fromStdString(client.stats()))["ranks"].toArray();
  std::vector<double> values;
  for (const auto& rank : ranks) {
    const QJsonValue value = rank.toObject().value(QString::fromStdString(key));
    if (!value.isDouble()) throw std::runtime_error("the server's statistics lack " + key);
    values.push_back(value.toDouble());
  }
  return values;
}

HeldBricks ViewChecker::held() const {
  HeldBricks held{.generation = plan_.generation};
  for (const PlannedBrick& brick : plan_.bricks) {
    if (present_.contains(brick.samples)) held.bricks.push_back(brick.samples);
  }
  return held;
}

void ViewChecker::begin(const HeldBricks& held) { present_ = {held.bricks.begin(), held.bricks.end()}; }

bool ViewChecker::take(const ViewEvent& event) {
  if (const auto* error = std::get_if<Error>(&event.content)) throw Error(*error);
  if (const auto* plan = std::get_if<ViewPlan>(&event.content)) {
    plan_ = *plan;
    missing_.clear();
    for (const PlannedBrick& brick : plan_.bricks) {
      if (!present_.contains(brick.samples)) missing_.insert(brick.samples);
    }
    return true;
  }
  if (const auto* brick = std::get_if<Brick>(&event.content)) {
    const std::string name = "the brick at " + to_string(brick->samples.first);
    if (missing_.erase(brick->samples) == 0) throw std::runtime_error(name + " was not wanted");
    if (brick->state != BrickState::complete || !is_cube_data(brick->samples, brick->data)) {
      throw std::runtime_error(name + " is wrong");
    }
    present_.insert(brick->samples);
    return true;
  }
  if (!missing_.empty()) throw std::runtime_error("a view ended without all of its bricks");
  return false;
}

}  // namespace idx::bench

int main(int argc, char** argv) try {
  using namespace idx::bench;
  const QCoreApplication application(argc, argv);
  const std::vector<std::string> words(argv, argv + argc);
  if (argc == 4 && words[1] == "first") {
    run_first_bricks(words[2], std::stoi(words[3]));
  } else if (argc == 4 && words[1] == "link") {
    run_slow_link(words[2], std::stoi(words[3]));
  } else if (argc == 4 && words[1] == "read") {
    run_transfer(words[2], std::stoi(words[3]));
  } else if (argc == 4 && words[1] == "zoom") {
    run_zoom(words[2], std::stoi(words[3]));
  } else if (argc == 5 && words[1] == "crowd") {
    run_crowd(words[0], words[2], std::stoi(words[3]), std::chrono::seconds(std::stoi(words[4])));
  } else if (argc == 4 && words[1] == "victim") {
    run_victim(words[2], words[3]);
  } else {
    std::fputs("usage: server_bench (first | link | read | zoom | crowd) DIRECTORY SIDE [SECONDS]\n", stderr);
    return 2;
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "server_bench: %s\n", error.what());
  return 1;
}
