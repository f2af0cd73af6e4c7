#include <atomic>
#include <utility>

#include <fmt/core.h>
#include <gst/app/gstappsrc.h>

#include "base/error.hpp"
#include "base/metronome.hpp"
#include "base/text.hpp"
#include "sources/network/hls_reader.hpp"
#include "sources/network/http_client.hpp"
#include "sources/network/jpeg_splitter.hpp"
#include "sources/network/network_bin.hpp"
#include "sources/network/transport_stream.hpp"

namespace edgepipe {
namespace {

constexpr std::size_t kSniffedBytes = 16;

gst::Ptr<GstBuffer> buffer_holding(std::string bytes) {
  const auto kept = std::make_shared<const std::string>(std::move(bytes));
  gst::Ptr<GstBuffer> buffer(gst_buffer_new());
  if (!kept->empty())
    gst_buffer_append_memory(buffer.get(), gst::wrap(kept->data(), kept->size(), kept).release());
  return buffer;
}

/// Fetches on the streaming thread of an appsrc.
class HttpBin : public NetworkBin {
 protected:
  HttpBin(const BinContext& context, std::unique_ptr<HttpClient> client)
      : NetworkBin(context, {"appsrc", gst::kBase}), client_(std::move(client)) {
    gst::connect<void, guint>(receiver(), "need-data", [this](guint /*bytes*/) { push(); });
    gst::Pipeline::link({receiver(), queue()});
  }

  HttpClient& client() const { return *client_; }

 private:
  /// Null at the end.
  virtual gst::Ptr<GstBuffer> next_buffer() = 0;

  void push() {
    try {
      gst::Ptr<GstBuffer> buffer = next_buffer();
      GstAppSrc* source = GST_APP_SRC(receiver());
      buffer ? gst_app_src_push_buffer(source, buffer.release())
             : gst_app_src_end_of_stream(source);
    } catch (const std::exception& error) {
      fail(error.what());
    }
  }

  std::unique_ptr<HttpClient> client_;
};

/// The pictures have no times, so each is stamped as it arrives.
class MjpegBin final : public HttpBin {
 public:
  MjpegBin(const BinContext& context, std::unique_ptr<HttpClient> client, const std::string& start)
      : HttpBin(context, std::move(client)) {
    splitter_.add(start);
    gst::set(receiver(), "caps", "image/jpeg, framerate=0/1");
    gst::set(receiver(), "format", "time");
    gst::set(queue(), "max-size-buffers", kQueuedPictures);
  }

  std::string explain_silence(const std::string& symptom) const override {
    return has_picture_
               ? symptom
               : symptom + "; its parts hold no JPEG, so choose MJPEG in the camera's settings";
  }

 private:
  static constexpr int kQueuedPictures = 16;

  gst::Ptr<GstBuffer> next_buffer() override {
    std::optional<std::string> picture;
    while (!(picture = splitter_.next())) {
      const std::string bytes = client().read(HttpClient::kNoDeadline);
      if (bytes.empty() && !has_picture_)
        throw Error("the camera ended its stream before any JPEG");
      if (bytes.empty()) return nullptr;
      splitter_.add(bytes);
    }
    has_picture_ = true;
    gst::Ptr<GstBuffer> buffer = buffer_holding(std::move(*picture));
    const Duration time = client().arrival() - opened_;
    buffer->pts = time.count();
    if (last_time_ && time > *last_time_)
      buffer->duration = (time - *last_time_).count();  // A guess.
    last_time_ = time;
    return buffer;
  }

  JpegSplitter splitter_;
  Clock::time_point opened_ = client().arrival();
  std::optional<Duration> last_time_;
  std::atomic<bool> has_picture_ = false;
};

/// Whole segments wait in the queue, and their frames are held to their own times.
class HlsBin final : public HttpBin {
 public:
  HlsBin(const BinContext& context, std::unique_ptr<HttpClient> connected, const std::string& url,
         const std::string& start, Clock::time_point deadline)
      : HttpBin(context, std::move(connected)), reader_(client(), url, start, deadline) {
    const gst::Ptr<GstCaps> caps =
        reader_.is_mp4() ? gst::Ptr<GstCaps>(gst_caps_new_empty_simple("video/quicktime"))
                         : transport_stream_caps();
    gst_app_src_set_caps(GST_APP_SRC(receiver()), caps.get());
    if (reader_.has_separate_sound()) note_sound();
    gst::set(queue(), "leaky", "no");
    gst::set(queue(), "max-size-buffers", kQueuedSegments);
    gst::connect<void, GstPad*>(decodebin(), "pad-added", [this](GstPad* pad) {
      if (gst_pad_is_linked(pad) == FALSE) return;  // It is not the video that is taken.
      gst::add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, [this](GstPadProbeInfo* info) {
        pace(gst_pad_probe_info_get_buffer(info));
        return GST_PAD_PROBE_OK;
      });
    });
  }

 private:
  static constexpr int kQueuedSegments = 3;

  gst::Ptr<GstBuffer> next_buffer() override {
    std::optional<std::string> segment = reader_.next();
    return segment ? buffer_holding(std::move(*segment)) : nullptr;
  }

  /// A live stream that has got ahead is caught up with, so that delay does not build up.
  void pace(const GstBuffer* frame) {
    guint waiting = 0;
    g_object_get(queue(), "current-level-buffers", &waiting, nullptr);
    if (reader_.is_live() && waiting >= kQueuedSegments) metronome_ = {};
    // Packets that are not decoded come in the order of decoding.
    if (const GstClockTime time = GST_BUFFER_DTS_OR_PTS(frame); time != GST_CLOCK_TIME_NONE)
      metronome_.wait_for(Duration(time), context().closing);
  }

  HlsReader reader_;
  Metronome metronome_;
};

struct HttpSettings final : NetworkSettings {
  std::unique_ptr<SourceBin> add_bin(const BinContext& context) const override;
};

std::unique_ptr<SourceBin> HttpSettings::add_bin(const BinContext& context) const {
  const Clock::time_point deadline = Clock::now() + context.spec.timeouts.first_frame;
  auto client = std::make_unique<HttpClient>(context.spec, *this, context.closing);
  const HttpClient::Answer answer = client->get(context.spec.location);
  std::string start;
  for (std::string part; start.size() < kSniffedBytes && !(part = client->read(deadline)).empty();)
    start += part;

  if (HlsPlaylist::is_start(start))
    return std::make_unique<HlsBin>(context, std::move(client), answer.url, start, deadline);
  const std::string type = answer.type.substr(0, answer.type.find(';'));
  const bool may_be_jpegs =
      start.starts_with("--") || start.starts_with("\xff\xd8") || type.ends_with("jpeg");
  if (type.starts_with("multipart/") || (may_be_jpegs && !answer.has_length))
    return std::make_unique<MjpegBin>(context, std::move(client), start);
  const char* remedy = "give the address of the camera's MJPEG stream or HLS playlist";
  if (type == "text/html") throw Error(fmt::format("it is a web page; {}", remedy));
  if (type.starts_with("image/")) throw Error(fmt::format("it is a single picture; {}", remedy));
  throw Error(fmt::format("it is {}; {}, or download it if it is a file",
                          type.empty() ? "of no known type" : printable(type.substr(0, 80)),
                          remedy));
}

std::unique_ptr<SourceSettings> configure_http(const SourceEntry& entry, SourceSpec& spec) {
  auto settings = std::make_unique<HttpSettings>();
  const bool is_plain = entry.uri.scheme() == "http://";
  settings->read(entry, spec, is_plain ? 80 : 443,
                 is_plain ? "192.168.1.10/video.mjpg" : "192.168.1.10/live/door");
  return settings;
}

const SourceRegistration kHttpSource({
    .rank = 50,
    .schemes = {"http://"},
    .parameters = client_parameters(),
    .configure = configure_http,
    .is_camera = true,
});

const SourceRegistration kHttpsSource({
    .rank = 60,
    .schemes = {"https://"},
    .parameters = client_parameters(tls_parameters()),
    .configure = configure_http,
    .is_camera = true,
});

}  // namespace
}  // namespace edgepipe
