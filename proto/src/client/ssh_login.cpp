#include "client/ssh_login.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "client/askpass.hpp"

namespace idx::client {
namespace {

using namespace std::chrono_literals;

/// A login node's shell can be slow to start.
constexpr auto command_limit = 60s;

bool contains(const std::string& text, const char* part) { return text.find(part) != std::string::npos; }

std::vector<std::string> lines_of(std::string text) {
  std::erase(text, '\r');
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) {
    if (!line.empty()) lines.push_back(line);
  }
  return lines;
}

/// Instructions, and "please try again", come just before a question. A site's banner before them can be pages long.
std::string last_lines(const std::string& text) {
  constexpr std::size_t most = 8;
  const std::vector<std::string> lines = lines_of(text);
  std::string tail;
  for (std::size_t i = lines.size() - std::min(lines.size(), most); i < lines.size(); ++i) tail += lines[i] + "\n";
  return tail;
}

/// An ssh that reads the user's configuration.
std::vector<std::string> configured_ssh(const SshOptions& options, std::vector<std::string> words) {
  if (!options.config_file.empty()) words.insert(words.begin(), {"-F", options.config_file});
  words.insert(words.begin(), "ssh");
  words.insert(words.end(), {"--", options.destination});
  return words;
}

Command master_command(const SshOptions& options, const std::string& control_socket) {
  std::vector<std::string> words{"-N", "-S", control_socket};
  // What a configuration sets up for a shell must not happen here. The messages at INFO name a hop that fails.
  for (const char* setting : {"ControlMaster=yes", "ControlPersist=no", "ClearAllForwardings=yes", "RemoteCommand=none",
                              "RequestTTY=no", "LogLevel=INFO", "ServerAliveInterval=10", "ServerAliveCountMax=6"}) {
    words.insert(words.end(), {"-o", setting});
  }
  return {.words = configured_ssh(options, words)};
}

/// Whether the user has given ssh a program to ask with.
bool has_own_askpass() {
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr; };
  return is_set("SSH_ASKPASS") && (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY") || is_set("SSH_ASKPASS_REQUIRE"));
}

}  // namespace

std::string cause_in(const std::string& messages) {
  const std::vector<std::string> lines = lines_of(messages);
  // Where one ssh carries another, the outer one's complaint that the inner has gone comes last.
  for (const char* sign : {"IDENTIFICATION HAS CHANGED", "open failed", "ssh: ", "Permission denied (", "Host key ver",
                           "Access denied", "Received disconnect"}) {
    const auto line = std::ranges::find_if(lines, [&](const std::string& text) { return contains(text, sign); });
    if (line == lines.end()) continue;
    const std::size_t first = line->find_first_not_of("@ ");
    return line->substr(first, line->find_last_not_of("@ .") + 1 - first);
  }
  return lines.empty() ? "ssh gave no reason" : lines.back();
}

bool never_reached(const std::string& messages) {
  return contains(messages, "ssh: connect to host") || contains(messages, "ssh: Could not resolve hostname");
}

SshLogin::SshLogin(const SshOptions& options, const StopFlag& stop)
    : destination_(options.destination), stop_(stop), messages_(folder_.make_spool()) {
  if (!borrow_master(options)) log_in(options);
}

bool SshLogin::borrow_master(const SshOptions& options) {
  const std::string key = "controlpath ";
  for (const std::string& line : lines_of(execute(configured_ssh(options, {"-G"})).output)) {
    if (line.starts_with(key)) control_socket_ = line.substr(key.size());
  }
  return !control_socket_.empty() && is_alive();
}

void SshLogin::log_in(const SshOptions& options) {
  control_socket_ = folder_.path("control");
  Command master = master_command(options, control_socket_);
  master.errors = messages_.writer.number();
  // ssh asks on the terminal, but gives its instructions on standard error.
  const Descriptor terminal(options.ask ? -1 : ::open("/dev/tty", O_WRONLY | O_CLOEXEC));
  master.on_terminal = terminal.number() >= 0;
  // With nobody to ask, ssh would try empty passwords. Its first question ends the login instead.
  std::optional<Askpass> askpass;
  if (options.ask || !(master.on_terminal || has_own_askpass())) {
    master.environment = askpass.emplace(folder_).environment();
  }
  folder_.guard(master_.emplace(master));

  std::string messages;  // Since the last question.
  bool asked = false;
  const auto is_settled = [&] {
    std::optional<SshQuestion> question = askpass ? askpass->take_question() : std::nullopt;
    const bool ended = master_->has_ended();
    const std::string news = take_messages();
    messages += news;
    if (ended) return true;
    if (terminal.number() >= 0) terminal.write(news);
    if (question && !options.ask && question->kind != SshQuestion::Kind::notice) {
      master_.reset();
      throw LoginFailure("cannot log in to " + destination_ +
                         ": ssh has a question, and there is no terminal to ask it on; log in first with a "
                         "ControlMaster, or use a key");
    }
    if (question && options.ask) {
      question->text.insert(0, last_lines(std::exchange(messages, "")));
      asked = true;
      options.ask(std::move(*question));
    }
    if (askpass && !askpass->pass_answer()) {
      master_.reset();  // While the script still waits.
      throw LoginFailure("the login to " + destination_ + " was cancelled");
    }
    return access(control_socket_.c_str(), F_OK) == 0;  // ssh makes it once it is authenticated.
  };
  wait_for(is_settled, stop_);
  if (!master_->has_ended()) return;

  const std::string reason =
      destination_ + " (" + cause_in(messages) + "); check that 'ssh " + destination_ + "' works";
  if (!asked && never_reached(messages)) throw Error(ErrorCode::unavailable, "cannot reach the login node " + reason);
  throw LoginFailure("cannot log in to " + reason);
}

bool SshLogin::is_alive() { return master_ ? !master_->has_ended() : execute(command({"-O", "check"})).succeeded; }

std::string SshLogin::run(const std::string& script) {
  // The user's own shell may be any, and its start-up files may print.
  const std::string mark = "--idx-output--\n";
  const Outcome outcome = execute(command({}, "sh -s"), "echo " + mark + script);
  const std::size_t start = outcome.output.find(mark);
  if (outcome.succeeded && start != std::string::npos) return outcome.output.substr(start + mark.size());
  throw Error(ErrorCode::unavailable, "cannot run a command on the login node " + destination_ + " (" +
                                          cause_in(take_messages() + outcome.errors) + "); check that 'ssh " +
                                          destination_ + " sh' works");
}

std::vector<std::string> SshLogin::command(const std::vector<std::string>& options, const std::string& remote) const {
  // Without a master, ssh would connect by itself. The proxy command makes that fail.
  std::vector<std::string> words{"ssh", "-F", "/dev/null", "-S", control_socket_, "-o", "ProxyCommand=false"};
  words.insert(words.end(), options.begin(), options.end());
  words.insert(words.end(), {"--", destination_});
  if (!remote.empty()) words.push_back(remote);
  return words;
}

SshLogin::Outcome SshLogin::execute(std::vector<std::string> words, const std::string& input) {
  const SshFolder::Spool in = folder_.make_spool();
  const SshFolder::Spool out = folder_.make_spool();
  const SshFolder::Spool errors = folder_.make_spool();
  check_system(in.writer.write(input) ? 0 : -1, "write a temporary file for ssh");
  Process process({.words = std::move(words),
                   .input = in.reader.number(),
                   .output = out.writer.number(),
                   .errors = errors.writer.number()});
  if (!wait_for([&] { return process.has_ended(); }, stop_, command_limit)) return {.errors = "no answer in a minute"};
  return {process.succeeded(), out.reader.read_available(), errors.reader.read_available()};
}

}  // namespace idx::client
