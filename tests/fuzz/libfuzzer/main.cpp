// What libFuzzer calls, for the target that IDX_FUZZ_TARGET names. Limits count CPU time, where libFuzzer's own go by
// the clock, so that they mean the same on a busy machine.

#include <sys/time.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <random>

#include "fuzz/target.hpp"

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* data, std::size_t size, std::size_t most_size);

namespace {

constexpr int hang_seconds = 10;
constexpr std::string_view digits = "0123456789";

/// The ends of types and of limits, which changes of single bytes would hardly ever spell.
constexpr auto edge_numbers = std::to_array<std::string_view>({"0",
                                                               "1",
                                                               "-1",
                                                               "2",
                                                               "3",
                                                               "26",
                                                               "60",
                                                               "61",
                                                               "64",
                                                               "4096",
                                                               "65536",
                                                               "1000000",
                                                               "1073741824",
                                                               "2147483647",
                                                               "2147483648",
                                                               "-2147483648",
                                                               "4294967296",
                                                               "9007199254740993",
                                                               "1152921504606846975",
                                                               "4611686018427387904",
                                                               "9223372036854775807",
                                                               "-9223372036854775807",
                                                               "-9223372036854775808",
                                                               "18446744073709551615",
                                                               "0.5",
                                                               "1e19",
                                                               "1e38",
                                                               "1e154",
                                                               "1.7e308",
                                                               "-1.7e308",
                                                               "1e-160",
                                                               "5e-324",
                                                               "nan",
                                                               "inf",
                                                               "\"NaN\"",
                                                               "\"Infinity\""});

double budget_seconds = 0;

std::string with_edge_number(std::string text, std::minstd_rand& random) {
  const std::size_t inside = text.find_first_of(digits, random() % (text.size() + 1));
  if (inside == std::string::npos) return text;
  const std::size_t first = text.find_last_not_of("0123456789.-", inside) + 1;
  const std::size_t end = std::min(text.size(), text.find_first_not_of("0123456789.", inside));
  return text.replace(first, end - first, edge_numbers[random() % edge_numbers.size()]);
}

void abort_after(int cpu_seconds) {
  const itimerval timer{.it_value = {.tv_sec = cpu_seconds}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

}  // namespace

/// protobuf's headers mark a list's spare room as out of bounds, which its library, built without ASan, never undoes.
extern "C" const char* __asan_default_options() {  // NOLINT(bugprone-reserved-identifier): ASan's name.
  return "detect_container_overflow=0";
}

/// libFuzzer leaves flags with two dashes alone: --seeds=FOLDER gets the seeds, and --seconds=N ends the search.
extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  for (int i = 1; i < *count; ++i) {
    std::string_view value = (*arguments)[i];
    const std::string_view flag = idx::fuzz::take_until(value, '=');
    if (flag == "--seconds") budget_seconds = std::stod(std::string(value));
    if (flag != "--seeds") continue;
    for (int number = 0; const std::string& seed : idx::fuzz::IDX_FUZZ_TARGET().seeds()) {
      std::ofstream(std::filesystem::path(value) / ("seed-" + std::to_string(number++)), std::ios::binary) << seed;
    }
  }
  // libFuzzer saves the input, and shows where it was.
  std::signal(SIGPROF, [](int /*signal*/) { std::abort(); });
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  abort_after(hang_seconds);
  idx::fuzz::IDX_FUZZ_TARGET().run({reinterpret_cast<const char*>(data), size});
  abort_after(0);
  // On this signal, libFuzzer prints its statistics and ends.
  if (budget_seconds > 0 && static_cast<double>(std::clock()) > budget_seconds * CLOCKS_PER_SEC) std::raise(SIGUSR1);
  return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* data, std::size_t size, std::size_t most_size,
                                               unsigned seed) {
  std::minstd_rand random(seed);
  if (random() % 3 != 0) return LLVMFuzzerMutate(data, size, most_size);
  const std::string text = with_edge_number({reinterpret_cast<const char*>(data), size}, random).substr(0, most_size);
  std::ranges::copy(text, data);
  return text.size();
}
