#include <fmt/core.h>

#include "base/error.hpp"
#include "media/files/container.hpp"
#include "media/sources/feed.hpp"

namespace edgepipe {

std::unique_ptr<Feed> add_file_feed(const FeedSite& site) {
  const std::filesystem::path& file = site.spec.path;
  if (site.spec.is_sequence) {
    if (auto pictures = add_picture_feed(site)) return pictures;
    throw Error("its first file is not a picture that can be decoded");
  }
  if (auto y4m = add_y4m_feed(site)) return y4m;
  // A stream of JPEGs starts as a single one does.
  const std::string start = ByteFile(file).text(0, 4);
  if (has_picture_extension(file) || start == "\x89PNG") {
    if (auto picture = add_picture_feed(site)) return picture;
  }
  // GStreamer (as of 1.22) opens it, and then stalls.
  if (start == "GIF8") throw Error("GIF is not supported; convert it to MP4 or PNG");

  const Container container(file);
  const auto explain = [cut = container.is_cut_short](const gst::ErrorReport& report) {
    return fmt::format("it is {} ({})", cut ? "cut short" : "damaged, cut short or not supported",
                       report.error->message);
  };
  return add_decoder_feed(site, container.add_reader(site.pipeline), explain, &container);
}

}  // namespace edgepipe
