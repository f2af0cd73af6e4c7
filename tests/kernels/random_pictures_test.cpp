// The kernels that work in tiles, on pictures of several tiles, with seeded sizes, layouts and
// settings. The CPU, which other tests compare with OpenCV, gives the expected bytes.

#include <functional>

#include <opencv2/imgproc.hpp>

#include "kernels/color/color.hpp"
#include "kernels/color/grade.hpp"
#include "kernels/composition/copy.hpp"
#include "kernels/composition/marks.hpp"
#include "kernels/detection/boxes.hpp"
#include "kernels/detection/tensor.hpp"
#include "kernels/edges/canny.hpp"
#include "kernels/filters/bilateral.hpp"
#include "kernels/filters/box.hpp"
#include "kernels/filters/convolve.hpp"
#include "kernels/filters/gaussian.hpp"
#include "kernels/filters/median.hpp"
#include "kernels/filters/morphology.hpp"
#include "kernels/filters/sobel.hpp"
#include "kernels/geometry/remap.hpp"
#include "kernels/geometry/reorient.hpp"
#include "kernels/geometry/resize.hpp"
#include "kernels/temporal/denoise.hpp"
#include "kernels/tones/clahe.hpp"
#include "kernels/tones/histogram.hpp"
#include "tests/support/backends.hpp"

namespace edgepipe::test {
namespace {

using kernels::PlaneJobs;
using kernels::Stream;

/// One run on one device. Trials with the same seed draw the same numbers and pictures.
class Trial {
 public:
  Trial(Device& device, int seed)
      : device_(device), stream_(device.create_stream()), random_(seed * 0x9e3779b97f4a7c15) {}

  Stream stream() const { return stream_->handle(); }

  int from(int least, int most) { return random_.uniform(least, most + 1); }
  double between(double least, double most) { return random_.uniform(least, most); }
  bool one_in(int count) { return from(1, count) == 1; }
  int odd(int least, int most) { return from(least / 2, most / 2) * 2 + 1; }

  PlaneShape shape(int channels) {
    const auto side = [&](int most) {
      if (one_in(8)) return from(1, 20);
      return one_in(3) ? 16 * from(1, most / 16) : from(1, most);
    };
    return {side(800 / channels), side(170), channels};
  }

  /// Noise, two levels, or noise blurred into shapes. Its rows may start anywhere.
  Plane picture(const PlaneShape& shape) {
    const int offset = one_in(4) ? from(0, 15) : 0;
    const int bytes = offset + shape.row_samples();
    cv::Mat samples =
        noise({one_in(4) ? bytes : round_up(bytes, 16), shape.height}, random_.next());
    if (one_in(2)) {
      cv::GaussianBlur(samples, samples, {}, between(1, 4));
      cv::normalize(samples, samples, 0, 255, cv::NORM_MINMAX);
    }
    if (one_in(5)) samples = samples > 127;
    const Plane whole = put(samples);
    return {shape, whole.data + offset, whole.stride};
  }

  Plane zeros(const PlaneShape& shape, bool is_compared = true) {
    const Plane whole =
        put(cv::Mat::zeros(shape.height, round_up(shape.row_samples(), 16), CV_8U), is_compared);
    return {shape, whole.data, whole.stride};
  }

  template <typename Item>
  const Item* table(const Item* items, std::size_t count = 1) {
    const cv::Mat bytes(1, static_cast<int>(count * sizeof(Item)), CV_8U, const_cast<Item*>(items));
    return reinterpret_cast<const Item*>(put(bytes).data);
  }

  template <typename Item>
  const Item* random_table() {
    return reinterpret_cast<const Item*>(put(noise({sizeof(Item), 1}, random_.next())).data);
  }

  kernels::PlaneJob job(const PlaneShape& source, const PlaneShape& target, bool is_stencil) {
    kernels::PlaneJob job{picture(source), picture(target)};
    if (source.channels == 4) return job;
    if (is_stencil && one_in(4)) job.folded.before = random_table<kernels::LookupTable>();
    if (one_in(4)) job.folded.after = random_table<kernels::LookupTable>();
    if (source.channels == 1 && one_in(4)) {
      job.folded.counts =
          reinterpret_cast<kernels::Histogram*>(zeros({sizeof(kernels::Histogram), 1}).data);
    }
    return job;
  }

  /// Of gray, nv12, its chroma alone, or rgba.
  std::vector<PlaneShape> planes() {
    if (one_in(2)) return {shape(1 << from(0, 2))};
    const PlaneShape luma = shape(1);
    return {luma, {divide_up(luma.width, 2), divide_up(luma.height, 2), 2}};
  }

  PlaneJobs stencil_jobs(const std::vector<PlaneShape>& shapes) {
    PlaneJobs jobs;
    for (const PlaneShape& shape : shapes) jobs.of(shape.channels) = job(shape, shape, true);
    return jobs;
  }

  PlaneJobs stencil_jobs() { return stencil_jobs(planes()); }

  PlaneJobs moving_jobs(const std::function<PlaneShape(const PlaneShape&)>& target_of) {
    PlaneJobs jobs;
    for (const PlaneShape& shape : planes())
      jobs.of(shape.channels) = job(shape, target_of(shape), false);
    return jobs;
  }

  /// All of the memory, with what lies around the pictures.
  std::vector<cv::Mat> results() const {
    std::vector<cv::Mat> all;
    for (const Plane& plane : compared_) {
      all.emplace_back(plane.height, plane.width, CV_8U);
      kernels::copy(stream(), plane, view_of(all.back()));
    }
    return all;
  }

  Plane put(const cv::Mat& bytes, bool is_compared = true) {
    memory_.push_back(device_.allocate(bytes.total(), MemoryKind::device));
    const Plane plane{shape_of(bytes), memory_.back().get(), bytes.cols};
    kernels::copy(stream(), view_of(bytes), plane);
    if (is_compared) compared_.push_back(plane);
    return plane;
  }

 private:
  Device& device_;
  decltype(device_.create_stream()) stream_;
  cv::RNG random_;
  std::vector<Memory> memory_;
  std::vector<Plane> compared_;
};

class RandomPictures : public OnBackend {
 protected:
  void check(const std::function<void(Trial&)>& run) const {
    constexpr int kSeeds = 60;
    for (int seed = 1; seed <= kSeeds; ++seed) {
      Trial on_cpu(*cpu_backend().device, seed);
      Trial on_gpu(*backend.device, seed);
      run(on_cpu);
      run(on_gpu);
      const auto expected = on_cpu.results();
      const auto actual = on_gpu.results();
      for (std::size_t i = 0; i < expected.size(); ++i)
        ASSERT_EQ(max_difference(actual[i], expected[i]), 0) << "seed " << seed << ", plane " << i;
    }
  }

  /// `tap` is asked for each of a kernel's taps, or of its row and its column.
  void check_convolution(bool is_separable, const std::function<double(Trial&)>& tap) const {
    check([&](Trial& trial) {
      std::vector<double> line(trial.odd(1, kernels::kMaxConvolutionSize));
      for (double& value : line) value = tap(trial);
      std::vector<std::vector<double>> rows(trial.one_in(2) ? line.size() : trial.odd(1, 7), line);
      double sum = 0;
      for (auto& row : rows) {
        const double factor = tap(trial);
        for (double& value : row) sum += value = is_separable ? value * factor : tap(trial);
      }
      // Halves, which must round to even, are common with a divisor of 2.
      const double divisors[] = {1, 2, sum, sum, sum};
      const double divisor = divisors[trial.from(0, 4)];
      kernels::PerPlane<kernels::Convolution> both{
          kernels::Convolution(rows, divisor == 0 ? 1 : divisor),
          kernels::Convolution(rows, divisor == 0 ? 1 : divisor)};
      if (trial.one_in(2)) both.chroma.rescale.offset = 128;
      if (trial.one_in(2)) both.main.rescale.range = {16, 235};
      kernels::convolve(trial.stream(), trial.stencil_jobs(), both);
    });
  }
};

TEST_P(RandomPictures, Gaussian) {
  check([](Trial& trial) {
    const int size = trial.odd(3, trial.one_in(2) ? 11 : kernels::kMaxGaussianSize);
    const kernels::Gaussian blur(size, trial.one_in(2) ? 0 : trial.between(0.5, 9));
    kernels::gaussian(trial.stream(), trial.stencil_jobs(), blur);
  });
}

TEST_P(RandomPictures, Box) {
  check([](Trial& trial) {
    const int size = trial.odd(3, kernels::kMaxBoxSize);
    kernels::box(trial.stream(), trial.stencil_jobs(), size);
  });
}

TEST_P(RandomPictures, ConvolveWithBytes) {
  check_convolution(false, [](Trial& trial) { return trial.from(-2, 3); });
  check_convolution(false, [](Trial& trial) { return trial.from(-128, 127); });
}

TEST_P(RandomPictures, ConvolveWithWiderTaps) {
  check_convolution(false, [](Trial& trial) { return trial.from(-200, 600); });
  check_convolution(false, [](Trial& trial) { return trial.between(-0.3, 1); });
}

TEST_P(RandomPictures, ConvolveSeparably) {
  check_convolution(true, [](Trial& trial) { return trial.from(-9, 16); });
  check_convolution(true, [](Trial& trial) { return trial.between(-0.3, 1); });
}

TEST_P(RandomPictures, Sobel) {
  check([](Trial& trial) {
    const kernels::Sobel edges{trial.odd(3, 5), true, trial.one_in(2), 0.3F};
    kernels::sobel(trial.stream(), trial.stencil_jobs({trial.shape(1)}), edges);
  });
}

TEST_P(RandomPictures, Median) {
  check([](Trial& trial) {
    const int size = trial.odd(3, 5);
    kernels::median(trial.stream(), trial.stencil_jobs(), size);
  });
}

TEST_P(RandomPictures, Morphology) {
  check([](Trial& trial) {
    const kernels::Element element{static_cast<kernels::ElementShape>(trial.from(0, 2)),
                                   trial.odd(3, kernels::kMaxElementSize)};
    const auto wanted = static_cast<kernels::Extreme>(trial.from(0, 1));
    const PlaneShape shape = trial.shape(trial.one_in(3) ? 4 : 1);
    kernels::extreme(trial.stream(), trial.stencil_jobs({shape}), element, wanted);
  });
}

TEST_P(RandomPictures, Bilateral) {
  check([](Trial& trial) {
    const kernels::Nearness nearness{trial.odd(3, 7), trial.between(0.5, 9)};
    const kernels::Likeness likeness(trial.between(3, 90));
    const PlaneJobs jobs = trial.stencil_jobs();
    kernels::bilateral(trial.stream(), jobs, nearness, trial.table(&likeness));
  });
}

TEST_P(RandomPictures, Canny) {
  check([](Trial& trial) {
    const kernels::Canny edges{trial.between(0, 60), trial.between(60, 1100), trial.odd(3, 5),
                               trial.one_in(3)};
    const PlaneShape shape = trial.shape(1);
    const Plane source = trial.picture(shape);
    const Plane target = trial.picture(shape);
    kernels::canny(trial.stream(), source, target, edges,
                   trial.zeros(kernels::canny_scratch(shape), false));
  });
}

TEST_P(RandomPictures, CannyWithLongEdges) {
  check([](Trial& trial) {
    // A faint line winds over faint noise, from one strong end. Some are too long to flood.
    cv::Mat picture = noise({trial.from(300, 900), trial.from(200, 600)}, trial.from(1, 999)) /
                      trial.from(20, 99);
    const int step = trial.from(9, 200);
    std::vector<cv::Point> corners;
    for (int i = 0; i * step / 2 < picture.cols; ++i)
      corners.emplace_back(9 + i / 2 * step, (i + 1) % 4 < 2 ? 9 : picture.rows - 9);
    cv::polylines(picture, corners, false, 40, 3);
    cv::circle(picture, corners[0], 1, 150, cv::FILLED);
    if (trial.one_in(2)) picture = picture.t();
    const Plane source = trial.put(picture);
    const Plane target = trial.picture(source);
    kernels::canny(trial.stream(), source, target, {trial.between(0, 60), 300},
                   trial.zeros(kernels::canny_scratch(source), false));
  });
}

TEST_P(RandomPictures, Histogram) {
  check([](Trial& trial) {
    const Plane source = trial.picture(trial.shape(1));
    const Plane counts = trial.zeros({sizeof(kernels::Histogram), 1});
    kernels::histogram(trial.stream(), source, reinterpret_cast<kernels::Histogram*>(counts.data));
  });
}

TEST_P(RandomPictures, Clahe) {
  check([](Trial& trial) {
    const PlaneShape shape{trial.from(40, 700), trial.from(40, 170)};
    const kernels::ClaheGrid grid{
        shape, trial.from(1, 9), trial.from(1, 4), trial.between(1, 9), {}};
    const kernels::PlaneJob job = trial.job(shape, shape, false);
    const Plane tables = trial.zeros(grid.tables());
    const Plane corners = trial.zeros(grid.corners());
    kernels::clahe_tables(trial.stream(), job.source, grid, tables);
    kernels::clahe_corners(trial.stream(), grid, tables, corners);
    kernels::clahe_blend(trial.stream(), job, grid, corners);
  });
}

TEST_P(RandomPictures, Denoise) {
  check([](Trial& trial) {
    const kernels::Denoise settings{trial.one_in(2) ? 0.F : 30.F, trial.from(2, 16)};
    const std::vector<PlaneShape> shapes = trial.planes();
    kernels::PerPlane<std::vector<Plane>> kept;
    for (const PlaneShape& shape : shapes) {
      for (const PlaneShape& memory : kernels::denoise_memory(shape))
        kept.of(shape.channels).push_back(trial.zeros(memory, false));
    }
    for (int frame = 0; frame < 3; ++frame) {
      PlaneJobs jobs;
      for (const PlaneShape& shape : shapes)
        jobs.of(shape.channels) = trial.job(shape, shape, false);
      kernels::denoise(trial.stream(), jobs, settings, {kept.main, kept.chroma});
    }
  });
}

TEST_P(RandomPictures, ResizeByArea) {
  for (const std::pair<double, double>& ratios :
       {std::pair{0.0, 0.02}, {0, 1}, {0.5, 0.5}, {0.5, 1}, {0.5, 2.5}}) {
    check([=](Trial& trial) {
      const PlaneJobs jobs = trial.moving_jobs([&](const PlaneShape& source) {
        const auto side = [&](int size) {
          return std::max(cvCeil(size * trial.between(ratios.first, ratios.second)), 1);
        };
        return PlaneShape{side(source.width), side(source.height), source.channels};
      });
      kernels::resize_area(trial.stream(), jobs);
    });
  }
}

TEST_P(RandomPictures, ResizeBilinearly) {
  check([](Trial& trial) {
    const PlaneJobs jobs =
        trial.moving_jobs([&](const PlaneShape& source) { return trial.shape(source.channels); });
    const auto taps_for = [&](const kernels::PlaneJob& job) -> const kernels::BilinearTap* {
      if (job.is_empty()) return nullptr;
      const auto taps = kernels::bilinear_taps(job.source, job.target);
      return trial.table(taps.data(), taps.size());
    };
    kernels::resize_bilinear(trial.stream(), jobs, {taps_for(jobs.main), taps_for(jobs.chroma)});
  });
}

TEST_P(RandomPictures, Reorient) {
  check([](Trial& trial) {
    const Orientation turn{trial.one_in(2), trial.one_in(2), trial.one_in(2)};
    const PlaneJobs jobs = trial.moving_jobs([&](const PlaneShape& source) {
      return turn.transposes ? PlaneShape{source.height, source.width, source.channels} : source;
    });
    kernels::reorient(trial.stream(), jobs, turn);
  });
}

TEST_P(RandomPictures, Warp) {
  check([](Trial& trial) {
    const auto around = [&](double middle, double reach) {
      return static_cast<float>(trial.between(middle - reach, middle + reach));
    };
    const kernels::Mapping<kernels::Homography> mapping{
        {{{around(1, 0.5), around(0, 0.4), around(0, 30)},
          {around(0, 0.2), around(1, 0.5), around(0, 30)},
          {around(0, 2e-3), around(0, 2e-3), 1}}},
        {{1, 2, 3, 4}}};
    const PlaneJobs jobs =
        trial.moving_jobs([&](const PlaneShape& source) { return trial.shape(source.channels); });
    kernels::warp(trial.stream(), jobs, {mapping, mapping});
  });
}

TEST_P(RandomPictures, Color) {
  check([](Trial& trial) {
    const kernels::YuvEncoding encoding{ColorMatrix::bt709, ColorRange::limited};
    const PlaneShape luma = trial.shape(1);
    const PlaneShape chroma{divide_up(luma.width, 2), divide_up(luma.height, 2), 2};
    const Plane nv12[] = {trial.picture(luma), trial.picture(chroma)};
    const ConstPlane source[] = {nv12[0], nv12[1]};
    const Plane graded[] = {trial.picture(luma), trial.picture(chroma)};
    kernels::nv12_to_rgb(trial.stream(), {nv12[0], nv12[1]},
                         trial.picture({luma.width, luma.height, trial.from(3, 4)}), encoding);
    if (trial.one_in(2))
      return kernels::grade(trial.stream(), source, graded, encoding,
                            trial.random_table<kernels::Curves>());

    const int size = trial.from(2, 9);
    kernels::CubeAxes axes{};
    for (auto& axis : axes.places) {
      for (std::uint32_t& place : axis) {
        const int node = trial.from(0, size - 2);
        place = kernels::CubeAxes::place(node, trial.from(0, 16) * kernels::CubeAxes::kWhole / 16);
      }
    }
    std::vector<kernels::CubeNode> nodes(size * size * size);
    const auto level = [&] { return trial.from(-500, 2500); };
    for (kernels::CubeNode& node : nodes) node = kernels::CubeNode::of(level(), level(), level());
    kernels::grade(trial.stream(), source, graded, encoding,
                   {trial.table(&axes), trial.table(nodes.data(), nodes.size()), size});
  });
}

/// Gray, nv12 or rgba.
std::pair<Plane, Plane> whole_picture(Trial& trial) {
  const PlaneShape shape = trial.shape(trial.one_in(3) ? 4 : 1);
  const Plane first = trial.picture(shape);
  if (shape.channels == 4 || trial.one_in(3)) return {first, {}};
  return {first, trial.picture({divide_up(shape.width, 2), divide_up(shape.height, 2), 2})};
}

TEST_P(RandomPictures, AreaOfWidePixels) {
  check([](Trial& trial) {
    const int width = trial.from(1, 2);
    kernels::resize_area(trial.stream(), trial.moving_jobs([&](const PlaneShape& source) {
      return PlaneShape{width, trial.from(1, trial.one_in(4) ? 200 : 5), source.channels};
    }));
  });
}

TEST_P(RandomPictures, ModelInput) {
  check([](Trial& trial) {
    const auto [first, chroma] = whole_picture(trial);
    const kernels::TensorFormat format{
        trial.from(1, 200),
        trial.from(1, 100),
        trial.one_in(2) ? kernels::NumberType::float16 : kernels::NumberType::float32,
        trial.one_in(2),
        114,
        {0.017F, 1, 0.004F},
        {-2.1F, 0, 0.3F}};
    const int x = trial.from(0, format.width - 1);
    const int y = trial.from(0, format.height - 1);
    const Rectangle area{x, y, trial.from(1, format.width - x), trial.from(1, format.height - y)};
    kernels::make_tensor(trial.stream(), {first, chroma, {ColorMatrix::bt709, ColorRange::limited}},
                         area, format, trial.zeros({12 * format.width * format.height, 1}).data);
  });
}

TEST_P(RandomPictures, Boxes) {
  check([](Trial& trial) {
    constexpr int kColumns = 9;
    const int rows = trial.from(2, trial.one_in(8) ? 4000 : 300);
    std::vector<float> table(static_cast<std::size_t>(rows) * kColumns);
    for (float& number : table) number = static_cast<float>(trial.from(0, 64)) / 64;  // With ties.
    if (trial.one_in(10)) table[4] = std::numeric_limits<float>::quiet_NaN();
    const float* data = trial.table(table.data(), table.size());
    const auto head = [&](int first, int count) {
      const auto columns = [&](int column) {
        return kernels::Columns{
            0, kernels::NumberType::float32, first * kColumns + column, kColumns, 1, data};
      };
      return kernels::Head{count, columns(0), columns(5), columns(4), {}, 8, 20};
    };
    const kernels::Decoding decoding{{head(0, rows / 2), head(rows / 2, rows - rows / 2)},
                                     3,
                                     static_cast<kernels::BoxCoding>(trial.from(0, 2)),
                                     static_cast<kernels::ScoreCoding>(trial.from(0, 3))};
    const std::array<std::uint8_t, 2> wanted{0, 1};
    const kernels::Selection selection{static_cast<float>(trial.between(0.01, 0.6)),
                                       static_cast<float>(trial.between(0.1, 1.1)), 0.7F,
                                       trial.table(wanted.data(), 2), trial.one_in(4) ? 2 : 0};
    const Plane scratch =
        trial.zeros({rows * static_cast<int>(kernels::kBoxScratchBytes), 1}, false);
    const Plane found = trial.zeros({sizeof(kernels::FoundBoxes), 1});
    kernels::find_boxes(trial.stream(), decoding, selection, scratch.data,
                        reinterpret_cast<kernels::FoundBoxes*>(found.data));
  });
}

TEST_P(RandomPictures, Marks) {
  check([](Trial& trial) {
    const auto [first, chroma] = whole_picture(trial);
    const auto number = [&](int least, int most) {
      return static_cast<std::int16_t>(trial.from(least, most));
    };
    std::vector<kernels::Mark> marks(trial.from(0, 600));
    std::vector<kernels::Corners> areas;
    for (kernels::Mark& mark : marks) {
      const std::int16_t x = number(-20, first.width + 20);
      const std::int16_t y = number(-20, first.height + 20);
      const auto shape = static_cast<kernels::Mark::Shape>(trial.from(0, 2));
      const int least = shape == kernels::Mark::Shape::line ? -30 : 0;
      mark = {
          {x, y, number(x + least, x + 30), number(y + least, y + 30)},
          {kernels::saturate(x), kernels::saturate(y), kernels::saturate(trial.from(0, 255)), 255},
          shape,
          static_cast<std::uint16_t>(trial.from(1, 9))};
      if (x >= 0) areas.push_back(mark.corners);
    }
    kernels::paint_marks(trial.stream(), {first, chroma, trial.picture({40, 30})}, marks);
    kernels::mask_areas(trial.stream(), trial.picture(trial.shape(1)), areas);
  });
}

RUN_ON(RandomPictures, "cuda");

}  // namespace
}  // namespace edgepipe::test
