// A task's result as the bytes that go from a worker to rank 0. A read's raw samples stay outside the serialized
// message, so that nothing copies them between the read and the socket.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "idx/box.hpp"
#include "work/tasks.pb.h"

namespace idx::server {

/// Room for so many bytes in Result.samples, which `pack_result` will not have to move.
std::span<std::byte> make_samples(work::Result& result, std::size_t bytes);

/// Takes the samples out of `result`. Throws if it is too large for a message.
std::string pack_result(work::Result& result);

struct UnpackedResult {
  work::Result message;      ///< Without its samples.
  std::string_view samples;  ///< In the packed bytes.
};

UnpackedResult unpack_result(std::string_view bytes);

/// What rank 0 needs of a planned brick. The first picture waits for thousands of these, so they are no messages.
struct BrickToBuild {
  Lattice samples;
  std::int64_t parent = -1;
  std::uint64_t affinity = 0;
};

void set_bricks(work::Plan& plan, const std::vector<BrickToBuild>& bricks);
std::vector<BrickToBuild> bricks_in(const work::Plan& plan);

}  // namespace idx::server
