// The CPU's own loops, against the operations that a GPU runs, plain sums or OpenCV. The sizes
// reach past a vector, a piece of a row and a strip.

#include <array>
#include <cmath>

#include <gtest/gtest.h>
#include <opencv2/imgproc.hpp>

#include "kernels/color/color_patches.hpp"
#include "kernels/composition/mix_patches.hpp"
#include "kernels/composition/paint_patches.hpp"
#include "kernels/filters/bilateral.hpp"
#include "kernels/filters/convolve.hpp"
#include "kernels/filters/morphology.hpp"
#include "kernels/for_each_patch.hpp"
#include "kernels/geometry/remap_patches.hpp"
#include "kernels/geometry/reorient.hpp"
#include "kernels/geometry/resize.hpp"
#include "kernels/geometry/resize_area.hpp"
#include "kernels/tones/clahe_patches.hpp"
#include "kernels/tones/lookup.hpp"
#include "tests/support/image.hpp"

namespace edgepipe::kernels {
namespace {

using test::max_difference;
using test::noise;
using test::shape_of;
using test::view_of;

constexpr std::array<PlaneShape, 6> kSizes{{{1, 1}, {1, 9}, {2, 3}, {33, 134}, {64, 8}, {547, 5}}};

std::vector<cv::Mat> pictures(std::initializer_list<int> channel_counts = {1, 2, 4}) {
  std::vector<cv::Mat> all;
  for (const int channels : channel_counts) {
    for (const PlaneShape& size : kSizes) all.push_back(noise({size.width, size.height, channels}));
  }
  return all;
}

testing::Message about(const cv::Mat& picture) {
  return testing::Message() << picture.size() << " of " << picture.channels();
}

template <typename Kernel, typename... Settings>
cv::Mat made_by(Kernel kernel, const cv::Mat& source, const PlaneShape& shape,
                const Settings&... settings) {
  cv::Mat target = noise(shape, 7);
  kernel(Stream{}, PlaneJobs(view_of(source), view_of(target)), settings...);
  return target;
}

template <typename Settings>
PerPlane<Settings> for_both(const Settings& settings) {
  return {settings, settings};
}

template <template <int> typename Operation, typename Settings>
void by_patches(const Stream& /*stream*/, const PlaneJobs& jobs,
                const PerPlane<Settings>& settings) {
  cpu::patch_planes<Operation>(jobs, settings);
}

template <template <int> typename Operation, typename Kernel, typename Settings>
void expect_as_patches(Kernel kernel, const cv::Mat& source, const PlaneShape& shape,
                       const Settings& settings) {
  EXPECT_EQ(
      max_difference(made_by(kernel, source, shape, for_both(settings)),
                     made_by(by_patches<Operation, Settings>, source, shape, for_both(settings))),
      0)
      << about(source) << " to " << shape.width << "x" << shape.height;
}

/// `sample(pixel, c)` makes each, where `pixel(dx, dy)` is a neighbour in a reflected border.
template <typename Sample>
cv::Mat by_neighbours(const cv::Mat& source, const Sample& sample) {
  constexpr int kBorder = 7;
  cv::Mat padded;
  cv::copyMakeBorder(source, padded, kBorder, kBorder, kBorder, kBorder, cv::BORDER_REFLECT_101);
  cv::Mat target(source.size(), source.type());
  for (int y = 0; y < source.rows; ++y) {
    for (int x = 0; x < source.cols; ++x) {
      const auto pixel = [&](int dx, int dy) {
        return padded.ptr(y + dy + kBorder, x + dx + kBorder);
      };
      for (int c = 0; c < source.channels(); ++c)
        target.ptr(y, x)[c] = cv::saturate_cast<std::uint8_t>(sample(pixel, c));
    }
  }
  return target;
}

/// On x86-64, the parameter chooses between the two builds of each loop.
class CpuLoops : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override { cv::setUseOptimized(GetParam()); }
  void TearDown() override { cv::setUseOptimized(true); }

  cv::RNG random{1};
};

TEST_P(CpuLoops, Bilateral) {
  const Nearness nearness(5, 2);
  const Likeness likeness(90);
  for (const cv::Mat& source : pictures()) {
    const cv::Mat expected = by_neighbours(source, [&](const auto& pixel, int c) {
      float weights = 0;
      float sum = 0;
      for (int tap = 0; tap < 25; ++tap) {
        const std::uint8_t* other = pixel(tap % 5 - 2, tap / 5 - 2);
        int difference = 0;
        for (int i = 0; i < std::min(source.channels(), 3); ++i)
          difference += std::abs(other[i] - pixel(0, 0)[i]);
        const float weight = likeness.weights[difference] * nearness.weights[tap];
        weights += weight;
        sum += weight * static_cast<float>(other[c]);
      }
      return sum / weights;
    });
    EXPECT_EQ(
        max_difference(made_by(bilateral, source, shape_of(source), nearness, &likeness), expected),
        0)
        << about(source);
  }
}

TEST_P(CpuLoops, Convolve) {
  // The sums of the first just fit 16 bits, and those of the second just do not.
  const std::vector<Convolution> convolutions{
      Convolution({{-100, 0, 1}, {0, 150, 0}, {0, 0, 6}}, 130),
      Convolution({{-100, 0, 1}, {0, 150, 0}, {0, 0, 7}}, 130),
      Convolution({{-1, 2, 1}, {-3, 6, 3}, {2, -4, -2}}, 9),
      Convolution({{0.1 / 3, 0.3, -0.1, 0.07, 0.2}, {0.1, 0, 0.11, 0.4, -0.2}, {0.1, 0, 0, 0, 0}}),
      Convolution({{1e6, -1e6, 1e-3}}, 1e-3),
      Convolution({{0, 0, 0}})};
  for (const Convolution& kernel : convolutions) {
    for (const cv::Mat& picture : pictures({2})) {
      for (const cv::Mat& source : {picture, cv::Mat(picture > 127)}) {
        const cv::Mat expected = by_neighbours(source, [&](const auto& pixel, int c) {
          float sum = 0;
          for (int tap = 0; tap < std::ssize(kernel.taps); ++tap) {
            const std::uint8_t* other = pixel(tap % kernel.width - kernel.width / 2,
                                              tap / kernel.width - kernel.height / 2);
            sum += kernel.taps[tap] * static_cast<float>(other[c]);
          }
          return std::clamp(sum * kernel.rescale.scale, 0.F, 255.F);
        });
        EXPECT_EQ(
            max_difference(made_by(convolve, source, shape_of(source), for_both(kernel)), expected),
            0)
            << about(source) << ", first tap " << kernel.taps[0];
      }
    }
  }
}

TEST_P(CpuLoops, Morphology) {
  for (const auto& [shape, code] : {std::pair{ElementShape::rectangle, cv::MORPH_RECT},
                                    {ElementShape::ellipse, cv::MORPH_ELLIPSE},
                                    {ElementShape::cross, cv::MORPH_CROSS}}) {
    for (int size = 1; size <= kMaxElementSize; size += 2) {
      for (const cv::Mat& source : pictures({1, 4})) {
        const bool erodes = random.uniform(0, 2) == 0;
        cv::Mat expected;
        cv::morphologyEx(source, expected, erodes ? cv::MORPH_ERODE : cv::MORPH_DILATE,
                         cv::getStructuringElement(code, {size, size}));
        const cv::Mat actual = made_by(extreme, source, shape_of(source), Element(shape, size),
                                       erodes ? Extreme::lowest : Extreme::highest);
        EXPECT_EQ(max_difference(actual, expected), 0) << about(source) << ", size " << size;
      }
    }
  }
}

TEST_P(CpuLoops, Reorient) {
  for (const cv::Mat& source : {noise({131, 70}), noise({67, 130, 2}), noise({1, 9, 4})}) {
    for (int way = 0; way < 8; ++way) {
      const Orientation orientation{(way & 1) != 0, (way & 2) != 0, (way & 4) != 0};
      cv::Mat expected = source.clone();
      if (orientation.mirrors_x) cv::flip(expected, expected, 1);
      if (orientation.mirrors_y) cv::flip(expected, expected, 0);
      if (orientation.transposes) cv::transpose(expected.clone(), expected);
      EXPECT_EQ(
          max_difference(made_by(reorient, source, shape_of(expected), orientation), expected), 0)
          << about(source) << ", way " << way;
    }
  }
}

TEST_P(CpuLoops, Resize) {
  const auto expect_both_methods = [](const cv::Mat& source, cv::Size size) {
    const PlaneShape shape{size.width, size.height, source.channels()};
    const auto by_area = [](const Stream& stream, const PlaneJobs& jobs, const auto& /*none*/) {
      resize_area(stream, jobs);
    };
    expect_as_patches<AreaResize>(by_area, source, shape, NoSettings{});

    cv::Mat expected;
    cv::resize(source, expected, size, 0, 0, cv::INTER_LINEAR_EXACT);
    const std::vector<BilinearTap> taps = bilinear_taps(shape_of(source), shape);
    EXPECT_EQ(
        max_difference(made_by(resize_bilinear, source, shape, for_both(taps.data())), expected), 0)
        << about(source) << " to " << size;
  };
  for (const cv::Mat& source : pictures()) {
    const auto side = [&](int least, int most) { return random.uniform(least, most + 1); };
    const int width = source.cols;
    const int height = source.rows;
    for (const cv::Size size : {cv::Size(divide_up(width, 2), divide_up(height, 2)),
                                {side(1, width), side(1, height)},
                                {side(width, 2 * width), side(height, 2 * height)},
                                {side(1, width), side(height, 2 * height)},
                                {side(width, 2 * width), side(1, height)}})
      expect_both_methods(source, size);
  }
  // Here an area is too large for a float's mean, and then for a sum of 32 bits.
  expect_both_methods(noise({263, 38}), {301, 41});
  expect_both_methods(noise({263, 38}), {101, 17});
  expect_both_methods(cv::Mat(2897, 2897, CV_8U, 255), {3, 2});
  // With two levels, many means of such an area fall on a half, or on a whole level.
  expect_both_methods((noise({262, 38}) & 1) + 254, {301, 41});
  // Shuffles fetch all of a row but its end, then less of it, and then none.
  for (const int channels : {1, 2, 4}) {
    for (int width = 15; width < 90; ++width) {
      for (const int height : {2, 4})
        expect_both_methods(noise({width, 3, channels}), {33, height});
    }
  }
}

TEST_P(CpuLoops, Mix) {
  Mix unsharp(11, -10, 0, {16, 235});
  unsharp.threshold = 40;
  // The second weight of the fourth just fits 16 bits, and that of the fifth just does not.
  for (const Mix& weights :
       {Mix(0.3, 0.7), Mix(0.5, 0.5), Mix(1.7, -0.7, 0, {16, 235}), Mix(-0.9999, 1.9999),
        Mix(-1, 2), Mix(0.3, 0.7, 1), Mix(1, -1), Mix(1, 1, -128), unsharp}) {
    for (const cv::Mat& first : pictures()) {
      const cv::Mat second = noise(shape_of(first), 2);
      expect_as_patches<MixRuns>(mix, first, shape_of(first), Mixing{view_of(second), weights});
    }
  }
}

TEST_P(CpuLoops, Hide) {
  for (const cv::Mat& source : pictures()) {
    const cv::Mat speckled =
        noise({divide_up(source.cols, source.channels() == 2 ? 8 : 16), source.rows}, 3);
    for (const cv::Mat& mask : {speckled, cv::Mat(speckled > 20), cv::Mat(speckled > 235)}) {
      for (const int columns : {1, 3}) {
        const cv::Mat cover = noise({columns, 2, source.channels()}, 2);
        expect_as_patches<Hide>(hide, source, shape_of(source),
                                Hiding{view_of(mask), view_of(cover)});
      }
    }
  }
}

TEST_P(CpuLoops, WarpAndRemap) {
  constexpr Samples kBorder{{9, 80, 200, 255}};
  for (const int channels : {1, 2, 4}) {
    const cv::Mat source = noise({150, 60, channels});
    const PlaneShape shape{203, 75, channels};
    for (const Homography& homography :
         {Homography{{{0.6F, 0.1F, 3}, {0.05F, 0.5F, 2}, {0, 0, 1}}},
          Homography{{{1.5F, 0.7F, -120}, {-0.4F, 1.1F, 20}, {0, 0, 1}}},
          Homography{{{0.5F, 0, 0}, {0, 0.5F, 0}, {-0.004F, -0.01F, 1}}}})
      expect_as_patches<Warp>(warp, source, shape, Mapping<Homography>{homography, kBorder});

    const std::vector<MeshNode> mesh = make_mesh(shape, [](Point at) {
      return Point{std::sqrt(190 - at.x) * 12, at.y - 5 + 4 * std::sin(at.x / 20)};
    });
    expect_as_patches<Remap>(remap, source, shape, Mapping<const MeshNode*>{mesh.data(), kBorder});
  }
}

TEST_P(CpuLoops, ClaheInLimitedRange) {
  const cv::Mat source = noise({131, 70}) & 0xe7;
  for (const double clip_limit : {0.0, 1.0, 3.0}) {
    const ClaheGrid grid(shape_of(source), 1, 1, clip_limit, {16, 235});
    const cv::Mat table = noise(grid.tables());
    clahe_tables({}, view_of(source), grid, view_of(table));

    std::array<int, kLevels> counts{};
    for (const int level : cv::Mat_<std::uint8_t>(source)) ++counts[std::clamp(level, 16, 235)];
    int excess = 0;
    for (const int count : counts) excess += std::max(count - grid.limit, 0);
    for (int level = 0, sum = 0; level < kLevels; ++level) {
      sum += clipped_bin(grid, level, counts[level], {grid, excess});
      ASSERT_EQ(table.data[level], clahe_entry(grid, sum)) << level;
    }
  }
}

TEST_P(CpuLoops, TablesOfOneStepOrNearly) {
  const cv::Mat source = noise({547, 9});
  for (const int step : {0, 1, 128, 255}) {
    for (const int stray : {-1, 0, 77, 200, 255}) {
      LookupTable table{};
      for (int level = 0; level < kLevels; ++level) table.values[level] = level < step ? 220 : 30;
      if (stray >= 0) table.values[stray] ^= 220 ^ 30;
      cv::Mat expected;
      cv::LUT(source, cv::Mat(1, kLevels, CV_8U, table.values), expected);
      const cv::Mat actual = noise(shape_of(source), 7);
      lookup({}, {view_of(source), view_of(actual), {.after = &table}});
      EXPECT_EQ(max_difference(actual, expected), 0) << step << ", " << stray;
    }
  }
}

template <int Channels>
void expect_colors_as_patches(const PlaneShape& size, YuvEncoding encoding) {
  const auto planes_of = [](const test::Image& image) {
    return Nv12<Plane>{view_of(image.planes[0]), view_of(image.planes[1])};
  };
  const VideoFormat format = test::make_format(PixelFormat::nv12, size.width, size.height);
  const PlaneShape shape{size.width, size.height, Channels};
  const test::Image nv12[] = {noise(format), noise(format, 2)};
  const cv::Mat rgb[] = {noise(shape), noise(shape, 2)};

  rgb_to_nv12({}, view_of(rgb[0]), planes_of(nv12[0]), encoding);
  cpu::for_each_patch(
      shape, RgbToNv12<Channels>{
                 {}, view_of(rgb[0]), planes_of(nv12[1]), ColorTransform::rgb_to_yuv(encoding)});
  EXPECT_EQ(max_difference(nv12[0], nv12[1]), 0) << about(rgb[0]);

  const test::Image video = noise(format, 3);
  const Nv12<ConstPlane> source{planes_of(video).luma, planes_of(video).chroma};
  nv12_to_rgb({}, source, view_of(rgb[0]), encoding);
  cpu::for_each_patch(shape, Nv12ToRgb<Channels>{{},
                                                 source,
                                                 view_of(rgb[1]),
                                                 ColorTransform::yuv_to_rgb(encoding),
                                                 luma_range(encoding.range).black});
  EXPECT_EQ(max_difference(rgb[0], rgb[1]), 0) << about(rgb[0]);
}

TEST_P(CpuLoops, Colors) {
  for (const PlaneShape& size : kSizes) {
    expect_colors_as_patches<3>(size, {ColorMatrix::bt601, ColorRange::full});
    expect_colors_as_patches<4>(size, {ColorMatrix::bt709, ColorRange::limited});
  }
}

INSTANTIATE_TEST_SUITE_P(, CpuLoops, testing::Bool(),
                         [](const auto& test) { return test.param ? "widest" : "baseline"; });

}  // namespace
}  // namespace edgepipe::kernels
