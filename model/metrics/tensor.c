/* Tensor FLOPs: from the operation counters, else from the shapes in the names of MMA opcodes. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/metrics/readings.h"
#include "support/memory.h"
#include "support/text.h"

static const char counter_prefix[] = "sm__ops_path_tensor_";
static const char opcode_prefix[] = "sass__inst_executed_per_opcode_with_modifier_all[";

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

bool km_is_tensor_metric(const char *name)
{
    if (km_text_starts(name, opcode_prefix))
        return strstr(name, "MMA") && !strstr(name, "HFMA2");
    const char *suffix = strchr(name, '.');
    return km_text_starts(name, counter_prefix) && suffix && !strstr(name, "_realtime") &&
           (strcmp(suffix, ".sum") == 0 || strcmp(suffix, ".sum.peak_sustained") == 0);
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
    if (precision == NO_ROOF || isnan(flops)) {
        tally->complete &= flops == 0;
        return;
    }
    struct km_figure *figure = &tally->work->flops[precision];
    *figure = (struct km_figure){(figure->origin ? figure->value : 0) + flops, tally->origin};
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
        split |= sample->metrics[i].name->source == KM_UNKNOWN &&
                 strstr(sample->metrics[i].name->text, "_sparsity_");
    for (size_t i = 0; i < sample->metric_count; i++) {
        const char *name = sample->metrics[i].name->text;
        if (!km_text_starts(name, counter_prefix) || !km_text_ends(name, ".sum.peak_sustained"))
            continue;
        const struct counter counter = parse_counter(name);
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
        if (metric->name->modelled && km_text_starts(metric->name->text, counter_prefix) &&
            km_text_ends(metric->name->text, ".sum")) {
            counters[count] = parse_counter(metric->name->text);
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
                                            {"QMMA", KM_TENSOR_FP8},
                                            {"QGMMA", KM_TENSOR_FP8},
                                            {"OMMA", KM_TENSOR_FP4},
                                            {"DMMA", KM_TENSOR_FP64},
                                            {0}};
    for (size_t i = 0; i < sample->metric_count; i++) {
        const struct km_metric *metric = &sample->metrics[i];
        if (metric->name->source != KM_UNKNOWN || !metric->name->modelled ||
            !km_text_starts(metric->name->text, opcode_prefix))
            continue;
        const char *opcode = metric->name->text + strlen(opcode_prefix);
        const int precision = precision_in(opcode, kinds);
        add(tally, strstr(opcode, ".F32") ? precision : with_fp16_accumulator(precision),
            metric->value * opcode_flops(opcode), strstr(opcode, ".SP"));
    }
}

/* Warp instructions that were real tensor work, or NaN. */
static double tensor_instructions(const struct km_readings *readings)
{
    const double constants = km_reading_total(readings, KM_Q_HFMA_MMA) / KM_WARP_THREADS;
    return km_reading_total(readings, KM_Q_TENSOR_PIPE) - fmax(constants, 0) +
           fmax(km_reading_total(readings, KM_Q_TC_PIPE), 0);
}

bool km_count_tensor_work(const struct km_sample *sample, const struct km_readings *readings,
                          const struct km_device *device, struct km_work *work)
{
    const double instructions = tensor_instructions(readings);
    struct tally tally = {work, KM_COUNTED, .complete = true};
    read_peaks(sample, work);
    if (tally_counters(sample, &tally)) {
        /* A dense set of counters misses sparse work. */
        tally.complete &= tally.total > 0 || !(instructions > 0);
    } else if (readings->value[KM_Q_HAS_MODIFIERS][KM_FORM_VALUE] > 0) {
        tally.origin = KM_DERIVED;
        tally_opcodes(sample, &tally);
    } else if (instructions > 0 && device->tensor_flops_per_instruction > 0) {
        tally.origin = KM_DERIVED;
        add(&tally, KM_TENSOR_FP16, instructions * device->tensor_flops_per_instruction, false);
    } else {
        return instructions <= 0 || work->busy[KM_BUSY_TENSOR] == 0;
    }
    work->sparse_share = tally.total > 0 ? tally.sparse / tally.total : 0;
    return tally.complete;
}
