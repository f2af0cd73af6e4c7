#pragma once

namespace edgepipe::gst {

/// Passes GLib's warnings and GST_DEBUG's output through `without_secrets`. GStreamer must have
/// started.
void keep_secrets_out_of_library_logs();

}  // namespace edgepipe::gst
