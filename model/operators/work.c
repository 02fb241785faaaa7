#include "model/operators/work.h"

#include <stdlib.h>
#include <string.h>

#include "model/operators/units.h"
#include "support/text.h"

struct pair_key {
    double input[KM_MOST_AXES], weight[KM_MOST_AXES];
};

static struct pair_key key_of(const struct km_argument *input, const struct km_argument *weight)
{
    struct pair_key key;
    memcpy(key.input, input->tensor.size, sizeof key.input);
    memcpy(key.weight, weight->tensor.size, sizeof key.weight);
    return key;
}

static struct km_argument_list outer_arguments(const struct km_operator *op)
{
    return km_arguments_parse(&(struct km_arguments){op->arguments.outer, "", "", ""}, NULL);
}

struct km_output_sizes km_output_sizes_find(const struct km_operators *operators)
{
    struct km_output_sizes sizes = {0};
    for (size_t i = 0; i < operators->count; i++) {
        const struct km_operator *op = &operators->items[i];
        const bool whole = km_text_equal(op->calls.name, "aten::convolution_backward");
        if (*op->arguments.values || !(whole || *op->arguments.outer))
            continue;
        struct km_argument_list list =
            whole ? km_arguments_parse(&op->arguments, NULL) : outer_arguments(op);
        const struct pair_key key = key_of(km_argument_at(&list, whole), km_argument_at(&list, 2));
        const double elements = km_argument_at(&list, !whole)->tensor.elements;
        size_t count = sizes.keys.count;
        const size_t number = km_index_add(&sizes.keys, &key, sizeof key);
        if (number == count)
            *KM_APPEND(sizes.elements, count) = elements;
        sizes.elements[number] = km_only_if(sizes.elements[number] == elements, elements);
        free(list.items);
    }
    return sizes;
}

void km_output_sizes_free(struct km_output_sizes *sizes)
{
    km_index_free(&sizes->keys);
    free(sizes->elements);
}

static size_t longest_kernel(const struct km_operator *op)
{
    size_t longest = 0;
    for (size_t i = 1; i < op->kernel_count; i++)
        longest = op->kernels[i].ns > op->kernels[longest].ns ? i : longest;
    return op->kernel_count ? op->kernels[longest].kernel : KM_NOT_FOUND;
}

/* The kernels that work on lists give each block a chunk of one tensor, the last of which is short.
 */
static double chunked_elements(const struct km_profile *profile, const struct km_operator *op)
{
    enum { CHUNK_ELEMENTS = 65536 };
    double blocks = 0;
    for (size_t i = 0; i < op->kernel_count; i++) {
        const struct km_kernel *kernel = &profile->kernels[op->kernels[i].kernel];
        if (strstr(kernel->name, "multi_tensor_apply_kernel"))
            blocks += (double)op->kernels[i].launches * km_volume(kernel->launch.grid);
    }
    return km_positive(round(CHUNK_ELEMENTS * blocks / (double)op->calls.launches));
}

struct km_argument_list km_operator_arguments(const struct km_profile *profile,
                                              const struct km_operator *op)
{
    const size_t longest = longest_kernel(op);
    const struct km_argument_list list = km_arguments_parse(
        &op->arguments, longest == KM_NOT_FOUND ? NULL : profile->kernels[longest].name);
    const bool unsized =
        list.count && list.items->is_list && !km_known(list.items->tensor.elements);
    const double elements = unsized ? chunked_elements(profile, op) : NAN;
    for (size_t i = 0; km_known(elements) && i < list.count; i++)
        if (list.items[i].is_list) {
            /* Such lists are all alike, so showing the first is enough. */
            list.items[i].tensor = (struct km_tensor){!i, {elements}, elements, elements};
            list.items[i].rounded_up = true;
        }
    return list;
}

/* As the longest of its kernels whose name tells. */
static enum km_multiplier multiplier_of(const struct km_profile *profile,
                                        const struct km_operator *op, bool *misaligned)
{
    enum km_multiplier found = KM_MULTIPLIER_UNKNOWN;
    double longest = -1;
    for (size_t i = 0; i < op->kernel_count; i++) {
        const char *name = profile->kernels[op->kernels[i].kernel].name;
        const enum km_multiplier multiplier = km_kernel_multiplier(name);
        if (multiplier != KM_MULTIPLIER_UNKNOWN && op->kernels[i].ns > longest) {
            found = multiplier;
            longest = op->kernels[i].ns;
            *misaligned = km_kernel_is_misaligned(name);
        }
    }
    return found;
}

/* Outside tensor cores PyTorch computes in FP32, whatever narrower type it stores. */
void km_operator_choose_precision(const struct km_profile *profile, const struct km_operator *op,
                                  const struct km_device *gpu, struct km_operator_work *work)
{
    const enum km_precision tensor = work->type ? work->type->tensor : KM_FP32;
    work->precision = tensor == KM_TENSOR_FP64 ? KM_FP64 : KM_FP32;
    if (!km_operator_kind_multiplies(work->kind) && work->kind != KM_OP_DECLARED)
        return;
    const enum km_multiplier multiplier = multiplier_of(profile, op, &work->misaligned);
    const double plain_rate = gpu->flops_per_cycle[work->precision];
    const bool either = tensor == KM_TENSOR_TF32 || tensor == KM_TENSOR_FP64;
    const bool no_gain = plain_rate > 0 && gpu->flops_per_cycle[tensor] < plain_rate;
    /* Tensor cores came with 7.0, and took these two types from 8.0. */
    const bool too_old = gpu->compute_capability && gpu->compute_capability < (either ? 80 : 70);
    const bool only_fp16 = gpu->compute_capability == 70 || gpu->compute_capability == 75;
    if (multiplier == KM_CUDA_CORES || too_old || (only_fp16 && tensor == KM_TENSOR_BF16)) {
        const bool paired =
            tensor == KM_TENSOR_FP16 && too_old && gpu->flops_per_cycle[KM_FP16] > plain_rate;
        work->precision = paired ? KM_FP16 : work->precision;
    } else if (multiplier == KM_TENSOR_CORES || !(either && no_gain)) {
        work->precision = tensor;
        work->unit_assumed = either && multiplier == KM_MULTIPLIER_UNKNOWN;
    }
}

static bool communicates(const struct km_profile *profile, const struct km_operator *op,
                         size_t main_kernel)
{
    static const char *const families[] = {"record_param_comms", "c10d::", "_c10d_functional::",
                                           "symm_mem::",         "nccl:",  "_C_custom_ar::"};
    if (km_text_starts_any(op->calls.name, families, KM_COUNT(families)))
        return true;
    return main_kernel != KM_NOT_FOUND &&
           km_kernel_activity(profile->kernels[main_kernel].name) == KM_COMMUNICATION;
}

static void apply(const struct km_operator_row *row, const struct km_operator *op,
                  struct km_argument_list arguments, const struct km_output_sizes *sizes,
                  struct km_operator_work *work)
{
    const struct pair_key key =
        key_of(km_argument_at(&arguments, 0), km_argument_at(&arguments, 1));
    const size_t known = km_index_find(&sizes->keys, &key, sizeof key);
    const struct km_operands operands = {
        op->calls.name,      row->roles,
        row->factor,         arguments,
        outer_arguments(op), known == KM_NOT_FOUND ? NULL : &sizes->elements[known]};
    struct km_call_work call = row->formula(&operands);
    if (km_argument_at(&arguments, 0)->rounded_up)
        call.flops_side = call.bytes_side = KM_AT_MOST;
    work->kind = row->kind;
    work->type = call.type;
    /* An empty tensor launches nothing, so no bytes mean that the shapes were not the real ones. */
    if (call.bytes != 0 && call.type) {
        work->flops = km_widen(km_figure(km_only_if(call.flops >= 0, call.flops), KM_FROM_SHAPES),
                               call.flops_side);
        work->bytes = km_widen(km_figure(km_positive(call.bytes), KM_FROM_SHAPES),
                               row->kind == KM_OP_IRREGULAR ? KM_AT_LEAST : call.bytes_side);
    }
    free(operands.outer.items);
}

static double batch_elements(const struct km_argument_list *arguments, enum km_operator_kind kind)
{
    double elements = 0;
    for (size_t i = 0; i < arguments->count && i < 3; i++) {
        const struct km_argument *a = &arguments->items[i];
        if (a->tensor.axes < 3 || a->is_list)
            continue;
        const double output =
            a->tensor.elements / km_axis(a, -1) * km_axis(km_argument_at(arguments, i + 1), -1);
        elements = fmax(elements, fmax(a->tensor.elements, kind == KM_OP_PRODUCT ? output : 0));
    }
    return elements;
}

struct km_operator_work km_operator_work(const struct km_profile *profile,
                                         const struct km_operator *op, const struct km_device *gpu,
                                         const struct km_output_sizes *sizes,
                                         struct km_arena *arena)
{
    struct km_operator_work work = {op->calls.name, .flops = KM_NO_FIGURE, .bytes = KM_NO_FIGURE,
                                    .precision = KM_FP32, .main_kernel = longest_kernel(op)};
    for (size_t i = 0; i < op->kernel_count; i++)
        work.kernel_seconds += op->kernels[i].ns / 1e9;
    if (!op->calls.name)
        return work;
    const struct km_argument_list arguments = km_operator_arguments(profile, op);
    const struct km_operator_row *row = km_operator_row(op->calls.name, arguments.count);
    work.shapes = km_arguments_show(&arguments, false, arena);
    work.brief_shapes = km_arguments_show(&arguments, true, arena);
    if (communicates(profile, op, work.main_kernel))
        work.kind = KM_OP_COMMUNICATION;
    else if (op->crosses_bus && (!op->kernel_count || (row && row->kind == KM_OP_COPY)))
        work.kind = KM_OP_TRANSFER;
    else if (row && (op->kernel_count || row->kind == KM_OP_COPY))
        apply(row, op, arguments, sizes, &work);
    work.batch_elements = batch_elements(&arguments, work.kind);
    km_operator_choose_precision(profile, op, gpu, &work);
    free(arguments.items);
    return work;
}
