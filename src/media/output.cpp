#include "media/output.hpp"

#include <condition_variable>
#include <mutex>
#include <utility>

#include <gst/app/gstappsrc.h>

#include "base/error.hpp"
#include "media/gst_caps.hpp"
#include "media/gst_pipeline.hpp"
#include "media/packing.hpp"
#include "media/y4m.hpp"

namespace edgepipe {
namespace {

constexpr guint kQueuedBuffers = 2;

std::string cause_of(GstMessage* error_message) {
  const auto [error, details] = gst::error_of(error_message);
  if (error->domain != GST_RESOURCE_ERROR) return error->message;
  if (error->code == GST_RESOURCE_ERROR_NO_SPACE_LEFT) {
    return "the disk is full; free some space, or write elsewhere";
  }
  // The message is only "Could not write to resource". The details end with the system's reason.
  const std::size_t colon = details.rfind(": ");
  return colon == std::string::npos ? error->message : details.substr(colon + 2);
}

/// appsrc -> encoder and muxer, if any -> the file.
class GstOutput final : public Output {
 public:
  GstOutput(OutputKind kind, const VideoFormat& format, PendingFile* file)
      : kind_(kind),
        file_(file),
        pipeline_([this](GstMessage* message) { on_message(message); }),
        source_(pipeline_.add({"appsrc", gst::kBase})),
        tail_(source_) {
    // appsrc's own limit is not used: it would block for ever after a failure downstream.
    g_object_set(source_, "format", GST_FORMAT_TIME, "max-bytes", guint64{0}, nullptr);
    gst::add_probe(source_, "src", GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_BUFFER_LIST,
                   [this](GstPadProbeInfo* /*info*/) {
                     update([this] { --queued_; });
                     return GST_PAD_PROBE_OK;
                   });
    add_encoder(format);

    GstElement* sink = append({file_ != nullptr ? "fdsink" : "fakesink", gst::kCore});
    g_object_set(sink, "sync", FALSE, "async", FALSE, "enable-last-sample", FALSE, nullptr);
    if (file_ != nullptr) g_object_set(sink, "fd", file_->descriptor(), nullptr);
    pipeline_.play();
    if (kind_ == OutputKind::y4m) push(gst::pack_bytes(y4m::header(format)));
  }

  std::string encoder() const override { return encoder_; }

  void write(const Product& product) override {
    if (kind_ == OutputKind::jsonl)
      return push(gst::pack_bytes(std::get<Record>(product).json + '\n'));
    const auto& frame = std::get<Frame>(product);
    push(kind_ == OutputKind::y4m ? gst::pack_bytes(std::string(y4m::kFrameMarker), frame.planes)
                                  : gst::pack_video(frame));
  }

  void finish() override {
    gst_app_src_end_of_stream(GST_APP_SRC(source_));
    wait_until([this] { return ended_; });
    pipeline_.stop();
  }

 private:
  GstElement* append(const gst::Factory& factory) {
    GstElement* element = pipeline_.add(factory);
    gst::Pipeline::link({std::exchange(tail_, element), element});
    return element;
  }

  void add_encoder(const VideoFormat& format) {
    if (kind_ != OutputKind::y4m && kind_ != OutputKind::jsonl) {
      g_object_set(source_, "caps", gst::caps_of(format).get(), nullptr);
    }
    switch (kind_) {
      case OutputKind::mp4: return add_h264({"mp4mux", gst::kGood});
      case OutputKind::mkv: return add_h264({"matroskamux", gst::kGood});
      case OutputKind::png:
        append({"pngenc", gst::kGood});
        encoder_ = "PNG (pngenc)";
        return;
      case OutputKind::jpg:
        gst::set(append({"jpegenc", gst::kGood}), "quality", "95");
        encoder_ = "JPEG (jpegenc)";
        return;
      case OutputKind::y4m: encoder_ = "Y4M"; return;
      case OutputKind::jsonl: encoder_ = "JSON lines"; return;
      case OutputKind::null: encoder_ = "discarded"; return;
    }
  }

  void add_h264(const gst::Factory& muxer) {
    GstElement* x264 = append({"x264enc", gst::kUgly});
    gst::set(x264, "speed-preset", "veryfast");
    gst::set(x264, "pass", "qual");
    gst::set(x264, "quantizer", "20");
    // Or the element caps even constant quality at its default 2 Mbit/s.
    gst::set(x264, "vbv-buf-capacity", "0");
    append(muxer);
    encoder_ = "H.264 (x264enc)";
  }

  void push(gst::Ptr<GstBufferList> buffers) {
    wait_until([this] { return queued_ < kQueuedBuffers; });
    update([this] { ++queued_; });
    gst_app_src_push_buffer_list(GST_APP_SRC(source_), buffers.release());
  }

  void on_message(GstMessage* message) {
    if (message->type == GST_MESSAGE_EOS) update([this] { ended_ = true; });
    if (message->type != GST_MESSAGE_ERROR) return;
    update([&] {
      if (failure_.empty()) failure_ = cause_of(message);
    });
  }

  template <typename Change>
  void update(const Change& change) {
    const std::scoped_lock lock(mutex_);
    change();
    changed_.notify_all();
  }

  template <typename Condition>
  void wait_until(const Condition& condition) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !failure_.empty() || condition(); });
    if (failure_.empty()) return;
    if (file_ != nullptr) file_->fail(failure_);
    throw Error("cannot write to null://: " + failure_);
  }

  OutputKind kind_;
  PendingFile* file_;
  std::string encoder_;

  std::mutex mutex_;
  std::condition_variable changed_;
  guint queued_ = 0;
  bool ended_ = false;
  std::string failure_;

  gst::Pipeline pipeline_;  ///< After what its threads use, so that it stops first.
  GstElement* source_;
  GstElement* tail_;
};

}  // namespace

std::unique_ptr<Output> open_output(OutputKind kind, const VideoFormat& format, PendingFile* file) {
  return std::make_unique<GstOutput>(kind, format, file);
}

}  // namespace edgepipe
