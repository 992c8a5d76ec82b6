#pragma once

// Enough of CUDA for a host compiler to read the kernels' source, so that its warnings and the linters see
// it. Only the arithmetic is defined: the kernels run as PTX.
#define __shared__
#define __align__(bytes)
#if !defined(__clang__)
#define __builtin_assume(condition)
#endif

struct uint4 {
  unsigned x, y, z, w;
};
extern const uint4 threadIdx, blockIdx, blockDim, gridDim;

void __syncwarp();
void __syncthreads();
bool __all_sync(unsigned lanes, bool vote);
unsigned long long __shfl_sync(unsigned lanes, unsigned long long value, int lane, int width);
unsigned __shfl_xor_sync(unsigned lanes, unsigned value, unsigned distance);
unsigned __dp4a(unsigned bytes, unsigned weights, unsigned sum);
unsigned long __cvta_generic_to_shared(const void* pointer);
void* __cvta_shared_to_generic(unsigned long address);
template <class T>
void atomicAdd(T* target, T value);
void atomicMin(unsigned long long* target, unsigned long long value);

inline unsigned __umulhi(unsigned a, unsigned b) { return static_cast<unsigned>(1UL * a * b >> 32); }
inline unsigned long __umul64hi(unsigned long a, unsigned long b) {
  return static_cast<unsigned long>(static_cast<__uint128_t>(a) * b >> 64);
}
