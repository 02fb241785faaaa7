#include "analysis/checks/occupancy.h"

#include "analysis/findings/outlook.h"
#include "model/metrics/readings.h"
#include "model/occupancy/advice.h"
#include "model/occupancy/kernel.h"
#include "model/roofline/roofline.h"

/* Within this, expected and achieved occupancy agree. */
#define CLOSE_OCCUPANCY 0.1

/* The profiler has no limit by tensor memory. */
static const char *const limits[KM_TENSOR_MEMORY] = {"limit by warps", "limit by blocks",
                                                     "limit by registers", "limit by shared memory",
                                                     "limit by barriers"};

/* The driver, and profilers before 2022, answer for the largest shared-memory configuration. */
static struct km_occupancy with_any_config(const struct km_result *kernel,
                                           const struct km_limits *sm)
{
    struct km_block block;
    return km_unconfigured_block(kernel, sm, &block) ? km_occupancy_of(sm, &block)
                                                     : kernel->occupancy;
}

/* The profiler writes "no limit" as the most blocks of an SM. */
static bool same_limit(int ours, double theirs, const struct km_limits *sm)
{
    return fmin(ours, sm->blocks) == fmin(theirs, sm->blocks);
}

/* Sets `check` to our least limit and the profiler's, and returns a list of those that agree. */
static const char *check_limits(struct km_checks *checks, struct km_check *check,
                                const struct km_readings *typical, const struct km_limits *sm)
{
    const struct km_result *kernel = check->kernel;
    const double by_shared = km_read(typical, KM_Q_LIMIT + KM_SHARED_MEMORY);
    const struct km_occupancy largest = with_any_config(kernel, sm);
    const struct km_occupancy *ours =
        same_limit(largest.limit[KM_SHARED_MEMORY], by_shared, sm) ? &largest : &kernel->occupancy;
    const char *agreed = "";
    check->predicted = ours->blocks_per_sm;
    for (int resource = 0; resource < KM_TENSOR_MEMORY; resource++) {
        const double theirs = km_read(typical, KM_Q_LIMIT + resource);
        const bool guessed =
            (resource == KM_BARRIERS && kernel->facts->launch.barriers == KM_UNKNOWN) ||
            (resource == KM_SHARED_MEMORY && kernel->facts->launch.shared_error);
        if (!km_known(theirs) && resource < KM_BARRIERS && ours->limit[resource] != KM_NO_LIMIT) {
            check->measured = NAN; /* the least of some limits is no answer */
            break;
        }
        check->measured = fmin(check->measured, theirs);
        if (!km_known(theirs) || guessed)
            continue;
        if (same_limit(ours->limit[resource], theirs, sm))
            agreed = km_arena_format(&checks->arena, "%s%s%s %.0f", agreed, *agreed ? ", " : "",
                                     km_resource_title((enum km_resource)resource), theirs);
        else
            km_checks_add(checks,
                          (struct km_check){kernel, kernel->facts->device, limits[resource],
                                            KM_UNIT_COUNT, ours->limit[resource], theirs},
                          KM_NOTED, "this limit differs from the profiler's");
    }
    return agreed;
}

static void check_blocks(struct km_checks *checks, const struct km_result *kernel,
                         const struct km_limits *sm)
{
    struct km_check check = {kernel, kernel->facts->device, "blocks per SM", KM_UNIT_COUNT, NAN,
                             NAN};
    struct km_readings typical;
    km_read_sample(&kernel->facts->typical, &typical);
    const char *agreed = check_limits(checks, &check, &typical, sm);
    const double driver = km_read(&typical, KM_Q_DRIVER_BLOCKS);
    const char *witness = !km_known(check.measured) ? "driver" : "profiler";
    if (!km_known(check.measured) && km_known(driver)) {
        check.measured = driver;
        check.predicted = with_any_config(kernel, sm).blocks_per_sm;
    }
    bool barriers_explain = false;
    for (int used = 2; sm->barriers && kernel->facts->launch.barriers == KM_UNKNOWN &&
                       used <= KM_MAX_BLOCK_BARRIERS;
         used++)
        barriers_explain |= check.measured < check.predicted &&
                            check.measured == floor((double)sm->barriers / used);

    if (!km_known(check.measured))
        km_checks_add(checks, check, KM_NOT_CHECKED,
                      "the input does not say what the profiler or the driver worked out");
    else if (check.measured == check.predicted)
        km_checks_add(checks, check, KM_AGREES, "the %s has the same%s%s", witness,
                      *agreed ? " limits: " : "", agreed);
    else if (barriers_explain)
        km_checks_add(
            checks, check, KM_EXPLAINED,
            "the input does not say how many barriers a block uses, and several would give this");
    else
        km_checks_add(checks, check, KM_CONTRADICTS,
                      "the %s finds room for another number; check the device's [limits]", witness);
}

static void check_achieved(struct km_checks *checks, const struct km_result *kernel)
{
    const struct km_work *work = &kernel->roofline->work;
    const struct km_check check = {
        kernel,          kernel->facts->device,      "occupancy",
        KM_UNIT_PERCENT, kernel->expected_occupancy, work->achieved_occupancy};
    const double gap = check.measured - check.predicted;
    const double waves = km_waves_of(kernel, kernel->gpu).waves;
    const struct km_shown theoretical = km_show(kernel->occupancy.theoretical, KM_UNIT_PERCENT);
    if (!km_known(gap))
        km_checks_add(checks, check, KM_NOT_CHECKED, "%s",
                      !km_known(check.measured) ? "achieved occupancy was not counted"
                                                : "the grid or the SM count is unknown");
    else if (gap > CLOSE_OCCUPANCY)
        km_checks_add(checks, check, KM_EXPLAINED,
                      "blocks were not spread evenly, so the SMs that had work had more of it; %s "
                      "is the most",
                      theoretical.text);
    else if (gap < -CLOSE_OCCUPANCY && km_blocks_are_short(kernel))
        km_checks_add(checks, check, KM_EXPLAINED,
                      "short blocks: each lasts about %s, so an SM waits for new ones",
                      KM_SECONDS(km_block_seconds(kernel)));
    else if (gap < -CLOSE_OCCUPANCY && work->seconds < KM_TINY_SECONDS)
        km_checks_add(checks, check, KM_EXPLAINED,
                      "the launch lasts only %s, of which the SMs spend much filling and emptying",
                      KM_SECONDS(work->seconds));
    else if (gap < -CLOSE_OCCUPANCY)
        km_checks_add(checks, check, KM_EXPLAINED,
                      "a warp that ends before its block leaves its place empty, and a new block "
                      "takes time to start%s",
                      gap < -0.3 * check.predicted ? "; a gap this large points to imbalance" : "");
    else if (kernel->occupancy.theoretical - check.predicted > 0.02)
        km_checks_add(checks, check, KM_AGREES,
                      "below the theoretical %s because of %s (%.2f waves)", theoretical.text,
                      waves <= 1 ? "a small grid"
                                 : "the tail, and the time that blocks take to be replaced",
                      waves);
    else
        km_checks_add(checks, check, KM_AGREES, "within 10 points of what the grid should give");
}

void km_check_occupancy(struct km_checks *checks, const struct km_result *kernel)
{
    if (kernel->facts->typed)
        return;
    if (!kernel->has_occupancy) {
        km_checks_add(checks,
                      (struct km_check){kernel, kernel->facts->device, "blocks per SM",
                                        KM_UNIT_COUNT, NAN, NAN},
                      KM_NOT_CHECKED, "the launch's resources or the GPU's limits are unknown");
        return;
    }
    if (!km_occupancy_is_stated(kernel)) /* else the profiler would be held against itself */
        check_blocks(checks, kernel, &kernel->gpu->limits);
    check_achieved(checks, kernel);
}
