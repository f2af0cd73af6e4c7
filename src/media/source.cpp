#include "media/source.hpp"

#include <atomic>
#include <cerrno>
#include <mutex>
#include <utility>

#include <fmt/core.h>
#include <gst/app/gstappsink.h>
#include <gst/base/gstbasetransform.h>
#include <unistd.h>

#include "base/channel.hpp"
#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "device/pool.hpp"
#include "kernels/copy.hpp"
#include "media/feed.hpp"
#include "media/frame_clock.hpp"
#include "media/gst_caps.hpp"
#include "media/pool_offer.hpp"

namespace edgepipe {
namespace {

constexpr std::size_t kQueuedFrames = 2;
constexpr std::chrono::seconds kFrameDeadline{60};
constexpr std::chrono::seconds kEndTolerance{1};

std::string cannot_read(const std::string& label, const std::string& cause) {
  return fmt::format("cannot read '{}': {}", label, cause);
}

std::optional<std::chrono::nanoseconds> valid(GstClockTime time) {
  if (time == GST_CLOCK_TIME_NONE) return std::nullopt;
  return std::chrono::nanoseconds(time);
}

/// The sample's planes, each with its own stride and offset.
std::vector<SharedPlane> map_planes(GstSample* sample, const VideoFormat& format) {
  GstVideoInfo info;
  GstVideoFrame mapped;
  gst_video_info_from_caps(&info, gst_sample_get_caps(sample));
  if (gst_video_frame_map(&mapped, &info, gst_sample_get_buffer(sample), GST_MAP_READ) == FALSE) {
    throw Error("the decoder gave a frame that cannot be read");
  }
  const std::shared_ptr<GstVideoFrame> owner(new GstVideoFrame(mapped), [](GstVideoFrame* frame) {
    gst_video_frame_unmap(frame);
    delete frame;
  });
  std::vector<SharedPlane> planes;
  for (const PlaneShape& shape : plane_shapes(format)) {
    const std::size_t i = planes.size();
    planes.push_back(
        {{shape, static_cast<const std::uint8_t*>(mapped.data[i]), mapped.info.stride[i]}, owner});
  }
  return planes;
}

/// Left to itself the converter turns 4:4:4 into RGB, and the video's matrix and range are gone.
void keep_yuv_as_yuv(GstElement* converter, GstElement* sink) {
  gst::add_probe(
      converter, "sink", GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, [sink](GstPadProbeInfo* info) {
        GstEvent* event = gst_pad_probe_info_get_event(info);
        if (event->type != GST_EVENT_CAPS) return GST_PAD_PROBE_OK;
        GstCaps* caps = nullptr;
        gst_event_parse_caps(event, &caps);
        GstVideoInfo decoded;
        const bool yuv =
            gst_video_info_from_caps(&decoded, caps) != FALSE && GST_VIDEO_INFO_IS_YUV(&decoded);
        gst_app_sink_set_caps(GST_APP_SINK(sink), gst::supported_caps(yuv).get());
        return GST_PAD_PROBE_OK;
      });
}

/// feed -> videoconvert -> appsink. The converter touches only formats that no kernel takes.
class GstSource final : public Source {
 public:
  GstSource(const SourceSpec& spec, Device& device)
      : spec_(spec),
        device_(device),
        is_live_(spec.kind == SourceKind::file ? spec.options.get<bool>("realtime")
                                               : !spec.options.find<int>("frames")),
        pipeline_([this](GstMessage* message) { on_message(message); }) {}

  GstSource(const GstSource&) = delete;
  GstSource& operator=(const GstSource&) = delete;

  ~GstSource() override {
    frames_.close();
    pipeline_.stop();
  }

  void start() {
    converter_ = pipeline_.add({"videoconvert", gst::kBase});
    gst::set(converter_, "dither", "none");
    GstElement* sink = add_sink();
    keep_yuv_as_yuv(converter_, sink);
    gst::Pipeline::link({converter_, sink});
    try {
      feed_ = add_feed();
    } catch (const Error& error) {
      throw Error(cannot_read(spec_.label(), error.what()));
    }
    pipeline_.play();
    first_ = next_frame();
    if (!first_) throw Error(cannot_read(spec_.label(), "it has no picture that can be decoded"));
  }

  const VideoFormat& format() const override { return format_; }
  bool is_live() const override { return is_live_; }
  std::string decoder() const override { return feed_->decoder(); }
  std::optional<std::chrono::nanoseconds> duration() const override { return feed_->duration(); }

  std::vector<std::string> caveats() const override {
    std::vector<std::string> caveats = feed_->caveats();
    caveats.insert(caveats.end(), caveats_.begin(), caveats_.end());
    return caveats;
  }

  SourceCounts counts() const override {
    const std::scoped_lock lock(mutex_);
    return counts_;
  }

  std::optional<Frame> read() override {
    if (first_) return std::exchange(first_, std::nullopt);
    std::optional<Frame> frame = next_frame();
    if (!frame && ended_) warn_of_early_end();
    return frame;
  }

  void interrupt() override { frames_.close(); }

 private:
  GstElement* add_sink() {
    GstElement* sink = pipeline_.add({"appsink", gst::kBase});
    g_object_set(sink, "caps", gst::supported_caps().get(), "sync", is_live_ ? TRUE : FALSE,
                 "enable-last-sample", FALSE, nullptr);
    gst::offer_shared_pool(sink, device_);
    GstAppSinkCallbacks callbacks{};
    callbacks.new_sample = [](GstAppSink* full, gpointer self) {
      const gst::Ptr<GstSample> sample(gst_app_sink_pull_sample(full));
      return sample ? static_cast<GstSource*>(self)->on_sample(sample.get()) : GST_FLOW_FLUSHING;
    };
    gst_app_sink_set_callbacks(GST_APP_SINK(sink), &callbacks, this, nullptr);
    return sink;
  }

  std::unique_ptr<Feed> add_feed() {
    if (spec_.kind == SourceKind::test) return add_test_feed(pipeline_, converter_, spec_.options);
    std::unique_ptr<Feed> y4m = add_y4m_feed(pipeline_, converter_, spec_.path, device_);
    return y4m ? std::move(y4m) : add_decoder_feed(pipeline_, converter_, spec_.path);
  }

  std::optional<Frame> next_frame() {
    // A file played in real time may show one frame for any length of time.
    if (!is_live_ && !frames_.wait_for(kFrameDeadline)) {
      fail(fmt::format("the decoder gave no frame for {} s", kFrameDeadline.count()));
    }
    if (std::optional<Frame> frame = frames_.pop()) return frame;
    const std::scoped_lock lock(mutex_);
    if (!failure_.empty()) throw Error(cannot_read(spec_.label(), failure_));
    return std::nullopt;
  }

  void fail(const std::string& cause) {
    {
      const std::scoped_lock lock(mutex_);
      if (failure_.empty()) failure_ = cause;
    }
    frames_.close();
  }

  void on_message(GstMessage* message) {
    if (!feed_) return;
    feed_->observe(message);
    if (message->type == GST_MESSAGE_EOS) {
      ended_ = true;
      frames_.close();
    }
    if (message->type != GST_MESSAGE_ERROR) return;
    const gst::Ptr<GError> error = gst::error_of(message).error;
    fail(gst::is_posted_by_us(*error) ? error->message : feed_->explain(*error));
  }

  GstFlowReturn on_sample(GstSample* sample) {
    try {
      Frame frame = to_frame(sample);
      if (!is_live_) return frames_.push(std::move(frame)) ? GST_FLOW_OK : GST_FLOW_FLUSHING;
      if (frames_.push_dropping_oldest(std::move(frame))) {
        const std::scoped_lock lock(mutex_);
        ++counts_.dropped;
      }
      return GST_FLOW_OK;
    } catch (const std::exception& error) {
      fail(error.what());
      return GST_FLOW_ERROR;
    }
  }

  Frame to_frame(GstSample* sample) {
    adopt_format(gst_sample_get_caps(sample));
    const GstBuffer* buffer = gst_sample_get_buffer(sample);
    Frame frame{format_, map_planes(sample, format_),
                clock_.next(valid(buffer->pts), valid(buffer->duration), format_.frame_rate)};

    // A container's length counts from its own zero, which may come before the first frame.
    const std::optional position = valid(
        gst_segment_to_stream_time(gst_sample_get_segment(sample), GST_FORMAT_TIME, buffer->pts));
    reached_ =
        std::max(frame.time.start, position.value_or(frame.time.start)) + frame.time.duration;

    const bool converted =
        gst_base_transform_is_passthrough(GST_BASE_TRANSFORM(converter_)) == FALSE;
    std::uint64_t copied = converted ? picture_bytes(format_) : 0;
    for (std::size_t i = 0; i < frame.planes.size(); ++i) {
      // Some elements ignore the pool that they are offered.
      const ConstPlane foreign = frame.planes[i].view;
      if (device_.can_read(foreign.data)) continue;
      while (staging_.size() <= i) staging_.emplace_back(device_);
      const Memory block = staging_[i].acquire(aligned_bytes(foreign));
      const Plane staged = aligned_plane(foreign, block.get());
      kernels::copy({}, foreign, staged);
      frame.planes[i] = {staged, block};
      copied += foreign.samples();
    }
    const std::scoped_lock lock(mutex_);
    counts_.cpu_copied_bytes += copied;
    return frame;
  }

  /// The first frame's format holds for all.
  void adopt_format(GstCaps* caps) {
    if (caps == caps_.get()) return;
    VideoFormat stated = gst::format_of(caps, feed_->container_tags());
    if (is_yuv(stated.pixels)) {
      stated.matrix = spec_.options.find<ColorMatrix>("matrix").value_or(stated.matrix);
      stated.range = spec_.options.find<ColorRange>("range").value_or(stated.range);
    }
    const auto change = [&] {
      return fmt::format("its picture changes from {} to {}", describe(format_), describe(stated));
    };
    if (!caps_) {
      format_ = stated;
      note_losses();
    } else if (stated.pixels != format_.pixels || plane_shapes(stated) != plane_shapes(format_)) {
      throw Error(change() + ", which is not supported; cut the file there");
    } else if (stated.matrix != format_.matrix || stated.range != format_.range) {
      if (!std::exchange(warned_of_colors_, true))
        warn(change() + ", but is all read as the first");
    }
    caps_.reset(gst_caps_ref(caps));
  }

  void warn(const std::string& text) const {
    log::warning(fmt::format("'{}': {}", spec_.label(), text));
  }

  /// Demuxers end a damaged file early without a word. Sound that outlasts the video looks the
  /// same, so this is no error.
  void warn_of_early_end() const {
    const std::optional promised = feed_->duration();
    if (!promised || *promised - reached_.load() <=
                         std::min<std::chrono::nanoseconds>(*promised / 4, kEndTolerance))
      return;
    using Seconds = std::chrono::duration<double>;
    warn(fmt::format("its video ends at {:.1f} s of {:.1f} s; it may be damaged or cut short",
                     Seconds(reached_.load()).count(), Seconds(*promised).count()));
  }

  void note_losses() {
    const gst::Ptr<GstPad> pad(gst_element_get_static_pad(converter_, "sink"));
    const gst::Ptr<GstCaps> caps(gst_pad_get_current_caps(pad.get()));
    GstVideoInfo decoded;
    if (!caps || gst_video_info_from_caps(&decoded, caps.get()) == FALSE) return;
    if (decoded.finfo->depth[0] > 8) {
      caveats_.push_back(fmt::format("its {}-bit samples are cut to 8", decoded.finfo->depth[0]));
    }
    const GstVideoTransferFunction curve = gst_video_transfer_function_from_iso(format_.transfer);
    if (curve == GST_VIDEO_TRANSFER_SMPTE2084 || curve == GST_VIDEO_TRANSFER_ARIB_STD_B67) {
      caveats_.emplace_back("it is HDR, and is not tone-mapped");
    }
    if (GST_VIDEO_INFO_IS_INTERLACED(&decoded)) {
      caveats_.emplace_back("it is interlaced, and is processed as if it were not");
    }
  }

  SourceSpec spec_;
  Device& device_;
  bool is_live_;
  Channel<Frame> frames_{kQueuedFrames};
  std::optional<Frame> first_;

  // The streaming thread's. The first two are settled before it queues the first frame.
  VideoFormat format_;
  std::vector<std::string> caveats_;
  gst::Ptr<GstCaps> caps_;
  FrameClock clock_;
  std::vector<Pool> staging_;
  bool warned_of_colors_ = false;

  std::atomic<std::chrono::nanoseconds> reached_{};
  std::atomic<bool> ended_ = false;

  mutable std::mutex mutex_;
  SourceCounts counts_;
  std::string failure_;

  std::unique_ptr<Feed> feed_;
  gst::Pipeline pipeline_;
  GstElement* converter_ = nullptr;
};

}  // namespace

void check_input_file(const std::filesystem::path& path) {
  const auto refuse = [&](const std::string& cause) {
    throw UsageError(cannot_read(path.string(), cause));
  };
  if (access(path.c_str(), R_OK) != 0) refuse(system_message(errno));
  if (std::filesystem::is_directory(path)) refuse("it is a folder; name a video or a picture");
  if (!std::filesystem::is_regular_file(path)) refuse("it is a device or a pipe, not a file");
  if (std::filesystem::is_empty(path)) refuse("the file is empty");
}

std::unique_ptr<Source> open_source(const SourceSpec& spec, Device& device) {
  if (spec.kind == SourceKind::file) check_input_file(spec.path);
  auto source = std::make_unique<GstSource>(spec, device);
  source->start();
  return source;
}

}  // namespace edgepipe
