#pragma once

#include <cuda_runtime.h>

constexpr int kSide = 256;

// One step on a square plate whose edges wrap round. Both arrays are on the device.
void diffuse(const float* before, float* after, size_t pitch);

cudaError_t set_conductivity(float value);
__device__ float flow(float from, float to);
