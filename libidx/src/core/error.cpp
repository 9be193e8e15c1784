#include "idx/error.hpp"

#include <new>

namespace idx {

std::string_view to_string(ErrorCode code) {
  switch (code) {
    case ErrorCode::internal: break;
    case ErrorCode::invalid_argument: return "invalid argument";
    case ErrorCode::not_found: return "not found";
    case ErrorCode::already_exists: return "already exists";
    case ErrorCode::unsupported: return "unsupported";
    case ErrorCode::io: return "input/output";
    case ErrorCode::damaged: return "damaged";
    case ErrorCode::never_written: return "never written";
    case ErrorCode::offline: return "offline";
    case ErrorCode::busy: return "busy";
    case ErrorCode::stale: return "stale";
    case ErrorCode::unauthenticated: return "unauthenticated";
    case ErrorCode::unavailable: return "unavailable";
    case ErrorCode::cancelled: return "cancelled";
  }
  return "internal";
}

Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::internal, "out of memory"};
  } catch (const std::exception& error) {
    return {ErrorCode::internal, error.what()};
  } catch (...) {
    return {ErrorCode::internal, "an exception of unknown type"};
  }
}

}  // namespace idx
