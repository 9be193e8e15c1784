#include "user.hpp"

#include <numeric>

#include "formula.hpp"

namespace idx::test::soak {

using namespace viewer;

User::User(WindowDriver& window, unsigned seed, bool reopens) : window_(window), dice_(seed) {
  Document& document = window.document();
  const auto toggle_transfer = [](State& state) {
    state.transfer = state.transfer == Transfer::exact ? Transfer::display : Transfer::exact;
  };
  moves_ = {
      {reopens ? 2 : 0, [&] { document.open(document.state().source, {.saved = document.state()}); }},
      {1, [&] { window_.command("Linked"); }},
      {2, [&] { window_.command("Volume"); }},
      {12, [&] { show_slice(); }},
      {4, [&] { choose_field(); }},
      {3, [&] { window_.turn_wheel(static_cast<int>(dice_.between(-1, 3)), any_place()); }},
      {3, [&] { window_.drag(any_place(), any_place()); }},
      {3, [&] { window_.command("Reset the camera"); }},
      {6, [&] { window_.point_at(any_place()); }},
      {2, [=, this] { edit(toggle_transfer); }},
      {2,
       [&] {
         edit([&](State& state) { state.point = any_sample(); });
         window_.command("Plot a point's history");
       }},
      {1, [&] { window_.command("Histogram"); }},
      {2, [&] { window_.command("Navigate"); }},
      {2, [&] { search(); }},
      {1, [&] { document.set_playing(true); }},
      {3, [&] { document.go_to_step(dice_.between(0, 6)); }},
      {8, [&] { follow(); }},
  };
}

void User::move() {
  const auto add = [](int sum, const Move& one) { return sum + one.weight; };
  std::int64_t lot = dice_.between(0, std::accumulate(moves_.begin(), moves_.end(), 0, add) - 1);
  for (const Move& one : moves_) {
    lot -= one.weight;
    if (lot < 0) return one.make();
  }
}

void User::tour() {
  for (const Move& one : moves_) {
    one.make();
    if (!window_.document().playing()) window_.wait_for_final();
  }
  // Starting to play all panes, once the steps are known, needs the most streams at once.
  window_.command("Linked");
  for (int round = 0; round < 2; ++round) {
    window_.document().go_to_step(0);
    window_.wait_for_final();
    window_.document().set_playing(true);
    window_.wait_until([&] { return window_.document().step_place() > 0; });
  }
  show_slice();
  follow();
}

Index3 User::any_sample() {
  return {dice_.between(0, grid_size[0] - 1), dice_.between(0, grid_size[1] - 1), dice_.between(0, grid_size[2] - 1)};
}

QPoint User::any_place() {
  const Index3 offset = dice_.triple(-25, 25);
  return window_.middle(window_.state().panes().front()) + QPoint(offset[0], offset[1]);
}

void User::follow() {
  window_.document().set_playing(false);
  edit([](State& state) { state.follow = true; });
}

void User::show_slice() {
  edit([&](State& state) {
    state.layout = Layout::slice;
    state.slice_pane = static_cast<Pane>(dice_.between(0, 3));
    state.slices = any_sample();
  });
}

void User::choose_field() {
  const Quantity quantity = dice_.coin() ? Quantity{"u"} : Quantity{"w", static_cast<int>(dice_.between(0, 1))};
  edit([&](State& state) { state.colours().quantity = quantity; });
}

void User::search() {
  const Quantity& quantity = window_.state().colours().quantity;
  const FindRequest request{.field = quantity.field, .component = quantity.component};
  search_ = window_.document().session().ask<FindResult>(find_in_steps(request), {});
}

}  // namespace idx::test::soak
