#include "analysis/checks/checks.h"

#include <string.h>

#include "analysis/checks/declared.h"
#include "analysis/checks/device.h"
#include "analysis/checks/launch.h"
#include "analysis/checks/occupancy.h"
#include "analysis/checks/prediction.h"
#include "analysis/checks/roof.h"
#include "devices/catalogue.h"
#include "model/device.h"

/* The clocks of the GPU's longest kernel, and whichever of the counters' peaks any kernel has. */
static struct km_work peaks_and_clocks(const struct km_view *view, int device)
{
    struct km_work all = km_unknown_work();
    for (size_t i = view->count; i-- > 0;) {
        const struct km_result *kernel = view->groups[i].kernel;
        if (kernel->facts->device != device || !kernel->roofline)
            continue;
        const struct km_work *work = &kernel->roofline->work;
        all.sm_hz = km_either(work->sm_hz, all.sm_hz);
        all.dram_hz = km_either(work->dram_hz, all.dram_hz);
        /* Profilers differ on whether a green context's peaks are the whole GPU's. */
        for (int p = 0; p < KM_PRECISIONS && !kernel->facts->launch.sm_count; p++)
            all.peak_per_cycle.flops[p] =
                fmax(all.peak_per_cycle.flops[p], work->peak_per_cycle.flops[p]);
        all.peak_per_cycle.bandwidth[KM_DRAM] =
            fmax(all.peak_per_cycle.bandwidth[KM_DRAM], work->peak_per_cycle.bandwidth[KM_DRAM]);
    }
    return all;
}

/* A typed point says nothing of its GPU. */
static bool has_measured(const struct km_view *view, int device)
{
    for (size_t i = 0; i < view->count; i++)
        if (view->groups[i].kernel->facts->device == device &&
            !view->groups[i].kernel->facts->typed)
            return true;
    return false;
}

/* The file that is checked is the one that the user named, else the catalogue's. */
static void check_gpu(struct km_checks *checks, const struct km_part *part,
                      const struct km_view *view, int index)
{
    const struct km_device *gpu = &view->analysis->devices[index];
    const struct km_work work = peaks_and_clocks(view, index);
    for (size_t i = 0; i < part->query.device_count; i++)
        if (part->asked[i].own == index) {
            km_check_device(checks, index, gpu, part->asked[i].device, true, &work);
            return;
        }
    struct km_device spec = {0};
    struct km_error unlisted;
    if (!*gpu->id || strchr(gpu->id, '/') || !km_device_load(gpu->id, &spec, &unlisted))
        km_catalogue_architecture(gpu->compute_capability, &spec);
    km_check_device(checks, index, gpu, &spec, false, &work);
}

struct km_checks km_run_checks(const struct km_view *view)
{
    struct km_checks checks = {0};
    const struct km_part *part = view->analysis->parts;
    const struct km_device *devices = view->analysis->devices;
    for (size_t i = 0; i < part->query.device_count; i++)
        if (part->asked[i].contradiction)
            km_checks_add(&checks, (struct km_check){NULL, 0, "device", KM_UNIT_COUNT, NAN, NAN},
                          KM_CONTRADICTS, "this ran on %s, not on %s: the %s differs",
                          km_device_title(devices), km_device_title(part->asked[i].device),
                          part->asked[i].contradiction);
    for (int index = 0; index < (int)view->analysis->profile->device_count; index++)
        if (has_measured(view, index))
            check_gpu(&checks, part, view, index);
    for (size_t i = 0; i < view->count; i++) {
        const struct km_result *kernel = view->groups[i].kernel;
        if (!kernel->roofline)
            continue;
        km_check_occupancy(&checks, kernel);
        km_check_roof(&checks, kernel);
        km_check_declared(&checks, kernel);
        km_check_launch(&checks, kernel);
    }
    km_check_predictions(&checks, view);
    return checks;
}
