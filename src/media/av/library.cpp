#include "media/av/library.hpp"

#include <algorithm>
#include <array>
#include <mutex>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "media/context.hpp"

std::string edgepipe::ffmpeg_version() { return av_version_info(); }

namespace edgepipe::av {

int check(int result) {
  if (result >= 0) return result;
  if (result == AVERROR(ENOSPC)) throw Error(kDiskIsFull);
  if (result == AVERROR_EXIT) throw Error("it was stopped");
  std::array<char, AV_ERROR_MAX_STRING_SIZE> meaning{};
  av_strerror(result, meaning.data(), meaning.size());
  throw Error(meaning.data());
}

void silence() {
  static std::once_flag first;
  std::call_once(first, av_log_set_level, AV_LOG_QUIET);
}

Ptr<AVPacket> packet_of(GstBuffer* buffer) {
  Ptr<AVPacket> packet(allocated(av_packet_alloc()));
  check(av_new_packet(packet.get(), static_cast<int>(gst_buffer_get_size(buffer))));
  gst_buffer_extract(buffer, 0, packet->data, packet->size);
  return packet;
}

Ptr<AVCodecContext> open_decoder(const AVCodecParameters& codec,
                                 const std::function<void(AVCodecContext&)>& prepare) {
  silence();
  const AVCodec* found = avcodec_find_decoder(codec.codec_id);
  if (codec.codec_id == AV_CODEC_ID_NONE) throw Error("FFmpeg does not know its codec");
  if (found == nullptr)
    throw Error(fmt::format("FFmpeg has no decoder for {}", avcodec_get_name(codec.codec_id)));
  Ptr<AVCodecContext> decoder(allocated(avcodec_alloc_context3(found)));
  check(avcodec_parameters_to_context(decoder.get(), &codec));
  decoder->pkt_timebase = kNanosecond;
  if (prepare) prepare(*decoder);
  check(avcodec_open2(decoder.get(), found, nullptr));
  return decoder;
}

Ptr<AVBSFContext> open_filter(const char* name, AVCodecID codec) {
  AVBSFContext* made = nullptr;
  check(av_bsf_alloc(av_bsf_get_by_name(name), &made));
  Ptr<AVBSFContext> filter(made);
  filter->par_in->codec_id = codec;
  check(av_bsf_init(made));
  return filter;
}

void apply(AVBSFContext& filter, AVPacket& packet, AVCodecParameters& codec) {
  check(av_bsf_send_packet(&filter, &packet));
  check(av_bsf_receive_packet(&filter, &packet));
  set_extradata(codec, new_extradata(packet));
}

void set_extradata(AVCodecParameters& codec, std::string_view bytes) {
  if (bytes.empty()) return;
  av_freep(static_cast<void*>(&codec.extradata));
  codec.extradata = static_cast<std::uint8_t*>(
      allocated(av_mallocz(bytes.size() + AV_INPUT_BUFFER_PADDING_SIZE)));
  codec.extradata_size = static_cast<int>(bytes.size());
  std::ranges::copy(bytes, codec.extradata);
}

std::string_view new_extradata(const AVPacket& packet) {
  decltype(AVPacketSideData::size) size = 0;
  const std::uint8_t* data = av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, &size);
  return bytes_at(data, size);
}

}  // namespace edgepipe::av
