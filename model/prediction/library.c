#include "model/prediction/library.h"

#include <string.h>

#include "support/memory.h"
#include "support/text.h"

/* The marks of cuBLAS, cuDNN, CUTLASS and FlashAttention. A user's own "sgemm" has none of them. */
static const char *const products[] = {"maxwell_s",
                                       "volta_s",
                                       "volta_h",
                                       "volta_d",
                                       "volta_fp16",
                                       "turing_s",
                                       "turing_h",
                                       "turing_fp16",
                                       "ampere_s",
                                       "ampere_h",
                                       "ampere_d",
                                       "ampere_fp16",
                                       "ampere_bf16",
                                       "_xmma_",
                                       "xmma_cudnn::",
                                       "nvjet_",
                                       "cutlass_tensorop",
                                       "cutlass_7",
                                       "cutlass_8",
                                       "cutlass3x_",
                                       "cutlass::gemm",
                                       "cutlass::conv",
                                       "_convolve_sgemm",
                                       "flash_fwd_kernel",
                                       "flash_fwd_splitkv_kernel",
                                       "flash_bwd_dq_dk_dv",
                                       "FlashAttnFwdS",
                                       "FlashAttnBwdS",
                                       "fmha",
                                       "deep_gemm::sm",
                                       "_Fp32_t",
                                       "_sdpa_sm"};

/* The first of these that a name holds gives its type. With none, that is FP16. */
static const struct {
    const char *mark;
    enum km_precision precision;
} types[] = {{"e2m1", KM_TENSOR_FP4},
             {"e4m3", KM_TENSOR_FP8},
             {"e5m2", KM_TENSOR_FP8},
             {"nvjet_qq", KM_TENSOR_FP8},
             {"_i8", KM_TENSOR_INT8},
             {"tf32", KM_TENSOR_TF32},
             {"bf16", KM_TENSOR_BF16},
             {"bfloat16", KM_TENSOR_BF16},
             {"_tst_", KM_TENSOR_BF16},
             {"_hgemm", KM_FP16},
             {"sgemm", KM_FP32},
             {"scudnn", KM_FP32},
             {"ffma", KM_FP32},
             {"f32f32_f32f32", KM_FP32},
             {"dgemm", KM_FP64},
             {"d884", KM_FP64},
             {"f64", KM_FP64},
             {"f16", KM_TENSOR_FP16},
             {"fp16", KM_TENSOR_FP16},
             {"s1688", KM_TENSOR_TF32},
             {"_f32_aligned", KM_TENSOR_TF32}};

static const char *const streams[] = {"vectorized_elementwise_kernel", "triton_poi_",
                                      "multi_tensor_apply_kernel"};

bool km_is_library_product(const char *name, enum km_precision *precision)
{
    const bool found = km_text_holds_any(name, products, KM_COUNT(products));
    size_t type = 0;
    while (found && type < KM_COUNT(types) && !strcasestr(name, types[type].mark))
        type++;
    *precision = found && type < KM_COUNT(types) ? types[type].precision : KM_TENSOR_FP16;
    return found;
}

bool km_is_library_stream(const char *name)
{
    return km_text_holds_any(name, streams, KM_COUNT(streams));
}
