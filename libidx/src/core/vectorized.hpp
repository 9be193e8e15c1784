#pragma once

/// Marks a hot function. On x86-64 it is compiled twice, with all that it calls, and the loader picks the version
/// that the CPU can run. Every 64-bit Arm CPU has its vector instructions, so one version serves there.
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define IDX_VECTORIZED __attribute__((target_clones("avx2", "default"), flatten))
#else
#define IDX_VECTORIZED
#endif
