#pragma once

// For testing the C calls on several ranks. A failed check does not end the test, which would leave the other ranks
// waiting: it is noted, and all ranks fail together afterwards.

#include <array>
#include <string>

#include "idx/box.hpp"
#include "idx/idx_mpi.h"

namespace idx::test {

inline std::string& problems() {
  static std::string text;
  return text;
}

inline void note_unless(bool holds, const std::string& what, int line) {
  if (!holds) problems() += "line " + std::to_string(line) + ": " + what + "\n";
}

inline void note_status(idx_status status, idx_status expected, const std::string& text, int line) {
  const std::string message = status == IDX_OK ? "" : idx_error_message();
  note_unless(status == expected && message.find(text) != std::string::npos,
              "got status " + std::to_string(status) + " " + message, line);
}

inline std::array<std::int64_t, 6> corners(const Box& box) {
  return {box.lo[0], box.lo[1], box.lo[2], box.hi[0], box.hi[1], box.hi[2]};
}

}  // namespace idx::test

#define HOLDS(...) idx::test::note_unless((__VA_ARGS__), #__VA_ARGS__, __LINE__)
#define WORKS(...) idx::test::note_status((__VA_ARGS__), IDX_OK, "", __LINE__)
#define FAILS(status, text, ...) idx::test::note_status((__VA_ARGS__), IDX_ERROR_##status, (text), __LINE__)
