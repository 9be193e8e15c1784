#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>

namespace idx::server {

struct ClientLimits {
  int clients = 64;  ///< Connections with an open call.
  int calls = 256;   ///< Of all of them together.
};

/// Who has calls open, and when anyone last wanted something. Any thread may use it.
class Clients {
 public:
  using Clock = std::chrono::steady_clock;

  /// Counts one call for as long as it lives.
  class Admission {
   public:
    /// Throws ErrorCode::busy at a limit.
    Admission(Clients& clients, std::string client);
    ~Admission();
    Admission(const Admission&) = delete;
    Admission& operator=(const Admission&) = delete;

   private:
    Clients& clients_;
    std::string client_;
  };

  struct Count {
    int clients = 0;
    int calls = 0;
  };

  explicit Clients(const ClientLimits& limits) : limits_(limits) {}

  Count count();

  void note_activity() { last_activity_ = Clock::now(); }
  Clock::duration idle_time() const { return Clock::now() - last_activity_.load(); }

 private:
  ClientLimits limits_;
  std::atomic<Clock::time_point> last_activity_ = Clock::now();
  std::mutex mutex_;
  std::map<std::string, int> calls_;  ///< By client.
  int total_ = 0;
};

}  // namespace idx::server
