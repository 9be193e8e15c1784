#pragma once

#include <memory>

#include "idx/communicator.hpp"

namespace idx::cli {

/// The processes that run this command: MPI's for as long as this object lives, or this one alone.
class Ranks {
 public:
  /// Starts MPI if `parallel`, a launcher started the program, and it was built with MPI.
  explicit Ranks(bool parallel);
  ~Ranks();
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;

  const std::shared_ptr<Communicator>& communicator() const { return communicator_; }

 private:
  std::shared_ptr<Communicator> communicator_ = single_process();
};

}  // namespace idx::cli
