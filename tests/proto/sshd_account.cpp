// Preloaded into the tests' sshd. It makes that run as the ordinary account "scientist", whose home and password the
// test chooses, so that it needs no privileges and never sees a real account. It also lets it find the compute node
// node17.invalid, on loopback, as only a cluster's own machines can.
#include <dlfcn.h>
#include <netdb.h>
#include <pwd.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

namespace {

constexpr uid_t account_id = 61'234;

passwd* account() {
  static char name[] = "scientist";
  static char shell[] = "/bin/sh";
  static passwd entry;
  entry = {name, std::getenv("ACCOUNT_PASSWORD_HASH"), account_id, getgid(), name, std::getenv("ACCOUNT_HOME"), shell};
  return &entry;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

uid_t getuid() noexcept { return account_id; }
uid_t geteuid() noexcept { return account_id; }
passwd* getpwuid(uid_t id) { return id == account_id ? account() : nullptr; }
passwd* getpwnam(const char* name) { return std::strcmp(name, account()->pw_name) == 0 ? account() : nullptr; }

int getaddrinfo(const char* name, const char* service, const addrinfo* hints, addrinfo** found) {
  const auto real = reinterpret_cast<decltype(&getaddrinfo)>(dlsym(RTLD_NEXT, "getaddrinfo"));
  const bool is_node = name != nullptr && std::strcmp(name, "node17.invalid") == 0;
  return real(is_node ? "127.0.0.1" : name, service, hints, found);
}
}
#pragma GCC visibility pop
