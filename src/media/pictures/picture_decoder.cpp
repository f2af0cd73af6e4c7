#include "media/pictures/picture_decoder.hpp"

#include <map>

#include <fmt/core.h>
#include <libheif/heif.h>
#include <turbojpeg.h>

extern "C" {
#include <libavutil/imgutils.h>
}

#include "base/error.hpp"
#include "base/text.hpp"
#include "media/av/raw_video.hpp"
#include "media/gst/caps.hpp"

namespace edgepipe {
namespace {

[[noreturn]] void refuse_picture(std::string_view cause) {
  throw Error(fmt::format("it is damaged, cut short or not supported ({})", cause));
}

void check_heif(const heif_error& error) {
  if (error.code != heif_error_Ok) refuse_picture(error.message);
}

/// Without a profile, as most programs do it. JPEG stores the inks inverted.
void mix_inks(AVFrame& frame) {
  for (std::ptrdiff_t y = 0; y < frame.height; ++y) {
    std::uint8_t* pixel = frame.data[0] + y * frame.linesize[0];
    for (int x = 0; x < frame.width; ++x, pixel += 4) {
      for (int i = 0; i < 3; ++i)
        pixel[i] = static_cast<std::uint8_t>((pixel[i] * pixel[3] + 127) / 255);
    }
  }
}

/// libheif turns the picture itself, and its Exif only repeats how.
PictureTags heif_tags(const heif_image_handle* image) {
  PictureTags tags;
  if (heif_item_id id = 0;
      heif_image_handle_get_list_of_metadata_block_IDs(image, "Exif", &id, 1) == 1) {
    std::string exif(heif_image_handle_get_metadata_size(image, id), '\0');
    check_heif(heif_image_handle_get_metadata(image, id, exif.data()));
    read_exif(exif, tags);
    tags.orientation = {};
  }
  tags.profile.resize(heif_image_handle_get_raw_color_profile_size(image));
  heif_color_profile_nclx* codes = nullptr;
  if (!tags.profile.empty()) {
    check_heif(heif_image_handle_get_raw_color_profile(image, tags.profile.data()));
  } else if (heif_image_handle_get_nclx_color_profile(image, &codes).code == heif_error_Ok) {
    if (codes->color_primaries > heif_color_primaries_unspecified) {
      tags.profile = profile_of_primaries(
          {codes->color_primary_white_x, codes->color_primary_white_y, codes->color_primary_red_x,
           codes->color_primary_red_y, codes->color_primary_green_x, codes->color_primary_green_y,
           codes->color_primary_blue_x, codes->color_primary_blue_y});
    }
    heif_nclx_color_profile_free(codes);
  }
  return tags;
}

/// As YUV with its tags, for the plan to tone-map. Null unless it is HDR.
av::Ptr<AVFrame> decode_hdr(const heif_image_handle* handle) {
  heif_color_profile_nclx* found = nullptr;
  if (heif_image_handle_get_nclx_color_profile(handle, &found).code != heif_error_Ok)
    return nullptr;
  const std::shared_ptr<heif_color_profile_nclx> codes(found, heif_nclx_color_profile_free);
  const int bits = heif_image_handle_get_luma_bits_per_pixel(handle);
  if (!is_hdr({.transfer = codes->transfer_characteristics}) ||
      (bits != 8 && bits != 10 && bits != 12))
    return nullptr;
  heif_image* decoded = nullptr;
  // Its YUV has a range that depends on libheif's version.
  check_heif(heif_decode_image(handle, &decoded, heif_colorspace_RGB, heif_chroma_444, nullptr));
  const std::shared_ptr<heif_image> image(decoded, heif_image_release);
  const av::Ptr<AVFrame> rgb(av::allocated(av_frame_alloc()));
  rgb->format =
      std::array{AV_PIX_FMT_GBRP, AV_PIX_FMT_GBRP10LE, AV_PIX_FMT_GBRP12LE}.at((bits - 8) / 2);
  rgb->width = heif_image_get_width(decoded, heif_channel_G);
  rgb->height = heif_image_get_height(decoded, heif_channel_G);
  for (int i = 0; const heif_channel channel : {heif_channel_G, heif_channel_B, heif_channel_R}) {
    rgb->data[i] = av::allocated(heif_image_get_plane(decoded, channel, &rgb->linesize[i]));
    ++i;
  }
  av::Ptr<AVFrame> frame = av::converted(*rgb, AV_PIX_FMT_YUV420P10LE);
  frame->color_range = AVCOL_RANGE_MPEG;
  frame->colorspace = AVCOL_SPC_BT470BG;
  frame->color_trc = static_cast<AVColorTransferCharacteristic>(codes->transfer_characteristics);
  frame->color_primaries = static_cast<AVColorPrimaries>(codes->color_primaries);
  return frame;
}

}  // namespace

DecodedPicture PictureDecoder::decode(const ByteFile& file) {
  constexpr std::uint64_t kLargestPictureFile = 2'000'000'000;
  if (kind_of_picture(file.text(0, 12)) == PictureKind::unknown)
    throw Error("it is not a picture that can be decoded");
  if (file.size() > kLargestPictureFile)
    throw Error(fmt::format("it is larger than {}, the limit for a picture",
                            byte_size(kLargestPictureFile)));
  return decode(file.text(0, file.size()));
}

DecodedPicture PictureDecoder::decode(const std::string& bytes) {
  DecodedPicture picture{.tags = tags_of_picture(bytes)};
  const PictureKind kind = kind_of_picture(bytes);
  if (kind == PictureKind::jpeg && !is_whole_jpeg(bytes)) picture.damage = "cut short";
  // FFmpeg gives an empty picture for most of them.
  if (kind == PictureKind::tiff && picture.tags.is_tiff_of_jpeg)
    throw Error(
        "it is a TIFF with JPEG inside, which is not supported; save it with another compression");
  if (kind == PictureKind::heif) {
    decode_heif(bytes, picture);
  } else if (kind != PictureKind::jpeg || !decode_jpeg(bytes, picture)) {
    decode_by_libav(bytes, picture);
  }
  convert_to_srgb(picture);
  return picture;
}

/// Returns false for the rare kinds that only FFmpeg reads, such as those of 12 bits.
bool PictureDecoder::decode_jpeg(const std::string& bytes, DecodedPicture& picture) {
  static const std::map<int, AVPixelFormat> kPlanar{{TJSAMP_420, AV_PIX_FMT_YUVJ420P},
                                                    {TJSAMP_422, AV_PIX_FMT_YUVJ422P},
                                                    {TJSAMP_444, AV_PIX_FMT_YUVJ444P},
                                                    {TJSAMP_GRAY, AV_PIX_FMT_GRAY8}};
  const std::unique_ptr<void, decltype(&tjDestroy)> jpeg(av::allocated(tjInitDecompress()),
                                                         tjDestroy);
  const auto* data = reinterpret_cast<const std::uint8_t*>(bytes.data());
  int width = 0;
  int height = 0;
  int sampling = -1;
  int space = -1;
  tjDecompressHeader3(jpeg.get(), data, bytes.size(), &width, &height, &sampling, &space);
  if (sampling < 0 || space < 0) return false;
  const bool has_inks = space == TJCS_CMYK || space == TJCS_YCCK;
  const bool stays_planar =
      space == TJCS_GRAY ||
      (space == TJCS_YCbCr && kPlanar.contains(sampling) && !profile_of(picture, 3).matters());
  const AVPixelFormat packed = has_inks ? AV_PIX_FMT_RGB0 : AV_PIX_FMT_RGB24;
  picture.decoder = "libjpeg-turbo";
  picture.frame = av::new_frame(pool_, stays_planar ? kPlanar.at(sampling) : packed, width, height);
  AVFrame& frame = *picture.frame;
  frame.color_range = AVCOL_RANGE_JPEG;
  frame.colorspace = AVCOL_SPC_BT470BG;
  constexpr int kFlags = TJFLAG_ACCURATEDCT | TJFLAG_LIMITSCANS;
  const int result =
      stays_planar
          ? tjDecompressToYUVPlanes(jpeg.get(), data, bytes.size(), frame.data, width,
                                    frame.linesize, height, kFlags)
          : tjDecompress2(jpeg.get(), data, bytes.size(), frame.data[0], width, frame.linesize[0],
                          height, has_inks ? TJPF_CMYK : TJPF_RGB, kFlags);
  const std::string_view complaint = result < 0 ? tjGetErrorStr2(jpeg.get()) : "";
  if (result < 0 && tjGetErrorCode(jpeg.get()) == TJERR_FATAL) refuse_picture(complaint);
  // Many cameras pad their files, which it calls corrupt too.
  if (picture.damage.empty() && complaint.starts_with("Corrupt") &&
      complaint.find("extraneous") == std::string_view::npos)
    picture.damage = "damaged";
  if (!has_inks) return true;
  const ColorProfile& profile = profile_of(picture, 4);
  profile.is_usable() ? profile.convert(frame) : mix_inks(frame);
  picture.tags.profile.clear();
  return true;
}

void PictureDecoder::decode_heif(const std::string& bytes, DecodedPicture& picture) {
  const std::shared_ptr<heif_context> file(heif_context_alloc(), heif_context_free);
  check_heif(
      heif_context_read_from_memory_without_copy(file.get(), bytes.data(), bytes.size(), nullptr));
  heif_image_handle* primary = nullptr;
  check_heif(heif_context_get_primary_image_handle(file.get(), &primary));
  const std::shared_ptr<heif_image_handle> handle(primary, heif_image_handle_release);
  gst::check_picture_size(heif_image_handle_get_width(primary),
                          heif_image_handle_get_height(primary));
  picture.tags = heif_tags(primary);
  picture.decoder = "libheif";
  picture.frame = decode_hdr(primary);
  if (picture.frame) return picture.tags.profile.clear();
  if (const int bits = heif_image_handle_get_luma_bits_per_pixel(primary); bits > 8)
    picture.caveats.push_back(fmt::format("its {}-bit samples are cut to 8", bits));

  const std::shared_ptr<heif_decoding_options> options(heif_decoding_options_alloc(),
                                                       heif_decoding_options_free);
  options->convert_hdr_to_8bit = 1;
  const bool has_alpha = heif_image_handle_has_alpha_channel(primary) != 0;
  heif_image* decoded = nullptr;
  check_heif(heif_decode_image(
      primary, &decoded, heif_colorspace_RGB,
      has_alpha ? heif_chroma_interleaved_RGBA : heif_chroma_interleaved_RGB, options.get()));
  const std::shared_ptr<heif_image> image(decoded, heif_image_release);
  int stride = 0;
  const std::uint8_t* pixels =
      heif_image_get_plane_readonly(decoded, heif_channel_interleaved, &stride);
  picture.frame = av::new_frame(pool_, has_alpha ? AV_PIX_FMT_RGBA : AV_PIX_FMT_RGB24,
                                heif_image_get_width(decoded, heif_channel_interleaved),
                                heif_image_get_height(decoded, heif_channel_interleaved));
  const AVFrame& frame = *picture.frame;
  av_image_copy_plane(frame.data[0], frame.linesize[0], pixels, stride,
                      frame.width * (has_alpha ? 4 : 3), frame.height);
}

void PictureDecoder::decode_by_libav(const std::string& bytes, DecodedPicture& picture) {
  static const std::map<PictureKind, AVCodecID> kCodecs{{PictureKind::jpeg, AV_CODEC_ID_MJPEG},
                                                        {PictureKind::png, AV_CODEC_ID_PNG},
                                                        {PictureKind::bmp, AV_CODEC_ID_BMP},
                                                        {PictureKind::tiff, AV_CODEC_ID_TIFF},
                                                        {PictureKind::webp, AV_CODEC_ID_WEBP}};
  const av::Ptr<AVCodecParameters> codec(av::allocated(avcodec_parameters_alloc()));
  codec->codec_type = AVMEDIA_TYPE_VIDEO;
  codec->codec_id = kCodecs.at(kind_of_picture(bytes));
  const av::Ptr<AVCodecContext> decoder = av::open_video_decoder(*codec, pool_, /*threads=*/1);
  const av::Ptr<AVPacket> packet(av::allocated(av_packet_alloc()));
  packet->data = reinterpret_cast<std::uint8_t*>(const_cast<char*>(bytes.data()));  // It is copied.
  packet->size = static_cast<int>(bytes.size());
  picture.decoder = fmt::format("FFmpeg's {}", decoder->codec->name);
  picture.frame.reset(av::allocated(av_frame_alloc()));
  if (avcodec_send_packet(decoder.get(), packet.get()) < 0 ||
      avcodec_receive_frame(decoder.get(), picture.frame.get()) < 0) {
    if (decoder->width > 0) gst::check_picture_size(decoder->width, decoder->height);
    if (codec->codec_id == AV_CODEC_ID_WEBP && bytes.find("ANMF") != std::string::npos)
      throw Error("it is an animated WebP, which FFmpeg cannot read; save it as a GIF or a video");
    refuse_picture(picture.decoder + " decoder has failed");
  }
  if (const AVFrameSideData* icc =
          av_frame_get_side_data(picture.frame.get(), AV_FRAME_DATA_ICC_PROFILE))
    picture.tags.profile = av::bytes_at(icc->data, icc->size);
  if (std::string loss = av::loss_of(*picture.frame); !loss.empty())
    picture.caveats.push_back(std::move(loss));
}

void PictureDecoder::convert_to_srgb(DecodedPicture& picture) {
  AVPixelFormat format = av::nearest_format(*picture.frame);
  // Such gray is usually measured, and must keep its values.
  if (format == AV_PIX_FMT_GRAY16LE) return;
  const ColorProfile& profile = profile_of(picture, format == AV_PIX_FMT_GRAY8 ? 1 : 3);
  if (!profile.matters()) return;
  if (format != AV_PIX_FMT_RGBA && format != AV_PIX_FMT_GRAY8) format = AV_PIX_FMT_RGB24;
  if (picture.frame->format != format) picture.frame = av::converted(*picture.frame, format);
  profile.convert(*picture.frame);
}

const ColorProfile& PictureDecoder::profile_of(DecodedPicture& picture, int colors) {
  if (std::pair key(picture.tags.profile, colors); key != profile_key_) {
    profile_ = ColorProfile(key.first, colors);
    profile_key_ = std::move(key);
  }
  if (!picture.tags.profile.empty() && !profile_.is_usable())
    picture.caveats.emplace_back("its colour profile cannot be used, and is left out");
  return profile_;
}

}  // namespace edgepipe
