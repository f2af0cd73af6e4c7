#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavcodec/bsf.h>
#include <libavformat/avformat.h>
#include <libswresample/swresample.h>
#include <libswscale/swscale.h>
}

#include "base/time.hpp"
#include "media/gst/ptr.hpp"

/// FFmpeg's libraries, from 4.4 on. Between our own classes, packets and frames count nanoseconds.
namespace edgepipe::av {

inline constexpr AVRational kNanosecond{1, std::nano::den};

struct Release {
  void operator()(AVFormatContext* context) const {
    context->iformat != nullptr ? avformat_close_input(&context) : avformat_free_context(context);
  }
  void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
  void operator()(AVCodecParameters* codec) const { avcodec_parameters_free(&codec); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
  void operator()(AVBSFContext* filter) const { av_bsf_free(&filter); }
  void operator()(SwrContext* resampler) const { swr_free(&resampler); }
  void operator()(SwsContext* scaler) const { sws_freeContext(scaler); }
  void operator()(AVIOContext* io) const {
    av_freep(static_cast<void*>(&io->buffer));
    avio_context_free(&io);
  }
};

template <typename Object>
using Ptr = std::unique_ptr<Object, Release>;

/// Throws if an allocation has failed.
template <typename Object>
Object* allocated(Object* object) {
  if (object == nullptr) throw std::bad_alloc();
  return object;
}

/// Returns the result, or throws an `Error` with its meaning if it is negative.
int check(int result);

/// Keeps the libraries' lines off standard error, where they would bypass our log.
void silence();

/// A copy, since FFmpeg reads past the end of its packets.
Ptr<AVPacket> packet_of(GstBuffer* buffer);

/// Throws if there is none. `prepare` may change its settings before it is opened.
Ptr<AVCodecContext> open_decoder(const AVCodecParameters& codec,
                                 const std::function<void(AVCodecContext&)>& prepare = {});

Ptr<AVBSFContext> open_filter(const char* name, AVCodecID codec);

/// For a filter that gives one packet for each, and may find the codec's headers in it.
void apply(AVBSFContext& filter, AVPacket& packet, AVCodecParameters& codec);

void set_extradata(AVCodecParameters& codec, std::string_view bytes);

/// The codec's headers, if they change with this packet.
std::string_view new_extradata(const AVPacket& packet);

inline std::string_view bytes_at(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

inline std::optional<Duration> valid(std::int64_t time) {
  return time == AV_NOPTS_VALUE ? std::nullopt : std::optional(Duration(time));
}

/// When it is shown, or else when it is decoded.
inline std::optional<Duration> time_of(const AVPacket& packet) {
  return valid(packet.pts != AV_NOPTS_VALUE ? packet.pts : packet.dts);
}

/// The silence that the encoder has put before the sound.
inline Duration padding_of(const AVCodecParameters& sound) {
  return Duration(av_rescale(sound.initial_padding, std::nano::den, sound.sample_rate));
}

/// Empty if there is no such tag.
inline std::string tag(const AVDictionary* tags, const char* name) {
  const AVDictionaryEntry* found = av_dict_get(tags, name, nullptr, 0);
  return found != nullptr ? found->value : "";
}

// Frames and codecs have the same fields for their channels, which FFmpeg 5.1 has replaced.
#if LIBAVCODEC_VERSION_INT < AV_VERSION_INT(59, 24, 100)
int channels_of(const auto& sound) { return sound.channels; }
bool has_layout(const auto& sound) { return sound.channel_layout != 0; }
void set_usual_layout(auto& sound, int channels) {
  sound.channels = channels;
  sound.channel_layout = av_get_default_channel_layout(channels);
}
#else
int channels_of(const auto& sound) { return sound.ch_layout.nb_channels; }
bool has_layout(const auto& sound) { return sound.ch_layout.order != AV_CHANNEL_ORDER_UNSPEC; }
void set_usual_layout(auto& sound, int channels) {
  av_channel_layout_default(&sound.ch_layout, channels);
}
#endif

}  // namespace edgepipe::av
