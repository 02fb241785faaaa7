#include "model/metrics/tensor.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/unknown.h"
#include "support/text.h"

enum { NO_ROOF = -1, MOST_COUNTERS = 128 }; /* INT1 and INT4 have no roof */

/* Where a part of a name stands for a precision. The first that matches counts. */
struct spelling {
    const char *text;
    int precision;
};

static int precision_in(const char *name, const struct spelling *spelling)
{
    while (spelling->text && !strstr(name, spelling->text))
        spelling++;
    return spelling->text ? spelling->precision : NO_ROOF;
}

static int with_fp16_accumulator(int precision)
{
    if (precision == KM_TENSOR_FP16)
        return KM_TENSOR_FP16_ACC16;
    return precision == KM_TENSOR_FP8 ? KM_TENSOR_FP8_ACC16 : precision;
}

static bool is_counter(const struct km_metric *metric, enum km_form form)
{
    return km_metric_quantity(metric->name) == KM_Q_TENSOR_OPS &&
           km_metric_form(metric->name) == form;
}

/* Sums one source's operations. */
struct tally {
    struct km_work *work;
    enum km_origin origin;
    double total, sparse;
    bool complete;
};

static void add(struct tally *tally, int precision, double flops, bool sparse)
{
    if (precision == NO_ROOF || !km_known(flops)) {
        tally->complete &= flops == 0;
        return;
    }
    struct km_figure *figure = &tally->work->flops[precision];
    *figure = km_figure(km_or_zero(figure->value) + flops, tally->origin);
    tally->total += flops;
    tally->sparse += sparse ? flops : 0;
}

/* Counters */

/* A name is [op_FAMILY_]src_TYPE[_dst_TYPE][_sparsity_STATE]. A part left out means "any". */
enum part { FAMILY, SOURCE, ACCUMULATOR, SPARSITY, PARTS };

struct counter {
    char parts[PARTS][24];
    int detail; /* how many parts it names */
    int precision;
    double own; /* its count, less those of the more detailed counters that it includes */
};

static struct counter parse_counter(const char *name)
{
    static const char *const marks[PARTS] = {"_op_", "_src_", "_dst_", "_sparsity_"};
    static const struct spelling sources[] = {
        {"fp64", KM_TENSOR_FP64}, {"fp16", KM_TENSOR_FP16}, {"bf16", KM_TENSOR_BF16},
        {"tf32", KM_TENSOR_TF32}, {"fp8", KM_TENSOR_FP8},   {"fp6", KM_TENSOR_FP8},
        {"fp4", KM_TENSOR_FP4},   {"int8", KM_TENSOR_INT8}, {0}};
    struct counter counter = {0};
    const char *end = strchr(name, '.');
    for (int part = PARTS - 1; part >= 0; part--) {
        const char *mark = strstr(name, marks[part]);
        if (!mark || mark + strlen(marks[part]) > end)
            continue;
        const char *start = mark + strlen(marks[part]);
        snprintf(counter.parts[part], sizeof counter.parts[part], "%.*s", (int)(end - start),
                 start);
        counter.detail++;
        end = mark;
    }
    counter.precision = precision_in(counter.parts[SOURCE], sources);
    if (strcmp(counter.parts[ACCUMULATOR], "fp16") == 0)
        counter.precision = with_fp16_accumulator(counter.precision);
    return counter;
}

static bool includes(const struct counter *total, const struct counter *part)
{
    for (int i = 0; i < PARTS; i++)
        if (*total->parts[i] && strcmp(total->parts[i], part->parts[i]) != 0)
            return false;
    return true;
}

static int most_detailed_first(const void *a, const void *b)
{
    return ((const struct counter *)b)->detail - ((const struct counter *)a)->detail;
}

/* Where a GPU has sparsity, a counter that does not say "off" has the sparse peak. */
static void read_peaks(const struct km_sample *sample, struct km_work *work)
{
    bool split = false;
    for (size_t i = 0; i < sample->metric_count; i++)
        split |= km_metric_quantity(sample->metrics[i].name) == KM_Q_TENSOR_OPS &&
                 strstr(sample->metrics[i].name->text, "_sparsity_");
    for (size_t i = 0; i < sample->metric_count; i++) {
        if (!is_counter(&sample->metrics[i], KM_FORM_PEAK))
            continue;
        const struct counter counter = parse_counter(km_metric_member(sample->metrics[i].name));
        const bool dense = !split || counter.precision == KM_TENSOR_FP64 ||
                           strcmp(counter.parts[SPARSITY], "off") == 0;
        double *peaks = work->peak_per_cycle.flops;
        if (!dense || counter.precision == NO_ROOF)
            continue;
        peaks[counter.precision] = fmax(peaks[counter.precision], sample->metrics[i].value);
        const int acc16 = with_fp16_accumulator(counter.precision);
        if (!*counter.parts[ACCUMULATOR])
            peaks[acc16] = fmax(peaks[acc16], sample->metrics[i].value);
    }
}

static bool tally_counters(const struct km_sample *sample, struct tally *tally)
{
    struct counter counters[MOST_COUNTERS];
    size_t count = 0;
    for (size_t i = 0; i < sample->metric_count && count < MOST_COUNTERS; i++) {
        const struct km_metric *metric = &sample->metrics[i];
        if (is_counter(metric, KM_FORM_SUM)) {
            counters[count] = parse_counter(km_metric_member(metric->name));
            counters[count++].own = metric->value;
        }
    }
    qsort(counters, count, sizeof *counters, most_detailed_first);
    for (size_t i = 0; i < count; i++) {
        struct counter *counter = &counters[i];
        for (size_t j = 0; j < i && counter->own > 0; j++)
            if (includes(counter, &counters[j]))
                counter->own = fmax(0, counter->own - counters[j].own);
        add(tally, counter->precision, counter->own, strcmp(counter->parts[SPARSITY], "on") == 0);
        tally->work->accumulator_unknown |= counter->own > 0 && !*counter->parts[ACCUMULATOR];
    }
    return count > 0;
}

/* Opcodes */

/* The FLOPs that one warp does in "HMMA.16816.F32" or "HGMMA.64x128x16.F32", or NaN. */
static double opcode_flops(const char *opcode)
{
    const char *shape = opcode + strcspn(opcode, "0123456789");
    char *end;
    double m = (double)strtol(shape, &end, 10);
    double n = 8;
    double k;
    if (end == shape || shape[-1] != '.')
        return NAN;
    if (*end == 'x') {
        n = (double)strtol(end + 1, &end, 10);
        k = *end == 'x' ? (double)strtol(end + 1, NULL, 10) : NAN;
    } else {
        const size_t skipped = km_text_starts(shape, "16") ? 3 : 2;
        m = skipped == 3 ? 16 : 8;
        k = end > shape + skipped ? (double)strtol(shape + skipped, NULL, 10) : NAN;
    }
    if (strstr(opcode, "GMMA")) /* four warps share the shape */
        return 2 * m * n * k / 4;
    if (strstr(opcode, ".STEP")) /* Volta: four products, in four steps, or two into FP16 */
        return 2 * m * n * k * (strstr(opcode, ".F32") ? 1 : 2);
    return 2 * m * n * k;
}

static void tally_opcodes(const struct km_sample *sample, struct tally *tally)
{
    static const struct spelling kinds[] = {{".S4", NO_ROOF},
                                            {".U4", NO_ROOF},
                                            {".BF16", KM_TENSOR_BF16},
                                            {".TF32", KM_TENSOR_TF32},
                                            {"HMMA", KM_TENSOR_FP16},
                                            {"HGMMA", KM_TENSOR_FP16},
                                            {"IMMA", KM_TENSOR_INT8},
                                            {"IGMMA", KM_TENSOR_INT8},
                                            {"QMMA.SF", KM_TENSOR_FP8_SCALED},
                                            {"QMMA", KM_TENSOR_FP8},
                                            {"QGMMA", KM_TENSOR_FP8},
                                            {"OMMA", KM_TENSOR_FP4},
                                            {"DMMA", KM_TENSOR_FP64},
                                            {0}};
    for (size_t i = 0; i < sample->metric_count; i++) {
        const struct km_metric *metric = &sample->metrics[i];
        if (km_metric_quantity(metric->name) != KM_Q_TENSOR_OPCODES)
            continue;
        const char *opcode = km_metric_member(metric->name);
        const int precision = precision_in(opcode, kinds);
        add(tally, strstr(opcode, ".F32") ? precision : with_fp16_accumulator(precision),
            metric->value * opcode_flops(opcode), strstr(opcode, ".SP"));
    }
}

/* Warp instructions that were real tensor work, or NaN. */
static double tensor_instructions(const struct km_readings *readings)
{
    const double constants = km_read(readings, KM_Q_HFMA_MMA) / KM_WARP_THREADS;
    return km_read(readings, KM_Q_TENSOR_PIPE) - km_or_zero(constants) +
           km_or_zero(km_read(readings, KM_Q_TC_PIPE));
}

bool km_count_tensor_work(const struct km_readings *readings, const struct km_device *device,
                          struct km_work *work)
{
    const struct km_sample *sample = readings->sample;
    const double instructions = tensor_instructions(readings);
    struct tally tally = {work, KM_COUNTED, .complete = true};
    read_peaks(sample, work);
    if (tally_counters(sample, &tally)) {
        /* A dense set of counters misses sparse work. */
        tally.complete &= tally.total > 0 || !(instructions > 0);
    } else if (km_read(readings, KM_Q_HAS_MODIFIERS) > 0) {
        tally.origin = KM_DERIVED;
        tally_opcodes(sample, &tally);
    } else if (instructions > 0 && device->tensor_flops_per_instruction > 0) {
        tally.origin = KM_DERIVED;
        add(&tally, KM_TENSOR_FP16, instructions * device->tensor_flops_per_instruction, false);
    } else {
        return instructions <= 0 ||
               (work->busy[KM_BUSY_TENSOR] == 0 && !(work->busy[KM_BUSY_TENSOR_FEED] > 0));
    }
    work->sparse_share = tally.total > 0 ? tally.sparse / tally.total : 0;
    return tally.complete;
}
