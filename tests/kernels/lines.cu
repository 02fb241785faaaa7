// Kernels whose lines the tests look for by the word in their comment.
#include <cuda_fp16.h>

__device__ __forceinline__ float inner(float value)
{
    return value * 0.1; // widened
}

__device__ __forceinline__ float outer(float value)
{
    return inner(value) + __half2float(__float2half(value));
}

__device__ __noinline__ float callee(float value)
{
    return value / (value + 3.0f);
}

extern "C" __global__ void nested(float *data)
{
    data[threadIdx.x] = outer(data[threadIdx.x]); // inlines
    data[threadIdx.x + 32] = callee(data[threadIdx.x + 64]);
}

__device__ __noinline__ float distant(float value)
{
    return value * 0.3; // called
}

extern "C" __global__ void calling(float *data)
{
    data[0] = distant(data[0]);
}

// FP16 arithmetic beside constants that the compiler loads with the same opcode.
extern "C" __global__ void halves(__half2 *pairs, float *singles, int count)
{
    __half2 x = pairs[threadIdx.x], y = pairs[0];
    pairs[threadIdx.x] = __hfma2(x, y, x);
    for (int i = 0; i < 16; i++)
        singles[i * count] = singles[threadIdx.x + i * count] * 3 + 1;
    singles[threadIdx.x] = expf(singles[1]) + sinf(singles[2]);
}

template <int LIVE> __device__ __forceinline__ void churn(float *data, int count)
{
    float held[LIVE];
#pragma unroll
    for (int i = 0; i < LIVE; i++)
        held[i] = data[threadIdx.x + i * count];
#pragma unroll 1
    for (int round = 0; round < count; round++)
#pragma unroll
        for (int i = 0; i < LIVE; i++)
            held[i] = held[i] * held[(i + 1) % LIVE] + 1;
#pragma unroll
    for (int i = 0; i < LIVE; i++)
        data[threadIdx.x + i * count] = held[i];
}

extern "C" __global__ void indexed(float *data, int which)
{
    float array[64];
    for (int i = 0; i < 64; i++)
        array[(i * which) % 64] = data[i];
    data[0] = array[which];
}

extern "C" __global__ void __launch_bounds__(1024) spilling(float *data, int count)
{
    churn<72>(data, count); // spills
}

#ifndef CAP
#define CAP __launch_bounds__(256, 1)
#endif

// It loads ahead as far as its registers allow, so it can give some up before it spills.
extern "C" __global__ void CAP roomy(float *data, int count)
{
    float sum = 0;
#pragma unroll
    for (int i = 0; i < 96; i++)
        sum += data[threadIdx.x + 256 * i];
    data[threadIdx.x] = sum;
    churn<12>(data, count);
}
