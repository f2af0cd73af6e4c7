#include "kernels/composition/copy.hpp"

#include <algorithm>

#include "kernels/cpu/parallel_rows.hpp"

namespace edgepipe::kernels {
namespace {

void copy_rows(const ConstPlane& source, const Plane& target, int begin, int end) {
  for (int y = begin; y < end; ++y) std::copy_n(source.row(y), source.row_samples(), target.row(y));
}

}  // namespace

void copy(const Stream& stream, const ConstPlane& source, const Plane& target) {
  if (stream.launch([&] { cuda::copy(stream, source, target); })) return;
  copy_rows(source, target, 0, source.height);
}

void copy_in_strips(const Stream& stream, const ConstPlane& source, const Plane& target) {
  if (stream.on_gpu()) return copy(stream, source, target);
  cpu::parallel_rows(source.height,
                     [&](int begin, int end) { copy_rows(source, target, begin, end); });
}

}  // namespace edgepipe::kernels
