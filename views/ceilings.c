#include "views/ceilings.h"

#include <math.h>
#include <string.h>

#include "model/device.h"
#include "model/stats/interval.h"
#include "model/unknown.h"
#include "support/text.h"

/* GeForce cards run well above their rated clock. Memory does not. */
static const double most_of_dram_peak = 1.02;
static const double most_of_other_peaks = 1.4;
static const double least_of_peak = 0.5;

enum { HOPPER = 90 };

/* The instruction that a tensor core's peak needs, where that is not the kernels' mma.sync. */
static const char *faster_instruction(const struct km_device *gpu, const char *of)
{
    const int major = gpu->compute_capability / 10;
    if (!km_text_starts(of, "tensor_") || gpu->compute_capability < HOPPER || major >= 12)
        return NULL;
    if (strcmp(of, "tensor_fp64") == 0)
        return major == 9 ? "a larger mma shape" : NULL;
    return major == 9 ? "wgmma" : "tcgen05";
}

struct verdict {
    const char *text;
    bool kept;
};

static struct verdict judge(const struct km_device *gpu, const char *of, double share,
                            struct document *document)
{
    const char *faster = faster_instruction(gpu, of);
    if (share > (km_level_find(of) == KM_DRAM ? most_of_dram_peak : most_of_other_peaks))
        return (struct verdict){"left out: above the peak, so one of the two is wrong", false};
    if (faster)
        return (struct verdict){
            document_text(document, "not the unit's peak, which needs %s", faster), true};
    if (share > most_of_dram_peak)
        return (struct verdict){"the GPU runs above its rated clock", true};
    if (share < least_of_peak)
        return (struct verdict){"low: the GPU may be busy or throttled", true};
    return (struct verdict){!km_known(share) ? "no peak to check it against" : NULL, true};
}

static void add_ceiling(const struct km_timings *trials, struct km_device *gpu, struct table *table,
                        struct document *document)
{
    const struct km_roofs roofs = km_nominal_roofs(gpu);
    const int level = km_level_find(trials->of);
    const int precision = km_precision_find(trials->of);
    const struct km_interval rate = km_mean_interval(trials->rates, trials->count);
    if ((level < 0 && precision < 0) || !(rate.mean > 0))
        return;
    const enum km_unit unit = level >= 0 ? KM_UNIT_BANDWIDTH : KM_UNIT_FLOP_RATE;
    const double peak = level >= 0 ? roofs.bandwidth[level] : roofs.flops[precision];
    const struct verdict verdict = judge(gpu, trials->of, rate.mean / peak, document);
    table_add(table,
              (struct cell[]){
                  text_cell(document_text(document, "%s", trials->name)),
                  text_cell(document_text(document, "%s", trials->of)), unit_cell(rate.mean, unit),
                  unit_cell(rate.low, unit), unit_cell(rate.high, unit), unit_cell(peak, unit),
                  marked(number_cell(rate.mean / peak), verdict.kept ? MARK_NONE : MARK_BAD),
                  text_cell(verdict.text)});
    struct km_calibration *calibration = &gpu->calibration;
    if (!verdict.kept || calibration->ceiling_count == KM_COUNT(calibration->ceilings))
        return;
    struct km_ceiling *ceiling = &calibration->ceilings[calibration->ceiling_count++];
    *ceiling = (struct km_ceiling){.value = rate.mean};
    if (rate.low > 0) {
        ceiling->low = rate.low;
        ceiling->high = rate.high;
    }
    km_text_copy(ceiling->name, sizeof ceiling->name, trials->name);
    km_text_copy(ceiling->of, sizeof ceiling->of, trials->of);
}

static void add_ceilings(const struct km_benchmarks *benchmarks, struct km_device *gpu,
                         struct document *document)
{
    static const struct column columns[] = {
        {"Ceiling", "name", KM_UNIT_TEXT},
        {NULL, "of", KM_UNIT_TEXT},
        {"Measured", "value", KM_UNIT_NUMBER},
        {"95% from", "low", KM_UNIT_NUMBER, .spare = 1},
        {"to", "high", KM_UNIT_NUMBER, .spare = 1},
        {"Peak", "peak", KM_UNIT_NUMBER},
        {"Of peak", "fraction_of_peak", KM_UNIT_PERCENT},
        {"Remark", "remark", KM_UNIT_TEXT, COLUMN_PROSE | COLUMN_IF_KNOWN}};
    struct table *table = document_table(document, "ceilings", columns, KM_COUNT(columns));
    for (size_t i = 0; i < benchmarks->ceiling_count; i++)
        add_ceiling(&benchmarks->ceilings[i], gpu, table, document);
}

static void add_sweep(const struct km_benchmarks *benchmarks, struct km_device *gpu,
                      struct document *document)
{
    static const struct column columns[] = {{"Warps per SM", "warps_per_sm", KM_UNIT_COUNT},
                                            {"Occupancy", "occupancy", KM_UNIT_PERCENT},
                                            {"DRAM copy", "bandwidth", KM_UNIT_BANDWIDTH}};
    struct table *table = document_table(document, "occupancy_sweep", columns, KM_COUNT(columns));
    struct km_list *warps = &gpu->calibration.warps;
    struct km_list *rates = &gpu->calibration.dram_gbs;
    for (size_t i = 0; i < benchmarks->sweep_count && i < KM_COUNT(warps->values); i++) {
        const struct km_timings *trials = &benchmarks->sweep[i];
        const double rate = km_mean_interval(trials->rates, trials->count).mean;
        if (!(rate > 0))
            continue;
        warps->values[warps->count++] = trials->warps;
        rates->values[rates->count++] = (int)lround(fmax(rate / 1e9, 1));
        table_add(table, (struct cell[]){count_cell(trials->warps),
                                         number_cell((double)trials->warps / gpu->limits.warps),
                                         number_cell(rate)});
    }
}

void show_ceilings(struct document *document, const struct km_benchmarks *benchmarks,
                   struct km_device *gpu)
{
    const double rate =
        km_mean_interval(benchmarks->launches.rates, benchmarks->launches.count).mean;
    gpu->calibration = (struct km_calibration){.launch_seconds = rate > 0 ? 1 / rate : 0};
    document_say(document, BLOCK_HEADING, "%s", km_device_title(gpu));
    add_ceilings(benchmarks, gpu, document);
    add_sweep(benchmarks, gpu, document);
    document_say(document, BLOCK_LINE, "An empty kernel takes %s, launched back to back",
                 KM_SECONDS(1 / rate));
}
