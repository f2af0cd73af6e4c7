#include "kernels/color/grade.hpp"

#include <vector>

#include "kernels/color/cpu/color.hpp"
#include "kernels/color/grade_patches.hpp"
#include "kernels/for_each_patch.hpp"

namespace edgepipe::kernels {
namespace {

template <typename Change>
void grade_row(Change change, int width, std::uint8_t* __restrict rgba) {
  for (int x = 0; x < width; ++x, rgba += 4) {
    int rgb[] = {rgba[0], rgba[1], rgba[2]};
    change_color(change, rgb);
    for (int c = 0; c < 3; ++c) rgba[c] = static_cast<std::uint8_t>(rgb[c]);
  }
}

/// By way of a few rows of RGBA, since the conversions vectorise only in loops of their own.
template <typename Change>
void grade_on_cpu(const GradeNv12<Change>& grade) {
  static constexpr int kPairsOfRows = 2;
  const auto part = [](const auto& picture, int pair) {
    auto [luma, chroma] = picture;
    luma.data = luma.row(2 * pair);
    luma.height = smaller(2 * kPairsOfRows, luma.height - 2 * pair);
    chroma.data = chroma.row(pair);
    chroma.height = divide_up(luma.height, 2);
    return Nv12<decltype(luma)>{luma, chroma};
  };
  const int width = grade.target.luma.width;
  const auto strip = [&](int begin, int end) {
    std::vector<std::uint8_t> memory(2 * kPairsOfRows * 4 * width);
    for (int pair = begin * kPairsOfRows; pair < end * kPairsOfRows; pair += kPairsOfRows) {
      const Nv12<Plane> target = part(grade.target, pair);
      const Plane rgba{{width, target.luma.height, 4}, memory.data(), 4 * width};
      cpu::nv12_to_rgb(part(grade.source, pair), rgba, grade.to_rgb, grade.black);
      grade_row(grade.change, width * rgba.height, rgba.data);
      cpu::rgb_to_nv12(rgba, target, grade.to_yuv);
    }
  };
  cpu::vectorised_rows(divide_up(grade.target.chroma.height, kPairsOfRows), strip,
                       cpu::kStripRows / (2 * kPairsOfRows));
}

template <typename Change>
void grade_by(const Stream& stream, std::span<const ConstPlane> source,
              std::span<const Plane> target, YuvEncoding encoding, const Change& change) {
  if (target.size() == 1)
    return for_each_patch(stream, target[0], GradeRgba<Change>{source[0], target[0], change});
  const GradeNv12<Change> grade{{},
                                {source[0], source[1]},
                                {target[0], target[1]},
                                ColorTransform::yuv_to_rgb(encoding),
                                ColorTransform::rgb_to_yuv(encoding),
                                luma_range(encoding.range).black,
                                change};
  if (stream.launch([&] { cuda::for_each_patch(stream, target[0], grade); })) return;
  grade_on_cpu(grade);
}

}  // namespace

void grade(const Stream& stream, std::span<const ConstPlane> source, std::span<const Plane> target,
           YuvEncoding encoding, const Curves* curves) {
  grade_by(stream, source, target, encoding, curves);
}

void grade(const Stream& stream, std::span<const ConstPlane> source, std::span<const Plane> target,
           YuvEncoding encoding, const Cube& cube) {
  grade_by(stream, source, target, encoding, cube);
}

void gray_world_curves(const Stream& stream, const ConstPlane& thumbnail, Curves* curves) {
  for_each_patch(stream, {256, 3}, GrayWorld{thumbnail, curves});
}

}  // namespace edgepipe::kernels
