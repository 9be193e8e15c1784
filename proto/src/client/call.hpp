#pragma once

#include <memory>
#include <string>

#include "client/link.hpp"
#include "idx/v1/idx.grpc.pb.h"

namespace idx::client {

using ResponseStream = grpc::ClientReader<grpc::ByteBuffer>;
using ViewsStream = grpc::ClientReaderWriter<v1::ViewRequest, grpc::ByteBuffer>;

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

  /// Starts a call of the service's `method`. Its responses come as bytes, for `parse`: a typed stream reports one
  /// that does not parse as its end, and then waits in Finish for a server that is still sending.
  std::unique_ptr<ResponseStream> start(const std::string& method, const google::protobuf::Message& request);
  std::unique_ptr<ViewsStream> start_views();

  /// Empties `bytes`. Throws if they are no such message.
  void parse(grpc::ByteBuffer& bytes, google::protobuf::Message& response) const;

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
  std::string path_;  ///< Of the method. gRPC keeps a pointer to it.
  grpc::ClientContext context_;
};

}  // namespace idx::client
