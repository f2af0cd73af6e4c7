#include "stages/support/picture_file.hpp"

#include <unistd.h>

#include "base/text.hpp"
#include "media/av/raw_video.hpp"
#include "media/pictures/picture_decoder.hpp"

namespace edgepipe {

cv::Mat4b read_rgba(const std::filesystem::path& path) {
  if (access(path.c_str(), R_OK) != 0) throw Error(system_message(errno));
  const std::unique_ptr<Device> cpu = open_cpu_device();
  const DecodedPicture picture = PictureDecoder(*cpu).decode(ByteFile(path));
  if (!picture.damage.empty()) throw Error("it is " + picture.damage);
  const av::Ptr<AVFrame> frame = av::converted(*picture.frame, AV_PIX_FMT_RGBA);
  cv::Mat4b rgba =
      cv::Mat(frame->height, frame->width, CV_8UC4, frame->data[0], frame->linesize[0]).clone();
  const auto [mirrors_x, mirrors_y, transposes] = picture.tags.orientation;
  if (mirrors_x) cv::flip(rgba, rgba, 1);
  if (mirrors_y) cv::flip(rgba, rgba, 0);
  return transposes ? cv::Mat4b(rgba.t()) : rgba;
}

}  // namespace edgepipe
