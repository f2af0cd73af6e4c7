#pragma once

#include <gst/gst.h>

namespace edgepipe::gst {

/// Given the message that announces a new streaming task, has it run on a thread of its own, which
/// has ended by the time that the pipeline has stopped. Ignores other messages.
///
/// GStreamer's shared threads linger instead. One that has used NVIDIA's EGL, and ends while the
/// process exits, crashes in the driver's clean-up.
void give_task_its_own_thread(GstMessage* message);

}  // namespace edgepipe::gst
