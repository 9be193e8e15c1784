#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "idx/error.hpp"
#include "serve/shared.hpp"
#include "wire/parts.hpp"
#include "work/tasks.pb.h"

namespace idx::server {

/// Bytes that last as long as any copy of this.
struct SharedBytes {
  ResultBytes owner;
  std::string_view bytes;
};

/// One call's way to the workers and to the log, apart from gRPC.
class Call {
 public:
  /// A passive call does not keep an idle server alive.
  Call(Shared& shared, std::string client, std::function<bool()> abandoned, bool is_passive);

  Shared& shared() { return shared_; }

  /// A request begins, and ends with a line in the log. A view stream has many.
  void begin(const std::string& kind, const std::string& dataset = {}, const std::string& detail = {});
  void end(const std::optional<Error>& failure = {});
  void note_sent(std::uint64_t bytes);

  /// Replaces the job. Unlike the others, any thread may call this.
  void start(Job job, WhenFull when_full = WhenFull::go_on) { flow_.start(std::move(job), when_full); }

  /// Waits for the job's next result, which may be a worker's error. Gives nothing after the last.
  std::optional<work::Result> next_result();
  /// Likewise, but throws a worker's error.
  std::optional<work::Result> next();

  /// What came beside the last result.
  const SharedBytes& samples() const { return samples_; }

  /// Does one task on the datasets as they are now.
  work::Result ask(const work::Request& request, Lane lane = Lane::prompt);

 private:
  struct Record {
    std::string request;
    std::chrono::steady_clock::time_point start = std::chrono::steady_clock::now();
    std::uint64_t bytes = 0;
    std::uint64_t tasks = 0;
    std::set<int> ranks{};
  };

  Shared& shared_;
  std::string client_;
  std::function<bool()> abandoned_;
  bool is_passive_;
  Flow flow_;
  SharedBytes samples_;
  std::optional<Record> record_;
};

/// The job of Call::ask.
Job asking(const work::Request& request, Lane lane = Lane::prompt);

/// "FIELD, step N", for the log.
std::string field_and_step(const std::string& field, std::int64_t step);

/// Sends one response of a stream. Throws ErrorCode::cancelled if the client has gone.
template <class Response>
using Respond = std::function<void(const Response&)>;

template <class Response>
void respond_in_parts(const Response& whole, const Respond<Response>& respond) {
  if (whole.ByteSizeLong() <= wire::part_bytes) return respond(whole);
  for (const std::string& bytes : wire::cut_into_parts(whole.SerializeAsString(), *Response::descriptor())) {
    Response part;
    if (!part.ParseFromString(bytes)) throw Error(ErrorCode::internal, "an answer cannot be cut into parts");
    respond(part);
  }
}

}  // namespace idx::server
