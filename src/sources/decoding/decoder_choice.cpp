#include "sources/decoding/decoder_choice.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "media/gst/caps.hpp"
#include "sources/decoding/frame_importer.hpp"

namespace edgepipe {
namespace {

/// Whether its standard fixes every decoded sample. JPEG's and MPEG-2's do not, so those would give
/// other pixels in hardware.
bool decodes_exactly(const GstCaps* stream) {
  return contains({"video/x-h264", "video/x-h265", "video/x-vp8", "video/x-vp9", "video/x-av1"},
                  gst::media_type(stream));
}

/// NVDEC gives other pixels than libav for such a picture.
bool has_odd_size(const GstCaps* stream) {
  const PlaneShape size = gst::size_of(stream);
  return size.width % 2 != 0 || size.height % 2 != 0;
}

bool is_nvidias(const void* feature) {
  return std::string_view(GST_OBJECT_NAME(feature)).starts_with("nv");
}

bool can_give(GstElementFactory* decoder, bool nvmm) {
  const gst::Ptr<GstCaps> raw(gst_caps_new_empty_simple("video/x-raw"));
  if (nvmm) gst::mark_as_nvmm(raw.get());
  return gst_element_factory_can_src_any_caps(decoder, raw.get()) != FALSE;
}

/// decodebin swallows the error of a decoder that does not start, so this starts it once more,
/// alone.
std::optional<std::string> why_it_does_not_start(const std::string& decoder) {
  std::optional<std::string> cause;
  gst::Pipeline pipeline([&](GstMessage* message) {
    if (message->type == GST_MESSAGE_ERROR && !cause) cause = gst::error_of(message).error->message;
  });
  GstElement* element = gst_element_factory_make(decoder.c_str(), nullptr);
  if (element == nullptr) return "its plugin cannot be loaded";
  gst_bin_add(GST_BIN(pipeline.element()), element);
  gst_element_set_state(pipeline.element(), GST_STATE_PAUSED);
  pipeline.stop();
  return cause;
}

std::vector<gst::Ptr<GstElementFactory>> installed_decoders() {
  GList* list =
      gst_element_factory_list_get_elements(GST_ELEMENT_FACTORY_TYPE_DECODER, GST_RANK_MARGINAL);
  std::vector<gst::Ptr<GstElementFactory>> decoders;
  for (const GList* item = list; item != nullptr; item = item->next)
    decoders.emplace_back(GST_ELEMENT_FACTORY(item->data));
  g_list_free(list);
  return decoders;
}

/// Before 1.24, GStreamer ranks NVDEC no higher than libav, which then wins by its name.
void rank_nvidia_first() {
  for (const gst::Ptr<GstElementFactory>& factory : installed_decoders()) {
    GstPluginFeature* decoder = GST_PLUGIN_FEATURE(factory.get());
    if (!is_nvidias(decoder)) continue;
    gst_plugin_feature_set_rank(decoder, gst_plugin_feature_get_rank(decoder) + GST_RANK_PRIMARY);
  }
}

}  // namespace

bool is_hardware(GstElementFactory* decoder) {
  // A Jetson's do not call themselves hardware.
  return is_nvidias(decoder) ||
         gst_element_factory_list_is_type(decoder, GST_ELEMENT_FACTORY_TYPE_HARDWARE) != FALSE;
}

bool gives_nvmm(GstElementFactory* decoder) { return can_give(decoder, /*nvmm=*/true); }

DecoderChoice::DecoderChoice(const SourceSpec& source)
    : allowed_(source.decoder),
      exact_only_(source.is_file() || allowed_ != CodecChoice::hardware),
      deinterlaces_file_(source.is_file() && source.deinterlace) {
  static std::once_flag ranked;
  gst::start();
  std::call_once(ranked, rank_nvidia_first);
}

bool DecoderChoice::admits(GstElementFactory* decoder, const GstCaps* stream) {
  const std::string name = GST_OBJECT_NAME(decoder);
  const bool hardware = is_hardware(decoder);
  const std::scoped_lock lock(mutex_);
  if (!allows(allowed_, hardware) || contains(ruled_out_, name)) return false;
  if (hardware && exact_only_ && !decodes_exactly(stream)) return false;
  if (hardware && allowed_ != CodecChoice::hardware && !gives_nvmm(decoder) && has_odd_size(stream))
    return false;
  if (!gives_nvmm(decoder)) return can_give(decoder, /*nvmm=*/false);
  try {
    FrameImporter::check_nvmm();
    return true;
  } catch (const Error& error) {
    rule_out(name, error.what());
    return false;
  }
}

bool DecoderChoice::has_hardware_for(const GstCaps* stream) {
  return std::ranges::any_of(installed_decoders(), [&](const gst::Ptr<GstElementFactory>& decoder) {
    return is_hardware(decoder.get()) &&
           gst_element_factory_can_sink_any_caps(decoder.get(), stream) != FALSE &&
           admits(decoder.get(), stream);
  });
}

void DecoderChoice::begin_trial(GstElementFactory* decoder) {
  const std::string name = GST_OBJECT_NAME(decoder);
  const std::scoped_lock lock(mutex_);
  const std::string before = std::exchange(hardware_on_trial_, is_hardware(decoder) ? name : "");
  if (!before.empty() && before != name) {
    rule_out(before, why_it_does_not_start(before).value_or("it does not take this video"));
  }
}

void DecoderChoice::check_result(const GstCaps* video) const {
  const gchar* mode = gst_structure_get_string(gst_caps_get_structure(video, 0), "interlace-mode");
  if (mode == nullptr || std::string_view(mode) == "progressive") return;
  if (allowed_ == CodecChoice::hardware || !deinterlaces_file_ || hardware_on_trial().empty())
    return;
  throw Error(
      "it may order interlaced fields otherwise than libav; 'decoder: hardware' takes it anyway");
}

std::string DecoderChoice::hardware_on_trial() const {
  const std::scoped_lock lock(mutex_);
  return hardware_on_trial_;
}

bool DecoderChoice::fail_trial(const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  if (hardware_on_trial_.empty()) return false;
  const std::string decoder = std::exchange(hardware_on_trial_, {});
  rule_out(decoder, why_it_does_not_start(decoder).value_or(cause));
  return true;
}

std::string DecoderChoice::failures() const {
  const std::scoped_lock lock(mutex_);
  return join(failures_, "; ");
}

void DecoderChoice::rule_out(const std::string& decoder, const std::string& cause) {
  ruled_out_.push_back(decoder);
  failures_.push_back(fmt::format("{} does not work ({})", decoder, cause));
}

}  // namespace edgepipe
