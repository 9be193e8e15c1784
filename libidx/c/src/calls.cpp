#include "calls.hpp"

#include <limits>

#include "idx/version.hpp"

namespace idx::c {
namespace {

thread_local std::string last_message;

static_assert(IDX_ERROR_INTERNAL == static_cast<int>(ErrorCode::internal) &&
              IDX_ERROR_STALE == static_cast<int>(ErrorCode::stale));

}  // namespace

idx_status current_status() noexcept {
  try {
    const Error error = current_error();
    last_message = error.what();
    return static_cast<idx_status>(error.code());
  } catch (...) {
    // Every string has room for this without allocating.
    last_message = "out of memory";
    return IDX_ERROR_INTERNAL;
  }
}

void refuse(const std::string& reason) { throw Error(ErrorCode::invalid_argument, reason); }

void check_index(std::int64_t index, std::int64_t count, const char* what) {
  if (index >= 0 && index < count) return;
  refuse("there is no " + std::string(what) + " at index " + std::to_string(index) +
         (count == 0 ? "; the list is empty" : "; use 0 to " + std::to_string(count - 1)));
}

void check_flags(int flags, int allowed) {
  if ((flags & ~allowed) != 0) refuse("this call does not take the flags " + std::to_string(flags & ~allowed));
}

Index3 index_from(const std::int64_t* values, const char* what) {
  required(values, what);
  return {values[0], values[1], values[2]};
}

ScalarType type_from(idx_type type) {
  if (type < IDX_INT8 || type > IDX_FLOAT64) {
    refuse(std::to_string(type) + " is no type; use one of IDX_INT8 to IDX_FLOAT64");
  }
  return static_cast<ScalarType>(type - IDX_INT8);
}

idx_type type_for(ScalarType type) { return static_cast<idx_type>(type) + IDX_INT8; }

void give_step(const std::vector<StepEntry>& steps, std::int64_t index, std::int64_t* number, double* time) {
  const StepEntry& step = at(steps, index, "step");
  give(number, step.number);
  give(time, step.time.value_or(std::numeric_limits<double>::quiet_NaN()));
}

}  // namespace idx::c

// The version is a literal, and so ends with a zero.
const char* idx_version() { return idx::version().data(); }  // NOLINT(bugprone-suspicious-stringview-data-usage)

const char* idx_error_message() { return idx::c::last_message.c_str(); }
