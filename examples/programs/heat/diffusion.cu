#include "diffusion.cuh"

// Neighbouring threads take neighbouring rows, which is the mistake that `profile` finds.
static __global__ void step(const float* before, float* after, int row_length) {
  const int row = threadIdx.x, column = blockIdx.x;
  const auto at = [&](int r, int c) {
    return before[(r + kSide) % kSide * row_length + (c + kSide) % kSide];
  };
  const float here = at(row, column);
  after[row * row_length + column] = here + flow(at(row - 1, column), here) +
                                     flow(at(row + 1, column), here) + flow(at(row, column - 1), here) +
                                     flow(at(row, column + 1), here);
}

void diffuse(const float* before, float* after, size_t pitch) {
  step<<<kSide, kSide>>>(before, after, static_cast<int>(pitch / sizeof(float)));
}
