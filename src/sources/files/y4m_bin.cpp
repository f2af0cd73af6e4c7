#include <fmt/core.h>

#include "base/error.hpp"
#include "base/stream_reader.hpp"
#include "device/pool.hpp"
#include "media/containers/y4m.hpp"
#include "sources/files/file_bin.hpp"

namespace edgepipe {
namespace {

/// Reads each frame straight into shared memory.
class Y4mBin final : public FileBin {
 public:
  Y4mBin(const BinContext& context, std::unique_ptr<StreamReader> reader, const std::string& header)
      : FileBin(context), reader_(std::move(reader)), pool_(context.media.device) {
    const gst::Ptr<GstCaps> caps = y4m::parse_header(header);
    gst_video_info_from_caps(&info_, caps.get());
    info_.size = 0;
    for (guint plane = 0; plane < info_.finfo->n_planes; ++plane) {
      info_.offset[plane] = info_.size;
      info_.stride[plane] =
          GST_VIDEO_INFO_COMP_WIDTH(&info_, plane) * GST_VIDEO_INFO_COMP_PSTRIDE(&info_, plane);
      info_.size +=
          static_cast<gsize>(info_.stride[plane]) * GST_VIDEO_INFO_COMP_HEIGHT(&info_, plane);
    }
    if (!context.spec.is_pipe()) {
      const std::uintmax_t bytes = std::filesystem::file_size(context.spec.path) - header.size();
      duration_ = Duration(time_of(bytes / (info_.size + y4m::kFrameMarker.size())));
    }
    gst::Pipeline::link({add_appsrc(caps.get()), context.importer.input()});
  }

  std::string decoder() const override { return "Y4M"; }

 private:
  GstClockTime time_of(std::uint64_t frame) const {
    return gst_util_uint64_scale(frame, GST_SECOND * info_.fps_d, info_.fps_n);
  }

  gst::Ptr<GstSample> next_sample() override {
    const std::string marker = reader_->read_line();
    if (marker.empty()) return nullptr;
    // Encoders may read a little past the last row.
    const Memory block = pool_.acquire(info_.size + kMemoryAlignment);
    if (!marker.starts_with("FRAME") || reader_->read(block.get(), info_.size) < info_.size) {
      note_damage(fmt::format("it is damaged or cut short at frame {}", frames_read_),
                  Duration(time_of(frames_read_)));
      return nullptr;
    }
    const gst::Ptr<GstBuffer> buffer(gst_buffer_new());
    gst_buffer_append_memory(buffer.get(), gst::wrap(block.get(), info_.size, block).release());
    gst_buffer_add_video_meta_full(buffer.get(), GST_VIDEO_FRAME_FLAG_NONE, info_.finfo->format,
                                   info_.width, info_.height, info_.finfo->n_planes, info_.offset,
                                   info_.stride);
    buffer->pts = time_of(frames_read_);
    buffer->duration = time_of(++frames_read_) - buffer->pts;
    return gst::sample_of(buffer);
  }

  std::unique_ptr<StreamReader> reader_;
  Pool pool_;
  GstVideoInfo info_{};  ///< With the file's layout, which has no padding.
  std::uint64_t frames_read_ = 0;
};

}  // namespace

std::unique_ptr<SourceBin> add_y4m_bin(const BinContext& context) {
  auto reader = std::make_unique<StreamReader>(context.spec.path, context.closing);
  const std::string header = reader->read_line();
  if (header.starts_with(y4m::kSignature) && header.ends_with('\n')) {
    return std::make_unique<Y4mBin>(context, std::move(reader), header);
  }
  if (!context.spec.is_pipe()) return nullptr;
  throw Error(header.empty()
                  ? "nothing came through the pipe"
                  : "a pipe must carry Y4M, as 'ffmpeg -i FILE -f yuv4mpegpipe -' writes");
}

}  // namespace edgepipe
