#include <array>

#include <fmt/core.h>
#include <opencv2/imgproc.hpp>

#include "base/text.hpp"
#include "tests/bench/npp_support.hpp"
#include "tests/bench/operations.hpp"

namespace edgepipe::bench {
namespace {

/// The most that a 64th of a pixel, along each axis, can change a sample by.
constexpr double kRoundedPositions = 9;

/// A launch in NPP's terms: the first plane in, and the first plane out.
struct Call {
  const Launch& launch;
  NppStreamContext context;
  const Npp8u* in = launch.in[0].data;
  int in_step = launch.in[0].stride;
  NppiSize in_size{launch.in[0].width, launch.in[0].height};
  Npp8u* out = launch.out[0].data;
  int out_step = launch.out[0].stride;
  NppiSize size{launch.out[0].width, launch.out[0].height};
  NppiRect whole{0, 0, in_size.width, in_size.height};
};

class Peers {
 public:
  Peers(std::vector<Operation>& operations, const Rig& rig)
      : operations_(operations), rig_(rig), context_(npp_context(rig)) {}

  void add_filters() {
    for (const Operation& operation : operations_) {
      if (operation.name.starts_with("gaussian")) add_gaussian(operation);
      if (!operation.taps.empty()) add_convolution(operation);
      if (!operation.line.empty()) add_separable(operation);
    }
    // It writes 16 bits a pixel, into the spare room behind our output.
    add("sobel 3x3", "NPP", {}, [](const Call& c) {
      return nppiGradientVectorSobelBorder_8u16s_C1R_Ctx(
          c.in, c.in_step, c.size, {}, nullptr, 0, nullptr, 0, reinterpret_cast<Npp16s*>(c.out),
          2 * c.out_step, nullptr, 0, c.size, NPP_MASK_SIZE_3_X_3, nppiNormL1, NPP_BORDER_REPLICATE,
          c.context);
    });
  }

  void add_tones() {
    const PlaneShape plane = operations_.front().reads[0];
    std::size_t bytes = 0;
    nppiHistogramEvenGetBufferSize_8u_C1R_Ctx({plane.width, plane.height}, 257, &bytes, context_);
    add("histogram", "NPP", 0,
        [scratch = rig_.device().allocate(bytes, MemoryKind::device)](const Call& c) {
          return nppiHistogramEven_8u_C1R_Ctx(c.in, c.in_step, c.in_size,
                                              c.launch.out_as<Npp32s>(0), 257, 0, 256,
                                              scratch.get(), c.context);
        });
    add("lookup", "NPP", 0, [](const Call& c) {
      return nppiLUTPalette_8u_C1R_Ctx(c.in, c.in_step, c.out, c.out_step, c.size,
                                       c.launch.in[1].data, 8, c.context);
    });
  }

  /// Those without a border read past the picture, into the spare room around it.
  void add_rankings() {
    const PlaneShape plane = operations_.front().reads[0];
    for (const int size : {3, 5}) {
      Npp32u bytes = 0;
      nppiFilterMedianGetBufferSize_8u_C1R_Ctx({plane.width, plane.height}, {size, size}, &bytes,
                                               context_);
      add(fmt::format("median {0}x{0}", size), "NPP", 0,
          [size, scratch = rig_.device().allocate(bytes + 1, MemoryKind::device)](const Call& c) {
            return nppiFilterMedian_8u_C1R_Ctx(c.in, c.in_step, c.out, c.out_step, c.size,
                                               {size, size}, {size / 2, size / 2}, scratch.get(),
                                               c.context);
          });
    }
    add("dilate 3x3", "NPP", 0, [](const Call& c) {
      return nppiDilate3x3Border_8u_C1R_Ctx(c.in, c.in_step, c.size, {}, c.out, c.out_step, c.size,
                                            NPP_BORDER_REPLICATE, c.context);
    });
    add("dilate 3x3", "NPP, no border", 0, [](const Call& c) {
      return nppiDilate3x3_8u_C1R_Ctx(c.in, c.in_step, c.out, c.out_step, c.size, c.context);
    });
    add("dilate 9x9, ellipse", "NPP", 0,
        [mask = rig_.upload(cv::getStructuringElement(cv::MORPH_ELLIPSE, {9, 9}))](const Call& c) {
          return nppiDilate_8u_C1R_Ctx(c.in, c.in_step, c.out, c.out_step, c.size, mask.get(),
                                       {9, 9}, {4, 4}, c.context);
        });
    add("box 7x7", "NPP", 1, [](const Call& c) {
      return nppiFilterBox_8u_C1R_Ctx(c.in, c.in_step, c.out, c.out_step, c.size, {7, 7}, {3, 3},
                                      c.context);
    });
  }

  void add_edge_filters() {
    add("bilateral 5x5", "NPP", 1, [](const Call& c) {
      return nppiFilterBilateralGaussBorder_8u_C1R_Ctx(
          c.in, c.in_step, c.size, {}, c.out, c.out_step, c.size, 2, 1, kSigmaColor * kSigmaColor,
          kSigmaSpace * kSigmaSpace, NPP_BORDER_REPLICATE, c.context);
    });
    const PlaneShape plane = operations_.front().reads[0];
    int bytes = 0;
    nppiFilterCannyBorderGetBufferSize({plane.width, plane.height}, &bytes);
    add("canny", "NPP", {},
        [scratch = rig_.device().allocate(bytes, MemoryKind::device)](const Call& c) {
          return nppiFilterCannyBorder_8u_C1R_Ctx(c.in, c.in_step, c.size, {}, c.out, c.out_step,
                                                  c.size, NPP_FILTER_SOBEL, NPP_MASK_SIZE_3_X_3,
                                                  kCannyLow, kCannyHigh, nppiNormL1,
                                                  NPP_BORDER_REPLICATE, scratch.get(), c.context);
        });
  }

  /// NPP samples at exact positions, and we at 32nds of a pixel.
  void add_geometry() {
    const PlaneShape plane = operations_.front().reads[0];
    cv::Mat_<float> xs(plane.height, plane.width);
    cv::Mat_<float> ys(plane.height, plane.width);
    xs.forEach([&](float& x, const int* at) {
      const kernels::Point source = through_lens({1.0 * at[1], 1.0 * at[0]}, plane);
      x = static_cast<float>(source.x);
      ys(at[0], at[1]) = static_cast<float>(source.y);
    });
    add("remap", "NPP", kRoundedPositions,
        [x_map = rig_.upload(xs), y_map = rig_.upload(ys)](const Call& c) {
          const int step = c.size.width * static_cast<int>(sizeof(float));
          return nppiRemap_8u_C1R_Ctx(c.in, c.in_size, c.in_step, c.whole,
                                      reinterpret_cast<Npp32f*>(x_map.get()), step,
                                      reinterpret_cast<Npp32f*>(y_map.get()), step, c.out,
                                      c.out_step, c.size, NPPI_INTER_LINEAR, c.context);
        });
    add("warp", "NPP", {}, [](const Call& c) {
      double rows[3][3];
      for (int i = 0; i < 9; ++i) rows[i / 3][i % 3] = kKeystone.rows[i / 3][i % 3];
      return nppiWarpPerspectiveBack_8u_C1R_Ctx(c.in, c.in_size, c.in_step, c.whole, c.out,
                                                c.out_step, c.whole, rows, NPPI_INTER_LINEAR,
                                                c.context);
    });
    add("demosaic", "NPP", {}, [](const Call& c) {
      return nppiCFAToRGBA_8u_C1AC4R_Ctx(c.in, c.in_step, c.in_size, c.whole, c.out, c.out_step,
                                         NPPI_BAYER_RGGB, NPPI_INTER_UNDEFINED, 255, c.context);
    });
    add("flip", "NPP", 0, [](const Call& c) {
      return nppiMirror_8u_C1R_Ctx(c.in, c.in_step, c.out, c.out_step, c.size, NPP_VERTICAL_AXIS,
                                   c.context);
    });
    add("transpose", "NPP", 0, [](const Call& c) {
      return nppiTranspose_8u_C1R_Ctx(c.in, c.in_step, c.out, c.out_step, c.in_size, c.context);
    });
  }

  void add_resizes() {
    const auto resize = [](NppiInterpolationMode mode) {
      return [mode](const Call& c) {
        return nppiResize_8u_C1R_Ctx(c.in, c.in_step, c.in_size, c.whole, c.out, c.out_step, c.size,
                                     {0, 0, c.size.width, c.size.height}, mode, c.context);
      };
    };
    add("resize bilinear 2/3", "NPP", {}, resize(NPPI_INTER_LINEAR));
    add("resize area 2/3", "NPP", 1, resize(NPPI_INTER_SUPER));
    add("resize area 1/4", "NPP", 1, resize(NPPI_INTER_SUPER));
  }

  void add_conversions() {
    add("nv12 to rgb", "NPP", {}, [](const Call& c) {
      const std::array planes{c.in, c.launch.in[1].data};
      return nppiNV12ToRGB_709CSC_8u_P2C3R_Ctx(planes.data(), c.in_step, c.out, c.out_step, c.size,
                                               c.context);
    });
    add("nv12 to rgb", "NPP, analogue YUV", {}, [](const Call& c) {
      const std::array planes{c.in, c.launch.in[1].data};
      return nppiNV12ToRGB_8u_P2C3R_Ctx(planes.data(), c.in_step, c.out, c.out_step, c.size,
                                        c.context);
    });
    add_tensor();
    add("rgb to nv12", "NPP", {}, [](const Call& c) {
      const Plane& chroma = c.launch.out[1];
      std::array planes{c.out, chroma.data, chroma.data + chroma.samples() / 2};
      std::array steps{c.out_step, chroma.width, chroma.width};
      return nppiRGBToYCbCr420_8u_C3P3R_Ctx(c.in, c.in_step, planes.data(), steps.data(), c.size,
                                            c.context);
    });
    add("rgb to gray", "NPP", 1, [](const Call& c) {
      return nppiRGBToGray_8u_C3C1R_Ctx(c.in, c.in_step, c.out, c.out_step, c.size, c.context);
    });
    add("yuyv to nv12", "NPP", {}, [](const Call& c) {
      const Plane& chroma = c.launch.out[1];
      return nppiYCbCr422ToYCbCr420_8u_C2P2R_Ctx(c.in, c.in_step, c.out, c.out_step, chroma.data,
                                                 chroma.stride, c.size, c.context);
    });
  }

 private:
  /// It is spared the bars, which could be painted once, and has the cheaper analogue YUV.
  void add_tensor() {
    const PlaneShape plane = operations_.front().reads[0];
    constexpr int kPlane = kTensorSide * kTensorSide;
    const auto memory = [&](std::size_t bytes) {
      return rig_.device().allocate(3 * bytes, MemoryKind::device);
    };
    add("nv12 to tensor", "NPP", {},
        [rgb = memory(plane.samples()), small = memory(kPlane),
         planar = memory(kPlane)](const Call& c) {
          const Rectangle area = tensor_area(c.launch.in[0]);
          const NppiSize size{area.width, area.height};
          const std::array planes{c.in, c.launch.in[1].data};
          Npp8u* first = planar.get() + area.y * kTensorSide;
          const std::array split{first, first + kPlane, first + 2 * kPlane};
          check_npp(nppiNV12ToRGB_8u_P2C3R_Ctx(planes.data(), c.in_step, rgb.get(), 3 * c.in_step,
                                               c.in_size, c.context));
          check_npp(nppiResize_8u_C3R_Ctx(rgb.get(), 3 * c.in_step, c.in_size, c.whole, small.get(),
                                          3 * kTensorSide, size, {0, 0, size.width, size.height},
                                          NPPI_INTER_LINEAR, c.context));
          check_npp(nppiCopy_8u_C3P3R_Ctx(small.get(), 3 * kTensorSide, split.data(), kTensorSide,
                                          size, c.context));
          return nppiScale_8u32f_C1R_Ctx(planar.get(), kTensorSide, c.launch.out_as<Npp32f>(0),
                                         c.out_step, {kTensorSide, 3 * kTensorSide}, 0, 1,
                                         c.context);
        });
  }

  void add(const std::string& operation, const std::string& name, std::optional<double> tolerance,
           const std::function<NppStatus(const Call&)>& call) {
    const auto run = [call, context = context_](const Launch& launch) {
      check_npp(call({launch, context}));
    };
    find_named(operations_, operation)->peers.push_back({name, run, tolerance});
  }

  /// NPP flips its kernel.
  Memory upload_taps(const cv::Mat& given, int type, double divisor = 1) const {
    cv::Mat taps;
    given.convertTo(taps, type, 1 / divisor);
    cv::flip(taps, taps, -1);
    return rig_.upload(taps);
  }

  void add_gaussian(const Operation& operation) {
    // Its weights are its own.
    const NppiMaskSize mask =
        operation.name.ends_with("5x5") ? NPP_MASK_SIZE_5_X_5 : NPP_MASK_SIZE_11_X_11;
    add(operation.name, "NPP", {}, [=](const Call& c) {
      return nppiFilterGaussBorder_8u_C1R_Ctx(c.in, c.in_step, c.size, {}, c.out, c.out_step,
                                              c.size, mask, NPP_BORDER_REPLICATE, c.context);
    });
    add(operation.name, "NPP, no border", {}, [=](const Call& c) {
      return nppiFilterGauss_8u_C1R_Ctx(c.in, c.in_step, c.out, c.out_step, c.size, mask,
                                        c.context);
    });
  }

  void add_convolution(const Operation& operation) {
    const NppiSize window{operation.taps.cols, operation.taps.rows};
    const NppiPoint centre{window.width / 2, window.height / 2};
    const Memory floats = upload_taps(operation.taps, CV_32F, operation.divisor);
    add(operation.name, "NPP, float", 1, [=](const Call& c) {
      return nppiFilterBorder32f_8u_C1R_Ctx(c.in, c.in_step, c.size, {}, c.out, c.out_step, c.size,
                                            reinterpret_cast<Npp32f*>(floats.get()), window, centre,
                                            NPP_BORDER_REPLICATE, c.context);
    });
    // Those without a border read past the picture, into the spare room around it.
    add(operation.name, "NPP, float, no border", 1, [=](const Call& c) {
      return nppiFilter32f_8u_C1R_Ctx(c.in, c.in_step, c.out, c.out_step, c.size,
                                      reinterpret_cast<Npp32f*>(floats.get()), window, centre,
                                      c.context);
    });
    if (operation.name.ends_with("float")) return;
    const Memory taps = upload_taps(operation.taps, CV_32S);
    const auto divisor = static_cast<Npp32s>(operation.divisor);
    add(operation.name, "NPP, whole", 1, [=](const Call& c) {
      return nppiFilterBorder_8u_C1R_Ctx(c.in, c.in_step, c.size, {}, c.out, c.out_step, c.size,
                                         reinterpret_cast<Npp32s*>(taps.get()), window, centre,
                                         divisor, NPP_BORDER_REPLICATE, c.context);
    });
    add(operation.name, "NPP, whole, no border", 1, [=](const Call& c) {
      return nppiFilter_8u_C1R_Ctx(c.in, c.in_step, c.out, c.out_step, c.size,
                                   reinterpret_cast<Npp32s*>(taps.get()), window, centre, divisor,
                                   c.context);
    });
  }

  /// Two passes round twice.
  void add_separable(const Operation& operation) {
    const int length = operation.line.rows;
    const auto sum = static_cast<Npp32s>(cv::sum(operation.line)[0]);
    const Memory whole = upload_taps(operation.line, CV_32S);
    const Memory floats = upload_taps(operation.line, CV_32F, sum);
    const std::size_t bytes = operation.reads[0].samples();
    const Memory room = rig_.device().allocate(3 * bytes, MemoryKind::device);
    add(operation.name, "NPP, two passes", 2, [=](const Call& c) {
      const auto* taps = reinterpret_cast<Npp32s*>(whole.get());
      Npp8u* between = room.get() + bytes;
      check_npp(nppiFilterRow_8u_C1R_Ctx(c.in, c.in_step, between, c.in_step, c.size, taps, length,
                                         length / 2, sum, c.context));
      return nppiFilterColumn_8u_C1R_Ctx(between, c.in_step, c.out, c.out_step, c.size, taps,
                                         length, length / 2, sum, c.context);
    });
    add(operation.name, "NPP, two float passes", 2, [=](const Call& c) {
      const auto* taps = reinterpret_cast<Npp32f*>(floats.get());
      Npp8u* between = room.get() + bytes;
      check_npp(nppiFilterRow32f_8u_C1R_Ctx(c.in, c.in_step, between, c.in_step, c.size, taps,
                                            length, length / 2, c.context));
      return nppiFilterColumn32f_8u_C1R_Ctx(between, c.in_step, c.out, c.out_step, c.size, taps,
                                            length, length / 2, c.context);
    });
    // With five taps, its pixels are far from those of the other routes.
    add(operation.name, "NPP, GaussAdvanced", {}, [=](const Call& c) {
      return nppiFilterGaussAdvancedBorder_8u_C1R_Ctx(
          c.in, c.in_step, c.size, {}, c.out, c.out_step, c.size, length,
          reinterpret_cast<Npp32f*>(floats.get()), NPP_BORDER_REPLICATE, c.context);
    });
  }

  std::vector<Operation>& operations_;
  const Rig& rig_;
  NppStreamContext context_;
};

}  // namespace

void add_npp_peers(std::vector<Operation>& operations, const Rig& rig) {
  Peers peers(operations, rig);
  peers.add_filters();
  peers.add_tones();
  peers.add_rankings();
  peers.add_edge_filters();
  peers.add_geometry();
  peers.add_resizes();
  peers.add_conversions();
}

}  // namespace edgepipe::bench
