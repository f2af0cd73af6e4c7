#include "kernels/color/cpu/color.hpp"

#include <vector>

#include <opencv2/imgproc.hpp>

#include "kernels/color/color_patches.hpp"
#include "kernels/cpu/as_mat.hpp"
#include "kernels/cpu/vectorised.hpp"
#include "kernels/cpu/words.hpp"

namespace edgepipe::kernels::cpu {
namespace {

int byte_of(std::uint32_t word, int index) { return static_cast<int>(word >> 8 * index & 0xff); }

std::uint32_t in_byte(int value, int index) {
  return static_cast<std::uint32_t>(clamp(value, 0, 255)) << 8 * index;
}

void decode_row(const std::uint8_t* luma, const std::uint8_t* chroma, int width,
                ColorTransform transform, int black, std::uint8_t* __restrict rgba) {
  const auto pixel = [&](int y, std::uint32_t uv) {
    const auto channel = [&](int c) {
      return in_byte(transform.unsaturated(c, larger(y, black), byte_of(uv, 0), byte_of(uv, 1)), c);
    };
    return channel(0) | channel(1) | channel(2) | in_byte(255, 3);
  };
  for (int i = 0; i < width / 2; ++i) {
    const std::uint32_t pair = load_word<2>(luma, i);
    const std::uint32_t uv = load_word<2>(chroma, i);
    store_word<4>(pixel(byte_of(pair, 0), uv), rgba, 2 * i);
    store_word<4>(pixel(byte_of(pair, 1), uv), rgba, 2 * i + 1);
  }
  if (width % 2 != 0)
    store_word<4>(pixel(luma[width - 1], load_word<2>(chroma, width / 2)), rgba, width - 1);
}

void encode_luma(const std::uint8_t* rgba, int width, ColorTransform transform,
                 std::uint8_t* __restrict luma) {
  for (int x = 0; x < width; ++x) {
    const std::uint32_t pixel = load_word<4>(rgba, x);
    luma[x] = transform.apply(0, byte_of(pixel, 0), byte_of(pixel, 1), byte_of(pixel, 2));
  }
}

void encode_chroma(const std::uint8_t* upper, const std::uint8_t* lower, int width,
                   ColorTransform transform, std::uint8_t* __restrict chroma) {
  const auto encode = [&](int i, int left, int right) {
    std::uint32_t red_and_blue = 0;
    std::uint32_t green = 0;
    for (const std::uint32_t pixel : {load_word<4>(upper, left), load_word<4>(upper, right),
                                      load_word<4>(lower, left), load_word<4>(lower, right)}) {
      red_and_blue += pixel & 0x00ff00ff;
      green += pixel & 0xff00;
    }
    const auto sample = [&](int row) {
      return transform.unsaturated<2>(row, static_cast<int>(red_and_blue & 0xffff),
                                      static_cast<int>(green >> 8),
                                      static_cast<int>(red_and_blue >> 16));
    };
    store_word<2>(in_byte(sample(1), 0) | in_byte(sample(2), 1), chroma, i);
  };
  for (int i = 0; i < width / 2; ++i) encode(i, 2 * i, 2 * i + 1);
  if (width % 2 != 0) encode(width / 2, width - 1, width - 1);
}

template <typename View>
View row_of(const View& plane, int y) {
  return {{plane.width, 1, plane.channels}, plane.row(y), plane.stride};
}

/// Room for a row of RGBA, by way of which three channels go.
class SpareRow {
 public:
  explicit SpareRow(int width) : memory_(4 * width) {}

  Plane plane() {
    const auto samples = static_cast<int>(memory_.size());
    return {{samples / 4, 1, 4}, memory_.data(), samples};
  }

  const std::uint8_t* as_rgba(const ConstPlane& rgb, int y) {
    if (rgb.channels == 4) return rgb.row(y);
    cv::cvtColor(as_mat(row_of(rgb, y)), as_mat(plane()), cv::COLOR_RGB2RGBA);
    return memory_.data();
  }

 private:
  std::vector<std::uint8_t> memory_;
};

/// Not by OpenCV, whose Arm builds may round otherwise.
void gray_row(const std::uint8_t* rgba, int width, std::uint8_t* __restrict gray) {
  for (int x = 0; x < width; ++x) {
    const std::uint32_t pixel = load_word<4>(rgba, x);
    gray[x] = gray_of(byte_of(pixel, 0), byte_of(pixel, 1), byte_of(pixel, 2));
  }
}

void interleave_row(const std::uint8_t* u, const std::uint8_t* v, int width,
                    std::uint8_t* __restrict chroma) {
  for (int x = 0; x < width; ++x) store_word<2>(u[x] | v[x] << 8, chroma, x);
}

}  // namespace

void nv12_to_rgb(const Nv12<ConstPlane>& source, const Plane& rgb, const ColorTransform& transform,
                 int black) {
  vectorised_rows(rgb.height, [&](int begin, int end) {
    SpareRow spare(rgb.width);
    for (int y = begin; y < end; ++y) {
      const Plane rgba = rgb.channels == 4 ? row_of(rgb, y) : spare.plane();
      decode_row(source.luma.row(y), source.chroma.row(y / 2), rgb.width, transform, black,
                 rgba.data);
      if (rgb.channels == 3) cv::cvtColor(as_mat(rgba), as_mat(row_of(rgb, y)), cv::COLOR_RGBA2RGB);
    }
  });
}

void rgb_to_nv12(const ConstPlane& rgb, const Nv12<Plane>& target,
                 const ColorTransform& transform) {
  vectorised_rows(target.chroma.height, [&](int begin, int end) {
    SpareRow spares[] = {SpareRow(rgb.width), SpareRow(rgb.width)};
    for (int pair = begin; pair < end; ++pair) {
      const std::uint8_t* rows[2];
      for (int i = 0; i < 2; ++i) {
        const int y = smaller(2 * pair + i, rgb.height - 1);
        rows[i] = spares[i].as_rgba(rgb, y);
        encode_luma(rows[i], rgb.width, transform, target.luma.row(y));
      }
      encode_chroma(rows[0], rows[1], rgb.width, transform, target.chroma.row(pair));
    }
  });
}

void interleave_chroma(const ConstPlane& u, const ConstPlane& v, const Plane& chroma) {
  for_each_row(
      chroma.height,
      [&](int y) { interleave_row(u.row(y), v.row(y), chroma.width, chroma.row(y)); },
      rows_worth_copying(chroma));
}

void split_chroma(const ConstPlane& chroma, const Plane& u, const Plane& v) {
  cv::Mat planes[] = {as_mat(u), as_mat(v)};
  cv::split(as_mat(chroma), planes);
}

void change_channels(const ConstPlane& source, const Plane& target) {
  if (target.channels == 1) {
    return vectorised_rows(target.height, [&](int begin, int end) {
      SpareRow spare(source.width);
      for (int y = begin; y < end; ++y)
        gray_row(spare.as_rgba(source, y), source.width, target.row(y));
    });
  }
  const auto from_gray = target.channels == 3 ? cv::COLOR_GRAY2RGB : cv::COLOR_GRAY2RGBA;
  const auto from_color = target.channels == 3 ? cv::COLOR_RGBA2RGB : cv::COLOR_RGB2RGBA;
  cv::cvtColor(as_mat(source), as_mat(target), source.channels == 1 ? from_gray : from_color);
}

void swap_red_and_blue(const ConstPlane& source, const Plane& target) {
  cv::cvtColor(as_mat(source), as_mat(target),
               source.channels == 3 ? cv::COLOR_RGB2BGR : cv::COLOR_RGBA2BGR);
}

}  // namespace edgepipe::kernels::cpu
