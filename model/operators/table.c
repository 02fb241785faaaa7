/*
 * Only an operator that launches kernels itself needs a row: aten::linear does not, since it calls
 * aten::addmm. products.h and streaming.h explain the roles. For a streaming operator the factor is
 * a nominal count of FLOPs for each element, in which exp or sqrt is one.
 */
#include "model/operators/table.h"

#include <string.h>

#include "model/operators/products.h"
#include "model/operators/streaming.h"
#include "support/text.h"

#define PRODUCT KM_OP_PRODUCT, km_matrix_product
#define ATTENTION KM_OP_ATTENTION, km_attention
#define CONVOLUTION KM_OP_CONVOLUTION, km_convolution
#define BACKWARD KM_OP_CONVOLUTION, km_convolution_backward
#define NORMALISATION KM_OP_NORMALISATION, km_streaming
#define ELEMENTWISE KM_OP_ELEMENTWISE, km_elementwise
#define STREAMING KM_OP_ELEMENTWISE, km_streaming
#define REDUCTION KM_OP_REDUCTION, km_reduction
#define COPY KM_OP_COPY, km_streaming
#define IRREGULAR KM_OP_IRREGULAR, km_streaming

static const struct km_operator_row rows[] = {
    {PRODUCT, "ab", 1, "mm bmm mv dot vdot _int_mm _grouped_mm"},
    {PRODUCT, "rab", 1, "addmm baddbmm addmv _addmm_activation"},
    {PRODUCT, "rab--+", 1, "addbmm"},
    {PRODUCT, "abrr", 1, "_scaled_mm _scaled_grouped_mm"},
    {PRODUCT, "ab", 1, "_scaled_mm_v2 _scaled_grouped_mm_v2"},
    {PRODUCT, "atr", 1, "_weight_int8pack_mm"},
    {PRODUCT, "wabrr", 1, "_C::cutlass_scaled_mm"},
    {KM_OP_PRODUCT, km_recurrence, "x--w", 1, "_cudnn_rnn"},
    {KM_OP_PRODUCT, km_recurrence, "x--w", 2, "_cudnn_rnn_backward"},

    {ATTENTION, "qkvn----c--l", 1, "_flash_attention_forward"},
    {ATTENTION, "gqkv--n----c---l", 1, "_flash_attention_backward"},
    {ATTENTION, "qkvrn---m", 1, "_efficient_attention_forward", 13},
    {ATTENTION, "qkvrn----m", 1, "_efficient_attention_forward"},
    {ATTENTION, "gqkvr-n-------m", 1, "_efficient_attention_backward"},
    {ATTENTION, "QKVrn-----C", 1, "_cudnn_attention_forward"},
    {ATTENTION, "gQKV----rn----C", 1,
     "_cudnn_attention_backward _scaled_dot_product_cudnn_attention_backward"},
    {ATTENTION, "QKVr--C", 1,
     "_scaled_dot_product_cudnn_attention _scaled_dot_product_efficient_attention"},
    {ATTENTION, "gQKVr------C", 1, "_scaled_dot_product_efficient_attention_backward"},
    {ATTENTION, "QKV-c", 1, "_scaled_dot_product_flash_attention"},
    {ATTENTION, "gQKV-------c", 1, "_scaled_dot_product_flash_attention_backward"},
    {ATTENTION, "qkv--cl", 1, "flash_attn::_flash_attn_forward"},
    {ATTENTION, "gqkv-------cl", 1, "flash_attn::_flash_attn_backward"},
    {ATTENTION, "qkvn-----cl", 1, "flash_attn::_flash_attn_varlen_forward"},
    {ATTENTION, "gqkv-----n-----cl", 1, "flash_attn::_flash_attn_varlen_backward"},

    {CONVOLUTION, "xwpsd", 1, "cudnn_convolution"},
    {CONVOLUTION, "xwposdGT", 1, "cudnn_convolution_transpose"},
    {CONVOLUTION, "xwrspd", 1, "cudnn_convolution_relu miopen_convolution_relu"},
    {CONVOLUTION, "xwr-rspd", 1, "cudnn_convolution_add_relu miopen_convolution_add_relu"},
    {CONVOLUTION, "xwrpsd", 1, "miopen_convolution miopen_depthwise_convolution"},
    {CONVOLUTION, "xwrposdGT", 1, "miopen_convolution_transpose"},
    {CONVOLUTION, "xwrspdtoG", 1, "convolution _convolution"},
    {CONVOLUTION, "xw-rspd", 1,
     "_conv_depthwise2d conv_depthwise3d slow_conv_dilated2d slow_conv_dilated3d "
     "thnn_conv_depthwise2d_forward"},
    {CONVOLUTION, "xw-rsp", 1, "_slow_conv2d_forward"},
    {CONVOLUTION, "xw-rspodT", 1, "slow_conv_transpose2d slow_conv_transpose3d"},
    {BACKWARD, "gxw----t--m", 1, "convolution_backward"},
    {BACKWARD, "gxw---m", 1, "_slow_conv2d_backward"},
    {BACKWARD, "-gw", 1, "cudnn_convolution_backward_input"},
    {BACKWARD, "-gx", 1, "cudnn_convolution_backward_weight"},
    {BACKWARD, "gwT", 1, "cudnn_convolution_transpose_backward_input"},
    {BACKWARD, "-gxT", 1, "cudnn_convolution_transpose_backward_weight"},

    {NORMALISATION, "o-rr", 7, "native_layer_norm"},
    {NORMALISATION, "ro-rroo", 12, "native_layer_norm_backward"},
    {NORMALISATION, "o-r", 4, "_fused_rms_norm"},
    {NORMALISATION, "ro-ro", 8, "_fused_rms_norm_backward"},
    {NORMALISATION, "orr", 7,
     "native_group_norm native_batch_norm cudnn_batch_norm miopen_batch_norm "
     "_native_batch_norm_legit _native_batch_norm_legit_no_training _batch_norm_with_update "
     "batch_norm_elemt _weight_norm_interface"},
    {NORMALISATION, "roo", 12,
     "native_group_norm_backward native_batch_norm_backward batch_norm_backward "
     "cudnn_batch_norm_backward miopen_batch_norm_backward batch_norm_backward_elemt "
     "_weight_norm_interface_backward"},
    {NORMALISATION, "r", 3, "batch_norm_stats"},
    {NORMALISATION, "rr", 4, "batch_norm_backward_reduce"},
    {NORMALISATION, "wrr", 4, "_C::rms_norm sgl_kernel::rmsnorm"},
    {NORMALISATION, "uur", 5, "_C::fused_add_rms_norm sgl_kernel::fused_add_rmsnorm"},
    {KM_OP_SOFTMAX, km_streaming, "o", 5, "_softmax _log_softmax"},
    {KM_OP_SOFTMAX, km_streaming, "or", 5, "_masked_softmax"},
    {KM_OP_SOFTMAX, km_streaming, "or", 4, "_softmax_backward_data _log_softmax_backward_data"},

    {ELEMENTWISE, "r", 1,
     "abs neg sign sgn sqrt rsqrt reciprocal exp exp2 expm1 log log2 log10 log1p sin cos tan asin "
     "acos atan sinh cosh tanh erf erfc erfinv floor ceil round trunc frac relu hardtanh threshold "
     "leaky_relu nan_to_num bitwise_not conj_physical lgamma digamma"},
    {ELEMENTWISE, "r", 4,
     "sigmoid silu elu celu softplus mish hardswish hardsigmoid logit log_sigmoid_forward"},
    {ELEMENTWISE, "r", 8, "gelu"},
    {ELEMENTWISE, "rr", 1,
     "add sub rsub mul div true_divide floor_divide remainder fmod pow maximum minimum fmax fmin "
     "atan2 hypot copysign xlogy logaddexp clamp_min clamp_max bitwise_and bitwise_or bitwise_xor "
     "bitwise_left_shift bitwise_right_shift __lshift__ __rshift__ masked_fill _prelu_kernel "
     "threshold_backward hardtanh_backward leaky_relu_backward native_dropout_backward "
     "_masked_scale"},
    {ELEMENTWISE, "rr", 3,
     "sigmoid_backward tanh_backward hardswish_backward hardsigmoid_backward softplus_backward "
     "mse_loss smooth_l1_loss huber_loss"},
    {ELEMENTWISE, "rr", 8, "gelu_backward silu_backward mish_backward"},
    {ELEMENTWISE, "rrr", 2,
     "addcmul addcdiv lerp clamp mse_loss_backward smooth_l1_loss_backward huber_loss_backward"},
    {ELEMENTWISE, "rrr", 0, "where _s_where"},
    {ELEMENTWISE, "rr?", 0, "eq ne lt le gt ge logical_and logical_or logical_xor"},
    {ELEMENTWISE, "r?", 0, "logical_not isnan isinf isneginf isposinf signbit"},
    {STREAMING, "o", 1, "native_dropout _fused_dropout tril triu"},
    {STREAMING, "o----r", 3, "elu_backward"},
    {STREAMING, "oo", 3, "_prelu_kernel_backward"},
    {STREAMING, "h", 3, "glu"},
    {STREAMING, "ro", 6, "glu_backward"},
    {STREAMING, "w", 0, "uniform normal bernoulli random exponential"},
    {STREAMING, "or", 1,
     "_foreach_add _foreach_sub _foreach_mul _foreach_div _foreach_sqrt _foreach_neg _foreach_abs "
     "_foreach_pow _foreach_reciprocal _foreach_maximum _foreach_minimum _foreach_clamp_min "
     "_foreach_clamp_max _foreach_sign"},
    {STREAMING, "orr", 2, "_foreach_addcmul _foreach_addcdiv _foreach_lerp"},
    {STREAMING, "u", 1, "_amp_foreach_non_finite_check_and_unscale"},
    {STREAMING, "uruu", 14, "_fused_adam _fused_adamw"},
    {STREAMING, "ur", 2, "_fused_sgd"},
    {STREAMING, "wr", 3,
     "_C::silu_and_mul _C::gelu_and_mul _C::gelu_tanh_and_mul sgl_kernel::silu_and_mul"},
    {STREAMING, "wr", 1,
     "_C::static_scaled_fp8_quant _C::dynamic_scaled_fp8_quant "
     "_C::dynamic_per_token_scaled_fp8_quant"},

    {REDUCTION, "xd", 1,
     "sum nansum mean prod amax amin max min argmax argmin all any count_nonzero"},
    {REDUCTION, "xd", 3, "var std var_mean std_mean"},
    {REDUCTION, "x-d", 2, "linalg_vector_norm norm"},
    {KM_OP_REDUCTION, km_streaming, "r", 2, "_foreach_norm _foreach_max aminmax"},
    {KM_OP_REDUCTION, km_streaming, "o", 1, "cumsum cumprod"},
    {KM_OP_REDUCTION, km_pooling, "xkspd-i", 1, "max_pool2d_with_indices max_pool3d_with_indices"},
    {KM_OP_REDUCTION, km_pooling, "xksp", 1, "avg_pool2d avg_pool3d"},
    {KM_OP_REDUCTION, km_resampling, "xs", 1,
     "_adaptive_avg_pool2d _adaptive_avg_pool3d adaptive_max_pool2d adaptive_max_pool3d"},
    {KM_OP_REDUCTION, km_streaming, "rw-----r", 1,
     "max_pool2d_with_indices_backward max_pool3d_with_indices_backward"},
    {KM_OP_REDUCTION, km_streaming, "rwr", 1,
     "avg_pool2d_backward avg_pool3d_backward _adaptive_avg_pool2d_backward "
     "_adaptive_avg_pool3d_backward adaptive_max_pool2d_backward adaptive_max_pool3d_backward"},
    {KM_OP_REDUCTION, km_resampling, "x-s", 1,
     "upsample_nearest1d_backward upsample_nearest2d_backward upsample_nearest3d_backward "
     "_upsample_nearest_exact2d_backward upsample_linear1d_backward upsample_bilinear2d_backward "
     "upsample_bicubic2d_backward upsample_trilinear3d_backward"},

    {COPY, "wr", 0, "copy _foreach_copy"},
    {COPY, "w", 0, "fill zero _foreach_zero"},
    {COPY, "o", 0,
     "cat _cat flip roll reflection_pad1d reflection_pad2d replication_pad1d replication_pad2d "
     "replication_pad3d"},
    {COPY, "rw", 0,
     "reflection_pad1d_backward reflection_pad2d_backward replication_pad1d_backward "
     "replication_pad2d_backward replication_pad3d_backward"},
    {KM_OP_COPY, km_resampling, "xs", 0,
     "upsample_nearest1d upsample_nearest2d upsample_nearest3d _upsample_nearest_exact2d"},
    {KM_OP_ELEMENTWISE, km_resampling, "xs", 6,
     "upsample_linear1d upsample_bilinear2d upsample_bicubic2d upsample_trilinear3d"},

    {KM_OP_IRREGULAR, km_picking, "xdi", 0, "index_select"},
    {KM_OP_IRREGULAR, km_picking, "xde", 0, "gather scatter scatter_add"},
    {IRREGULAR, "--ro", 1, "index_add index_copy"},
    {IRREGULAR, "--o", 0, "_index_put_impl"},
    {IRREGULAR, "or", 1, "embedding_dense_backward"},
    {IRREGULAR, "-r", 0, "nll_loss_forward nll_loss2d_forward"},
    {IRREGULAR, "--r", 0, "nll_loss_backward nll_loss2d_backward"},
    {IRREGULAR, "o", 0, "sort im2col"},
    {IRREGULAR, "rr", 0, "grid_sampler_2d grid_sampler_3d cudnn_grid_sampler"},
    {IRREGULAR, "roo", 0, "grid_sampler_2d_backward grid_sampler_3d_backward"},
    {IRREGULAR, "r", 0, "topk nonzero col2im"},
    {IRREGULAR, "oo--r", 0,
     "_C_cache_ops::reshape_and_cache_flash _C_cache_ops::reshape_and_cache"},
};

static bool lists(const char *names, const char *name, size_t length)
{
    for (const char *at = names; length && (at = memmem(at, strlen(at), name, length)); at++)
        if ((at == names || at[-1] == ' ') && strchr(" ", at[length]))
            return true;
    return false;
}

const struct km_operator_row *km_operator_row(const char *name, size_t arguments)
{
    static const struct km_operator_row compiled = {KM_OP_COMPILED, km_compiled, "", 0, ""};
    static const char *const generated[] = {"triton_poi_", "triton_red_", "triton_per_",
                                            "triton_tem_", "triton_for_", "triton_spl_"};
    if (km_text_starts_any(name, generated, KM_COUNT(generated)))
        return &compiled;
    if (!strstr(name, "::"))
        return NULL;
    name += km_text_starts(name, "aten::") ? strlen("aten::") : 0;
    /* An operator that works in place ends in "_", and moves as much as the one that does not. */
    const size_t length = strlen(name) - (km_text_ends(name, "_") && !km_text_ends(name, "__"));
    for (size_t i = 0; i < KM_COUNT(rows); i++)
        if (lists(rows[i].names, name, length) &&
            (!rows[i].most_arguments || arguments <= rows[i].most_arguments))
            return &rows[i];
    return NULL;
}

const char *km_operator_kind_name(enum km_operator_kind kind)
{
    static const char *const names[KM_OP_KINDS] = {
        NULL,        "product",     "attention", "convolution",  "normalisation",
        "softmax",   "elementwise", "reduction", "copy",         "compiled",
        "irregular", "declared",    "transfer",  "communication"};
    return names[kind];
}

bool km_operator_kind_multiplies(enum km_operator_kind kind)
{
    return kind == KM_OP_PRODUCT || kind == KM_OP_ATTENTION || kind == KM_OP_CONVOLUTION;
}
