// The client of idx-server. Link idx::client.
//
// No call is collective. A client and its sources take calls from several threads at once, and follow the rules of
// idx/source.hpp. A server's error keeps its code. Besides, a refused token or login is ErrorCode::unauthenticated,
// a server that cannot be reached is unavailable, and one that is full is busy.
//
// Connecting. The first call connects: it logs in if there is ssh, reads the connection file, opens the tunnel and
// greets the server. If any of that fails, the call throws at once, and the state is `failed`. The next call tries
// again, unless it was a login that failed.
//
// Reconnecting. A connection that has worked and is lost is opened again in the background. The pauses grow to 4
// seconds; after 2 minutes they grow on to 60, except while a call waits. Each attempt reads the connection file anew,
// so it may find another server, with another address and token. If no file was named, it tries the one that it had,
// and then the newest, but takes only a server of the same root. Meanwhile:
// - Calls wait for `call_patience`, and then throw ErrorCode::unavailable. If the connection returns in time, they
//   go on; a read asks only for what it still lacks.
// - View streams and watches wait in `next`. A view goes on under the same id, with no second plan, and no brick
//   that has arrived is sent again. If its step was rewritten meanwhile, it ends with ErrorCode::stale. A watch
//   reports what it missed, once.
//
// Logins. One ssh connection carries everything, and outlives servers. If it breaks, the client logs in again as soon
// as the host answers, which may ask the user again. A login that fails or is cancelled is never tried again, except
// by `reconnect`. Until then, calls throw its error at once, and streams and watches go on waiting.
//
// Closing. Neither `close` nor a destructor, here or of a stream or a watch, waits for the network or for an answer.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "idx/source.hpp"

namespace idx {

namespace client {
class Connection;
}

/// Something that ssh asks the user.
struct SshQuestion {
  enum class Kind : std::uint8_t {
    secret,        ///< A password, a passphrase or a two-factor code. Hide what is typed.
    confirmation,  ///< Such as whether to trust a new host key. Answer "yes", or cancel.
    notice,        ///< Such as "touch your security key". It takes no answer.
  };

  Kind kind = Kind::secret;
  std::string text{};  ///< In ssh's own words, on one line or several.
  /// Call it once, from any thread, at any time. Nothing cancels the login. Once the login is over, which the next
  /// change of state tells, it does nothing, even if the client is gone.
  std::function<void(const std::optional<std::string>&)> answer{};
};

struct SshOptions {
  /// The login node: USER@HOST, or any other destination that ssh takes. If empty, ssh is not used.
  std::string destination{};
  /// For `ssh -F`. If empty, the user's own configuration.
  std::string config_file{};
  /// Takes ssh's questions, on a thread of the client, and must not wait. If empty, ssh asks on the terminal.
  std::function<void(SshQuestion)> ask{};
};

enum class ConnectionState : std::uint8_t {
  connecting,  ///< For the first time, or after `reconnect`.
  connected,
  lost,    ///< And the client is trying to get it back.
  failed,  ///< And the client is not trying.
};

struct ConnectionStatus {
  ConnectionState state = ConnectionState::connecting;
  /// One line for the user: the server and the way to it, or what went wrong and on which hop.
  std::string text{};

  bool operator==(const ConnectionStatus&) const = default;
};

struct ClientOptions {
  /// With ssh, a path on the login node, from the home directory there. If empty, the newest in ~/.idx.
  std::string connection_file{};
  SshOptions ssh{};
  /// Told of each change, in order, on a thread of the client. It must not wait, call the client or drop the last
  /// reference to it. It is not called after `close` has returned, and neither is `ssh.ask`.
  std::function<void(const ConnectionStatus&)> on_status{};
  /// How long a call waits for a lost connection.
  std::chrono::milliseconds call_patience{10'000};
  /// How long a view stream or a watch does, before `next` throws. If absent, until it is closed.
  std::optional<std::chrono::milliseconds> stream_patience{};
};

/// A connection to an idx-server. Copies share it, as do the sources that it opens, and the last of them closes it.
class Client {
 public:
  /// Neither waits nor connects. What the callbacks refer to must last until `close`, or the connection's end.
  explicit Client(ClientOptions options);
  explicit Client(const std::string& connection_file);

  /// The datasets that the server has now, as paths of headers below its root, in alphabetical order.
  std::vector<std::string> list();

  /// Throws if the server cannot open the dataset. The source may outlive this object.
  std::shared_ptr<Source> open(const std::string& name);

  /// The server's uptime and clients, and each rank's work and cache hits: idx.v1's answer to Stats, as JSON.
  std::string stats();

  /// Never waits.
  ConnectionStatus status() const;

  /// The user's "try again": unless connected, starts an attempt now, even after a failed login. Never waits.
  void reconnect();

  /// Ends ssh, a login included, and wakes all who wait: calls throw ErrorCode::cancelled, as do later ones, and
  /// streams and watches give nothing. Any thread may call it.
  void close();

 private:
  std::shared_ptr<client::Connection> connection_;
};

}  // namespace idx
