#include <array>
#include <cmath>

#include "kernels/composition/copy.hpp"
#include "kernels/tones/tables.hpp"
#include "tests/bench/chain.hpp"
#include "tests/bench/npp_support.hpp"

namespace edgepipe::bench {
namespace {

NppiSize size_of(const Plane& plane) { return {plane.width, plane.height}; }
NppiRect area_of(const Plane& plane) { return {0, 0, plane.width, plane.height}; }

cv::Mat gamma_table() {
  cv::Mat_<std::uint8_t> table(1, 256);
  for (int level = 0; level < 256; ++level) {
    const double share = std::clamp((level - 16) / 219.0, 0.0, 1.0);
    table(level) = cv::saturate_cast<std::uint8_t>(16 + 219 * std::pow(share, 1 / kChainGamma));
  }
  return table;
}

/// Its filters are those without a border, which are NPP's fastest. The equalising table is ours,
/// since NPP makes none.
class Calls {
 public:
  Calls(const Rig& rig, const test::Image& nv12) : rig_(rig), context_(npp_context(rig)) {
    for (std::size_t i = 0; i < nv12_.size(); ++i) {
      const cv::Mat& pixels = nv12.planes[i];
      nv12_[i] = allocate(test::shape_of(pixels));
      small_nv12_[i] = allocate({pixels.cols * 2 / 3, pixels.rows * 2 / 3, pixels.channels()});
      kernels::copy(rig.handle(), test::view_of(pixels), nv12_[i]);
      maps_[i] = make_maps(pixels.size(), nv12.planes[0].cols / pixels.cols);
    }
    for (std::size_t i = 0; i < planar_.size(); ++i) {
      const std::size_t like = std::min<std::size_t>(i, 1);
      for (auto* planes : {&planar_, &ping_, &pong_})
        (*planes)[i] = allocate({nv12_[like].width, nv12_[like].height});
      small_[i] = allocate({small_nv12_[like].width, small_nv12_[like].height});
    }
    between_ = allocate({nv12_[0].width, nv12_[0].height});
    std::size_t bytes = 0;
    nppiHistogramEvenGetBufferSize_8u_C1R_Ctx(size_of(nv12_[0]), 257, &bytes, context_);
    scratch_ = rig.device().allocate(bytes, MemoryKind::device);
  }

  void split() const {
    std::array planes{planar_[0].data, planar_[1].data, planar_[2].data};
    std::array steps{planar_[0].stride, planar_[1].stride, planar_[2].stride};
    check_npp(nppiYCbCr420_8u_P2P3R_Ctx(nv12_[0].data, nv12_[0].stride, nv12_[1].data,
                                        nv12_[1].stride, planes.data(), steps.data(),
                                        size_of(nv12_[0]), context_));
  }

  void process() const {
    for (std::size_t i = 0; i < planar_.size(); ++i) {
      remap(planar_[i], ping_[i], maps_[std::min<std::size_t>(i, 1)]);
      blur(ping_[i], pong_[i]);
      if (i == 0) adjust_luma(pong_[0], ping_[0]);
      const Plane& large = i == 0 ? ping_[0] : pong_[i];
      check_npp(nppiResize_8u_C1R_Ctx(large.data, large.stride, size_of(large), area_of(large),
                                      small_[i].data, small_[i].stride, size_of(small_[i]),
                                      area_of(small_[i]), NPPI_INTER_LINEAR, context_));
    }
  }

  void join() const {
    const std::array<const Npp8u*, 3> planes{small_[0].data, small_[1].data, small_[2].data};
    std::array steps{small_[0].stride, small_[1].stride, small_[2].stride};
    check_npp(nppiYCbCr420_8u_P3P2R_Ctx(planes.data(), steps.data(), small_nv12_[0].data,
                                        small_nv12_[0].stride, small_nv12_[1].data,
                                        small_nv12_[1].stride, size_of(small_[0]), context_));
  }

  cv::Mat luma() const {
    const cv::Mat pixels(small_[0].height, small_[0].width, CV_8U);
    kernels::copy(rig_.handle(), small_[0], test::view_of(pixels));
    rig_.wait();
    return pixels;
  }

 private:
  using Maps = std::array<Memory, 2>;

  /// With rows to spare on each side, for the filters to read.
  Plane allocate(const PlaneShape& shape) {
    constexpr std::size_t kSpareRows = 4;
    const int stride = round_up(shape.row_samples(), 256);
    memory_.push_back(
        rig_.device().allocate(stride * (shape.height + 2 * kSpareRows), MemoryKind::device));
    return {shape, memory_.back().get() + kSpareRows * stride, stride};
  }

  Maps make_maps(cv::Size size, int step) const {
    cv::Mat_<float> xs(size);
    cv::Mat_<float> ys(size);
    const cv::Point2d centre((size.width - 1.0 / step) / 2, (size.height - 1.0 / step) / 2);
    xs.forEach([&](float& x, const int* at) {
      const cv::Point2d ray = cv::Point2d(at[1], at[0]) - centre;
      const double squared = ray.dot(ray) / std::pow(kChainFocalLength * size.width, 2);
      const cv::Point2f source = centre + ray * (1 + kChainDistortion * squared);
      x = source.x;
      ys(at[0], at[1]) = source.y;
    });
    return {rig_.upload(xs), rig_.upload(ys)};
  }

  void remap(const Plane& in, const Plane& out, const Maps& maps) const {
    const int step = in.width * static_cast<int>(sizeof(float));
    check_npp(nppiRemap_8u_C1R_Ctx(in.data, size_of(in), in.stride, area_of(in),
                                   reinterpret_cast<Npp32f*>(maps[0].get()), step,
                                   reinterpret_cast<Npp32f*>(maps[1].get()), step, out.data,
                                   out.stride, size_of(out), NPPI_INTER_LINEAR, context_));
  }

  /// With our weights, in two passes: that is faster than NPP's own Gaussian or its general filter.
  void blur(const Plane& in, const Plane& out) const {
    const auto* taps = reinterpret_cast<Npp32s*>(binomial_.get());
    check_npp(nppiFilterRow_8u_C1R_Ctx(in.data, in.stride, between_.data, between_.stride,
                                       size_of(in), taps, 5, 2, 16, context_));
    check_npp(nppiFilterColumn_8u_C1R_Ctx(between_.data, between_.stride, out.data, out.stride,
                                          size_of(in), taps, 5, 2, 16, context_));
  }

  void filter(const Plane& in, const Plane& out, const Memory& taps, int side, int divisor) const {
    check_npp(nppiFilter_8u_C1R_Ctx(in.data, in.stride, out.data, out.stride, size_of(in),
                                    reinterpret_cast<Npp32s*>(taps.get()), {side, side},
                                    {side / 2, side / 2}, divisor, context_));
  }

  void look_up(const Plane& in, const Plane& out, const Memory& table) const {
    check_npp(nppiLUTPalette_8u_C1R_Ctx(in.data, in.stride, out.data, out.stride, size_of(in),
                                        table.get(), 8, context_));
  }

  /// It overwrites `in`.
  void adjust_luma(const Plane& in, const Plane& out) const {
    check_npp(nppiHistogramEven_8u_C1R_Ctx(in.data, in.stride, size_of(in),
                                           reinterpret_cast<Npp32s*>(counts_.get()), 257, 0, 256,
                                           scratch_.get(), context_));
    kernels::equalizing_table(rig_.handle(), reinterpret_cast<kernels::Histogram*>(counts_.get()),
                              luma_range(ColorRange::limited),
                              reinterpret_cast<kernels::LookupTable*>(equalizing_.get()));
    look_up(in, out, equalizing_);
    filter(out, in, sharpening_, 3, 1);
    look_up(in, out, gamma_);
  }

  const Rig& rig_;
  NppStreamContext context_;
  std::vector<Memory> memory_;
  std::array<Plane, 2> nv12_{};
  std::array<Plane, 2> small_nv12_{};
  std::array<Plane, 3> planar_{};
  std::array<Plane, 3> ping_{};
  std::array<Plane, 3> pong_{};
  std::array<Plane, 3> small_{};
  Plane between_{};
  std::array<Maps, 2> maps_;
  Memory scratch_;
  Memory counts_ = rig_.device().allocate(sizeof(kernels::Histogram), MemoryKind::device);
  Memory equalizing_ = rig_.device().allocate(sizeof(kernels::LookupTable), MemoryKind::device);
  Memory gamma_ = rig_.upload(gamma_table());
  Memory binomial_ = rig_.upload(cv::Mat(cv::Matx<int, 5, 1>(1, 4, 6, 4, 1)));
  Memory sharpening_ = rig_.upload(cv::Mat(cv::Matx<int, 3, 3>(0, -1, 0, -1, 5, -1, 0, -1, 0)));
};

}  // namespace

NppChain make_npp_chain(const Rig& rig, const test::Image& nv12, bool is_planar) {
  const auto calls = std::make_shared<const Calls>(rig, nv12);
  calls->split();
  calls->process();  // Whatever NPP sets up on a first call stays out of the graph.
  rig.wait();
  const auto runs = std::make_shared<int>();
  const std::function graph = rig.stream().record([calls, is_planar, runs] {
    if (++*runs > 1) throw Error("NPP's calls could not be made a graph");
    if (!is_planar) calls->split();
    calls->process();
    if (!is_planar) calls->join();
  });
  return {[calls, graph] { graph(); }, [calls] { return calls->luma(); }};
}

}  // namespace edgepipe::bench
