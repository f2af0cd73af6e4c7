// Has LeakSanitizer ignore what libraries lose whatever we do.

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

namespace {

// GLib abandons a table before our code starts, and has no symbols by which to suppress only that.
[[gnu::section(".preinit_array"), gnu::used]] void (*before_libraries)() = __lsan_disable;
[[gnu::constructor(101)]] void after_libraries() { __lsan_enable(); }

}  // namespace

// It is the table of quarks. The next one is abandoned at the 4096th name, which a process with an
// RTSP client and a server reaches.
extern "C" void __sanitizer_malloc_hook(const volatile void* block, size_t bytes) {
  if (bytes == 4096 * sizeof(char*)) __lsan_ignore_object(const_cast<const void*>(block));
}

// x265 3.5 loses a copy of its parameters with each encoder, and souphttpsrc a few bytes of each
// session. ONNX Runtime loses 32 bytes once. Fontconfig loses nothing, but keeps its pointers as
// offsets, which the sanitizer cannot follow.
const char* __lsan_default_suppressions() {
  return "leak:x265::x265_malloc\nleak:libgstsoup\nleak:g_cancellable_source_new\n"
         "leak:libonnxruntime\nleak:libfontconfig";
}
const char* __lsan_default_options() { return "print_suppressions=0"; }
#endif
