// Paints what is sharp. A block puts the gray of its pixels, and of those around, in shared memory.
constexpr int kSide = 16;  // The stage's block_width and block_height.
constexpr int kTileSide = kSide + 2;

__global__ void focus_peaking(Image in, Output out) {
  __shared__ float tile[kTileSide][kTileSide];
  const int left = blockIdx.x * kSide - 1;
  const int top = blockIdx.y * kSide - 1;
  for (int i = threadIdx.y * kSide + threadIdx.x; i < kTileSide * kTileSide; i += kSide * kSide)
    tile[i / kTileSide][i % kTileSide] = gray(in(left + i % kTileSide, top + i / kTileSide));
  __syncthreads();

  const int x = threadIdx.x + 1;
  const int y = threadIdx.y + 1;
  const float around = tile[y][x - 1] + tile[y][x + 1] + tile[y - 1][x] + tile[y + 1][x];
  if (fabsf(4 * tile[y][x] - around) > params::threshold)
    out.set(left + x, top + y, make_float3(params::color[0], params::color[1], params::color[2]));
}
