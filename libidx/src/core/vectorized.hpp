#pragma once

// Hot loops are compiled once for each instruction set, and one is chosen at run time, so that one binary serves
// every CPU. All of them give the same bytes.

#include <cstddef>
#include <cstdint>

namespace idx {

/// The baseline is what the build targets: SSE2 on x86-64, and NEON on Arm, where nothing more is needed.
enum class Instructions : std::uint8_t { baseline, avx2 };

inline Instructions best_instructions() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return Instructions::avx2;
#endif
  return Instructions::baseline;
}

#ifdef __x86_64__
template <class Work>
[[gnu::target("avx2"), gnu::flatten]] auto with_avx2(const Work& work) {
  return work();
}
#endif

/// Runs `work`, with all that it calls in the same file, compiled for `instructions`, which the CPU must have.
template <class Work>
auto vectorized([[maybe_unused]] Instructions instructions, const Work& work) {
#ifdef __x86_64__
  if (instructions == Instructions::avx2) return with_avx2(work);
#endif
  return work();
}

template <class T, int Count>
struct LanesOf {
  using Type [[gnu::vector_size(Count * sizeof(T))]] = T;
};

/// Values that operators work on side by side. Pass them by reference: by value, the ABI depends on the instructions.
template <class T, int Count = 32 / sizeof(T)>
using Lanes = typename LanesOf<T, Count>::Type;

}  // namespace idx
