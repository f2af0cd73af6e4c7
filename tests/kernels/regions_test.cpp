// Every kernel, on regions at any alignment inside a larger plane.

#include <cstring>
#include <functional>

#include "kernels/color/color.hpp"
#include "kernels/composition/copy.hpp"
#include "kernels/composition/mix.hpp"
#include "kernels/composition/paint.hpp"
#include "kernels/filters/box.hpp"
#include "kernels/filters/convolve.hpp"
#include "kernels/filters/gaussian.hpp"
#include "kernels/filters/median.hpp"
#include "kernels/filters/morphology.hpp"
#include "kernels/filters/sobel.hpp"
#include "kernels/geometry/remap.hpp"
#include "kernels/geometry/reorient.hpp"
#include "kernels/geometry/resize.hpp"
#include "kernels/tones/histogram.hpp"
#include "kernels/tones/lookup.hpp"
#include "tests/support/backends.hpp"

namespace edgepipe::test {
namespace {

using Inputs = std::vector<ConstPlane>;
using Outputs = std::vector<Plane>;
using kernels::Stream;

/// Device memory, filled from a matrix, of exactly its size.
class Canvas {
 public:
  Canvas(Device& device, const Stream& stream, const cv::Mat& contents)
      : stream_(stream),
        memory_(device.allocate(contents.total() * contents.elemSize(), MemoryKind::device)),
        plane_{shape_of(contents), memory_.get(), shape_of(contents).row_samples()} {
    kernels::copy(stream_, view_of(contents), plane_);
  }

  Plane plane() const { return plane_; }

  /// A region that ends in the last row, so that it can end with the memory.
  Plane region(const PlaneShape& shape, int byte_offset) const {
    return {shape, plane_.row(plane_.height - shape.height) + byte_offset, plane_.stride};
  }

  void write(const cv::Mat& contents) const { kernels::copy(stream_, view_of(contents), plane_); }

  /// A copy to memory that is not pinned has ended when it returns.
  cv::Mat read() const {
    cv::Mat contents(plane_.height, plane_.width, CV_8UC(plane_.channels));
    kernels::copy(stream_, plane_, view_of(contents));
    return contents;
  }

 private:
  Stream stream_;
  Memory memory_;
  Plane plane_;
};

class Regions : public OnBackend {
 protected:
  static constexpr int kHeight = 5;

  /// `run` gets planes of these formats. It must give what the CPU gives for compact copies of the
  /// regions, and write nothing around them.
  void check(PixelFormat from, PixelFormat to,
             const std::function<void(const Stream&, const Inputs&, const Outputs&)>& run) {
    // The first stride aligns every row if the offset is 0; with the second they all differ.
    for (const int stride : {144, 141}) {
      const auto stream = backend.device->create_stream();
      const cv::Mat background = noise({stride, kHeight + 1});
      std::vector<Canvas> canvases;
      canvases.reserve(6);
      for (int i = 0; i < 6; ++i)
        canvases.emplace_back(*backend.device, stream->handle(), background);

      for (const int width : {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 32, 33}) {
        for (const int wanted_offset : {0, 1, 2, 4, 7, 8, stride}) {
          const auto place = [&](const PlaneShape& shape) {
            return cv::Rect(std::min(wanted_offset, stride - shape.row_samples()),
                            background.rows - shape.height, shape.row_samples(), shape.height);
          };
          Inputs in;
          Inputs compact_in;
          std::vector<cv::Mat> held;
          for (const PlaneShape& shape : plane_shapes(make_format(from, width, kHeight))) {
            in.push_back(canvases[in.size()].region(shape, place(shape).x));
            held.push_back(background(place(shape)).clone().reshape(shape.channels));
            compact_in.push_back(view_of(held.back()));
          }
          Outputs out;
          Outputs compact_out;
          for (const PlaneShape& shape : plane_shapes(make_format(to, width, kHeight))) {
            canvases[3 + out.size()].write(background);
            out.push_back(canvases[3 + out.size()].region(shape, place(shape).x));
            held.push_back(background(place(shape)).clone().reshape(shape.channels));
            compact_out.push_back(view_of(held.back()));
          }
          run(stream->handle(), in, out);
          run({}, compact_in, compact_out);

          for (std::size_t i = 0; i < out.size(); ++i) {
            const cv::Mat expected = background.clone();
            held[in.size() + i].reshape(1).copyTo(expected(place(out[i])));
            ASSERT_EQ(max_difference(canvases[3 + i].read(), expected), 0)
                << name_of(from) << " to " << name_of(to) << ", width " << width << ", offset "
                << place(out[i]).x << ", stride " << stride;
          }
        }
      }
    }
  }

  template <typename Filter, typename Settings>
  void check_filter(Filter filter, const Settings& settings,
                    const std::vector<PixelFormat>& formats) {
    for (const PixelFormat format : formats) {
      check(format, format, [&](const Stream& stream, const Inputs& in, const Outputs& out) {
        kernels::PlaneJobs jobs;
        for (std::size_t i = 0; i < in.size(); ++i) jobs.of(in[i].channels) = {in[i], out[i]};
        filter(stream, jobs, settings);
      });
    }
  }
};

using enum PixelFormat;

TEST_P(Regions, HistogramCountsEachSampleOnce) {
  const auto stream = backend.device->create_stream();
  const cv::Mat picture = noise({1045, 40});
  const Canvas source(*backend.device, stream->handle(), picture);
  const Canvas counts(*backend.device, stream->handle(), noise({sizeof(kernels::Histogram), 1}));
  for (int x = 0; x <= 8; ++x) {
    for (int width = 1; width <= 18; ++width) {
      const cv::Rect region(x, 0, width <= 17 ? width : picture.cols - x, picture.rows);
      kernels::histogram(stream->handle(), source.region({region.width, region.height}, x),
                         reinterpret_cast<kernels::Histogram*>(counts.plane().data));
      std::vector<std::uint32_t> actual(256);
      std::memcpy(actual.data(), counts.read().data, sizeof(kernels::Histogram));
      std::vector<std::uint32_t> expected(256);
      for (const std::uint8_t level : cv::Mat_<std::uint8_t>(picture(region))) ++expected[level];
      ASSERT_EQ(actual, expected) << region;
    }
  }
}

TEST_P(Regions, Gaussian) {
  check_filter(kernels::gaussian, kernels::Gaussian(5, 0), {nv12, rgba});
  check_filter(kernels::gaussian, kernels::Gaussian(31, 6), {nv12, rgba});
}

TEST_P(Regions, Convolve) {
  const auto for_both = [](const kernels::Convolution& convolution) {
    return kernels::PerPlane<kernels::Convolution>{convolution, convolution};
  };
  check_filter(kernels::convolve,
               for_both(kernels::Convolution({{1, -2, 3}, {4, 5, 6}, {-7, 8, 9}}, 27)),
               {nv12, rgba});
  check_filter(kernels::convolve, for_both(kernels::Convolution({{1, -2, 9, 3, 1}}, 12)), {nv12});
  check_filter(kernels::convolve, for_both(kernels::Convolution({{0.3141, 0.2718, 0.4141}})),
               {nv12});
}

TEST_P(Regions, Sobel) {
  check_filter(kernels::sobel, kernels::Sobel{5, true, true, 0.05F}, {gray});
}

TEST_P(Regions, RankingAndMoving) {
  using namespace kernels;
  for (const PixelFormat pixels : {PixelFormat::gray, PixelFormat::rgba}) {
    const auto check_each = [&](const auto&... kernel) {
      (check(pixels, pixels,
             [&](const Stream& stream, const Inputs& in, const Outputs& out) {
               kernel(stream, PlaneJobs(in[0], out[0]));
             }),
       ...);
    };
    check_each([](const auto&... planes) { median(planes..., 5); },
               [](const auto&... planes) { box(planes..., 3); },
               [](const auto&... planes) {
                 extreme(planes..., {ElementShape::rectangle, 3}, Extreme::lowest);
               },
               [](const auto&... planes) { reorient(planes..., {true, true}); },
               [](const auto&... planes) {
                 const Homography homography{{{1.1F, 0.2F, -1}, {0.1F, 0.9F, 0}, {0, 0.01F, 1}}};
                 warp(planes..., {{homography, {}}, {}});
               },
               [](const Stream& stream, const PlaneJobs& jobs) {
                 const Mixing mixing{jobs.main.source, {0.3, 0.4}};
                 mix(stream, jobs, {mixing, mixing});
               },
               [](const Stream& stream, const PlaneJobs& jobs) {
                 fill(stream, jobs.main.target, {1, 2, 3, 4});
               });
  }
}

TEST_P(Regions, Lookup) {
  const auto set_up = backend.device->create_stream();
  const cv::Mat table = noise({256, 1});
  const Canvas on_device(*backend.device, set_up->handle(), table);
  ASSERT_EQ(max_difference(on_device.read(), table), 0);
  check(gray, gray, [&](const Stream& stream, const Inputs& in, const Outputs& out) {
    const std::uint8_t* values = stream.on_gpu() ? on_device.plane().data : table.data;
    kernels::lookup(
        stream, {in[0], out[0], {.after = reinterpret_cast<const kernels::LookupTable*>(values)}});
  });
}

TEST_P(Regions, ResizeByArea) {
  check(nv12, nv12, [](const Stream& stream, const Inputs& in, const Outputs& out) {
    ConstPlane narrower = in[1];
    narrower.width = divide_up(narrower.width, 3);
    kernels::resize_area(stream, {narrower, out[1]});
    Plane smaller = out[0];
    smaller.width = divide_up(2 * smaller.width, 3);
    kernels::resize_area(stream, {in[0], smaller});
  });
}

TEST_P(Regions, ColorConversions) {
  static constexpr kernels::YuvEncoding kHd{ColorMatrix::bt709, ColorRange::limited};
  static constexpr kernels::YuvEncoding kJpeg{ColorMatrix::bt601, ColorRange::full};
  for (const PixelFormat color : {rgb, rgba}) {
    check(nv12, color, [](const Stream& stream, const Inputs& in, const Outputs& out) {
      kernels::nv12_to_rgb(stream, {in[0], in[1]}, out[0], kHd);
    });
    check(color, nv12, [](const Stream& stream, const Inputs& in, const Outputs& out) {
      kernels::rgb_to_nv12(stream, in[0], {out[0], out[1]}, kHd);
    });
  }
  check(nv12, nv12, [](const Stream& stream, const Inputs& in, const Outputs& out) {
    kernels::reencode_nv12(stream, {in[0], in[1]}, {out[0], out[1]}, kHd, kJpeg);
  });
  for (const PixelFormat packed : {yuyv, uyvy}) {
    check(packed, nv12, [=](const Stream& stream, const Inputs& in, const Outputs& out) {
      kernels::packed_to_nv12(stream, in[0], packed, {out[0], out[1]});
    });
  }
  check(i420, nv12, [](const Stream& stream, const Inputs& in, const Outputs& out) {
    kernels::interleave_chroma(stream, in[1], in[2], out[1]);
  });
  check(nv12, i420, [](const Stream& stream, const Inputs& in, const Outputs& out) {
    kernels::split_chroma(stream, in[1], out[1], out[2]);
  });
  for (const PixelFormat from : {gray, rgb, rgba}) {
    for (const PixelFormat to : {gray, rgb, rgba}) {
      if (from == to) continue;
      check(from, to, [](const Stream& stream, const Inputs& in, const Outputs& out) {
        kernels::change_channels(stream, in[0], out[0]);
      });
    }
  }
}

RUN_ON(Regions, "cpu", "cuda");

}  // namespace
}  // namespace edgepipe::test
