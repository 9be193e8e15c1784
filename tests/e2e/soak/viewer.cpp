// One of the soak's viewers: the real window, with a user who moves about and an audit of all that it gets.
//
//   soak_viewer SEED keep|reopen CACHE_FOLDER DATASET [CONNECTION_FILE]
//
// It takes orders on standard input, answers each with a line, and ends when they do.
//
//   move                  go on moving about
//   hold                  stop moving, so that no later move can cure a hang
//   settle EDITION...     wait until the window knows just these steps, and shows the right one of them

#include <poll.h>
#include <unistd.h>

#include <QTest>
#include <algorithm>
#include <iostream>
#include <iterator>
#include <sstream>

#include "audit.hpp"
#include "command/heap.hpp"
#include "shell/canvas.hpp"
#include "user.hpp"

namespace idx::test::soak {
namespace {

using namespace viewer;

constexpr std::uint64_t disk_budget = std::uint64_t{8} << 20;

bool has_order() {
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN, .revents = 0};
  return poll(&input, 1, 0) > 0;
}

class Seat {
 public:
  Seat(unsigned seed, bool reopens, const std::string& cache, const SourceAddress& address)
      : dice_(seed),
        window_({900, 560}, {Budgets::least_ram_bytes, Budgets::least_gpu_bytes, disk_budget, cache}, audit_.opener()),
        user_(window_, seed, reopens) {
    window_.open(address, {.follow = true, .colour_map = "viridis"});
    window_.document().edit([](State& state) {
      state.interpolation = Interpolation::nearest;
      state.frames_per_second = 4;
    });
    window_.document().watch([this] { check_pictures(); });
    user_.tour();
  }

  void obey() {
    bool moving = false;
    for (answer(); true; answer()) {
      while (!QTest::qWaitFor(has_order, static_cast<int>(dice_.between(0, 3) == 0 ? 20 : dice_.between(300, 1200)))) {
        window_.gate->clear_log();
        if (moving) user_.move();
      }
      std::string line;
      if (!std::getline(std::cin, line)) return;
      std::istringstream words(line);
      std::string order;
      words >> order;
      moving = order == "move";
      if (order == "hold") window_.document().set_playing(false);
      if (order == "settle") settle({std::istream_iterator<std::int64_t>(words), {}});
    }
  }

 private:
  void answer() const { std::cout << audit_.tally() << " screens " << screens_ << '\n' << std::flush; }

  void check_pictures() {
    for (const auto& [pane, picture] : window_.document().pictures()) {
      if (std::exchange(checked_[pane], picture).lock() != picture) audit_.check(*picture);
    }
  }

  bool shows(const std::vector<std::int64_t>& editions) const {
    const Document& document = window_.document();
    const std::vector<StepEntry>& steps = document.description().steps;
    const auto edition = [](const StepEntry& step) { return Writing::of(step).edition; };
    const auto is_current = [&](const auto& entry) {
      return entry.second->inputs.front().values.generation == document.step().generation;
    };
    return std::ranges::equal(steps, editions, {}, edition) &&
           (!document.state().follow || document.state().step == steps.back().number) &&
           window_.text("Status").contains("Final") && window_.text("Connection") != "Server lost" &&
           std::ranges::all_of(document.pictures(), is_current);
  }

  /// Whether the status bar has the value under the mouse.
  bool reads(const Writing& writing) const {
    const std::optional<Index3> sample = window_.canvas().pointed_sample();
    if (!sample || !window_.find("Reading")) return true;
    const Quantity& quantity = window_.state().colours().quantity;
    const Field& field = window_.document().description().field(quantity.field);
    const double value = writing.value(field, *sample, std::max(quantity.component, 0));
    return window_.text("Reading").section(' ', 2, 2).toDouble() == value;
  }

  void settle(const std::vector<std::int64_t>& editions) {
    const Document& document = window_.document();
    window_.wait_until([&] { return shows(editions) && reads(Writing::of(document.step())); });
    const auto [pane, picture] = *document.pictures().begin();
    if (window_.state().layout != Layout::slice || !audit_.check(*picture)) return;
    const Input& input = picture->inputs.front();
    if (input.transfer_error > 0 || picture->sheet->grid.size() < 5000) return;
    const Writing writing = Writing::of(document.step());
    const ColourMap map(window_.state().colours().colouring);
    const auto colour = [&](const Vector3& position) -> std::optional<Colour> {
      const std::optional<Index3> at = nearest_sample(position);
      if (!at) return std::nullopt;
      return map.at(input.scale.fraction(writing.value(input.field, *at, std::max(input.quantity.component, 0))));
    };
    // The point's marker covers a few pixels.
    if (const double share = window_.wrong_share(colour, pane); share > 0.05)
      fail("a share of " + std::to_string(share) + " of the screen has wrong colours");
    ++screens_;
  }

  Dice dice_;
  Audit audit_;
  std::map<Pane, std::weak_ptr<const Picture>> checked_;
  std::int64_t screens_ = 0;
  WindowDriver window_;
  User user_;
};

}  // namespace
}  // namespace idx::test::soak

int main(int argc, char** argv) {
  using namespace idx::test;
  idx::command::share_one_heap();
  const std::vector<std::string> words(argv + 1, argv + argc);
  return with_application(argc, argv, [&] {
    try {
      const idx::viewer::SourceAddress address{words.at(3), words.size() > 4 ? words[4] : ""};
      soak::Seat(std::stoul(words.at(0)), words.at(1) == "reopen", words.at(2), address).obey();
    } catch (const std::exception& error) {
      soak::fail(error.what());
    }
    return 0;
  });
}
