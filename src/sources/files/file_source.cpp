#include <cerrno>

#include <unistd.h>

#include "base/error.hpp"
#include "base/numbered_name.hpp"
#include "base/text.hpp"
#include "media/av/streams.hpp"
#include "media/gst/caps.hpp"
#include "sources/files/video_bin.hpp"
#include "sources/source.hpp"

namespace edgepipe {
namespace {

std::unique_ptr<SourceSettings> configure_file(const SourceEntry& entry, SourceSpec& spec) {
  spec.path = entry.uri.is_standard_stream() ? "/dev/stdin" : entry.uri.path(entry.folder);
  std::error_code ignored;
  spec.is_sequence = entry.purpose != Purpose::batch && has_picture_extension(spec.path) &&
                     NumberedName::parse(spec.path) && !std::filesystem::exists(spec.path, ignored);
  spec.excerpt_start = entry.arguments.find_duration("start");
  if (const std::optional fps = entry.arguments.find<double>("fps"))
    spec.file_rate = as_frame_rate(*fps);
  auto settings = std::make_unique<FileSettings>();
  settings->auto_rotate = entry.arguments.get<bool>("auto_rotate");
  spec.ignores_rotation = !settings->auto_rotate;
  settings->keep_location = entry.arguments.find<bool>("keep_location");
  return settings;
}

const SourceRegistration kFileSource({
    .rank = 0,
    .schemes = {},
    .parameters =
        {kRealtimeKey,
         kLoopKey,
         kDecoderKey,
         {"start", Quantity::seconds(0, kLongestExcerpt), {}, "Leaves out what comes before."},
         {"fps", Number{0.001, 1000}, {}, "Shows the frames at this rate, whatever their times."},
         {"auto_rotate", Flag{}, true, "Applies its rotation or mirror tag."},
         {"keep_location",
          Flag{},
          {},
          "Copies where it was recorded. Unset, that is dropped with a warning."}},
    .configure = configure_file,
    .is_file = true,
});

}  // namespace

bool has_picture_extension(const std::filesystem::path& file) {
  return contains(
      {".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp", ".heic", ".heif", ".avif"},
      lower_case(file.extension().string()));
}

void check_input_file(const SourceSpec& spec) {
  const std::filesystem::path& path = spec.path;
  const auto refuse = [&](const std::string& cause) {
    throw UsageError(cannot_read(spec.label(), cause));
  };
  if (spec.is_sequence && spec.files().empty())
    refuse("no file has such a name, with a number in it");
  if (path == "/dev/stdin" && isatty(STDIN_FILENO) != 0)
    refuse("it is a terminal; pipe Y4M into it");
  if (spec.is_sequence || spec.is_pipe()) return;
  if (access(path.c_str(), R_OK) != 0) refuse(system_message(errno));
  if (std::filesystem::is_directory(path))
    refuse("it is a folder; name a video or a picture, or use 'edgepipe batch'");
  if (!std::filesystem::is_regular_file(path))
    refuse("it is a device or a pipe, not a file; a pipe's name must end in .y4m");
  if (std::filesystem::is_empty(path)) refuse("the file is empty");
}

void FileSettings::check(const SourceSpec& spec) const { check_input_file(spec); }

std::unique_ptr<SourceBin> FileSettings::add_bin(const BinContext& context) const {
  if (!context.spec.is_sequence) {
    if (auto y4m = add_y4m_bin(context)) return y4m;
  }
  if (auto pictures = add_picture_bin(context, *this)) return pictures;
  auto demuxer =
      std::make_unique<Demuxer>(context.spec.path, AVMEDIA_TYPE_VIDEO, 0, context.closing);
  if (!context.spec.is_decoded) return add_undecoded_video_bin(context, *this, std::move(demuxer));
  const gst::Ptr<GstCaps> caps = av::caps_of(demuxer->track());
  if (caps && (gst::media_type(caps.get()).starts_with("video/x-h26") ||
               context.decoders.has_hardware_for(caps.get())))
    return add_gstreamer_video_bin(context, *this, std::move(demuxer));
  if (context.spec.decoder == CodecChoice::hardware) throw Error(kNoHardwareDecoder);
  return add_libav_video_bin(context, *this, std::move(demuxer));
}

}  // namespace edgepipe
