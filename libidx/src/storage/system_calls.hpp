#pragma once

// System calls without their surprises. They fail as those do: with -1, and the reason in errno.

#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <string>
#include <string_view>

namespace idx {

/// Repeats a system call that a signal interrupted.
template <class Call>
auto uninterrupted(const Call& call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

/// The umask alone decides the permissions. O_NONBLOCK keeps a named pipe from hanging the call. But it also refuses a
/// plain file on which a file server holds a lease, and that is worth the wait.
inline int open_file(const std::string& path, int flags) {
  const auto open_with = [&](int more) {
    return uninterrupted([&] { return ::open(path.c_str(), flags | O_CLOEXEC | more, 0666); });
  };
  const int descriptor = open_with(O_NONBLOCK);
  return descriptor < 0 && errno == EWOULDBLOCK ? open_with(0) : descriptor;
}

/// One write. To a pipe without a reader it fails with EPIPE, where SIGPIPE would end the program.
inline ssize_t write_without_signal(int descriptor, std::string_view text) {
  const auto write = [&] { return ::write(descriptor, text.data(), text.size()); };
#ifdef F_SETNOSIGPIPE
  ::fcntl(descriptor, F_SETNOSIGPIPE, 1);
  return uninterrupted(write);
#else
  sigset_t broken_pipe;
  sigset_t before;
  sigemptyset(&broken_pipe);
  sigaddset(&broken_pipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &broken_pipe, &before);
  const ssize_t written = uninterrupted(write);
  const int number = errno;
  const timespec no_wait{};
  if (written < 0 && number == EPIPE) uninterrupted([&] { return sigtimedwait(&broken_pipe, nullptr, &no_wait); });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  errno = number;
  return written;
#endif
}

}  // namespace idx
