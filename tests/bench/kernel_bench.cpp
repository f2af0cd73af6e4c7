// Each kernel beside its peers and a copy.

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "kernels/composition/copy.hpp"
#include "kernels/composition/paint.hpp"
#include "tests/bench/operations.hpp"
#include "tests/bench/suite.hpp"
#include "tests/support/image.hpp"

namespace edgepipe::bench {
namespace {

constexpr const char* kOurs = "edgepipe";

std::size_t bytes_moved(const Operation& operation) {
  std::size_t bytes = 0;
  for (const PlaneShape& shape : operation.reads) bytes += shape.samples();
  for (const PlaneShape& shape : operation.writes) bytes += shape.samples();
  return bytes;
}

/// Enough copies of an operation's planes that none is still in L2 when its turn comes again.
class Rotation {
 public:
  Rotation(const Rig& rig, const Operation& operation, const cv::Mat& picture)
      : rig_(rig), operation_(operation) {
    for (const PlaneShape& shape : operation.reads) {
      const cv::Mat wide = cv::repeat(picture, 1, shape.channels);
      inputs_.push_back(
          wide({0, 0, shape.row_samples(), shape.height}).clone().reshape(shape.channels));
    }
    if (!operation.table.empty()) inputs_.push_back(operation.table);
    sets_.resize(std::max<std::size_t>(8, 3 * rig.l2_bytes() / bytes_moved(operation) + 1));

    for (const cv::Mat& input : inputs_) {
      const std::vector<Plane> copies = allocate(test::shape_of(input));
      for (std::size_t i = 0; i < sets_.size(); ++i) {
        kernels::copy(rig.handle(), i == 0 ? test::view_of(input) : copies[0], copies[i]);
        sets_[i].in.push_back(copies[i]);
      }
    }
    for (const PlaneShape& shape : joined(operation.writes, operation.scratch)) {
      const std::vector<Plane> copies = allocate(shape);
      for (std::size_t i = 0; i < sets_.size(); ++i) {
        kernels::fill(rig.handle(), copies[i].as_one_channel(), {});
        sets_[i].out.push_back(copies[i]);
      }
    }
  }

  int size() const { return static_cast<int>(sets_.size()); }

  /// Throws unless the contender gives what the CPU back end gives.
  void check(const Contender& contender) const {
    const Set& set = sets_.front();
    const cv::Mat poison = test::noise(set.out[0], 99);
    kernels::copy(rig_.handle(), test::view_of(poison), set.out[0]);
    contender.run({rig_.handle(), set.in, set.out});
    if (!contender.tolerance) {
      if (test::max_difference(download(set.out[0]), poison) == 0) throw Error("it wrote nothing");
      return;
    }
    const std::vector<cv::Mat> expected = run_on_cpu();
    for (std::size_t i = 0; i < operation_.writes.size(); ++i) {
      const int margin = contender.name == kOurs || expected[i].rows == 1 ? 0 : 8;
      const cv::Rect inside(margin, margin, expected[i].cols - 2 * margin,
                            expected[i].rows - 2 * margin);
      const double difference =
          test::max_difference(download(set.out[i])(inside), expected[i](inside));
      if (difference > *contender.tolerance)
        throw Error(fmt::format("it differs from the CPU by {}", difference));
    }
  }

  /// Seconds on the GPU for one call on each set.
  double time(const Contender& contender) const {
    const auto start = rig_.device().create_event(EventUse::timing);
    const auto end = rig_.device().create_event(EventUse::timing);
    delay(rig_.handle());
    start->record(rig_.stream());
    for (const Set& set : sets_) contender.run({rig_.handle(), set.in, set.out});
    end->record(rig_.stream());
    rig_.wait();
    return std::chrono::duration<double>(end->since(*start)).count();
  }

 private:
  struct Set {
    std::vector<ConstPlane> in;
    std::vector<Plane> out;
  };

  /// One plane for each set, with a spare one on each side for peers that reach past theirs.
  std::vector<Plane> allocate(const PlaneShape& shape) {
    const std::size_t pitch = (shape.samples() + 511) / 512 * 512;
    memory_.push_back(rig_.device().allocate(pitch * (2 * sets_.size() + 1), MemoryKind::device));
    std::vector<Plane> planes(sets_.size());
    for (std::size_t i = 0; i < planes.size(); ++i) {
      planes[i] = {shape, memory_.back().get() + pitch * (2 * i + 1), shape.row_samples()};
    }
    return planes;
  }

  cv::Mat download(const Plane& plane) const {
    cv::Mat mat(plane.height, plane.width, CV_8UC(plane.channels));
    kernels::copy(rig_.handle(), plane, test::view_of(mat));
    rig_.wait();
    return mat;
  }

  std::vector<cv::Mat> run_on_cpu() const {
    Set set;
    std::vector<cv::Mat> results;
    for (const cv::Mat& input : inputs_) set.in.push_back(test::view_of(input));
    for (const PlaneShape& shape : joined(operation_.writes, operation_.scratch)) {
      results.push_back(cv::Mat::zeros(shape.height, shape.width, CV_8UC(shape.channels)));
      set.out.push_back(test::view_of(results.back()));
    }
    operation_.ours({{}, set.in, set.out});
    return results;
  }

  const Rig& rig_;
  const Operation& operation_;
  std::vector<cv::Mat> inputs_;
  std::vector<Memory> memory_;
  std::vector<Set> sets_;
};

std::string case_name(const Operation& operation, const std::string& contender,
                      const TestPicture& picture) {
  return fmt::format("{}/{}/{}", operation.name, contender, picture.name);
}

/// The operations that the headline figure is taken over.
constexpr std::array kHeadline{
    "gaussian 5x5", "gaussian 11x11",      "convolve 3x3", "convolve 5x5", "convolve 7x7",
    "histogram",    "median 3x3",          "median 5x5",   "dilate 3x3",   "bilateral 5x5",
    "canny",        "resize bilinear 2/3", "remap",        "nv12 to rgb"};

/// The fastest peer's time over ours, on one picture; 0 unless both have been timed.
double lead(const Suite& suite, const Operation& operation, const TestPicture& picture) {
  const double ours = suite.median(case_name(operation, kOurs, picture));
  double best = 0;
  for (const Contender& peer : operation.peers) {
    const double theirs = suite.median(case_name(operation, peer.name, picture));
    if (theirs > 0 && (best == 0 || theirs < best)) best = theirs;
  }
  return ours > 0 ? best / ours : 0;
}

void print_headline(const Suite& suite, const std::vector<Operation>& operations,
                    const std::vector<TestPicture>& pictures) {
  for (const TestPicture& picture : pictures) {
    std::vector<double> leads;
    leads.reserve(kHeadline.size());
    for (const char* name : kHeadline)
      leads.push_back(lead(suite, *find_named(operations, name), picture));
    const auto least = std::ranges::min_element(leads);
    if (*least == 0) continue;
    double product = 1;
    for (const double each : leads) product *= each;
    fmt::print(
        "On the {} picture, over {} operations: {:.2f} times the fastest peer (geometric mean), "
        "and at least {:.2f} ({})\n",
        picture.name, leads.size(), std::pow(product, 1.0 / kHeadline.size()), *least,
        kHeadline.at(least - leads.begin()));
  }
}

void print_summary(const Suite& suite, const std::vector<Operation>& operations,
                   const std::vector<TestPicture>& pictures) {
  const auto worst = [&](const Operation& operation, const std::string& contender) {
    double slowest = 0;
    for (const TestPicture& picture : pictures) {
      slowest = std::max(slowest, suite.median(case_name(operation, contender, picture)));
    }
    return slowest;
  };
  const Operation& copy = operations.front();
  const double copy_per_byte = worst(copy, kOurs) / static_cast<double>(bytes_moved(copy));

  fmt::print("\nMicroseconds, each on its worst picture. * computes something else.\n");
  fmt::print("{:<24}{:>9}{:>9}   peers (their time / ours)\n", "operation", kOurs, "x copy");
  for (const Operation& operation : operations) {
    const double ours = worst(operation, kOurs);
    if (ours == 0) continue;
    const double copy_time = copy_per_byte * static_cast<double>(bytes_moved(operation));
    fmt::print("{:<24}{:>9.1f}{:>9}", operation.name, ours,
               copy_time > 0 ? fmt::format("{:.2f}", ours / copy_time) : "");
    for (const Contender& peer : operation.peers) {
      const double theirs = worst(operation, peer.name);
      if (theirs > 0)
        fmt::print("   {}{} {:.1f} ({:.2f})", peer.name, peer.tolerance ? "" : "*", theirs,
                   theirs / ours);
    }
    fmt::print("\n");
  }
  print_headline(suite, operations, pictures);
}

}  // namespace

std::function<void()> add_kernel_benchmarks(Suite& suite, const Rig& rig,
                                            const std::vector<TestPicture>& pictures) {
  const auto operations =
      std::make_shared<std::vector<Operation>>(make_operations(rig, pictures[0].gray.size()));
  for (const Operation& operation : *operations) {
    std::vector<Contender> contenders{{kOurs, operation.ours, 0}};
    contenders.insert(contenders.end(), operation.peers.begin(), operation.peers.end());
    for (const TestPicture& picture : pictures) {
      for (const Contender& contender : contenders) {
        suite.add(case_name(operation, contender.name, picture), [&, contender] {
          const auto rotation = std::make_shared<Rotation>(rig, operation, picture.gray);
          rotation->check(contender);
          return Suite::Batch{rotation->size(), [=] { return rotation->time(contender); }};
        });
      }
    }
  }
  return [&, operations] { print_summary(suite, *operations, pictures); };
}

}  // namespace edgepipe::bench
