#include "collector/cuda/profiler.h"

#include <stdlib.h>

#include "collector/cuda/driver.h"

/* Ranges beyond those expected show that something else ran, so the image has room for some. */
enum { OLDEST_CAPABILITY = 75, SPARE_RANGES = 2 };

#define SUPPORT(member) offsetof(CUpti_Profiler_DeviceSupported_Params, member)

static const struct {
    size_t offset;
    const char *text;
} obstacles[] = {
    {SUPPORT(sli), "counters do not work with SLI; an administrator can turn it off"},
    {SUPPORT(vGpu), "this virtual GPU has no counters; ask the host's administrator to set "
                    "enable_profiling"},
    {SUPPORT(confidentialCompute), "counters are off under confidential computing"},
    {SUPPORT(cmp), "mining processors (CMP) have no counters"},
    {SUPPORT(wsl),
     "counters need WSL 2 on Windows 11, and access granted in NVIDIA's control panel"},
};

static bool initialize(struct km_error *error)
{
    static bool done;
    CUpti_Profiler_Initialize_Params call = {KM_UP_TO(CUpti_Profiler_Initialize_Params, pPriv)};
    km_cupti_load_host();
    done = done || KM_CUPTI(error, cuptiProfilerInitialize, &call);
    return done;
}

/* All is unknown if the query fails, as it does on MIG, where counters may work all the same. */
static CUpti_Profiler_DeviceSupported_Params support_of(CUdevice device)
{
    CUpti_Profiler_DeviceSupported_Params call = {
        KM_UP_TO(CUpti_Profiler_DeviceSupported_Params, api), .cuDevice = device,
        .api = CUPTI_PROFILER_RANGE_PROFILING};
    return km_cupti.cuptiProfilerDeviceSupported(&call) == CUPTI_SUCCESS
               ? call
               : (CUpti_Profiler_DeviceSupported_Params){0};
}

static bool exists(CUdevice device, struct km_error *error)
{
    if (km_driver_capability(device) < OLDEST_CAPABILITY)
        return km_lack(error, "CUPTI counts only on GPUs from Turing on");
    if (!km_driver.can_count)
        return km_lack(error, "the driver is too old for CUPTI's counters, which need one for "
                              "CUDA 12; an administrator can update it");
    if (!km_cupti.can_count)
        return km_lack(error,
                       "CUPTI %s is too old to count; install that of CUDA 12.6 Update 2 or later",
                       km_cupti_release(km_cupti.version).text);
    return initialize(error) &&
           (support_of(device).architecture != CUPTI_PROFILER_CONFIGURATION_UNSUPPORTED ||
            km_lack(error, "this CUPTI is older than the GPU; install a newer one"));
}

static bool is_supported(CUdevice device, struct km_error *error)
{
    const CUpti_Profiler_DeviceSupported_Params call = support_of(device);
    if (call.isSupported == CUPTI_PROFILER_CONFIGURATION_SUPPORTED)
        return true;
    for (size_t i = 0; i < KM_COUNT(obstacles); i++) {
        const CUpti_Profiler_Support_Level level =
            *(const CUpti_Profiler_Support_Level *)((const char *)&call + obstacles[i].offset);
        if (level == CUPTI_PROFILER_CONFIGURATION_UNSUPPORTED ||
            level == CUPTI_PROFILER_CONFIGURATION_DISABLED)
            return km_lack(error, "%s", obstacles[i].text);
    }
    return true;
}

static bool fetch_availability(CUcontext context, struct km_chip *chip, struct km_error *error)
{
    CUpti_Profiler_GetCounterAvailability_Params call = {
        KM_UP_TO(CUpti_Profiler_GetCounterAvailability_Params, pCounterAvailabilityImage),
        .ctx = context};
    if (!KM_CUPTI(error, cuptiProfilerGetCounterAvailability, &call))
        return false;
    call.pCounterAvailabilityImage = km_alloc(call.counterAvailabilityImageSize, 1);
    chip->availability =
        (struct km_image){call.pCounterAvailabilityImage, call.counterAvailabilityImageSize};
    return KM_CUPTI(error, cuptiProfilerGetCounterAvailability, &call);
}

bool km_profiler_describe(CUcontext context, CUdevice device, struct km_chip *chip,
                          struct km_error *error)
{
    *chip = (struct km_chip){.compute_capability = km_driver_capability(device)};
    if (km_driver_attribute(device, CU_DEVICE_ATTRIBUTE_MPS_ENABLED))
        return km_lack(error, "counters do not work under MPS; run without its control daemon");
    CUpti_Device_GetChipName_Params name = {KM_UP_TO(CUpti_Device_GetChipName_Params, pChipName),
                                            .deviceIndex = (size_t)device};
    if (!exists(device, error) || !is_supported(device, error) ||
        !KM_CUPTI(error, cuptiDeviceGetChipName, &name))
        return false;
    chip->name = name.pChipName;
    return fetch_availability(context, chip, error);
}

enum km_trouble km_profiler_trouble(CUdevice device, enum km_trouble otherwise)
{
    const CUptiResult result = km_cupti.last_failure;
    if (result == CUPTI_ERROR_HARDWARE_BUSY || result == CUPTI_ERROR_UNKNOWN ||
        km_driver_attribute(device, CU_DEVICE_ATTRIBUTE_MPS_ENABLED))
        return KM_TROUBLE_BUSY;
    return km_cupti_advice(result) ? KM_TROUBLE_REFUSED : otherwise;
}

static bool make_image(const struct km_schedule *schedule, size_t ranges,
                       struct km_session *session, struct km_error *error)
{
    CUpti_RangeProfiler_GetCounterDataSize_Params size = {
        KM_UP_TO(CUpti_RangeProfiler_GetCounterDataSize_Params, counterDataSize),
        .pRangeProfilerObject = session->profiler,
        .pMetricNames = schedule->names,
        .numMetrics = schedule->count,
        .maxNumOfRanges = ranges,
        .maxNumRangeTreeNodes = (uint32_t)ranges};
    if (!KM_CUPTI(error, cuptiRangeProfilerGetCounterDataSize, &size))
        return false;
    session->image = (struct km_image){km_alloc(size.counterDataSize, 1), size.counterDataSize};
    CUpti_RangeProfiler_CounterDataImage_Initialize_Params call = {
        KM_UP_TO(CUpti_RangeProfiler_CounterDataImage_Initialize_Params, pCounterData),
        .pRangeProfilerObject = session->profiler, .counterDataSize = session->image.size,
        .pCounterData = session->image.bytes};
    return KM_CUPTI(error, cuptiRangeProfilerCounterDataImageInitialize, &call);
}

static bool set_config(const struct km_schedule *schedule, size_t ranges,
                       const struct km_session *session, struct km_error *error)
{
    CUpti_RangeProfiler_SetConfig_Params call = {
        KM_UP_TO(CUpti_RangeProfiler_SetConfig_Params, targetNestingLevel),
        .pRangeProfilerObject = session->profiler,
        .configSize = schedule->config.size,
        .pConfig = schedule->config.bytes,
        .counterDataImageSize = session->image.size,
        .pCounterDataImage = session->image.bytes,
        .range = CUPTI_AutoRange,
        .replayMode = CUPTI_KernelReplay,
        .maxRangesPerPass = ranges,
        .numNestingLevels = 1,
        .minNestingLevel = 1,
        .passIndex = 0,
        .targetNestingLevel = 0}; /* at 1, only kernels inside a pushed range may be counted */
    return KM_CUPTI(error, cuptiRangeProfilerSetConfig, &call);
}

bool km_session_open(CUcontext context, const struct km_schedule *schedule, size_t kernels,
                     struct km_session *session, struct km_error *error)
{
    CUpti_RangeProfiler_Enable_Params call = {
        KM_UP_TO(CUpti_RangeProfiler_Enable_Params, pRangeProfilerObject), .ctx = context};
    if (!KM_CUPTI(error, cuptiRangeProfilerEnable, &call))
        return false;
    session->profiler = call.pRangeProfilerObject;
    return make_image(schedule, kernels + SPARE_RANGES, session, error) &&
           set_config(schedule, kernels + SPARE_RANGES, session, error);
}

bool km_session_start(struct km_session *session, struct km_error *error)
{
    CUpti_RangeProfiler_Start_Params call = {
        KM_UP_TO(CUpti_RangeProfiler_Start_Params, pRangeProfilerObject),
        .pRangeProfilerObject = session->profiler};
    session->started = KM_CUPTI(error, cuptiRangeProfilerStart, &call);
    return session->started;
}

static bool stop(struct km_session *session, struct km_error *error)
{
    CUpti_RangeProfiler_Stop_Params call = {
        KM_UP_TO(CUpti_RangeProfiler_Stop_Params, isAllPassSubmitted),
        .pRangeProfilerObject = session->profiler};
    session->started = false;
    return KM_CUPTI(error, cuptiRangeProfilerStop, &call);
}

bool km_session_stop(struct km_session *session, size_t *ranges, struct km_error *error)
{
    CUpti_RangeProfiler_DecodeData_Params decode = {
        KM_UP_TO(CUpti_RangeProfiler_DecodeData_Params, numOfRangeDropped),
        .pRangeProfilerObject = session->profiler};
    if (!stop(session, error) || !KM_CUPTI(error, cuptiRangeProfilerDecodeData, &decode))
        return false;
    return decode.numOfRangeDropped == 0 ? km_image_ranges(&session->image, ranges, error)
                                         : km_lack(error, "CUPTI dropped the counts of a launch");
}

void km_session_close(struct km_session *session)
{
    CUpti_RangeProfiler_Disable_Params call = {
        KM_UP_TO(CUpti_RangeProfiler_Disable_Params, pRangeProfilerObject),
        .pRangeProfilerObject = session->profiler};
    struct km_error ignored;
    if (session->started)
        stop(session, &ignored);
    if (session->profiler)
        km_cupti.cuptiRangeProfilerDisable(&call);
    free(session->image.bytes);
    *session = (struct km_session){0};
}
