#pragma once

#include <functional>
#include <vector>

#include "model/answers/questions.hpp"
#include "support/dice.hpp"
#include "window_driver.hpp"

namespace idx::test::soak {

/// Someone who keeps looking around. No move waits for its picture.
class User {
 public:
  /// Opening the dataset again frees a session, and so shows other leaks than keeping one does.
  User(WindowDriver& window, unsigned seed, bool reopens);

  void move();
  /// Makes every move once, and waits for each picture, so that all that is set up on first use is there.
  void tour();

 private:
  struct Move {
    int weight;
    std::function<void()> make;
  };

  void edit(const std::function<void(viewer::State&)>& change) const { window_.document().edit(change); }
  Index3 any_sample();
  QPoint any_place();
  void follow();
  void show_slice();
  void choose_field();
  void search();

  WindowDriver& window_;
  Dice dice_;
  std::vector<Move> moves_;
  viewer::Ticket search_;
};

}  // namespace idx::test::soak
