#include <fstream>

#include <fmt/core.h>

#include "base/error.hpp"
#include "media/feed.hpp"

namespace edgepipe {
namespace {

/// GStreamer (as of 1.22) opens these, and then stalls on the one and garbles the other.
void refuse_misread_kinds(const std::filesystem::path& file) {
  constexpr std::size_t kPngDepthAt = 24;  // Its colour type follows.
  std::string start(kPngDepthAt + 2, '\0');
  std::ifstream(file, std::ios::binary)
      .read(start.data(), static_cast<std::streamsize>(start.size()));
  if (start.starts_with("GIF8")) throw Error("GIF is not supported; convert it to MP4 or PNG");
  if (start.starts_with("\x89PNG") && start.substr(kPngDepthAt) == "\x10\x02") {
    throw Error("16-bit RGB PNG is not supported; save it with 8 bits");
  }
}

}  // namespace

std::unique_ptr<Feed> add_file_feed(const FeedSite& site) {
  const std::filesystem::path& file = site.spec.path;
  if (auto y4m = add_y4m_feed(site.pipeline, site.intake.entry(), file, site.context.device)) {
    return y4m;
  }
  refuse_misread_kinds(file);
  GstElement* reader = site.pipeline.add({"filesrc", gst::kCore});
  g_object_set(reader, "location", file.c_str(), nullptr);
  return add_decoder_feed(site, reader, [](const gst::ErrorReport& report) {
    return fmt::format("it is damaged, cut short or not supported ({})", report.error->message);
  });
}

}  // namespace edgepipe
