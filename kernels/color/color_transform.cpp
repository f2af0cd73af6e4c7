#include "kernels/color/color_transform.hpp"

#include <array>
#include <cmath>

namespace edgepipe::kernels {
namespace {

using Matrix = std::array<std::array<double, 3>, 3>;
using Origin = std::array<int, 3>;

constexpr Origin kRgbBlack{0, 0, 0};

/// The constants of ITU-R BT.601, BT.709 and BT.2020, and the share of 0..255 that is used.
struct Constants {
  explicit Constants(YuvEncoding encoding) {
    constexpr std::array<std::array<double, 2>, 3> kRedAndBlue{
        {{0.299, 0.114}, {0.2126, 0.0722}, {0.2627, 0.0593}}};
    red = kRedAndBlue.at(static_cast<std::size_t>(encoding.matrix))[0];
    blue = kRedAndBlue.at(static_cast<std::size_t>(encoding.matrix))[1];
    green = 1 - red - blue;
    luma = luma_range(encoding.range).span() / 255.0;
    const double chroma = encoding.range == ColorRange::limited ? 224 / 255.0 : 1;
    u = chroma / (2 * (1 - blue));
    v = chroma / (2 * (1 - red));
  }

  double red, green, blue;
  double luma, u, v;  ///< Scale luma, blue minus luma, and red minus luma.
};

Origin black_of(YuvEncoding encoding) { return {luma_range(encoding.range).black, 128, 128}; }

Matrix encoder(YuvEncoding encoding) {
  const Constants k(encoding);
  return {{{k.luma * k.red, k.luma * k.green, k.luma * k.blue},
           {-k.u * k.red, -k.u * k.green, k.u * (1 - k.blue)},
           {k.v * (1 - k.red), -k.v * k.green, -k.v * k.blue}}};
}

Matrix decoder(YuvEncoding encoding) {
  const Constants k(encoding);
  return {{{1 / k.luma, 0, 1 / k.v},
           {1 / k.luma, -k.blue / (k.green * k.u), -k.red / (k.green * k.v)},
           {1 / k.luma, 1 / k.u, 0}}};
}

Matrix product(const Matrix& left, const Matrix& right) {
  Matrix result{};
  for (std::size_t i = 0; i < 3; ++i) {
    for (std::size_t j = 0; j < 3; ++j) {
      for (std::size_t k = 0; k < 3; ++k) result[i][j] += left[i][k] * right[k][j];
    }
  }
  return result;
}

/// Takes `from` exactly to `to`, so that black stays black and gray stays gray.
ColorTransform quantise(const Matrix& matrix, const Origin& from, const Origin& to) {
  constexpr int kOne = 1 << ColorTransform::kBits;
  ColorTransform transform{};
  for (std::size_t i = 0; i < 3; ++i) {
    transform.offsets[i] = to[i] * kOne + kOne / 2;
    for (std::size_t j = 0; j < 3; ++j) {
      transform.weights[i][j] = static_cast<int>(std::lrint(matrix[i][j] * kOne));
      transform.offsets[i] -= transform.weights[i][j] * from[j];
    }
  }
  return transform;
}

}  // namespace

ColorTransform ColorTransform::yuv_to_rgb(YuvEncoding from) {
  // OpenCV's cvtColor knows only this encoding. Its rounded weights give its very pixels.
  constexpr double kOne = 1 << kBits;
  constexpr Matrix kOpenCv{{{1220542 / kOne, 0, 1673527 / kOne},
                            {1220542 / kOne, -409993 / kOne, -852492 / kOne},
                            {1220542 / kOne, 2116026 / kOne, 0}}};
  const bool as_opencv = from.matrix == ColorMatrix::bt601 && from.range == ColorRange::limited;
  return quantise(as_opencv ? kOpenCv : decoder(from), black_of(from), kRgbBlack);
}

ColorTransform ColorTransform::rgb_to_yuv(YuvEncoding to) {
  return quantise(encoder(to), kRgbBlack, black_of(to));
}

ColorTransform ColorTransform::yuv_to_yuv(YuvEncoding from, YuvEncoding to) {
  return quantise(product(encoder(to), decoder(from)), black_of(from), black_of(to));
}

}  // namespace edgepipe::kernels
