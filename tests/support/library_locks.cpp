// Shows ThreadSanitizer how GStreamer's threads are ordered. GLib's locks and reference counts are
// built on futexes and atomics, in code that is not instrumented, so it would see none of them.

#ifdef __SANITIZE_THREAD__
#include <cstdint>

#include <dlfcn.h>
#include <opencv2/core/utility.hpp>
#include <sanitizer/tsan_interface.h>

namespace {

template <typename Function>
Function* original(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

#define ORIGINAL(name) static auto* const call = original<decltype(name)>(#name)

#define ACQUIRES(name)               \
  extern "C" void name(void* lock) { \
    ORIGINAL(name);                  \
    call(lock);                      \
    __tsan_acquire(lock);            \
  }

#define RELEASES(name)                 \
  extern "C" void name(void* object) { \
    ORIGINAL(name);                    \
    __tsan_release(object);            \
    call(object);                      \
  }

// Whoever drops the last reference sees what every other holder did. Both kinds of object have
// their count after their type.
#define UNREFERENCES(name)                                                    \
  extern "C" void name(void* object) {                                        \
    ORIGINAL(name);                                                           \
    __tsan_release(object);                                                   \
    if (object != nullptr && references(object) == 1) __tsan_acquire(object); \
    call(object);                                                             \
  }

[[gnu::no_sanitize_thread]] static int references(void* object) {
  return static_cast<volatile int*>(object)[sizeof(void*) / sizeof(int)];
}

ACQUIRES(g_mutex_lock)
RELEASES(g_mutex_unlock)
UNREFERENCES(g_object_unref)
UNREFERENCES(gst_mini_object_unref)

extern "C" void g_cond_wait(void* condition, void* lock) {
  ORIGINAL(g_cond_wait);
  __tsan_release(lock);
  call(condition, lock);
  __tsan_acquire(lock);
}

extern "C" int g_cond_wait_until(void* condition, void* lock, std::int64_t deadline) {
  ORIGINAL(g_cond_wait_until);
  __tsan_release(lock);
  const int signalled = call(condition, lock, deadline);
  __tsan_acquire(lock);
  return signalled;
}

// What libraries do to their own memory shows only in part, through malloc and memcpy. Every load
// and store of ours is still checked.
extern "C" const char* __tsan_default_options() { return "ignore_interceptors_accesses=1"; }

// Both take their own locks in varying orders.
extern "C" const char* __tsan_default_suppressions() {
  return "deadlock:libavcodec.so\ndeadlock:libgstreamer-1.0.so";
}

// OpenCV's pool hands work over by atomics too.
[[gnu::constructor]] static void run_opencv_on_the_calling_thread() { cv::setNumThreads(0); }
#endif
