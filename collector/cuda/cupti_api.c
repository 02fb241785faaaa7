#include "collector/cuda/cupti_api.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collector/run/cures.h"
#include "support/memory.h"

/* CUDA 11.8, the first whose kernel records have the fields that are read. */
enum { OLDEST_VERSION = 18 };

struct km_cupti km_cupti;

#define ROW(name) KM_SYMBOL_ROW(km_cupti, name)

static const struct km_symbol tracing[] = {KM_CUPTI_TRACING_FUNCTIONS(ROW)};
static const struct km_symbol counting[] = {KM_CUPTI_COUNTING_FUNCTIONS(ROW)};

static const struct {
    CUptiResult result;
    const char *text;
} advice[] = {
    {CUPTI_ERROR_INSUFFICIENT_PRIVILEGES,
     "the driver keeps counters for administrators (ERR_NVGPUCTRPERM); run as root, give the "
     "container --cap-add SYS_ADMIN, or ask an administrator to load the nvidia module with "
     "NVreg_RestrictProfilingToAdminUsers=0"},
    {CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES,
     "this virtual GPU may not read counters; ask the host's administrator to set "
     "enable_profiling"},
    {CUPTI_ERROR_HARDWARE_BUSY, "another tool holds the counters; if it is DCGM, an administrator "
                                "can run \"dcgmi profile --pause\""},
    {CUPTI_ERROR_UNKNOWN, "CUPTI failed, as it does when another tool holds the counters; if DCGM "
                          "runs, an administrator can run \"dcgmi profile --pause\". Otherwise "
                          "install another release and " KM_CURE_CUPTI},
    {CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED,
     "another profiler is attached; run without torch.profiler, Proton, nsys and ncu"},
    {CUPTI_ERROR_NOT_INITIALIZED, "the driver is too old for this CUPTI; update the driver, or "
                                  "install an older CUPTI and " KM_CURE_CUPTI},
    {CUPTI_ERROR_OUT_OF_MEMORY, "memory ran out under replay, which saves all that a kernel can "
                                "write; use a smaller problem, or " KM_CURE_TIME},
};

bool km_cupti_bind(void *library, struct km_error *error)
{
    const char *missing = km_symbols_find(library, tracing, KM_COUNT(tracing));
    if (missing)
        return km_lack(error, "is not CUPTI, since it lacks %s", missing);
    km_cupti.can_count = !km_symbols_find(library, counting, KM_COUNT(counting));
    return KM_CUPTI(error, cuptiGetVersion, &km_cupti.version) &&
           (km_cupti.version >= OLDEST_VERSION ||
            km_lack(error, "is older than CUDA 11.8; install a newer CUPTI, or " KM_CURE_USE_NCU));
}

/* CUPTI asks the loader for the bare name, and so is given the library that is loaded by then. */
void km_cupti_load_host(void)
{
    static bool tried;
    void *address;
    Dl_info cupti;
    memcpy(&address, &km_cupti.cuptiProfilerHostGetNumOfPasses, sizeof address);
    char *path = !tried && dladdr(address, &cupti) ? realpath(cupti.dli_fname, NULL) : NULL;
    tried = true;
    if (!path)
        return;
    char *host = km_format("%.*slibnvperf_host.so", (int)(basename(path) - path), path);
    dlopen(host, RTLD_LAZY | RTLD_DEEPBIND);
    free(host);
    free(path);
}

const char *km_cupti_advice(CUptiResult result)
{
    if (result == CUPTI_ERROR_UNKNOWN && access("/dev/dxg", F_OK) == 0)
        return "CUPTI failed, as it does under WSL without permission; in NVIDIA's control panel "
               "on "
               "Windows, allow all users access to the GPU performance counters";
    for (size_t i = 0; i < KM_COUNT(advice); i++)
        if (advice[i].result == result)
            return advice[i].text;
    return NULL;
}

bool km_cupti_ok(CUptiResult result, const char *call, struct km_error *error)
{
    if (result == CUPTI_SUCCESS)
        return true;
    km_cupti.last_failure = result;
    if (km_cupti_advice(result))
        return km_lack(error, "%s (%s gave error %d)", km_cupti_advice(result), call, (int)result);
    const char *name = NULL;
    km_cupti.cuptiGetResultString(result, &name);
    return km_lack(error, "%s gave %s (%d)", call, name ? name : "an error", (int)result);
}

/* From CUDA 13 on the version spells the release. Before, it was a serial number. */
struct km_release km_cupti_release(uint32_t version)
{
    static const int minors_of_12[] = {0, 2, 3, 4, 5, 6, 7, 8, 9, 9};
    const uint32_t serial = version - OLDEST_VERSION - 1;
    struct km_release release = {(int)(version / 10000)};
    int minor = (int)(version / 100 % 100);
    if (version <= OLDEST_VERSION) /* 12.1 went back to this number */
        return (struct km_release){11, "11.8 or 12.1"};
    if (release.major == 0) {
        release.major = 12;
        minor = serial < KM_COUNT(minors_of_12) ? minors_of_12[serial] : 9;
    }
    snprintf(release.text, sizeof release.text, "%d.%d", release.major, minor);
    return release;
}
