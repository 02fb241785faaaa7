#include "analysis/checks/prediction.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/predict/kernel.h"
#include "model/device.h"

/* Two runs that differ by less in their clocks are repeats, which `diff` is for. */
#define SAME_CLOCK 0.03

static size_t key_of(struct km_index *keys, const struct km_result *kernel)
{
    const struct km_launch *launch = &kernel->facts->launch;
    const struct {
        const char *name;
        double threads;
    } key = {kernel->facts->name, km_or_zero(km_launch_threads(launch))};
    return km_index_add(keys, &key, sizeof key);
}

/* What the later run was, as a target for the first. */
static struct km_target target_of(const struct km_result *first, const struct km_result *later,
                                  const struct km_device *gpu)
{
    const struct km_launch *was = &first->facts->launch;
    const struct km_launch *launch = &later->facts->launch;
    const struct km_work *work = &later->roofline->work;
    const bool own = km_device_equal(first->gpu, later->gpu);
    struct km_target target = {own ? NULL : gpu, !km_known(work->sm_hz), km_or_zero(work->sm_hz),
                               gpu->dram_hz > 0 ? km_or_zero(work->dram_hz) : 0};
    if (memcmp(launch->block, was->block, sizeof was->block) != 0)
        memcpy(target.block, launch->block, sizeof target.block);
    if (own && launch->registers > 0 && launch->registers != was->registers)
        target.registers = launch->registers;
    target.has_shared = own && fabs(km_launch_shared(launch) - km_launch_shared(was)) > 0;
    target.shared_bytes = target.has_shared ? (int)fmin(km_launch_shared(launch), 1 << 30) : 0;
    return target;
}

static bool is_repeat(const struct km_target *target, const struct km_prediction *prediction)
{
    const struct km_site *from = &prediction->from;
    const struct km_site *to = &prediction->to;
    return !target->device && !km_target_changes_launch(target) &&
           !(fabs(to->sm_hz / from->sm_hz - 1) > SAME_CLOCK) &&
           !(fabs(to->dram_hz / from->dram_hz - 1) > SAME_CLOCK);
}

static void check_pair(struct km_checks *checks, const struct km_result *first,
                       const struct km_result *later)
{
    const struct km_device gpus[] = {km_device_for_prediction(first->gpu),
                                     km_device_for_prediction(later->gpu)};
    const struct km_target target = target_of(first, later, &gpus[1]);
    const struct km_demand demand = km_demand_of(first);
    const struct km_prediction prediction = km_predict_kernel(first, &demand, &gpus[0], &target);
    const struct km_forecast *forecast = &prediction.forecast;
    const struct km_check check = {later,           later->facts->device, "predicted time",
                                   KM_UNIT_SECONDS, forecast->seconds,    later->seconds.mean};
    const bool inside = forecast->low <= check.measured && check.measured <= forecast->high;
    if (is_repeat(&target, &prediction))
        return;
    if (!km_known(check.predicted + check.measured))
        km_checks_add(checks, check, KM_NOT_CHECKED, "no time can be predicted from the run on %s",
                      km_device_title(first->gpu));
    else
        km_checks_add(checks, check, inside ? KM_AGREES : KM_UNEXPLAINED,
                      "%s the 80%% interval of %s to %s, for %s, from %s on %s at %s%s",
                      inside ? "inside" : "outside", KM_SECONDS(forecast->low),
                      KM_SECONDS(forecast->high), km_show(prediction.to.sm_hz, KM_UNIT_HERTZ).text,
                      KM_SECONDS(first->seconds.mean), km_device_title(first->gpu),
                      km_show(prediction.from.sm_hz, KM_UNIT_HERTZ).text,
                      inside ? "" : "; about one prediction in five is");
}

void km_check_predictions(struct km_checks *checks, const struct km_view *view)
{
    if (view->analysis->profile->source_count < 2)
        return;
    struct km_index keys = {0};
    const struct km_result **firsts = km_alloc(view->count, sizeof *firsts);

    for (size_t i = 0; i < view->count; i++) {
        const struct km_result *kernel = view->groups[i].kernel;
        const struct km_result **first = &firsts[key_of(&keys, kernel)];
        if (kernel->roofline && (!*first || kernel->facts->source < (*first)->facts->source))
            *first = kernel;
    }
    for (size_t i = 0; i < view->count; i++) {
        const struct km_result *kernel = view->groups[i].kernel;
        const struct km_result *first = firsts[key_of(&keys, kernel)];
        if (kernel->roofline && kernel->facts->source != first->facts->source)
            check_pair(checks, first, kernel);
    }
    km_index_free(&keys);
    free(firsts);
}
