#include "media/av/raw_video.hpp"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/core.h>

extern "C" {
#include <libavutil/imgutils.h>
}

#include "base/error.hpp"
#include "media/av/streams.hpp"
#include "media/gst/caps.hpp"

namespace edgepipe::av {
namespace {

/// Null if GStreamer is not given it as it is.
const char* gstreamer_name(int format) {
  static const std::map<int, const char*> kByFormat{{AV_PIX_FMT_YUV420P, "I420"},
                                                    {AV_PIX_FMT_YUVJ420P, "I420"},
                                                    {AV_PIX_FMT_YUV422P, "Y42B"},
                                                    {AV_PIX_FMT_YUVJ422P, "Y42B"},
                                                    {AV_PIX_FMT_YUV444P, "Y444"},
                                                    {AV_PIX_FMT_YUVJ444P, "Y444"},
                                                    {AV_PIX_FMT_NV12, "NV12"},
                                                    {AV_PIX_FMT_YUYV422, "YUY2"},
                                                    {AV_PIX_FMT_UYVY422, "UYVY"},
                                                    {AV_PIX_FMT_GRAY8, "GRAY8"},
                                                    {AV_PIX_FMT_RGB24, "RGB"},
                                                    {AV_PIX_FMT_RGBA, "RGBA"},
                                                    {AV_PIX_FMT_YUV420P10LE, "I420_10LE"},
                                                    {AV_PIX_FMT_YUV422P10LE, "I422_10LE"},
                                                    {AV_PIX_FMT_GRAY16LE, "GRAY16_LE"},
                                                    {AV_PIX_FMT_GRAY16BE, "GRAY16_BE"}};
  const auto found = kByFormat.find(format);
  return found != kByFormat.end() ? found->second : nullptr;
}

const AVPixFmtDescriptor& descriptor_of(const AVFrame& frame) {
  return *allocated(av_pix_fmt_desc_get(static_cast<AVPixelFormat>(frame.format)));
}

void lay_out(AVFrame& frame, Pool& pool, int width, int height) {
  const auto format = static_cast<AVPixelFormat>(frame.format);
  gst::check_picture_size(frame.width, frame.height);
  width = round_up(width, 128);  // So that the planes' strides keep their ratio.
  // Codecs read a little past the last row.
  const int bytes =
      check(av_image_get_buffer_size(format, width, height + 2, 1)) + kMemoryAlignment;
  auto* block = new Memory(pool.acquire(bytes));
  const auto release = [](void* held, std::uint8_t* /*data*/) {
    delete static_cast<Memory*>(held);
  };
  frame.buf[0] = allocated(av_buffer_create(block->get(), bytes, release, block, 0));
  av_image_fill_arrays(frame.data, frame.linesize, frame.buf[0]->data, format, width, height + 2,
                       1);
}

int allocate_for_decoder(AVCodecContext* decoder, AVFrame* frame, int flags) {
  if ((decoder->codec->capabilities & AV_CODEC_CAP_DR1) == 0 ||
      gstreamer_name(frame->format) == nullptr)
    return avcodec_default_get_buffer2(decoder, frame, flags);
  int width = frame->width;
  int height = frame->height;
  avcodec_align_dimensions(decoder, &width, &height);
  try {
    lay_out(*frame, *static_cast<Pool*>(decoder->opaque), width, height);
    return 0;
  } catch (const std::exception&) {
    return AVERROR(ENOMEM);
  }
}

Ptr<AVFrame> empty_frame(AVPixelFormat format, int width, int height) {
  Ptr<AVFrame> frame(allocated(av_frame_alloc()));
  frame->format = format;
  frame->width = width;
  frame->height = height;
  return frame;
}

}  // namespace

Ptr<AVFrame> new_frame(Pool& pool, AVPixelFormat format, int width, int height) {
  Ptr<AVFrame> frame = empty_frame(format, width, height);
  lay_out(*frame, pool, width, height);
  return frame;
}

Ptr<AVCodecContext> open_video_decoder(const AVCodecParameters& codec, Pool& pool, int threads) {
  return open_decoder(codec, [&](AVCodecContext& decoder) {
    decoder.opaque = &pool;
    decoder.get_buffer2 = allocate_for_decoder;
    decoder.thread_count = threads;
  });
}

AVPixelFormat nearest_format(const AVFrame& frame) {
  const AVPixFmtDescriptor& layout = descriptor_of(frame);
  if (frame.format == AV_PIX_FMT_PAL8) {
    const auto* colors = reinterpret_cast<const std::uint32_t*>(frame.data[1]);
    const auto is_opaque = [](std::uint32_t color) { return color >> 24U == 255; };
    return std::all_of(colors, colors + AVPALETTE_COUNT, is_opaque) ? AV_PIX_FMT_RGB24
                                                                    : AV_PIX_FMT_RGBA;
  }
  if ((layout.flags & AV_PIX_FMT_FLAG_ALPHA) != 0) return AV_PIX_FMT_RGBA;
  if ((layout.flags & AV_PIX_FMT_FLAG_RGB) != 0) return AV_PIX_FMT_RGB24;
  const bool is_deep = layout.comp[0].depth > 8;
  if (layout.nb_components == 1) return is_deep ? AV_PIX_FMT_GRAY16LE : AV_PIX_FMT_GRAY8;
  if (is_deep) return AV_PIX_FMT_YUV420P10LE;
  return std::string_view(layout.name).starts_with("yuvj") ? AV_PIX_FMT_YUVJ420P
                                                           : AV_PIX_FMT_YUV420P;
}

Ptr<AVFrame> converted(const AVFrame& frame, AVPixelFormat format) {
  Ptr<AVFrame> result = empty_frame(format, frame.width, frame.height);
  check(av_frame_get_buffer(result.get(), 0));
  check(av_frame_copy_props(result.get(), &frame));
  const Ptr<SwsContext> scaler(sws_getContext(
      frame.width, frame.height, static_cast<AVPixelFormat>(frame.format), frame.width,
      frame.height, format, SWS_BILINEAR | SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT | SWS_BITEXACT,
      nullptr, nullptr, nullptr));
  if (!scaler)
    throw Error(fmt::format("its pixel format, {}, is not supported", descriptor_of(frame).name));
  if (format == AV_PIX_FMT_RGBA || format == AV_PIX_FMT_RGB24) {
    const int* matrix = sws_getCoefficients(frame.colorspace);
    sws_setColorspaceDetails(scaler.get(), matrix, frame.color_range == AVCOL_RANGE_JPEG ? 1 : 0,
                             matrix, 1, 0, 1 << 16, 1 << 16);
  }
  check(sws_scale(scaler.get(), frame.data, frame.linesize, 0, frame.height, result->data,
                  result->linesize));
  return result;
}

gst::Ptr<GstSample> sample_of(Ptr<AVFrame> decoded) {
  gst::check_picture_size(decoded->width, decoded->height);
  const bool is_usable = gstreamer_name(decoded->format) != nullptr && decoded->linesize[0] > 0;
  const std::shared_ptr<AVFrame> frame =
      is_usable ? std::move(decoded) : converted(*decoded, nearest_format(*decoded));
  const char* name = gstreamer_name(frame->format);
  const gst::Ptr<GstCaps> caps(gst_caps_new_simple(
      "video/x-raw", "format", G_TYPE_STRING, name, "width", G_TYPE_INT, frame->width, "height",
      G_TYPE_INT, frame->height, "framerate", GST_TYPE_FRACTION, 0, 1, nullptr));
  add_fraction(caps.get(), "pixel-aspect-ratio", frame->sample_aspect_ratio);
  const GstVideoFormatInfo* format = gst_video_format_get_info(gst_video_format_from_string(name));
  if (GST_VIDEO_FORMAT_INFO_IS_YUV(format))
    add_colors(caps.get(), frame->color_range, frame->colorspace, frame->color_trc,
               frame->color_primaries);

  const gst::Ptr<GstBuffer> buffer(gst_buffer_new());
  std::array<gsize, GST_VIDEO_MAX_PLANES> offsets{};
  for (guint plane = 0; plane < format->n_planes; ++plane) {
    const gsize rows = GST_VIDEO_FORMAT_INFO_SCALE_HEIGHT(format, plane, frame->height);
    offsets.at(plane) = gst_buffer_get_size(buffer.get());
    gst_buffer_append_memory(
        buffer.get(),
        gst::wrap(frame->data[plane], rows * frame->linesize[plane], frame).release());
  }
  gst_buffer_add_video_meta_full(buffer.get(), GST_VIDEO_FRAME_FLAG_NONE, format->format,
                                 frame->width, frame->height, format->n_planes, offsets.data(),
                                 frame->linesize);
#ifdef AV_FRAME_FLAG_INTERLACED
  const bool is_interlaced = (frame->flags & AV_FRAME_FLAG_INTERLACED) != 0;
  const bool is_top_first = (frame->flags & AV_FRAME_FLAG_TOP_FIELD_FIRST) != 0;
#else
  const bool is_interlaced = frame->interlaced_frame != 0;
  const bool is_top_first = frame->top_field_first != 0;
#endif
  if (is_interlaced)
    gst_caps_set_simple(caps.get(), "interlace-mode", G_TYPE_STRING, "interleaved", nullptr);
  if (is_top_first) GST_BUFFER_FLAG_SET(buffer.get(), GST_VIDEO_BUFFER_FLAG_TFF);
  return gst::sample_of(buffer, caps.get());
}

std::string loss_of(const AVFrame& frame) {
  const int bits = descriptor_of(frame).comp[0].depth;
  if (bits <= 8 || gstreamer_name(frame.format) != nullptr ||
      av_pix_fmt_desc_get(nearest_format(frame))->comp[0].depth > 8)
    return "";
  return fmt::format("its {}-bit samples are cut to 8", bits);
}

}  // namespace edgepipe::av
