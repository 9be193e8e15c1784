#include "work/results.hpp"

#include <utility>

#include "idx/error.hpp"
#include "limits.hpp"

namespace idx::server {
namespace {

/// The packed bytes are the samples, the message, and then the message's size as one of these.
using MessageSize = std::uint32_t;

/// For what follows the samples: a piece's chunks without their data, and the parcel's ticket.
constexpr std::size_t spare_bytes = 16 << 10;

}  // namespace

std::span<std::byte> make_samples(work::Result& result, std::size_t bytes) {
  std::string& samples = *result.mutable_samples();
  samples.reserve(bytes + spare_bytes);
  samples.resize(bytes);
  return std::as_writable_bytes(std::span(samples));
}

std::string pack_result(work::Result& result) {
  std::string bytes = std::exchange(*result.mutable_samples(), {});
  const std::size_t message_bytes = result.ByteSizeLong();
  if (bytes.size() + message_bytes > limits::result_bytes) {
    throw Error(ErrorCode::invalid_argument,
                "one part of the answer would have more than 1 GiB; ask for fewer points, or for one component");
  }
  bytes.reserve(bytes.size() + message_bytes + 64);
  if (!result.AppendToString(&bytes)) throw Error(ErrorCode::internal, "a worker cannot write its result");
  const auto size = static_cast<MessageSize>(message_bytes);
  bytes.append(reinterpret_cast<const char*>(&size), sizeof size);
  return bytes;
}

UnpackedResult unpack_result(std::string_view bytes) {
  MessageSize size = 0;
  bytes.remove_suffix(bytes.copy(reinterpret_cast<char*>(&size), sizeof size, bytes.size() - sizeof size));
  UnpackedResult result{.message = {}, .samples = bytes.substr(0, bytes.size() - size)};
  if (!result.message.ParseFromArray(bytes.substr(result.samples.size()).data(), static_cast<int>(size))) {
    throw Error(ErrorCode::internal, "a worker's result cannot be read");
  }
  return result;
}

void set_bricks(work::Plan& plan, const std::vector<BrickToBuild>& bricks) {
  plan.mutable_bricks()->assign(reinterpret_cast<const char*>(bricks.data()), std::span(bricks).size_bytes());
}

std::vector<BrickToBuild> bricks_in(const work::Plan& plan) {
  std::vector<BrickToBuild> bricks(plan.bricks().size() / sizeof(BrickToBuild));
  plan.bricks().copy(reinterpret_cast<char*>(bricks.data()), std::span(bricks).size_bytes());
  return bricks;
}

}  // namespace idx::server
