#pragma once

// How calls fail, and the words that libidx's headers use.
//
// A call fails by throwing an Error, or std::bad_alloc. It never prints, exits or aborts. It keeps no reference, span
// or pointer past its return, unless it says that it borrows; it does keep a shared_ptr. A collective call is made by
// all ranks of its communicator, in the same order. A local one involves no other rank. Plain values are as safe for
// threads as the standard containers: any number may read one that none changes.

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace idx {

/// The kind of a failure. The numbers travel between ranks and over the network, so they never change.
enum class ErrorCode : std::uint8_t {
  internal = 1,
  invalid_argument = 2,  ///< The caller asked for something that makes no sense.
  not_found = 3,         ///< No such file, dataset, field or step.
  already_exists = 4,    ///< Going on would overwrite something, and that was not asked for.
  unsupported = 5,       ///< Valid IDX that libidx does not handle, or something past a stated limit.
  io = 6,                ///< The file system refused.
  damaged = 7,           ///< Stored bytes are cut, missing or wrong.
  never_written = 8,     ///< The samples were never stored.
  offline = 9,           ///< The step's directory was purged or archived.
  busy = 10,             ///< Another writer holds the dataset, or a server is full.
  stale = 11,            ///< The step was replaced or removed while it was being read.
  unauthenticated = 12,  ///< The server refused the token.
  unavailable = 13,      ///< The server cannot be reached.
  cancelled = 14,
};

/// Static text.
std::string_view to_string(ErrorCode code);

/// The message is one line that names the cause and, where there is one, the remedy.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  ErrorCode code() const { return code_; }

  /// The same error, with "`place`: " in front of its message.
  Error in(const std::string& place) const { return {code_, place + ": " + what()}; }

 private:
  ErrorCode code_;
};

/// The exception being handled, as an Error. Call it only inside a catch block.
Error current_error();

}  // namespace idx
