// Deep and raw pictures, the overlay and the stabiliser.

#include "kernels/composition/paint.hpp"
#include "kernels/deep/deep_video.hpp"
#include "kernels/deep/demosaic.hpp"
#include "kernels/deep/gray16.hpp"
#include "kernels/temporal/matching.hpp"
#include "tests/bench/operations.hpp"
#include "tests/support/image.hpp"

namespace edgepipe::bench {
namespace {

void add_sensors(Operations& operations, const PlaneShape& plane) {
  const PlaneShape words{plane.width, plane.height, 2};
  const PlaneShape rgba{plane.width, plane.height, 4};
  operations.push_back({"window", {words}, {plane}, [](const Launch& launch) {
                          auto* window = launch.out_as<kernels::Window>(1);
                          kernels::follow_percentiles(launch.stream, launch.in[0], {}, window);
                          kernels::apply_window(launch.stream, launch.in[0], window, launch.out[0]);
                        }});
  operations.back().scratch = {{sizeof(kernels::Window), 1}};
  operations.push_back({"unpack raw 10",
                        plane_shapes({PixelFormat::packed10, plane.width, plane.height}),
                        {words},
                        [](const Launch& launch) {
                          kernels::unpack_gray(launch.stream, launch.in[0], PixelFormat::packed10,
                                               launch.out[0]);
                        }});
  for (const PlaneShape& mosaic : {plane, words}) {
    const LumaRange range{0, (1 << 8 * mosaic.channels) - 1};
    operations.push_back({mosaic.channels == 1 ? "demosaic" : "demosaic, 16 bits",
                          {mosaic},
                          {rgba},
                          [range](const Launch& launch) {
                            kernels::demosaic(launch.stream, launch.in[0], Bayer::rggb, range,
                                              launch.out[0]);
                          }});
  }
}

void add_deep_video(Operations& operations, const PlaneShape& plane) {
  VideoFormat format = test::make_format(PixelFormat::p010, plane.width, plane.height);
  const auto nv12 = plane_shapes({PixelFormat::nv12, plane.width, plane.height});
  operations.push_back({"p010 to nv12", plane_shapes(format), nv12, [format](const Launch& launch) {
                          kernels::cut_to_8_bits(launch.stream, launch.in, format,
                                                 {launch.out[0], launch.out[1]});
                        }});
  for (const int transfer : {VideoFormat::kPq, VideoFormat::kHlg}) {
    format.transfer = transfer;
    const kernels::ToneTables tables(transfer);
    operations.push_back(
        {transfer == VideoFormat::kPq ? "tone-map PQ" : "tone-map HLG", plane_shapes(format), nv12,
         [format](const Launch& launch) {
           kernels::tone_map(launch.stream, launch.in.first(2), format,
                             launch.in_as<kernels::ToneTables>(2), {launch.out[0], launch.out[1]});
         },
         as_table(&tables)});
  }
}

void add_edits(Operations& operations, const PlaneShape& plane) {
  operations.push_back({"fill and lay over", {plane, plane}, {plane}, [](const Launch& launch) {
                          kernels::fill(launch.stream, launch.out[0], {});
                          kernels::lay_over(launch.stream, launch.in[0], launch.in[1],
                                            launch.out[0]);
                        }});
  // These are its sizes for 1080p and for 4K alike.
  const PlaneShape fine{960, 540};
  const PlaneShape coarse{240, 135};
  constexpr int kBlocks = kernels::BlockGrid::kBlocks;
  operations.push_back({"match blocks",
                        {fine, coarse, fine, coarse},
                        {{sizeof(kernels::FineCosts), kBlocks}},
                        [](const Launch& launch) {
                          kernels::match_blocks(launch.stream, {launch.in[0], launch.in[1]},
                                                {launch.in[2], launch.in[3]}, launch.out[1],
                                                launch.out[0]);
                        }});
  operations.back().scratch = {{sizeof(kernels::CoarseCosts), kBlocks}};
}

}  // namespace

void add_deep_operations(Operations& operations, const PlaneShape& plane) {
  for (const auto add : {add_sensors, add_deep_video, add_edits}) add(operations, plane);
}

}  // namespace edgepipe::bench
