#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "idx/communicator.hpp"
#include "idx/error.hpp"
#include "idx/idx.h"

namespace idx::c {

/// The ranks of a writer or a reader.
struct Ranks {
  std::shared_ptr<Communicator> communicator = single_process();
  /// Throws if they can no longer talk. MPI itself would abort the program.
  void (*check_running)() = [] {};

  /// Collective. Runs `work`, which must not communicate. If it throws on any rank, all throw that error, which then
  /// names the rank.
  void agree(const std::function<void()>& work) const {
    check_running();
    all_or_none(*communicator, [&] {
      try {
        work();
      } catch (const Error& error) {
        if (communicator->size() == 1) throw;
        throw error.in("rank " + std::to_string(communicator->rank()));
      }
    });
  }
};

/// The first mistake in some local calls, kept for the collective call that can tell all ranks.
class Mistake {
 public:
  /// Runs a local call. What it throws is kept, and thrown on.
  template <class Work>
  void watch(const Work& work) {
    try {
      work();
    } catch (...) {
      if (!error_) error_ = current_error();
      throw;
    }
  }

  /// Throws the mistake, if there is one, and forgets it.
  void raise() {
    if (const std::optional<Error> error = std::exchange(error_, std::nullopt)) throw Error(*error);
  }

 private:
  std::optional<Error> error_;
};

/// Collective. What all the ways to open do, once they know their ranks.
void open_writer(idx_writer* handle, const Ranks& ranks);
void open_reader(const char* path, const Ranks& ranks, idx_reader** handle);

}  // namespace idx::c
