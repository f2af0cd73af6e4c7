#include <opencv2/imgproc.hpp>

#include "kernels/cpu/as_mat.hpp"
#include "stages/support/conversion.hpp"
#include "stages/support/luma.hpp"
#include "stages/support/stage.hpp"

namespace edgepipe {
namespace {

Objects find_blobs(const ConstPlane& mask, double min_area) {
  cv::Mat labels;
  cv::Mat1i boxes;
  cv::Mat1d centres;
  cv::connectedComponentsWithStats(kernels::cpu::as_mat(mask), labels, boxes, centres);
  const double width = mask.width;
  const double height = mask.height;
  Objects blobs;
  for (int label = 1; label < boxes.rows; ++label) {
    const double area = boxes(label, cv::CC_STAT_AREA) / (width * height);
    if (area < min_area) continue;
    const int left = boxes(label, cv::CC_STAT_LEFT);
    const int top = boxes(label, cv::CC_STAT_TOP);
    blobs.push_back(
        {.score = 1,
         .bounds = {left / width, top / height, (left + boxes(label, cv::CC_STAT_WIDTH)) / width,
                    (top + boxes(label, cv::CC_STAT_HEIGHT)) / height},
         .label = "blob",
         .blob =
             Blob{area, (centres(label, 0) + 0.5) / width, (centres(label, 1) + 0.5) / height}});
  }
  // OpenCV's order depends on its version and its threads.
  std::ranges::sort(blobs, {}, [](const Object& object) {
    const auto [area, x, y] = object.blob.value_or(Blob{});
    return std::tuple(-area, y, x);
  });
  if (blobs.size() > kMostObjects) blobs.resize(kMostObjects);
  return blobs;
}

Stage configure_blobs(const Arguments& arguments) {
  return [min_area = arguments.get<double>("min_area")](Recipe& recipe, const Picture& input) {
    const BufferId bright = add_table(recipe, [](int level) { return level >= 128 ? 255 : 0; });
    recipe.add_result(map_plane(recipe, with_luma_plane(recipe, input).planes[0], bright, "mask"),
                      [min_area](const ConstPlane& mask) { return find_blobs(mask, min_area); });
    return input;
  };
}

const StageRegistration kBlobsStage({
    .name = "blobs",
    .summary = "Gives a mask's connected areas as objects, and passes the picture on.",
    .details =
        "So a threshold can feed track, count and zone. A blob is pixels of 128 or more that "
        "touch at a side or a corner. Its class is blob, and it has an area and a center, in "
        "fractions of the picture. The largest come first, up to 1000. The CPU finds them.",
    .example = "min_area: 0.002",
    .parameters = {{"min_area", Number{0, 1}, 0.0005,
                    "The share of the picture that one must cover."}},
    .configure = configure_blobs,
    .keeps_places = true,
    .gives = Gives::objects,
});

}  // namespace
}  // namespace edgepipe
