#include "core/collectives.hpp"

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

void exchange_mail(Communicator& communicator, const std::function<void(Mail&)>& write,
                   const std::function<void(std::span<const std::byte>&)>& take) {
  Mail mail;
  std::exception_ptr failure;
  try {
    write(mail);
  } catch (...) {
    failure = std::current_exception();
    mail.clear();
  }
  communicator.deliver(mail, [&](std::span<const std::byte> bytes) {
    try {
      while (!failure && !bytes.empty()) take(bytes);
    } catch (...) {
      failure = std::current_exception();
    }
  });
  all_or_none(communicator, [&] {
    if (failure) std::rethrow_exception(failure);
  });
}

}  // namespace idx
