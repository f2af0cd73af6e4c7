// Lights the picture from the top left, as if it were pressed into metal.
__device__ float pixel(const Image& in, int x, int y) {
  const float slope = in(x + 1, y + 1) - in(x - 1, y - 1);
  return 128 + params::depth * slope;
}
