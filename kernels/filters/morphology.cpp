#include "kernels/filters/morphology.hpp"

#include <opencv2/imgproc.hpp>

#include "kernels/cpu/for_each_job.hpp"
#include "kernels/filters/cpu/morphology.hpp"

namespace edgepipe::kernels {

Element::Element(ElementShape shape, int size) {
  constexpr cv::MorphShapes kShapes[] = {cv::MORPH_RECT, cv::MORPH_ELLIPSE, cv::MORPH_CROSS};
  const cv::Mat mask = cv::getStructuringElement(kShapes[static_cast<int>(shape)], {size, size});
  for (int y = 0; y < size; ++y) reaches.push_back(cv::countNonZero(mask.row(y)) / 2);
}

void extreme(const Stream& stream, const PlaneJobs& jobs, const Element& element, Extreme wanted) {
  if (stream.launch([&] { cuda::extreme(stream, jobs, element, wanted); })) return;
  cpu::for_each_job(jobs, [&](const ConstPlane& source, const Plane& target) {
    cpu::extreme(source, target, element, wanted);
  });
}

}  // namespace edgepipe::kernels
