#include "media/gst_pipeline.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "media/task_threads.hpp"

namespace edgepipe::gst {
namespace {

GQuark our_domain() { return g_quark_from_static_string("edgepipe"); }

Ptr<GstElement> new_pipeline() {
  GError* failure = nullptr;
  if (gst_init_check(nullptr, nullptr, &failure) == FALSE) {
    const Ptr<GError> error(failure);
    throw Error(fmt::format("GStreamer did not start: {}", error ? error->message : "no reason"));
  }
  return Ptr<GstElement>(GST_ELEMENT(gst_object_ref_sink(gst_pipeline_new(nullptr))));
}

}  // namespace

Pipeline::Pipeline(Listener listener) : listener_(std::move(listener)), pipeline_(new_pipeline()) {
  const Ptr<GstBus> bus(gst_element_get_bus(element()));
  const auto deliver = [](GstBus* /*bus*/, GstMessage* message, gpointer self) {
    give_task_its_own_thread(message);
    static_cast<Pipeline*>(self)->listener_(message);
    gst_message_unref(message);
    return GST_BUS_DROP;
  };
  gst_bus_set_sync_handler(bus.get(), deliver, this, nullptr);
}

Pipeline::~Pipeline() { stop(); }

GstElement* Pipeline::add(const Factory& factory) {
  GstElement* added = gst_element_factory_make(factory.name, nullptr);
  if (added == nullptr) {
    throw Error(fmt::format("GStreamer's '{}' element is missing; install the package {}",
                            factory.name, factory.package));
  }
  gst_bin_add(GST_BIN(element()), added);
  return added;
}

void Pipeline::link(std::initializer_list<GstElement*> chain) {
  GstElement* previous = nullptr;
  for (GstElement* next : chain) {
    if (previous != nullptr && gst_element_link(previous, next) == FALSE) {
      throw Error(fmt::format("GStreamer's {} does not take what {} gives", GST_OBJECT_NAME(next),
                              GST_OBJECT_NAME(previous)));
    }
    previous = next;
  }
}

void Pipeline::play() {
  if (gst_element_set_state(element(), GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE) {
    post_error(element(), "GStreamer did not start playing");
  }
}

void Pipeline::stop() { gst_element_set_state(element(), GST_STATE_NULL); }

void add_probe(GstElement* element, const char* pad, int types,
               std::function<GstPadProbeReturn(GstPadProbeInfo*)> probe) {
  using Probe = decltype(probe);
  gst_pad_add_probe(
      Ptr<GstPad>(gst_element_get_static_pad(element, pad)).get(),
      static_cast<GstPadProbeType>(types),
      [](GstPad* /*pad*/, GstPadProbeInfo* info, gpointer held) {
        return (*static_cast<Probe*>(held))(info);
      },
      new Probe(std::move(probe)), [](gpointer held) { delete static_cast<Probe*>(held); });
}

ErrorReport error_of(GstMessage* message) {
  GError* error = nullptr;
  gchar* details = nullptr;
  gst_message_parse_error(message, &error, &details);
  return {Ptr<GError>(error), take(details)};
}

void post_error(GstElement* element, const std::string& text) {
  const Ptr<GError> error(g_error_new_literal(our_domain(), 0, text.c_str()));
  gst_element_post_message(element,
                           gst_message_new_error(GST_OBJECT(element), error.get(), nullptr));
}

bool is_posted_by_us(const GError& error) { return error.domain == our_domain(); }

}  // namespace edgepipe::gst
