#include "kernels/filters/cpu/sobel.hpp"

#include <array>
#include <vector>

#include "kernels/cpu/rounding.hpp"
#include "kernels/cpu/vectorised.hpp"
#include "kernels/filters/cpu/borders.hpp"

namespace edgepipe::kernels::cpu {
namespace {

template <int Size>
void sum_columns(std::array<const std::uint8_t*, Size> rows, int width,
                 std::int16_t* __restrict smoothed, std::int16_t* __restrict derived) {
  for (int x = 0; x < width; ++x) {
    int smooth = 0;
    int slope = 0;
    for (int i = 0; i < Size; ++i) {
      smooth += Sobel::smoothing(Size, i) * rows[i][x];
      slope += Sobel::derivative(Size, i) * rows[i][x];
    }
    smoothed[x] = static_cast<std::int16_t>(smooth);
    derived[x] = static_cast<std::int16_t>(slope);
  }
}

template <int Size>
void sum_rows(const std::int16_t* smoothed, const std::int16_t* derived, int width, Sobel edges,
              std::uint8_t* __restrict row) {
  const int x_counts = edges.along_x ? -1 : 0;
  const int y_counts = edges.along_y ? -1 : 0;
  for (int x = 0; x < width; ++x) {
    int gx = 0;
    int gy = 0;
    for (int i = 0; i < Size; ++i) {
      gx += Sobel::derivative(Size, i) * smoothed[x + i - Size / 2];
      gy += Sobel::smoothing(Size, i) * derived[x + i - Size / 2];
    }
    row[x] = round_within(edges.unrounded(static_cast<std::int16_t>(gx & x_counts),
                                          static_cast<std::int16_t>(gy & y_counts)));
  }
}

template <int Size>
void sobel_strip(const ConstPlane& source, const Plane& target, const Sobel& edges, int begin,
                 int end) {
  thread_local std::vector<std::int16_t> memory;
  memory.resize(2 * (source.width + Size));
  std::int16_t* smoothed = memory.data() + Size / 2;
  std::int16_t* derived = smoothed + source.width + Size;
  for (int y = begin; y < end; ++y) {
    std::array<const std::uint8_t*, Size> rows{};
    for (int i = 0; i < Size; ++i) rows[i] = source.row(reflect(y + i - Size / 2, source.height));
    sum_columns<Size>(rows, source.width, smoothed, derived);
    reflect_ends(smoothed, source, Size / 2);
    reflect_ends(derived, source, Size / 2);
    sum_rows<Size>(smoothed, derived, source.width, edges, target.row(y));
  }
}

}  // namespace

void sobel(const ConstPlane& source, const Plane& target, const Sobel& edges) {
  vectorised_rows(source.height, [&](int begin, int end) {
    edges.size == 3 ? sobel_strip<3>(source, target, edges, begin, end)
                    : sobel_strip<5>(source, target, edges, begin, end);
  });
}

}  // namespace edgepipe::kernels::cpu
