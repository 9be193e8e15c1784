#pragma once

#include <QTest>
#include <optional>
#include <string>

#include "idx/error.hpp"

namespace idx::test {

/// The error that `work` throws, if any.
template <class Work>
std::optional<Error> error_of(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    return error;
  }
  return std::nullopt;
}

/// Empty if `error` has `code` and its message contains `text`. Otherwise, what is wrong with it.
inline std::string mismatch(const std::optional<Error>& error, ErrorCode code, const std::string& text) {
  if (!error) return "nothing was thrown";
  const std::string message = error->what();
  if (error->code() == code && message.find(text) != std::string::npos) return "";
  return "got " + std::string(to_string(error->code())) + ": " + message;
}

}  // namespace idx::test

/// Checks that the statement throws an idx::Error with this code, and with this text in its message.
#define IDX_VERIFY_ERROR(code, text, ...)                                                             \
  do {                                                                                                \
    const std::string idx_mismatch =                                                                  \
        idx::test::mismatch(idx::test::error_of([&] { __VA_ARGS__; }), idx::ErrorCode::code, (text)); \
    QVERIFY2(idx_mismatch.empty(), idx_mismatch.c_str());                                             \
  } while (false)

/// Skips the test, except in CI, where a skipped test is a failure.
#define IDX_SKIP(reason)                                   \
  do {                                                     \
    if (!qEnvironmentVariableIsEmpty("CI")) QFAIL(reason); \
    QSKIP(reason);                                         \
  } while (false)
