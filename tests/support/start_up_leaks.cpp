// Has LeakSanitizer ignore what libraries allocate before the program's own code starts. GLib
// abandons one such table on purpose, and has no symbols by which to suppress only that.

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>

namespace {

[[gnu::section(".preinit_array"), gnu::used]] void (*before_libraries)() = __lsan_disable;
[[gnu::constructor(101)]] void after_libraries() { __lsan_enable(); }

}  // namespace
#endif
