#include "core/collectives.hpp"

#include <algorithm>
#include <array>
#include <exception>

#include "core/bytes.hpp"
#include "core/checksum.hpp"
#include "idx/error.hpp"

namespace idx {

void check_same(Communicator& communicator, const std::string& what, Bytes description) {
  Bytes own;
  append(own, checksum(description));
  description = own;
  communicator.broadcast(description, 0);
  const std::int64_t differing = communicator.minimum(description == own ? communicator.size() : communicator.rank());
  if (differing == communicator.size()) return;
  throw Error(ErrorCode::invalid_argument, "rank " + std::to_string(differing) + " disagrees with rank 0 about " +
                                               what + "; give the same on all ranks");
}

Bytes from_rank_zero(Communicator& communicator, const std::function<Bytes()>& work) {
  Bytes result;
  all_or_none(communicator, [&] {
    if (communicator.rank() == 0) result = work();
  });
  communicator.broadcast(result, 0);
  return result;
}

std::uint64_t number_from_rank_zero(Communicator& communicator, const std::function<std::uint64_t()>& work) {
  return take_all<std::uint64_t>(from_rank_zero(communicator, [&] { return to_bytes(std::array{work()}); })).front();
}

void gather_in_turn(Communicator& communicator, std::span<const std::byte> bytes,
                    const std::function<void(std::span<const std::byte>)>& take) {
  std::vector<std::uint64_t> sizes{communicator.rank() == 0 ? 0 : bytes.size()};
  const std::vector<Bytes> all = communicator.all_gather(to_bytes(sizes));
  sizes.clear();
  for (const Bytes& size : all) sizes.push_back(take_all<std::uint64_t>(size).front());
  Bytes buffer;
  all_or_none(communicator, [&] { buffer.resize(communicator.rank() == 0 ? std::ranges::max(sizes) : 0); });

  if (sizes[communicator.rank()] > 0) {
    communicator.start_send(bytes, 0);
    communicator.finish_sends();
  }
  std::exception_ptr failure;
  for (int rank = 1; rank < communicator.size() && communicator.rank() == 0; ++rank) {
    if (sizes[rank] == 0) continue;
    communicator.start_receive(std::span(buffer).first(sizes[rank]), rank);
    communicator.finish_receives();
    try {
      if (!failure) take(std::span(buffer).first(sizes[rank]));
    } catch (...) {
      failure = std::current_exception();
    }
  }
  all_or_none(communicator, [&] {
    if (failure) std::rethrow_exception(failure);
  });
}

}  // namespace idx
