#include "kernels/cuda/check.hpp"
#include "kernels/detection/boxes_math.hpp"

namespace edgepipe::kernels::cuda {
namespace {

constexpr int kDecodingThreads = 128;
constexpr int kSelectingThreads = 512;

__global__ void decode_rows(const __grid_constant__ Decoding decoding, Selection selection,
                            ScoredBox* boxes) {
  const int row = static_cast<int>(blockIdx.x * kDecodingThreads + threadIdx.x);
  if (row < decoding.rows()) boxes[row] = decode_row(decoding, selection, row);
}

/// Larger for a higher score, and then for an earlier row. Never zero.
using Rank = unsigned long long;

__device__ Rank rank_of(float score, int row) {
  return static_cast<Rank>(bits_of_float(score)) << 32 | ~static_cast<unsigned>(row);
}

/// Among this thread's share of the rows that are left, less those that `taken` suppresses.
__device__ Rank best_left(const ScoredBox* boxes, const Selection& selection, int* left,
                          int candidates, int taken) {
  Rank best = 0;
  for (int i = static_cast<int>(threadIdx.x); i < candidates; i += kSelectingThreads) {
    const int row = left[i];
    if (row < 0) continue;
    if (row == taken || (taken >= 0 && suppresses(boxes[taken], boxes[row], selection))) {
      left[i] = -1;
    } else {
      best = larger(best, rank_of(boxes[row].score, row));
    }
  }
  return best;
}

/// One block takes the best box that is left, and drops those that it suppresses, over and over.
/// Pictures have few objects, so that is quicker than sorting.
__global__ void select_boxes(const ScoredBox* boxes, int rows, Selection selection, int* left,
                             FoundBoxes* found) {
  __shared__ int candidates;
  __shared__ Rank bests[FoundBoxes::kMost];
  const int thread = static_cast<int>(threadIdx.x);
  if (thread == 0) candidates = 0;
  for (int i = thread; i < FoundBoxes::kMost; i += kSelectingThreads) bests[i] = 0;
  __syncthreads();

  bool is_invalid = false;
  for (int row = thread; row < rows; row += kSelectingThreads) {
    const float score = boxes[row].score;
    is_invalid = is_invalid || score == kInvalidBox;
    if (score >= 0) left[atomicAdd(&candidates, 1)] = row;
  }
  is_invalid = __syncthreads_or(static_cast<int>(is_invalid)) != 0;

  int count = 0;
  for (int taken = -1; !is_invalid && count < FoundBoxes::kMost; ++count) {
    Rank best = best_left(boxes, selection, left, candidates, taken);
    for (int distance = 16; distance > 0; distance /= 2)
      best = larger(best, __shfl_xor_sync(~0U, best, distance));
    if (thread % 32 == 0 && best != 0) atomicMax(&bests[count], best);
    __syncthreads();
    if (bests[count] == 0) break;
    taken = static_cast<int>(~static_cast<unsigned>(bests[count]));
    if (thread == 0) found->boxes[count] = boxes[taken];
  }
  if (thread == 0) found->count = is_invalid ? FoundBoxes::kInvalid : count;
}

}  // namespace

void find_boxes(const Stream& stream, const Decoding& decoding, const Selection& selection,
                void* scratch, FoundBoxes* found) {
  const int rows = decoding.rows();
  auto* boxes = static_cast<ScoredBox*>(scratch);
  decode_rows<<<divide_up(rows, kDecodingThreads), kDecodingThreads, 0, stream.cuda>>>(
      decoding, selection, boxes);
  select_boxes<<<1, kSelectingThreads, 0, stream.cuda>>>(
      boxes, rows, selection, reinterpret_cast<int*>(boxes + rows), found);
  check_launch();
}

}  // namespace edgepipe::kernels::cuda
