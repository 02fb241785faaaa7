#include "collector/cuda/schedule.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "collector/run/cures.h"

static bool open_host(const struct km_chip *chip, struct km_schedule *schedule,
                      struct km_error *error)
{
    CUpti_Profiler_Host_Initialize_Params call = {
        KM_UP_TO(CUpti_Profiler_Host_Initialize_Params, pHostObject),
        .profilerType = CUPTI_PROFILER_TYPE_RANGE_PROFILER, .pChipName = chip->name,
        .pCounterAvailabilityImage = chip->availability.bytes};
    km_cupti_load_host();
    if (!KM_CUPTI(error, cuptiProfilerHostInitialize, &call))
        return km_cupti.last_failure == CUPTI_ERROR_NOT_INITIALIZED
                   ? km_lack(error, "this CUPTI has no libnvperf_host.so beside it; " KM_CURE_CUPTI)
                   : km_fail_at(error, "this CUPTI does not know the chip %s", chip->name);
    schedule->host = call.pHostObject;
    return true;
}

static void close_host(struct km_schedule *schedule)
{
    CUpti_Profiler_Host_Deinitialize_Params call = {
        KM_UP_TO(CUpti_Profiler_Host_Deinitialize_Params, pHostObject),
        .pHostObject = schedule->host};
    if (schedule->host)
        km_cupti.cuptiProfilerHostDeinitialize(&call);
    free(schedule->config.bytes);
    schedule->host = NULL;
    schedule->config = (struct km_image){0};
}

static bool add_metrics(const struct km_schedule *schedule, const char **names, size_t count,
                        struct km_error *error)
{
    CUpti_Profiler_Host_ConfigAddMetrics_Params call = {
        KM_UP_TO(CUpti_Profiler_Host_ConfigAddMetrics_Params, numMetrics),
        .pHostObject = schedule->host, .ppMetricNames = names, .numMetrics = count};
    return KM_CUPTI(error, cuptiProfilerHostConfigAddMetrics, &call);
}

static bool fetch_config(struct km_schedule *schedule, struct km_error *error)
{
    CUpti_Profiler_Host_GetConfigImageSize_Params size = {
        KM_UP_TO(CUpti_Profiler_Host_GetConfigImageSize_Params, configImageSize),
        .pHostObject = schedule->host};
    if (!KM_CUPTI(error, cuptiProfilerHostGetConfigImageSize, &size))
        return false;
    schedule->config = (struct km_image){km_alloc(size.configImageSize, 1), size.configImageSize};
    CUpti_Profiler_Host_GetConfigImage_Params image = {
        KM_UP_TO(CUpti_Profiler_Host_GetConfigImage_Params, pConfigImage),
        .pHostObject = schedule->host, .configImageSize = schedule->config.size,
        .pConfigImage = schedule->config.bytes};
    CUpti_Profiler_Host_GetNumOfPasses_Params passes = {
        KM_UP_TO(CUpti_Profiler_Host_GetNumOfPasses_Params, numOfPasses),
        .configImageSize = schedule->config.size, .pConfigImage = schedule->config.bytes};
    const bool ok = KM_CUPTI(error, cuptiProfilerHostGetConfigImage, &image) &&
                    KM_CUPTI(error, cuptiProfilerHostGetNumOfPasses, &passes);
    schedule->passes = passes.numOfPasses;
    return ok;
}

/* A host object cannot give metrics back, so each configuration starts with a new one. */
static bool renew_host(const struct km_chip *chip, struct km_schedule *schedule,
                       struct km_error *error)
{
    close_host(schedule);
    return open_host(chip, schedule, error) &&
           (schedule->count == 0 || add_metrics(schedule, schedule->names, schedule->count, error));
}

bool km_schedule_configure(const struct km_chip *chip, struct km_schedule *schedule,
                           struct km_error *error)
{
    return renew_host(chip, schedule, error) && fetch_config(schedule, error);
}

/*
 * A host object refuses a metric that the chip lacks, and one of PCIe or NVLink among those of the
 * SMs. It then refuses all that follow.
 */
static bool keep_known(const struct km_plan *plan, const struct km_chip *chip,
                       struct km_schedule *schedule, struct km_error *error)
{
    struct km_error ignored;
    const size_t wanted = schedule->count;
    schedule->count = 0;
    bool ok = open_host(chip, schedule, error);
    for (size_t i = 0; i < wanted && ok; i++) {
        const enum km_role role = km_plan_role(plan, schedule->names[i]);
        if (role == KM_ROLE_PATCHED && plan->way.never_patch)
            continue;
        if (!add_metrics(schedule, &schedule->names[i], 1, &ignored)) {
            ok = renew_host(chip, schedule, error);
            continue;
        }
        schedule->roles[schedule->count] = role;
        schedule->names[schedule->count++] = schedule->names[i];
    }
    return ok;
}

bool km_schedule_build(const struct km_plan *plan, const struct km_chip *chip,
                       struct km_schedule *schedule, struct km_error *error)
{
    *schedule = (struct km_schedule){0};
    schedule->names = km_plan_metrics_for(plan, chip->compute_capability, &schedule->count);
    schedule->roles = km_alloc(schedule->count, sizeof *schedule->roles);
    return keep_known(plan, chip, schedule, error) && km_schedule_configure(chip, schedule, error);
}

void km_schedule_free(struct km_schedule *schedule)
{
    close_host(schedule);
    free(schedule->names);
    free(schedule->roles);
    *schedule = (struct km_schedule){0};
}

double km_schedule_sum(const struct km_schedule *schedule, const double *values, enum km_role role)
{
    double sum = 0;
    bool any = false;
    for (size_t i = 0; i < schedule->count; i++) {
        any |= schedule->roles[i] == role;
        sum += schedule->roles[i] == role ? values[i] : 0;
    }
    return any && isfinite(sum) ? sum : NAN;
}

int km_schedule_find(const struct km_schedule *schedule, const char *name)
{
    for (size_t i = 0; i < schedule->count; i++)
        if (strcmp(schedule->names[i], name) == 0)
            return (int)i;
    return -1;
}

bool km_image_ranges(const struct km_image *image, size_t *ranges, struct km_error *error)
{
    CUpti_RangeProfiler_GetCounterDataInfo_Params call = {
        KM_UP_TO(CUpti_RangeProfiler_GetCounterDataInfo_Params, numTotalRanges),
        .pCounterDataImage = image->bytes, .counterDataImageSize = image->size};
    const bool ok = KM_CUPTI(error, cuptiRangeProfilerGetCounterDataInfo, &call);
    *ranges = call.numTotalRanges;
    return ok;
}

bool km_schedule_evaluate(const struct km_schedule *schedule, const struct km_image *image,
                          size_t range, double *values, struct km_error *error)
{
    CUpti_Profiler_Host_EvaluateToGpuValues_Params call = {
        KM_UP_TO(CUpti_Profiler_Host_EvaluateToGpuValues_Params, pMetricValues),
        .pHostObject = schedule->host,
        .pCounterDataImage = image->bytes,
        .counterDataImageSize = image->size,
        .rangeIndex = range,
        .ppMetricNames = schedule->names,
        .numMetrics = schedule->count};
    call.pMetricValues = values;
    return KM_CUPTI(error, cuptiProfilerHostEvaluateToGpuValues, &call);
}
