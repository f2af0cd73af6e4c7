#include "sources/cameras/sensor_bin.hpp"

#include <cstring>
#include <utility>

#include <gst/app/gstappsrc.h>
#include <poll.h>
#include <sys/mman.h>

#include "base/text.hpp"
#include "media/gst/caps.hpp"
#include "media/gst/packing.hpp"

namespace edgepipe {
namespace {

/// A camera's queue of buffers. The driver writes into the pool's memory, or else into its own.
class Capture : public std::enable_shared_from_this<Capture> {
 public:
  struct Taken {
    Memory bytes;  ///< Null if the frame is damaged.
    Duration time;
  };

  Capture(const BinContext& context, const CaptureMode& mode)
      : node_(context.spec.path, context.media.camera_control),
        pool_(context.media.device),
        memory_(context.uses_fallback ? V4L2_MEMORY_MMAP : V4L2_MEMORY_USERPTR) {
    const std::optional format = set_mode(node_, mode);
    if (!format) throw Error(system_message(errno));
    format_ = *format;
    if (std::memcmp(&format_.pixelformat, mode.format.data(), mode.format.size()) != 0)
      throw Error("its driver lists a format that it does not give");
  }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;

  /// The driver lets go of the buffers before they are freed.
  ~Capture() {
    int type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
    node_.ask(VIDIOC_STREAMOFF, &type);
  }

  const v4l2_pix_format& format() const { return format_; }

  /// Nothing if no frame comes within a moment.
  std::optional<Taken> take() {
    if (blocks_.empty()) start();
    pollfd readable{node_.descriptor(), POLLIN, 0};
    if (poll(&readable, 1, /*timeout=*/50) <= 0) return std::nullopt;
    v4l2_buffer buffer = buffer_at(0);
    if (!node_.ask(VIDIOC_DQBUF, &buffer)) {
      if (errno == EAGAIN || errno == EINTR) return std::nullopt;
      throw Error(system_message(errno));
    }
    Memory bytes = blocks_.at(buffer.index);
    if (memory_ == V4L2_MEMORY_USERPTR) {
      require(queue(buffer.index));
    } else {
      bytes = {bytes.get(), [self = shared_from_this(),
                             index = buffer.index](std::uint8_t* /*data*/) { self->queue(index); }};
    }
    const bool is_whole = (buffer.flags & V4L2_BUF_FLAG_ERROR) == 0 &&
                          buffer.bytesused >= format_.bytesperline * format_.height;
    return Taken{is_whole ? bytes : nullptr,
                 std::chrono::seconds(buffer.timestamp.tv_sec) +
                     std::chrono::microseconds(buffer.timestamp.tv_usec)};
  }

 private:
  static void require(bool has_worked) {
    if (!has_worked) throw Error(system_message(errno));
  }

  v4l2_buffer buffer_at(std::uint32_t index) const {
    v4l2_buffer buffer{};
    buffer.index = index;
    buffer.type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
    buffer.memory = memory_;
    return buffer;
  }

  void start() {
    int type = V4L2_BUF_TYPE_VIDEO_CAPTURE;
    v4l2_requestbuffers wanted{};
    wanted.count = memory_ == V4L2_MEMORY_MMAP ? 12 : 4;  // The stages may hold the driver's own.
    wanted.type = type;
    wanted.memory = memory_;
    require(node_.ask(VIDIOC_REQBUFS, &wanted));
    blocks_.resize(wanted.count);
    for (std::uint32_t index = 0; index < wanted.count; ++index) {
      if (memory_ == V4L2_MEMORY_MMAP) blocks_[index] = mapped(index);
      require(queue(index));
    }
    require(node_.ask(VIDIOC_STREAMON, &type));
  }

  Memory mapped(std::uint32_t index) const {
    v4l2_buffer buffer = buffer_at(index);
    require(node_.ask(VIDIOC_QUERYBUF, &buffer));
    void* data =
        mmap(nullptr, buffer.length, PROT_READ, MAP_SHARED, node_.descriptor(), buffer.m.offset);
    require(data != MAP_FAILED);
    return {static_cast<std::uint8_t*>(data),
            [bytes = buffer.length](std::uint8_t* pages) { munmap(pages, bytes); }};
  }

  bool queue(std::uint32_t index) {
    v4l2_buffer buffer = buffer_at(index);
    if (memory_ == V4L2_MEMORY_USERPTR) {
      blocks_[index] = pool_.acquire(format_.sizeimage);
      buffer.m.userptr = reinterpret_cast<std::uintptr_t>(blocks_[index].get());
      buffer.length = format_.sizeimage;
    }
    return node_.ask(VIDIOC_QBUF, &buffer);
  }

  CameraNode node_;
  Pool pool_;
  v4l2_memory memory_;
  v4l2_pix_format format_{};
  std::vector<Memory> blocks_;
};

class SensorBin final : public SourceBin {
 public:
  SensorBin(const BinContext& context, const CaptureMode& mode, const VideoFormat& raw)
      : SourceBin(context), capture_(std::make_shared<Capture>(context, mode)), raw_(raw) {
    raw_.width = static_cast<int>(capture_->format().width);
    raw_.height = static_cast<int>(capture_->format().height);
    raw_.frame_rate = mode.fps > 0 ? as_frame_rate(mode.fps) : Fraction{0, 1};
    // To GStreamer, packed samples are a wider picture of bytes.
    carried_ = raw_;
    if (layout_of(raw_.pixels).bits % 8 != 0) {
      carried_.pixels = PixelFormat::gray;
      carried_.width = plane_shapes(raw_)[0].row_samples();
    }
    if (std::cmp_less(capture_->format().bytesperline, plane_shapes(raw_)[0].row_samples()))
      throw Error("its driver's rows are too short for its format");
    GstElement* source = context.pipeline.add({"appsrc", gst::kBase});
    g_object_set(source, "caps", gst::caps_of(carried_).get(), "format", GST_FORMAT_TIME, "is-live",
                 TRUE, nullptr);
    gst::connect<void, guint>(source, "need-data", [this, source](guint /*bytes*/) {
      try {
        push_frame(source);
      } catch (const std::exception& error) {
        gst::post_error(source, error.what());
      }
    });
    gst::Pipeline::link({source, context.importer.input()});
  }

  std::string decoder() const override { return "raw video"; }
  std::int64_t damaged_frames() const override { return damaged_; }

  FrameMetadata metadata_of(const GstBuffer& frame) const override {
    FrameMetadata metadata = SourceBin::metadata_of(frame);
    metadata.raw = raw_;
    return metadata;
  }

  std::string fallback_after(const std::string& cause) const override {
    return "its driver does not write into our buffers: " + cause;
  }

 private:
  void push_frame(GstElement* source) {
    while (!context().closing.stop_requested()) {
      const std::optional taken = capture_->take();
      if (!taken) continue;
      if (!taken->bytes) {
        ++damaged_;
        continue;
      }
      const int stride = static_cast<int>(capture_->format().bytesperline);
      const SharedPlane plane{{plane_shapes(carried_)[0], taken->bytes.get(), stride},
                              taken->bytes};
      if (!first_time_) first_time_ = taken->time;
      const FrameTime time{
          .start = std::max(taken->time - *first_time_, Duration{}),
          .duration = from_seconds(1 / stated_or_assumed(raw_.frame_rate).value())};
      gst_app_src_push_buffer_list(GST_APP_SRC(source),
                                   gst::pack_video({carried_, {plane}, time}).release());
      return;
    }
  }

  std::shared_ptr<Capture> capture_;
  VideoFormat raw_;
  VideoFormat carried_;
  std::optional<Duration> first_time_;
  std::atomic<std::int64_t> damaged_ = 0;
};

}  // namespace

std::unique_ptr<SourceBin> add_sensor_bin(const BinContext& context, const CaptureMode& mode,
                                          const VideoFormat& raw) {
  return std::make_unique<SensorBin>(context, mode, raw);
}

}  // namespace edgepipe
