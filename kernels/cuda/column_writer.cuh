#pragma once

#include "kernels/cuda/folding.cuh"

namespace edgepipe::kernels::cuda {

/// Takes a thread's finished rows, one, two or four words of each, from the top down.
template <typename Unit>
class ColumnWriter {
 public:
  /// `x` counts bytes.
  __device__ __forceinline__ ColumnWriter(const Plane& target, int x, int y,
                                          const Folding& folding = {})
      : folding_(folding),
        next_(target.row(y) + x),
        stride_(target.stride),
        bytes_(min(kBytes, target.row_samples() - x)),
        rows_(bytes_ > 0 ? target.height - y : 0),
        whole_units_(bytes_ == kBytes && is_aligned(target, kBytes)) {}

  /// Whether this row of the column lies inside the plane.
  __device__ __forceinline__ bool wants(int row) const { return row < rows_; }

  __device__ __forceinline__ void write(Unit samples) {
    if (!folding_.is_idle()) samples = folding_.pass(samples, bytes_);
    if (whole_units_) {
      *reinterpret_cast<Unit*>(next_) = samples;
    } else {
      for_each_byte(samples, bytes_, [&](int index, std::uint8_t byte) { next_[index] = byte; });
    }
    next_ += stride_;
  }

  __device__ __forceinline__ void skip(int rows) { next_ += rows * stride_; }

  /// The rows from `first` on at once, as far as the plane goes.
  template <int Rows>
  __device__ __forceinline__ void write_all(const Unit (&rows)[Rows], int first = 0) {
    if (whole_units_ && rows_ >= first + Rows && folding_.is_idle()) {
#pragma unroll
      for (int row = 0; row < Rows; ++row, next_ += stride_)
        *reinterpret_cast<Unit*>(next_) = rows[row];
    } else {
#pragma unroll
      for (int row = 0; row < Rows; ++row) {
        if (wants(first + row)) write(rows[row]);
      }
    }
  }

 private:
  static constexpr int kBytes = sizeof(Unit);

  Folding folding_;
  std::uint8_t* next_;
  int stride_;
  int bytes_;
  int rows_;
  bool whole_units_;
};

}  // namespace edgepipe::kernels::cuda
