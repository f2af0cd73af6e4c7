#include "media/gst/sender.hpp"

#include <utility>

#include <fmt/core.h>
#include <gst/app/gstappsink.h>
#include <gst/app/gstappsrc.h>
#include <gst/base/gstbasesink.h>

#include "base/text.hpp"

namespace edgepipe::gst {
namespace {

std::string cause_of(GstMessage* error_message) {
  const auto [error, details] = error_of(error_message);
  if (error->domain != GST_RESOURCE_ERROR || !GST_IS_BASE_SINK(error_message->src)) {
    return error->message;
  }
  if (error->code == GST_RESOURCE_ERROR_NO_SPACE_LEFT) return kDiskIsFull;
  // The message is only "Could not write to resource". The details end with the system's reason.
  const std::size_t colon = details.rfind(": ");
  return colon == std::string::npos ? error->message : details.substr(colon + 2);
}

}  // namespace

template <typename Change>
void Sender::update(const Change& change) {
  const std::scoped_lock lock(mutex_);
  change();
  changed_.notify_all();
}

template <typename Condition>
void Sender::wait_until(const Condition& condition) {
  std::unique_lock lock(mutex_);
  const auto settled = [&] { return !failure_.empty() || condition(); };
  if (patience_ && !changed_.wait_for(lock, *patience_, settled)) {
    failure_ = fmt::format("it did nothing for {} s", patience_->count());
  }
  changed_.wait(lock, settled);
  if (!failure_.empty()) throw SendError(failure_);
}

Sender::Sender(std::optional<std::chrono::seconds> patience)
    : patience_(patience),
      pipeline_([this](GstMessage* message) { on_message(message); }),
      source_(pipeline_.add({"appsrc", kBase})),
      chain_{source_} {
  // appsrc's own limit is not used: it would block for ever after a failure downstream.
  g_object_set(source_, "format", GST_FORMAT_TIME, "max-bytes", guint64{0}, nullptr);
  add_probe(source_, "src", GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST,
            [this](GstPadProbeInfo* /*info*/) {
              update([this] { --queued_; });
              return GST_PAD_PROBE_OK;
            });
}

void Sender::set_caps(const GstCaps* caps) { gst_app_src_set_caps(GST_APP_SRC(source_), caps); }

GstElement* Sender::append(const Factory& factory) {
  GstElement* element = pipeline_.add(factory);
  Pipeline::link({chain_.back(), element});
  chain_.push_back(element);
  return element;
}

void Sender::start(std::optional<int> descriptor) {
  GstElement* sink = append({descriptor ? "fdsink" : "fakesink", kCore});
  if (descriptor) g_object_set(sink, "fd", *descriptor, nullptr);
  start_ended_chain();
}

void Sender::start_collecting(const GstCaps* caps, std::function<void(GstSample*)> collect) {
  collect_ = std::move(collect);
  GstAppSink* sink = GST_APP_SINK(append({"appsink", kBase}));
  gst_app_sink_set_caps(sink, caps);
  GstAppSinkCallbacks callbacks{};
  callbacks.new_sample = [](GstAppSink* full, gpointer held) {
    auto* self = static_cast<Sender*>(held);
    try {
      if (const Ptr<GstSample> sample{gst_app_sink_pull_sample(full)}) self->collect_(sample.get());
      return GST_FLOW_OK;
    } catch (const std::exception& error) {
      self->fail(error.what());
      return GST_FLOW_ERROR;
    }
  };
  gst_app_sink_set_callbacks(sink, &callbacks, this, nullptr);
  start_ended_chain();
}

void Sender::start_described(const std::string& description) {
  Pipeline::link({chain_.back(), pipeline_.add_described(description, GST_PAD_SINK)});
  start_ended_chain();
}

void Sender::start_ended_chain() {
  const auto unleash = [](const GValue* item, gpointer /*data*/) {
    auto* element = GST_ELEMENT(g_value_get_object(item));
    if (!GST_OBJECT_FLAG_IS_SET(element, GST_ELEMENT_FLAG_SINK)) return;
    for (const char* wait : {"sync", "async", "enable-last-sample"})
      set_if_known(element, wait, "false");
  };
  GstIterator* elements = gst_bin_iterate_recurse(GST_BIN(pipeline_.element()));
  gst_iterator_foreach(elements, unleash, nullptr);
  gst_iterator_free(elements);
  pipeline_.play();
}

void Sender::push(Ptr<GstBufferList> buffers) {
  wait_until([this] { return queued_ < kQueuedBuffers; });
  update([this] { ++queued_; });
  gst_app_src_push_buffer_list(GST_APP_SRC(source_), buffers.release());
}

void Sender::finish() {
  gst_app_src_end_of_stream(GST_APP_SRC(source_));
  wait_until([this] { return ended_; });
  pipeline_.stop();
}

void Sender::check() {
  wait_until([] { return true; });
}

void Sender::abort() { fail("it was stopped"); }

void Sender::fail(const std::string& cause) {
  update([&] {
    if (failure_.empty()) failure_ = cause;
  });
}

void Sender::on_message(GstMessage* message) {
  if (message->type == GST_MESSAGE_EOS) update([this] { ended_ = true; });
  if (message->type == GST_MESSAGE_ERROR) fail(cause_of(message));
}

}  // namespace edgepipe::gst
