#include "kernels/histogram.hpp"

#include <array>
#include <mutex>

#include "kernels/cpu/parallel_rows.hpp"

// OpenCV's calcHist is not used: its counts are floats, which are not exact at 8K.
namespace edgepipe::kernels {

void histogram(const Stream& stream, const ConstPlane& source, Histogram* counts) {
  if constexpr (kCudaBuilt) {
    if (stream.on_gpu()) return cuda::histogram(stream, source, counts);
  }
  *counts = {};
  std::mutex merging;
  cpu::parallel_rows(source.height, [&](int begin, int end) {
    // Equal neighbours go to different copies, so that one increment need not wait for the last.
    std::array<Histogram, 4> copies{};
    const auto samples = static_cast<std::size_t>(source.row_samples());
    for (int y = begin; y < end; ++y) {
      const std::uint8_t* row = source.row(y);
      for (std::size_t x = 0; x < samples; ++x) ++copies[x % copies.size()].bins[row[x]];
    }
    const std::scoped_lock lock(merging);
    for (const Histogram& copy : copies) {
      for (int level = 0; level < kLevels; ++level) counts->bins[level] += copy.bins[level];
    }
  });
}

}  // namespace edgepipe::kernels
