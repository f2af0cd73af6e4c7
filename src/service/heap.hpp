#pragma once

#include <malloc.h>

namespace edgepipe {

/// Left alone, glibc gives each new thread a heap, and keeps freed pictures in those: reconnects
/// and reloads then grew the process by two thirds. Call it before any thread is made.
inline void keep_heap_from_growing() {
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_THRESHOLD, 128 * 1024);
}

/// Returns the free pages within the heap.
inline void trim_heap() { malloc_trim(0); }

}  // namespace edgepipe
