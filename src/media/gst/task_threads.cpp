#include "media/gst/task_threads.hpp"

#include <memory>

namespace edgepipe::gst {
namespace {

struct Work {
  GstTaskPoolFunction function;
  gpointer data;
};

gpointer start(GstTaskPool* /*pool*/, GstTaskPoolFunction function, gpointer data,
               GError** /*error*/) {
  const auto run = [](gpointer held) -> gpointer {
    const std::unique_ptr<Work> work(static_cast<Work*>(held));
    work->function(work->data);
    return nullptr;
  };
  return g_thread_new("streaming", run, new Work{function, data});
}

void init_task_pool_class(gpointer type_class, gpointer /*data*/) {
  GstTaskPoolClass* methods = GST_TASK_POOL_CLASS(type_class);
  methods->prepare = nullptr;
  methods->cleanup = nullptr;
  methods->push = start;
  methods->join = [](GstTaskPool* /*pool*/, gpointer thread) {
    g_thread_join(static_cast<GThread*>(thread));
  };
  methods->dispose_handle = [](GstTaskPool* /*pool*/, gpointer thread) {
    g_thread_unref(static_cast<GThread*>(thread));
  };
}

}  // namespace

void give_task_its_own_thread(GstMessage* message) {
  if (message->type != GST_MESSAGE_STREAM_STATUS) return;
  GstStreamStatusType status = GST_STREAM_STATUS_TYPE_STOP;
  gst_message_parse_stream_status(message, &status, nullptr);
  const GValue* task = gst_message_get_stream_status_object(message);
  if (status != GST_STREAM_STATUS_TYPE_CREATE || task == nullptr || task->g_type != GST_TYPE_TASK)
    return;

  static const GType kType = g_type_register_static_simple(
      GST_TYPE_TASK_POOL, "EdgepipeTaskThreads", sizeof(GstTaskPoolClass), init_task_pool_class,
      sizeof(GstTaskPool), nullptr, GTypeFlags{});
  static GstTaskPool* const kPool =
      GST_TASK_POOL(gst_object_ref_sink(g_object_new(kType, nullptr)));
  gst_task_set_pool(GST_TASK(g_value_get_object(task)), kPool);
}

}  // namespace edgepipe::gst
