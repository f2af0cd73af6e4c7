#include <array>
#include <fstream>

#include <fmt/core.h>
#include <gst/app/gstappsrc.h>

#include "base/error.hpp"
#include "device/pool.hpp"
#include "media/feed.hpp"
#include "media/y4m.hpp"

namespace edgepipe {
namespace {

/// Empty at the end of the file, and for a line that is too long to be a header.
std::string read_line(std::istream& stream) {
  std::array<char, 1024> line{};
  stream.getline(line.data(), line.size());
  return stream.good() ? line.data() : "";
}

/// Reads each frame straight into shared memory.
class Y4mFeed final : public Feed {
 public:
  Y4mFeed(gst::Pipeline& pipeline, GstElement* next, std::ifstream file, const std::string& header,
          std::uintmax_t file_bytes, Device& device)
      : file_(std::move(file)), pool_(device) {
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
    frames_in_file_ = (file_bytes - header.size()) / (info_.size + y4m::kFrameMarker.size());

    GstElement* source = pipeline.add({"appsrc", gst::kBase});
    g_object_set(source, "caps", caps.get(), "format", GST_FORMAT_TIME, nullptr);
    GstAppSrcCallbacks callbacks{};
    callbacks.need_data = [](GstAppSrc* hungry, guint /*bytes*/, gpointer self) {
      try {
        static_cast<Y4mFeed*>(self)->push_frame(hungry);
      } catch (const std::exception& error) {
        gst::post_error(GST_ELEMENT(hungry), error.what());
      }
    };
    gst_app_src_set_callbacks(GST_APP_SRC(source), &callbacks, this, nullptr);
    gst::Pipeline::link({source, next});
  }

  std::string decoder() const override { return "Y4M"; }

  std::optional<std::chrono::nanoseconds> duration() const override {
    return std::chrono::nanoseconds(time_of(frames_in_file_));
  }

 private:
  GstClockTime time_of(std::uint64_t frame) const {
    return gst_util_uint64_scale(frame, GST_SECOND * info_.fps_d, info_.fps_n);
  }

  void push_frame(GstAppSrc* source) {
    if (file_.peek() == std::ifstream::traits_type::eof() && !file_.bad()) {
      gst_app_src_end_of_stream(source);
      return;
    }
    // Encoders may read a little past the last row.
    const Memory block = pool_.acquire(info_.size + kMemoryAlignment);
    if (!read_line(file_).starts_with("FRAME") ||
        !file_.read(reinterpret_cast<char*>(block.get()),
                    static_cast<std::streamsize>(info_.size))) {
      throw Error(fmt::format("it is damaged or cut short at frame {}", frames_read_));
    }
    GstBuffer* buffer = gst_buffer_new();
    gst_buffer_append_memory(buffer, gst::wrap(block.get(), info_.size, block).release());
    gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE, info_.finfo->format,
                                   info_.width, info_.height, info_.finfo->n_planes, info_.offset,
                                   info_.stride);
    buffer->pts = time_of(frames_read_);
    buffer->duration = time_of(++frames_read_) - buffer->pts;
    gst_app_src_push_buffer(source, buffer);
  }

  std::ifstream file_;
  Pool pool_;
  GstVideoInfo info_{};  ///< With the file's layout, which has no padding.
  std::uint64_t frames_in_file_ = 0;
  std::uint64_t frames_read_ = 0;
};

}  // namespace

std::unique_ptr<Feed> add_y4m_feed(gst::Pipeline& pipeline, GstElement* next,
                                   const std::filesystem::path& file, Device& device) {
  std::ifstream stream(file, std::ios::binary);
  const std::string header = read_line(stream);
  if (!header.starts_with(y4m::kSignature)) return nullptr;
  return std::make_unique<Y4mFeed>(pipeline, next, std::move(stream), header,
                                   std::filesystem::file_size(file), device);
}

}  // namespace edgepipe
