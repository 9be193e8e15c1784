#pragma once

#include <string>

#include "client/link.hpp"
#include "idx/v1/idx.grpc.pb.h"

namespace idx::client {

/// One gRPC call on a link, with the token. Dropping it cancels it. The link must outlive it.
class Call {
 public:
  explicit Call(Link& link);
  ~Call();
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  Link& link() { return link_; }
  v1::Query::Stub& stub() { return stub_; }
  grpc::ClientContext* context() { return &context_; }

  /// Throws why the finished call failed: the server's own error, or a LinkFailure.
  [[noreturn]] void fail(const grpc::Status& status) const;

  void check(const grpc::Status& status) const {
    if (!status.ok()) fail(status);
  }

  /// Runs `decode` on something that the server sent. If that makes no sense, the error says whose fault it is.
  template <class Decode>
  auto checked(const Decode& decode) const {
    try {
      return decode();
    } catch (const Error& error) {
      throw bad_answer(error.what());
    }
  }

 private:
  Error bad_answer(const std::string& reason) const;

  Link& link_;
  v1::Query::Stub stub_;
  grpc::ClientContext context_;
};

}  // namespace idx::client
