#pragma once

// Work on a source that may take long, and so runs on a thread of its own: see Session::ask.

#include <atomic>
#include <functional>
#include <memory>
#include <utility>

#include "idx/source.hpp"

namespace idx::viewer {

/// What a question has to work with.
struct Inquiry {
  Source& source;
  const Description& description;
  /// Takes the fraction that is done. Throws ErrorCode::cancelled once the answer is no longer wanted.
  std::function<void(double)> progress = [](double /*done*/) {};
};

template <class Answer>
using Question = std::function<Answer(const Inquiry&)>;

/// Session::take_news calls these, on its caller's thread. Any may be empty.
template <class Answer>
struct Reply {
  std::function<void(Answer)> done{};
  std::function<void(const Error&)> failed{};
  std::function<void(double)> progress{};
};

/// Destroying a ticket, or assigning another to it, cancels its question: no part of the reply is called after that.
class [[nodiscard]] Ticket {
 public:
  using Flag = std::shared_ptr<std::atomic<bool>>;

  Ticket() = default;
  explicit Ticket(Flag cancelled) : cancelled_(std::move(cancelled)) {}
  Ticket(Ticket&&) = default;
  Ticket& operator=(Ticket other) noexcept {
    std::swap(cancelled_, other.cancelled_);
    return *this;
  }
  ~Ticket() {
    if (cancelled_) *cancelled_ = true;
  }

 private:
  Flag cancelled_;
};

}  // namespace idx::viewer
