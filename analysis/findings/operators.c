#include "analysis/findings/operators.h"

#include <string.h>

#include "analysis/operators.h"
#include "model/operators/units.h"
#include "model/operators/work.h"
#include "support/text.h"
#include "support/units.h"

/* Far less than the peaks promise, since faster products soon wait for memory. */
#define TENSOR_SPEED_UP 3.0

#define SAY(...) km_findings_text(run->findings, __VA_ARGS__)

struct run {
    struct km_findings *findings;
    const struct km_analysis *analysis;
    const struct km_result *operators;
    size_t operator_count;
    double kernel_seconds;
    struct km_index scores; /* the sizes of attention's scores, where they pass through memory */
};

/* Each rule fills in the evidence, and the advice if that varies. It returns the saving. */

static double no_tensor_cores(const struct run *run, struct km_finding *finding)
{
    const struct km_result *longest = NULL;
    double seconds = 0;
    double saving = 0;
    for (size_t i = 0; i < run->analysis->count; i++) {
        const struct km_result *kernel = &run->analysis->results[i];
        const double *rates = kernel->gpu->flops_per_cycle;
        if (kernel->facts->sample_count || !(kernel->seconds.total > 0) ||
            !(rates[KM_TENSOR_FP16] > rates[KM_FP32]) ||
            !km_kernel_misses_tensor_cores(kernel->facts->name))
            continue;
        longest = longest ? longest : kernel;
        seconds += kernel->seconds.total;
        saving += kernel->seconds.total *
                  (1 - fmax(1 / TENSOR_SPEED_UP, rates[KM_FP32] / rates[KM_TENSOR_FP16]));
    }
    if (!longest || seconds < KM_NOTABLE * run->kernel_seconds)
        return 0;
    finding->evidence =
        SAY("library kernels that multiply without tensor cores, such as %s, take %s, or %s of "
            "the kernels' time; the saving is for at most three times the speed",
            longest->label, KM_SECONDS(seconds), KM_PERCENT(seconds / run->kernel_seconds));
    finding->figures[0] = (struct km_named){"seconds", seconds};
    const bool torch = run->analysis->profile->operators.count;
    const bool tf32 = longest->gpu->flops_per_cycle[KM_TENSOR_TF32] > 0;
    finding->advice =
        SAY("If the results can bear less precision, %s%s.",
            torch ? "run the model under torch.autocast" : "multiply in half precision",
            !tf32   ? ""
            : torch ? ", or allow TF32 with torch.set_float32_matmul_precision(\"high\")"
                    : ", or allow TF32 (in cuBLAS, CUBLAS_TF32_TENSOR_OP_MATH)");
    return saving;
}

/* The sizes of attention's scores: what a softmax writes and a batched product then reads. */
static struct km_index find_scores(const struct run *run)
{
    struct km_index softened = {0};
    struct km_index scores = {0};
    const struct km_result *end = run->operators + run->operator_count;
    for (const struct km_result *op = run->operators; op < end; op++)
        if (op->op->kind == KM_OP_SOFTMAX && op->op->batch_elements > 0)
            km_index_add(&softened, &op->op->batch_elements, sizeof(double));
    for (const struct km_result *op = run->operators; op < end; op++)
        if (op->op->kind == KM_OP_PRODUCT &&
            km_index_find(&softened, &op->op->batch_elements, sizeof(double)) != KM_NOT_FOUND)
            km_index_add(&scores, &op->op->batch_elements, sizeof(double));
    km_index_free(&softened);
    return scores;
}

/* The time of the operators that `counts` picks, inside or outside attention done by hand. */
static double seconds_of(const struct run *run, bool on_scores,
                         double (*counts)(const struct km_result *),
                         const struct km_result **longest)
{
    double seconds = 0;
    double most = 0;
    for (const struct km_result *op = run->operators; op < run->operators + run->operator_count;
         op++) {
        const bool touches =
            km_index_find(&run->scores, &op->op->batch_elements, sizeof(double)) != KM_NOT_FOUND;
        const double counted = touches == on_scores ? km_or_zero(counts(op)) : 0;
        seconds += counted;
        *longest = counted > most ? op : *longest;
        most = fmax(most, counted);
    }
    return seconds;
}

static double all_of_it(const struct km_result *op)
{
    return op->seconds.total;
}

/* A fused kernel still multiplies, and at about half of the peak. */
static double beyond_products(const struct km_result *op)
{
    const double at_peak = op->op->flops.value / op->roofline->roofs.flops[op->op->precision];
    return fmax(op->seconds.total - (op->op->kind == KM_OP_PRODUCT
                                         ? 2 * at_peak * (double)op->seconds.launches
                                         : 0),
                0);
}

static double unfused_attention(const struct run *run, struct km_finding *finding)
{
    const struct km_result *longest = NULL;
    const double seconds = seconds_of(run, true, all_of_it, &longest);
    if (!longest || seconds < KM_NOTABLE * run->kernel_seconds)
        return 0;
    finding->evidence = SAY("products, a softmax and other operators pass its scores through "
                            "memory, which takes %s; the longest is %s",
                            KM_SECONDS(seconds), longest->label);
    finding->figures[0] = (struct km_named){"seconds", seconds};
    return seconds_of(run, true, beyond_products, &longest);
}

static double if_fusable(const struct km_result *op)
{
    const enum km_operator_kind kind = op->op->kind;
    const bool streams = kind == KM_OP_ELEMENTWISE || kind == KM_OP_COPY || kind == KM_OP_REDUCTION;
    return streams && km_text_starts(op->op->name, "aten::") && !strstr(op->op->name, "_fused_")
               ? op->seconds.total
               : 0;
}

static double unfused_elementwise(const struct run *run, struct km_finding *finding)
{
    const struct km_result *longest = NULL;
    const double seconds = seconds_of(run, false, if_fusable, &longest);
    if (!longest || seconds < 3 * KM_NOTABLE * run->kernel_seconds)
        return 0;
    finding->evidence =
        SAY("elementwise operators, copies and reductions take %s, or %s of the kernels' time, and "
            "each makes its own pass over memory; the saving is for half as many passes",
            KM_SECONDS(seconds), KM_PERCENT(seconds / run->kernel_seconds));
    finding->figures[0] = (struct km_named){"seconds", seconds};
    return seconds / 2;
}

static double if_misaligned(const struct km_result *op)
{
    return op->op->misaligned ? km_operator_saving(op).value : 0;
}

static double misaligned_products(const struct run *run, struct km_finding *finding)
{
    const struct km_result *longest = NULL;
    const double saving = seconds_of(run, false, if_misaligned, &longest);
    if (!longest || saving < KM_NOTABLE * run->kernel_seconds)
        return 0;
    finding->evidence = SAY("the operator %s runs in a kernel for rows that are not a multiple of "
                            "16 bytes, at %s of its roof",
                            longest->label, KM_PERCENT(longest->roofline->fraction_of_roof.value));
    return saving;
}

static const struct {
    double (*apply)(const struct run *run, struct km_finding *finding);
    struct km_finding finding;
} rules[] = {
    {no_tensor_cores, {"no_tensor_cores", "Products miss the tensor cores"}},
    {unfused_attention,
     {"unfused_attention", "Attention is not fused",
      .advice = "Call torch.nn.functional.scaled_dot_product_attention in half precision, whose "
                "kernels never write the scores out."}},
    {unfused_elementwise,
     {"unfused_elementwise", "Small operators are not fused",
      .advice = "Compile the model with torch.compile, which fuses neighbouring ones."}},
    {misaligned_products,
     {"misaligned_products", "A product's sizes are not aligned",
      .advice = "Pad each size of the matrices to a multiple of 8 elements, or of 16 for FP8."}},
};

static bool has_its_work(const struct run *run, const struct km_result *kernel)
{
    const struct km_kernel *kernels = run->analysis->profile->kernels;
    for (size_t i = 0; i < run->operator_count; i++) {
        const struct km_operator_work *work = run->operators[i].op;
        if (km_known(work->bytes.value) && work->kind != KM_OP_DECLARED &&
            work->main_kernel != KM_NOT_FOUND &&
            kernels[work->main_kernel].name == kernel->facts->name)
            return true;
    }
    return false;
}

/* Counters would add little about a kernel that the user cannot change, and whose work is known. */
static void drop_calls_for_counters(const struct run *run)
{
    struct km_findings *findings = run->findings;
    size_t kept = 0;
    for (size_t i = 0; i < findings->count; i++) {
        const struct km_finding *finding = &findings->items[i];
        if (!finding->needs_counters || !finding->kernel || !has_its_work(run, finding->kernel))
            findings->items[kept++] = *finding;
    }
    findings->count = kept;
}

void km_find_in_operators(struct km_findings *findings, struct km_analysis *analysis)
{
    struct run run = {findings, analysis};
    for (size_t i = 0; i < analysis->count; i++)
        run.kernel_seconds += km_or_zero(analysis->results[i].seconds.total);
    run.operators = km_operator_results(analysis, &run.operator_count);
    run.scores = find_scores(&run);
    if (!analysis->query.selection.kernel_count || analysis->operators_named)
        drop_calls_for_counters(&run);
    for (size_t i = 0; i < KM_COUNT(rules); i++) {
        struct km_finding finding = rules[i].finding;
        finding.gain = KM_NO_FIGURE;
        finding.saving = km_widen(km_figure(rules[i].apply(&run, &finding), KM_ASSUMED), KM_ROUGH);
        if (finding.saving.value > 0)
            km_findings_add(findings, &finding);
    }
    km_index_free(&run.scores);
}
