#pragma once

#include <memory>
#include <string>

#include "idx/error.hpp"
#include "idx/v1/idx.grpc.pb.h"
#include "wire/connection_file.hpp"

namespace idx::client {

using namespace wire;

/// A channel to one server, and the meaning of its failures.
class Connection {
 public:
  explicit Connection(const std::string& connection_file);

  v1::Query::Stub& stub() { return *stub_; }

  /// For one call. It carries the token.
  std::unique_ptr<grpc::ClientContext> new_context() const;

  /// Why a finished call failed: the server's own error, or what went wrong on the way.
  Error failure(const grpc::Status& status, const grpc::ClientContext& context) const;

  /// Runs `decode` on something that the server sent. If that makes no sense, the error says whose fault it is.
  template <class Decode>
  auto checked(const Decode& decode) const {
    try {
      return decode();
    } catch (const Error& error) {
      throw bad_answer(error.what());
    }
  }

  Error bad_answer(const std::string& reason) const;

 private:
  std::string file_;
  ConnectionInfo info_;
  std::unique_ptr<v1::Query::Stub> stub_;
};

}  // namespace idx::client
