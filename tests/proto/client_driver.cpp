// Lets test_ssh.py use a Client as the viewer does: client_driver DESTINATION SSH_CONFIG.
//
// It takes a line for each order: list, answer TEXT, cancel, reconnect. It prints one for each event: a state, a
// question, "names" or "error", with its text. At the end of its input, it closes the client.
#include <array>
#include <future>
#include <iostream>
#include <mutex>

#include "idx/client.hpp"

namespace {

std::mutex mutex;

void tell(const std::string& kind, std::string text) {
  for (char& letter : text) letter = letter == '\n' ? ' ' : letter;
  const std::lock_guard lock(mutex);
  std::cout << kind << " " << text << "\n" << std::flush;
}

void list(idx::Client& client) {
  try {
    std::string names;
    for (const std::string& name : client.list()) names += name;
    tell("names", names);
  } catch (const idx::Error& error) {
    tell("error", error.what());
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  std::cin.tie(nullptr);
  idx::SshQuestion last;
  const auto ask = [&](const idx::SshQuestion& question) {
    {
      const std::lock_guard lock(mutex);
      last = question;
    }
    tell(std::array{"secret", "confirmation", "notice"}[static_cast<int>(question.kind)], question.text);
  };
  const auto on_status = [](const idx::ConnectionStatus& status) {
    tell(std::array{"connecting", "connected", "lost", "failed"}[static_cast<int>(status.state)], status.text);
  };
  idx::Client client({.ssh = {argv[1], argv[2], ask}, .on_status = on_status});

  std::vector<std::future<void>> calls;
  for (std::string order; std::getline(std::cin, order);) {
    if (order == "list") calls.push_back(std::async(std::launch::async, list, std::ref(client)));
    if (order == "reconnect") client.reconnect();
    const std::lock_guard lock(mutex);
    if (order == "cancel") last.answer(std::nullopt);
    if (order.starts_with("answer ")) last.answer(order.substr(order.find(' ') + 1));
  }
  client.close();
  return 0;
}
