#include "client/askpass.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdlib>
#include <mutex>

namespace idx::client {
namespace {

// A question is ssh's hint on one line, its text, and a zero byte. If no answer comes, because the client has died,
// ssh must end too: it would try an empty password, and a few of those lock an account.
constexpr const char* script_text = R"(#!/bin/sh
folder=${0%/*}
tell() { printf '%s\n%s\000' "$SSH_ASKPASS_PROMPT" "$1" >"$folder/questions"; }
if [ "$SSH_ASKPASS_PROMPT" = none ]; then
  tell "$1"
elif { tell "$1" && IFS= read -r answer; } <"$folder/answers"; then
  printf '%s\n' "$answer"
else
  kill "$PPID"
fi
)";

SshQuestion::Kind kind_of(const std::string& hint, const std::string& text) {
  if (hint == "none") return SshQuestion::Kind::notice;
  // The question about a host key comes with no hint.
  const bool yes_or_no = text.find("(yes/no") != std::string::npos || text.find("type 'yes'") != std::string::npos;
  return hint == "confirm" || yes_or_no ? SshQuestion::Kind::confirmation : SshQuestion::Kind::secret;
}

}  // namespace

struct Askpass::Reply {
  std::mutex mutex;
  bool given = false;
  std::optional<std::string> text;
};

Askpass::Askpass(const SshFolder& folder)
    : script_(folder.path("askpass")),
      questions_(folder.make_pipe("questions")),
      answers_(folder.make_pipe("answers")) {
  const Descriptor file = Descriptor::open(script_, O_WRONLY | O_CREAT | O_EXCL);
  check_system(file.write(script_text) ? fchmod(file.number(), S_IRWXU) : -1, "write ssh's helper script");
}

std::vector<std::string> Askpass::environment() const {
  std::vector<std::string> settings{"SSH_ASKPASS=" + script_, "SSH_ASKPASS_REQUIRE=force"};
  // Before OpenSSH 8.4, only this makes it use the script.
  if (std::getenv("DISPLAY") == nullptr) settings.emplace_back("DISPLAY=none");
  return settings;
}

std::optional<SshQuestion> Askpass::take_question() {
  unread_ += questions_.read_available();
  const std::size_t end = unread_.find('\0');
  if (end == std::string::npos) return std::nullopt;
  const std::size_t hint_end = unread_.find('\n');
  SshQuestion question{.text = unread_.substr(hint_end + 1, end - hint_end - 1)};
  question.kind = kind_of(unread_.substr(0, hint_end), question.text);
  unread_.erase(0, end + 1);

  const auto reply = std::make_shared<Reply>();
  if (question.kind != SshQuestion::Kind::notice) awaited_ = reply;
  question.answer = [reply](const std::optional<std::string>& text) {
    const std::lock_guard lock(reply->mutex);
    if (!std::exchange(reply->given, true)) reply->text = text;
  };
  return question;
}

bool Askpass::pass_answer() {
  const std::shared_ptr<Reply> reply = awaited_;
  if (!reply) return true;
  const std::lock_guard lock(reply->mutex);
  if (!reply->given) return true;
  awaited_.reset();
  // A second line would answer the next question.
  return reply->text && answers_.write(reply->text->substr(0, reply->text->find('\n')) + "\n");
}

}  // namespace idx::client
