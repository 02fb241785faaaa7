#include "views/render/results.h"

#include "model/occupancy/advice.h"
#include "model/roofline/instructions.h"
#include "model/unknown.h"
#include "support/memory.h"
#include "views/document.h"

void write_standing(struct km_json *json, const char *key, struct km_figure figure)
{
    if (!km_known(figure.value) || !needs_standing(figure.origin, figure.side))
        return;
    km_json_object(json, key);
    km_json_text(json, "origin", km_origin_name(figure.origin));
    km_json_text(json, "side", km_side_name(figure.side));
    km_json_end_object(json);
}

/* FP64, FP32 and FP16 are always named; a tensor type only where it has a value. */
static bool is_listed(int precision, double value)
{
    return precision <= KM_FP16 || km_known(value);
}

static void write_roofs(struct km_json *json, const struct km_roofs *roofs)
{
    km_json_object(json, "peak_flops");
    for (enum km_precision p = 0; p < KM_PRECISIONS; p++)
        if (is_listed((int)p, roofs->flops[p]))
            km_json_number(json, km_precision_name(p), roofs->flops[p]);
    km_json_end_object(json);
    km_json_object(json, "peak_bandwidth");
    for (enum km_level level = 0; level < KM_LEVELS; level++)
        km_json_number(json, km_level_name(level), roofs->bandwidth[level]);
    km_json_end_object(json);
}

static void write_ridges(struct km_json *json, const struct km_roofs *roofs)
{
    km_json_object(json, "ridge");
    for (enum km_precision p = 0; p < KM_PRECISIONS; p++) {
        if (!is_listed((int)p, roofs->flops[p]))
            continue;
        km_json_object(json, km_precision_name(p));
        for (enum km_level level = 0; level < KM_LEVELS; level++)
            km_json_number(json, km_level_name(level), km_ridge(roofs, p, level));
        km_json_end_object(json);
    }
    km_json_end_object(json);
}

void write_peaks(struct km_json *json, const struct km_device *device)
{
    const struct km_roofs roofs = km_nominal_roofs(device);
    write_roofs(json, &roofs);
    write_ridges(json, &roofs);
}

static void write_advice(struct km_json *json, const struct km_result *kernel,
                         const struct km_device *device)
{
    struct km_advice advice;
    if (!km_advise(kernel, &device->limits, &advice))
        return;
    km_json_object(json, "advice");
    km_json_count(json, "best_block", advice.best_threads);
    km_json_count(json, "registers_for_more", advice.registers_for_more);
    km_json_count(json, "shared_for_more", advice.shared_for_more);
    km_json_count(json, "most_registers", advice.most_registers);
    km_json_count(json, "most_shared", advice.most_shared);
    km_json_flag(json, "needs_opt_in", advice.block.shared_bytes > KM_SHARED_WITHOUT_OPT_IN);
    km_json_end_object(json);
}

static void write_occupancy(struct km_json *json, const struct km_result *kernel,
                            const struct km_device *device)
{
    const struct km_occupancy *occupancy = &kernel->occupancy;
    const double unless_known = kernel->has_occupancy ? 0 : NAN;
    const struct km_waves waves = km_waves_of(kernel, device);
    km_json_object(json, "occupancy");
    km_json_number(json, "blocks_per_sm", occupancy->blocks_per_sm + unless_known);
    km_json_number(json, "warps_per_sm", occupancy->warps_per_sm + unless_known);
    km_json_number(json, "theoretical", occupancy->theoretical + unless_known);
    km_json_object(json, "standing");
    write_standing(json, "theoretical", kernel->theoretical);
    km_json_end_object(json);
    km_json_array(json, "limiters");
    for (enum km_resource resource = 0; resource < KM_RESOURCES; resource++)
        if (occupancy->limiters & 1U << resource)
            km_json_text(json, NULL, km_resource_name(resource));
    km_json_end_array(json);
    km_json_object(json, "limits");
    for (enum km_resource resource = 0; resource < KM_RESOURCES; resource++) {
        const bool limits = occupancy->warps_per_block && occupancy->limit[resource] != KM_NO_LIMIT;
        km_json_count(json, km_resource_name(resource),
                      limits ? occupancy->limit[resource] : KM_UNKNOWN);
    }
    km_json_end_object(json);
    km_json_number(json, "expected", kernel->expected_occupancy);
    km_json_number(json, "achieved", km_kernel_achieved(kernel));
    km_json_count(json, "clusters", kernel->clusters);
    km_json_number(json, "resident_blocks", waves.resident_blocks);
    km_json_number(json, "waves", waves.waves);
    write_advice(json, kernel, device);
    km_json_end_object(json);
}

static void write_times(struct km_json *json, const struct km_times *times)
{
    km_json_object(json, "seconds");
    km_json_number(json, "total", times->total);
    km_json_number(json, "min", times->min);
    km_json_number(json, "mean", times->mean);
    km_json_number(json, "median", times->median);
    km_json_number(json, "max", times->max);
    km_json_number(json, "deviation", times->deviation);
    km_json_end_object(json);
}

static void write_work(struct km_json *json, const struct km_work *work)
{
    km_json_object(json, "flops");
    for (enum km_precision p = 0; p < KM_PRECISIONS; p++)
        if (p <= KM_FP16 || work->flops[p].value > 0)
            km_json_number(json, km_precision_name(p), work->flops[p].value);
    km_json_end_object(json);
    km_json_object(json, "bytes");
    for (enum km_level level = 0; level < KM_LEVELS; level++)
        km_json_number(json, km_level_name(level), work->bytes[level].value);
    km_json_end_object(json);
    km_json_object(json, "origin");
    for (enum km_precision p = 0; p < KM_PRECISIONS; p++)
        if (p <= KM_FP16 ? km_known(work->flops[p].value) : work->flops[p].value > 0)
            km_json_text(json, km_precision_name(p), km_origin_name(work->flops[p].origin));
    for (enum km_level level = 0; level < KM_LEVELS; level++)
        if (km_known(work->bytes[level].value))
            km_json_text(json, km_level_name(level), km_origin_name(work->bytes[level].origin));
    km_json_end_object(json);
}

static void write_roofline(struct km_json *json, const struct km_roofline *roofline)
{
    const struct km_work *work = &roofline->work;
    const enum km_precision precision = roofline->precision;
    km_json_object(json, "roofline");
    km_json_number(json, "seconds", work->seconds);
    km_json_number(json, "sm_hz", work->sm_hz);
    km_json_number(json, "dram_hz", work->dram_hz);
    km_json_number(json, "intensity", roofline->intensity[KM_DRAM].value);
    km_json_number(json, "fraction_of_roof", roofline->fraction_of_roof.value);
    km_json_text(json, "bound", km_bound_name(roofline->bound));
    km_json_text(json, "nearest_roof", roofline->nearest_roof);
    km_json_number(json, "least_seconds", roofline->least_seconds.value);
    km_json_number(json, "utilisation", roofline->utilisation.value);
    km_json_text(json, "busiest", roofline->busiest.name);
    km_json_number(json, "sm_share", roofline->sm_share);
    km_json_number(json, "counted_launches", (double)roofline->counted_launches);
    km_json_number(json, "spoken_for", roofline->spoken_for);
    km_json_flag(json, "at_least", km_may_be_more(roofline->fraction_of_roof));
    km_json_flag(json, "flops_incomplete", km_may_be_more(work->all_flops));
    km_json_flag(json, "mixed", roofline->mixed);
    km_json_flag(json, "cached", roofline->cached);
    km_json_object(json, "roofs");
    km_json_number(json, km_precision_name(precision), roofline->roofs.flops[precision]);
    for (enum km_level level = 0; level < KM_LEVELS; level++)
        km_json_number(json, km_level_name(level), roofline->roofs.bandwidth[level]);
    km_json_end_object(json);
    km_json_array(json, "other_traffic");
    for (enum km_level level = 0; level < KM_LEVELS; level++)
        if (work->other_bytes[level])
            km_json_text(json, NULL, km_level_name(level));
    km_json_end_array(json);
    km_json_object(json, "standing");
    write_standing(json, "flops", work->all_flops);
    write_standing(json, "intensity", roofline->intensity[KM_DRAM]);
    write_standing(json, "least_seconds", roofline->least_seconds);
    write_standing(json, "fraction_of_roof", roofline->fraction_of_roof);
    write_standing(json, "utilisation", roofline->utilisation);
    km_json_end_object(json);
    km_json_end_object(json);
}

static void write_instructions(struct km_json *json, const struct km_result *kernel)
{
    static const char *const spaces[KM_MEMORY_SPACES] = {"global", "shared"};
    struct km_instructions counted;
    if (!km_instructions_of(kernel, &counted)) {
        km_json_text(json, "instructions", NULL);
        return;
    }
    km_json_object(json, "instructions");
    km_json_number(json, "seconds", counted.seconds);
    km_json_number(json, "warp_per_second", counted.warp_per_second);
    km_json_number(json, "thread_per_second", counted.thread_per_second);
    km_json_number(json, "peak_per_second", counted.peak_per_second);
    km_json_object(json, "intensity");
    for (enum km_level level = 0; level < KM_LEVELS; level++)
        km_json_number(json, km_level_name(level), counted.intensity[level]);
    km_json_end_object(json);
    km_json_object(json, "peak_transactions_per_second");
    for (enum km_level level = 0; level < KM_LEVELS; level++)
        km_json_number(json, km_level_name(level), counted.roof[level]);
    km_json_end_object(json);
    for (int space = 0; space < KM_MEMORY_SPACES; space++) {
        km_json_object(json, spaces[space]);
        km_json_number(json, "per_second", counted.accesses[space].per_second);
        km_json_number(json, "intensity", counted.accesses[space].intensity);
        km_json_number(json, "ideal_intensity", counted.accesses[space].ideal);
        km_json_end_object(json);
    }
    km_json_text(json, "nearest_roof", counted.nearest_roof);
    km_json_number(json, "fraction_of_roof", counted.fraction_of_roof.value);
    km_json_flag(json, "at_least", km_may_be_more(counted.fraction_of_roof));
    km_json_end_object(json);
}

void write_results(struct km_json *json, const struct km_result *kernel)
{
    write_occupancy(json, kernel, kernel->gpu);
    if (!kernel->roofline) {
        static const char *const unknown[] = {"seconds", "flops", "bytes", "roofline",
                                              "instructions"};
        for (size_t i = 0; i < KM_COUNT(unknown); i++)
            km_json_text(json, unknown[i], NULL);
        return;
    }
    write_times(json, &kernel->seconds);
    write_work(json, &kernel->roofline->work);
    write_roofline(json, kernel->roofline);
    write_instructions(json, kernel);
}
