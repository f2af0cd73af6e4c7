// Pictures of more than 8 bits, and mosaics, against references in doubles.

#include <gmock/gmock.h>
#include <opencv2/imgproc.hpp>

#include "tests/support/backends.hpp"
#include "tests/support/workspace.hpp"

namespace edgepipe::test {
namespace {

using Words = cv::Mat_<std::uint16_t>;

Words random_words(cv::Size size, int end, int seed = 1) {
  Words words(size);
  cv::RNG(seed).fill(words, cv::RNG::UNIFORM, 0, end);
  return words;
}

cv::Mat as_bytes(const cv::Mat& words) {
  return cv::Mat(words.size(), CV_8UC(2 * words.channels()), words.data, words.step).clone();
}

Image gray16_of(const Words& words, Sensor sensor = {}) {
  return {
      {.pixels = PixelFormat::gray16, .width = words.cols, .height = words.rows, .sensor = sensor},
      {as_bytes(words)}};
}

class DeepPictures : public OnBackend {};

TEST_P(DeepPictures, AGivenWindowIsLinear) {
  const Words words = random_words({131, 37}, 65536);
  cv::Mat expected;
  words.convertTo(expected, CV_8U, 255.0 / 40'001, -255.0 * 9000 / 40'001);
  const cv::Mat result =
      backend.apply("{type: window, low: 9000, high: 49001}", gray16_of(words)).planes[0];
  EXPECT_LE(max_difference(result, expected), 1);
  EXPECT_LE(cv::countNonZero(result != expected), 5);
}

TEST_P(DeepPictures, AWindowLeavesOutHalfAPercentAtEachEnd) {
  Words words = random_words({640, 512}, 1000) + 20'000;
  words.rowRange(0, 100) = 0;
  words({300, 300, 20, 20}) = 65535;
  cv::Mat expected;
  words.convertTo(expected, CV_8U, 255.0 / 990, -255.0 * 20'005 / 990);
  EXPECT_LE(max_difference(backend.apply("{type: window}", gray16_of(words)).planes[0], expected),
            2);
}

TEST_P(DeepPictures, ColorMapsAreOpenCvs) {
  const cv::Mat gray = noise({67, 31});
  cv::Mat expected;
  cv::applyColorMap(gray, expected, cv::COLORMAP_TURBO);
  cv::cvtColor(expected, expected, cv::COLOR_BGR2RGBA);
  EXPECT_EQ(max_difference(backend.apply("{type: colormap, name: turbo}", gray), expected), 0);
}

/// As the kernel's documentation of V4L2_PIX_FMT_SRGGB10P, 12P and 14P has it.
cv::Mat packed_as_mipi(const Words& words, int bits) {
  const int group = bits == 12 ? 2 : 4;
  const int bytes = group * bits / 8;
  cv::Mat packed = cv::Mat::zeros(words.rows, divide_up(words.cols, group), CV_8UC(bytes));
  for (int y = 0; y < words.rows; ++y) {
    for (int x = 0; x < words.cols; ++x) {
      std::uint8_t* cell = packed.ptr(y, x / group);
      cell[x % group] = words(y, x) >> (bits - 8);
      for (int bit = 0; bit < bits - 8; ++bit) {
        const int place = x % group * (bits - 8) + bit;
        cell[group + place / 8] |= (words(y, x) >> bit & 1) << place % 8;
      }
    }
  }
  return packed;
}

TEST_P(DeepPictures, PackedSamplesKeepTheirValues) {
  for (const auto& [pixels, bits] : {std::pair(PixelFormat::packed10, 10),
                                     {PixelFormat::packed12, 12},
                                     {PixelFormat::packed14, 14}}) {
    const Words words = random_words({37, 11}, 1 << bits);
    const Image result = backend.apply("", Image{{pixels, 37, 11}, {packed_as_mipi(words, bits)}});
    EXPECT_EQ(max_difference(result.planes[0], as_bytes(words)), 0) << bits;
  }
}

/// By figure 2 of Malvar, He and Cutler's paper.
cv::Mat malvar(const Words& mosaic, std::string_view pattern) {
  using Taps = cv::Matx<double, 5, 5>;
  // clang-format off
  const Taps green{0, 0, -1, 0, 0,  0, 0, 2, 0, 0,  -1, 2, 4, 2, -1,  0, 0, 2, 0, 0,  0, 0, -1, 0, 0};
  const Taps in_row{0, 0, 0.5, 0, 0,  0, -1, 0, -1, 0,  -1, 4, 5, 4, -1,  0, -1, 0, -1, 0,  0, 0, 0.5, 0, 0};
  const Taps across{0, 0, -1.5, 0, 0,  0, 2, 0, 2, 0,  -1.5, 0, 6, 0, -1.5,  0, 2, 0, 2, 0,  0, 0, -1.5, 0, 0};
  // clang-format on
  std::array<cv::Mat1d, 4> sums;
  for (int i = 0; const Taps& taps : {green, in_row, in_row.t(), across})
    cv::filter2D(cv::Mat1d(mosaic), sums.at(i++), CV_64F, taps * 0.125);
  cv::Mat4b rgba(mosaic.size());
  rgba.forEach([&](cv::Vec4b& pixel, const int* at) {
    const auto color_at = [&](int down, int right) {
      return pattern[(at[0] + down) % 2 * 2 + (at[1] + right) % 2];
    };
    for (int c = 0; const char color : {'r', 'g', 'b'}) {
      int filter = color_at(0, 1) == color ? 1 : 2;
      if (color_at(0, 0) != 'g') filter = color == 'g' ? 0 : 3;
      const double value =
          color_at(0, 0) == color ? mosaic(at[0], at[1]) : sums.at(filter)(at[0], at[1]);
      pixel[c++] = cv::saturate_cast<uchar>(value);
    }
    pixel[3] = 255;
  });
  return rgba;
}

/// The method that the manual gives, plane by plane.
cv::Mat demosaiced(const Words& words, std::string_view pattern, double black, double white) {
  const cv::Mat1d mosaic = (cv::Mat1d(words) - black) * 255 / (white - black);
  const auto filtered = [](const cv::Mat& plane, const cv::Mat& taps) {
    cv::Mat result;
    cv::filter2D(plane, result, CV_64F, taps);
    return result;
  };
  const auto sites_of = [&](char color) {
    cv::Mat1d sites(words.size());
    sites.forEach([&](double& is, const int* at) {
      is = pattern[at[0] % 2 * 2 + at[1] % 2] == color ? 1 : 0;
    });
    return sites;
  };
  std::array<cv::Mat, 2> estimates;
  std::array<cv::Mat, 2> weights;
  for (const int axis : {0, 1}) {
    const auto along = [&](const std::vector<double>& taps) {
      return filtered(mosaic, cv::Mat(taps).reshape(1, axis == 0 ? 1 : 5));
    };
    estimates.at(axis) = along({-3 / 16.0, 0.5, 6 / 16.0, 0.5, -3 / 16.0});
    weights.at(axis) =
        1 / (1 + cv::abs(along({0, 1, 0, -1, 0})) + cv::abs(along({-1, 0, 2, 0, -1})));
  }
  cv::Mat green =
      (estimates[0].mul(weights[0]) + estimates[1].mul(weights[1])) / (weights[0] + weights[1]);
  mosaic.copyTo(green, sites_of('g') > 0);
  const cv::Mat tent(cv::Matx33d(1, 2, 1, 2, 4, 2, 1, 2, 1) * 0.25);
  const auto plane_of = [&](char color) -> cv::Mat {
    return 0.75 * green + filtered(cv::Mat(mosaic - 0.75 * green).mul(sites_of(color)), tent);
  };
  cv::Mat rgba;
  cv::merge(std::vector<cv::Mat>{plane_of('r'), green, plane_of('b'), cv::Mat1d(words.size(), 255)},
            rgba);
  return cv::Mat4b(rgba);
}

TEST_P(DeepPictures, TheDemosaicFollowsItsMethodInEveryPattern) {
  for (const Bayer pattern : {Bayer::rggb, Bayer::bggr, Bayer::grbg, Bayer::gbrg}) {
    for (const cv::Size size : {cv::Size(70, 34), cv::Size(35, 19), cv::Size(4, 4)}) {
      const Words bytes = random_words(size, 256);
      Image mosaic = image_of(cv::Mat1b(bytes));
      mosaic.format.sensor.bayer = pattern;
      EXPECT_LE(max_difference(backend.apply("", mosaic).planes[0],
                               demosaiced(bytes, name_of(pattern), 0, 255)),
                1);
      const Words words = random_words(size, 4096);
      const Image result = backend.apply("", gray16_of(words, {pattern, 12, Alignment::low, 240}));
      EXPECT_LE(max_difference(result.planes[0], demosaiced(words, name_of(pattern), 240, 4095)),
                1);
    }
  }
}

TEST_P(DeepPictures, NothingOfAMosaicDependsOnWhatPrivacyHides) {
  const Graph graph = graph_of("sources: {cam: {privacy: [[[0, 0], [0.5, 0], [0.5, 1], [0, 1]]]}}");
  const Words first = random_words({64, 20}, 65536);
  Words second = first.clone();
  random_words({32, 20}, 65536, 2).copyTo(second.colRange(0, 32));
  const auto shown = [&](const Words& words) {
    return backend.process(graph, gray16_of(words, {Bayer::rggb})).images.at("output");
  };
  EXPECT_EQ(max_difference(shown(first), shown(second)), 0);
}

/// From the planes of 4:2:0.
Image deep_video(PixelFormat pixels, const Words& y, const Words& u, const Words& v) {
  Image image{make_format(pixels, y.cols, y.rows), {as_bytes(y), as_bytes(u), as_bytes(v)}};
  cv::Mat other;
  if (pixels == PixelFormat::p010) {
    cv::merge(std::vector<cv::Mat>{u * 64, v * 64}, other);
    image.planes = {as_bytes(y * 64), as_bytes(other)};
  }
  for (int i = 1; i < 3 && pixels == PixelFormat::i422p10; ++i) {
    cv::resize(image.planes[i], other, {}, 1, 2, cv::INTER_NEAREST);
    image.planes[i] = other.clone();
  }
  return image;
}

constexpr std::array kTenBitFormats{PixelFormat::i420p10, PixelFormat::i422p10, PixelFormat::p010};

TEST_P(DeepPictures, TenBitsOfFullRangeKeepBlackGrayAndWhite) {
  const Words y = random_words({70, 34}, 1024);
  const Words u = random_words({35, 17}, 1024, 2);
  const Words v = random_words({35, 17}, 1024, 3);
  cv::Mat luma;
  cv::Mat chroma;
  y.convertTo(luma, CV_8U, 255.0 / 1023);
  cv::merge(std::vector<cv::Mat>{u, v}, chroma);
  chroma.convertTo(chroma, CV_8U, 255.0 / 1023, 128 - 512 * 255.0 / 1023);
  for (const PixelFormat pixels : kTenBitFormats) {
    Image input = deep_video(pixels, y, u, v);
    input.format.range = ColorRange::full;
    const Image result = backend.apply("", input);
    for (int i = 0; const cv::Mat& expected : {luma, chroma}) {
      EXPECT_LE(max_difference(result.planes[i], expected), 1);
      EXPECT_LT(cv::norm(result.planes[i++], expected, cv::NORM_L1), 0.02 * expected.total());
    }
  }
}

/// By BT.2100, BT.2087's matrix and BT.1886, from limited-range samples of 10 bits.
cv::Vec3d tone_mapped_luma_and_chroma(double y, double u, double v, int transfer) {
  y = (y - 64) / 876;
  const double red = y + 1.4746 * (v - 512) / 896;
  const double blue = y + 1.8814 * (u - 512) / 896;
  cv::Vec3d light(red, (y - 0.2627 * red - 0.0593 * blue) / 0.678, blue);
  for (double& value : light.val) {
    value = std::clamp(value, 0.0, 1.0);
    const double power = std::pow(value, 1 / 78.84375);
    const double hlg = value <= 0.5
                           ? value * value / 3
                           : (std::exp((value - 0.55991073) / 0.17883277) + 0.28466892) / 12;
    value = transfer == VideoFormat::kHlg
                ? hlg
                : 1e4 * std::pow(std::max(power - 0.8359375, 0.0) / (18.8515625 - 18.6875 * power),
                                 1 / 0.1593017578125);
  }
  if (transfer == VideoFormat::kHlg)
    light *= 1000 * std::pow(light.dot({0.2627, 0.678, 0.0593}), 0.2);
  light =
      cv::Matx33d(1.6605, -0.5876, -0.0728, -0.1246, 1.1329, -0.0083, -0.0182, -0.1006, 1.1187) *
      light / 203;
  const double peak = std::ranges::max(light.val);
  if (peak > 0.5) light *= (1 - 1 / (4 * peak)) / peak;
  for (double& value : light.val) value = std::pow(std::max(value, 0.0), 1 / 2.4);
  const double luma = light.dot({0.2126, 0.7152, 0.0722});
  return {16 + 219 * luma, 128 + 224 * (light[2] - luma) / 1.8556,
          128 + 224 * (light[0] - luma) / 1.5748};
}

TEST_P(DeepPictures, ToneMappingFollowsTheStandards) {
  // Each 2x2 block is of one colour, and within BT.709's gamut.
  const Words levels = random_words({35, 17}, 640) + 300;
  const Words u = random_words({35, 17}, 40, 2) + 492;
  const Words v = random_words({35, 17}, 40, 3) + 492;
  Words y;
  cv::resize(levels, y, {}, 2, 2, cv::INTER_NEAREST);
  for (const int transfer : {VideoFormat::kPq, VideoFormat::kHlg}) {
    for (const PixelFormat pixels : kTenBitFormats) {
      Image input = deep_video(pixels, y, u, v);
      input.format.matrix = ColorMatrix::bt2020;
      input.format.transfer = transfer;
      const Image result = backend.apply("", input);
      EXPECT_EQ(describe(result.format), "70x34 nv12 bt709 limited");
      double worst = 0;
      for (int i = 0; i < 35 * 17; ++i) {
        const cv::Point at(i % 35, i / 35);
        const auto chroma = result.planes[1].at<cv::Vec2b>(at);
        const cv::Vec3d made(result.planes[0].at<uchar>(2 * at), chroma[0], chroma[1]);
        worst = std::max(
            worst, cv::norm(made - tone_mapped_luma_and_chroma(levels(at), u(at), v(at), transfer),
                            cv::NORM_INF));
      }
      EXPECT_LT(worst, 1.5) << describe(input.format);
    }
  }
}

RUN_ON_EVERY_BACKEND(DeepPictures);

class Mosaics : public Workspace {};

TEST_F(Mosaics, PhotosComeBackBetterThanByMalvarAndThreeDecibelsBetterThanByOpenCv) {
  SKIP_WITHOUT_MEDIA();
  write("p.yaml", "stages: []");
  for (const std::string name : {"rubberwhale1.png", "sudoku.png", "building.jpg"}) {
    const std::string file = media("images/" + name);
    const cv::Size size(std::stoi(probe(file, "stream=width")),
                        std::stoi(probe(file, "stream=height")));
    const cv::Mat3b photo = decode(file, "-pix_fmt rgb24", size, 3)[0];
    cv::Mat1b mosaic(size);
    mosaic.forEach(
        [&](uchar& sample, const int* at) { sample = photo(at[0], at[1])[at[0] % 2 + at[1] % 2]; });
    encode({mosaic}, "-y mosaic.png");
    succeed("edgepipe run p.yaml -i mosaic.png --set input.bayer=rggb -o out.png --overwrite");
    const double ours = cv::PSNR(decode("out.png", "-pix_fmt rgb24", size, 3)[0], photo);
    cv::Mat peer;
    cv::cvtColor(mosaic, peer, cv::COLOR_BayerBG2RGB);  // Its name for RGGB.
    EXPECT_GE(ours, cv::PSNR(peer, photo) + 3) << name;
    RecordProperty(name,
                   std::to_string(ours) + " against " + std::to_string(cv::PSNR(peer, photo)));
    cv::cvtColor(malvar(Words(mosaic), "rggb"), peer, cv::COLOR_RGBA2RGB);
    EXPECT_GE(ours, cv::PSNR(peer, photo)) << name;
  }
}

}  // namespace
}  // namespace edgepipe::test
