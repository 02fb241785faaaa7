#include "model/operators/units.h"

#include <string.h>

#include "support/memory.h"
#include "support/text.h"

#define MARKS(...) ((const char *const[]){__VA_ARGS__})
#define MENTIONS(name, ...)                                                                        \
    km_text_holds_any(name, MARKS(__VA_ARGS__), KM_COUNT(MARKS(__VA_ARGS__)))

enum km_multiplier km_kernel_multiplier(const char *name)
{
    if (MENTIONS(name, "tf32", "tensorop", "wmma", "gmma", "_s884", "_h884", "_d884", "_s1688",
                 "_h1688", "_s16816", "_h16816", "_i16832", "_i8816", "_tensor16x8", "_tensor8x8",
                 "_tensor64x", "nvjet_"))
        return KM_TENSOR_CORES;
    if (MENTIONS(name, "sgemm", "dgemm", "cgemm", "zgemm", "_hgemm", "scudnn", "hcudnn", "simt",
                 "_ffma", "gemv", "gemmk1", "gemmSN", "dot_kernel", "conv_depthwise", "grad_engine",
                 "grad_alg", "conv2d_grouped_direct", "conv2d_c1_k1", "fft2d_"))
        return KM_CUDA_CORES;
    return KM_MULTIPLIER_UNKNOWN;
}

bool km_kernel_misses_tensor_cores(const char *name)
{
    /* A programmer's own kernel may be called sgemm whatever it uses. */
    return MENTIONS(name, "maxwell_", "volta_", "turing_", "ampere_", "cutlass", "_xmma_", "cudnn",
                    "implicit_convolve_", "magma_") &&
           MENTIONS(name, "_sgemm", "_hgemm", "_scudnn", "_hcudnn", "_ffma", "grad_engine",
                    "grad_alg") &&
           !MENTIONS(name, "f64f64") && km_kernel_multiplier(name) == KM_CUDA_CORES;
}

bool km_kernel_is_misaligned(const char *name)
{
    const char *mark = strstr(name, "_align");
    return mark && strchr("12", mark[6]) && mark[6] && !(mark[7] >= '0' && mark[7] <= '9') &&
           km_kernel_multiplier(name) == KM_TENSOR_CORES &&
           !MENTIONS(name, "_d884", "_c1688", "_z884");
}
