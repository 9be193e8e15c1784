#pragma once

#include <cstdlib>

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace idx::command {

/// For a program with caches and threads, before any other thread starts. What leaves a cache is free only for the heap
/// that it came from, so with a heap for each thread, each in turn would grow to the size of the whole cache.
inline void share_one_heap() {
#ifdef __GLIBC__
  mallopt(M_ARENA_MAX, 1);
#endif
}

}  // namespace idx::command
