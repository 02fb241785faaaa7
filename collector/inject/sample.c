#include "collector/inject/sample.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "collector/cuda/driver.h"
#include "collector/cuda/profiler.h"
#include "collector/cuda/spread.h"
#include "collector/inject/log.h"
#include "collector/inject/safety.h"
#include "collector/inject/sweep.h"
#include "collector/inject/trace.h"
#include "collector/inject/turn.h"
#include "collector/run/cures.h"
#include "collector/run/fields.h"
#include "collector/run/gpu.h"

enum { MOST_FAILURES = 2 /* in a row */, MOST_ROOFLINE_PASSES = 8 };
enum moment { BEGUN, STARTED, LAUNCHED, ENDED, MOMENTS };

struct gpu {
    struct km_chip chip;
    struct km_schedule whole;
    struct km_spread spread;
    bool ready;
    atomic_int failures;
};

static const struct km_plan *plan;
static struct gpu gpus[KM_MOST_GPUS];

/* The gate allows one sample at a time. */
static struct sample {
    struct km_launch_target *kernels;
    size_t count;
    CUdevice device;
    struct gpu *gpu;
    const struct km_schedule *schedule;
    bool holds_trace;
    struct km_session session;
    uint64_t moments[MOMENTS];
} sample;

static _Thread_local bool sampling;

void km_samples_start(const struct km_plan *the_plan)
{
    plan = the_plan;
}

bool km_sample_is_possible(CUdevice device)
{
    return device >= 0 && device < KM_MOST_GPUS && gpus[device].failures < MOST_FAILURES;
}

static void mark(enum moment moment)
{
    km_cupti.cuptiGetTimestamp(&sample.moments[moment]);
}

/* KM_TROUBLE_WRONG may pass, and so gets a second chance. */
static bool fail(enum km_trouble trouble, const struct km_error *error)
{
    if (trouble != KM_TROUBLE_WRONG)
        sample.gpu->failures = MOST_FAILURES;
    else if (++sample.gpu->failures < MOST_FAILURES)
        return false;
    FILE *log = km_log_begin();
    fprintf(log, "trouble\t%d\t%d", (int)trouble, sample.device);
    km_put_line(log, "", error->message);
    km_log_end();
    return false;
}

static bool prepare(CUcontext context)
{
    struct km_error error;
    km_put_line(km_log_begin(), "prepare", sample.kernels->function->name);
    km_log_end();
    struct gpu *gpu = sample.gpu;
    gpu->ready = km_profiler_describe(context, sample.device, &gpu->chip, &error) &&
                 km_schedule_build(plan, &gpu->chip, &gpu->whole, &error);
    if (!gpu->ready)
        return fail(km_profiler_trouble(sample.device, KM_TROUBLE_REFUSED), &error);
    fprintf(km_log_begin(), "passes\t%s\t%zu\n", gpu->chip.name, gpu->whole.passes);
    km_log_end();
    char suffix[32];
    snprintf(suffix, sizeof suffix, ".%d.availability", sample.device);
    if (plan->keep_images)
        km_log_attach(suffix, gpu->chip.availability.bytes, gpu->chip.availability.size);
    gpu->spread = (struct km_spread){&gpu->chip, &gpu->whole};
    return true;
}

static void note_named_metrics(const struct km_spread *spread)
{
    for (const struct km_plan_metric *metric = plan->metrics;
         metric < plan->metrics + plan->metric_count; metric++) {
        bool found = !metric->named;
        for (size_t i = 0; i < spread->count && !found; i++)
            found = km_schedule_find(&spread->groups[i].schedule, metric->name) >= 0;
        if (!found)
            km_log_note("%s cannot be counted in one pass; " KM_CURE_REPLAY, metric->name);
    }
}

/* A launch that may be replayed gets a single pass only if a short round of those loses nothing. */
static void choose_schedule(const struct km_launch_target *leader)
{
    struct gpu *gpu = sample.gpu;
    const bool may_replay = leader->round.may_replay && leader->round.group == 0;
    const bool replays = leader->step == KM_STEP_REPLAY ||
                         (may_replay && (gpu->whole.passes > MOST_ROOFLINE_PASSES ||
                                         !km_spread_group(&gpu->spread, 0) || gpu->spread.partial));
    sample.schedule = replays ? &gpu->whole : km_spread_group(&gpu->spread, leader->round.group);
    if (!replays && gpu->spread.partial && leader->round.group == 0)
        note_named_metrics(&gpu->spread);
    km_put_line(km_log_begin(), replays ? "replay" : "pass", leader->function->name);
    km_log_end();
}

static bool take_counters(const CUpti_CallbackData *launch, const struct km_launch_target *leader)
{
    struct km_error error;
    choose_schedule(leader);
    km_cupti.last_failure = CUPTI_SUCCESS;
    sample.holds_trace = true;
    return (km_trace_hold(launch->correlationId, &error) &&
            (sample.schedule || km_lack(&error, "CUPTI fits no counter into one pass")) &&
            (!plan->cold || km_sweep_cache(launch->context, sample.device, &error)) &&
            km_session_open(launch->context, sample.schedule, sample.count, &sample.session,
                            &error) &&
            km_session_start(&sample.session, &error)) ||
           fail(km_profiler_trouble(sample.device, KM_TROUBLE_WRONG), &error);
}

void km_sample_abandon(void)
{
    if (!sampling)
        return;
    sampling = false;
    km_session_close(&sample.session);
    if (sample.holds_trace)
        km_trace_release();
    km_turn_end();
}

/* The time until here is kmodel's, and no part of the program's timeline. */
static void finish(void)
{
    km_sample_abandon();
    mark(ENDED);
    FILE *log = km_log_begin();
    fputs("resume", log);
    for (int moment = 0; moment < MOMENTS; moment++)
        fprintf(log, "\t%llu", (unsigned long long)sample.moments[moment]);
    fputc('\n', log);
    km_log_end();
}

bool km_sample_begin(const CUpti_CallbackData *launch, struct km_launch_target *kernels,
                     size_t count, const struct km_launch_target *leader)
{
    const CUdevice device = leader->function->device;
    if (!km_sample_is_possible(device))
        return false;
    sample = (struct sample){kernels, count, device, &gpus[device]};
    sampling = true;
    mark(BEGUN);
    struct km_error error;
    const bool ok = (km_turn_begin(device, &error) || fail(KM_TROUBLE_BUSY, &error)) &&
                    (sample.gpu->ready || prepare(launch->context)) &&
                    take_counters(launch, leader);
    mark(STARTED);
    if (!ok)
        finish();
    return ok;
}

static void keep_image(void)
{
    static int images;
    char suffix[32];
    snprintf(suffix, sizeof suffix, ".%d.counterdata", ++images);
    km_log_attach(suffix, sample.session.image.bytes, sample.session.image.size);
}

/* A range carries only a number, so its count of blocks has to show that it is the kernel's. */
static bool evaluate(size_t ranges, double *values, struct km_error *error)
{
    const struct km_schedule *schedule = sample.schedule;
    bool ok =
        ranges == sample.count ||
        km_lack(error, "CUPTI gave counts for %zu kernels where %zu ran", ranges, sample.count);
    for (size_t i = 0; ok && i < ranges; i++)
        ok = km_schedule_evaluate(schedule, &sample.session.image, i, &values[i * schedule->count],
                                  error);
    for (size_t i = 0; ok && i < ranges; i++) {
        const double counted =
            km_schedule_sum(schedule, &values[i * schedule->count], KM_ROLE_BLOCKS);
        const double launched = km_target_blocks(&sample.kernels[i]);
        if (!isnan(counted) && counted != launched)
            return km_lack(error,
                           "the counters saw %.0f blocks where %.0f were launched, as happens "
                           "with " KM_OTHER_WORK ", or a kernel that launches kernels",
                           counted, launched);
    }
    return ok;
}

static bool collect(CUresult launched, double *values)
{
    struct km_error error;
    size_t ranges = 0;
    const bool stopped = km_session_stop(&sample.session, &ranges, &error);
    if (launched == CUDA_ERROR_OUT_OF_MEMORY ||
        km_cupti.last_failure == CUPTI_ERROR_OUT_OF_MEMORY) {
        km_lack(&error, "%s", km_cupti_advice(CUPTI_ERROR_OUT_OF_MEMORY));
        return fail(KM_TROUBLE_BUSY, &error);
    }
    if (launched != CUDA_SUCCESS)
        return false;
    if (stopped && plan->keep_images)
        keep_image();
    if (!stopped || !evaluate(ranges, values, &error))
        return fail(km_profiler_trouble(sample.device, KM_TROUBLE_WRONG), &error);
    /* A patched pass has no count of blocks, and so proves nothing. */
    if (!isnan(km_schedule_sum(sample.schedule, values, KM_ROLE_BLOCKS)))
        sample.gpu->failures = 0;
    return true;
}

/* Rounds */

static bool is_needed(const struct km_round *round, size_t group)
{
    const enum km_role role = km_spread_role(&sample.gpu->spread, group);
    const char *risk =
        role == KM_ROLE_PATCHED ? km_safety_against_patching(sample.device, round->ns) : NULL;
    if (risk)
        km_log_note("the FLOPs of some kernels were not counted, since %s", risk);
    return !risk && !(role == KM_ROLE_TENSOR && round->has_gate && round->gate <= 0);
}

/* What may set a launch apart from the first of its round. */
static unsigned doubts_about(const struct km_launch_target *kernel, double ns)
{
    const struct km_round *round = &kernel->round;
    if (kernel->variant.plain_hash != round->variant.plain_hash || km_times_differ(ns, round->ns))
        return KM_PIECE_UNLIKE;
    if (kernel->variant.hash != round->variant.hash)
        return KM_PIECE_OTHER_STRUCT;
    return round->group > 0 && isnan(ns) ? KM_PIECE_UNTIMED : 0;
}

static unsigned advance(struct km_launch_target *kernel, const double *values, double ns)
{
    struct km_round *round = &kernel->round;
    const bool first = round->group == 0;
    if (first) {
        round->variant = kernel->variant;
        round->ns = ns;
    }
    const unsigned doubts = doubts_about(kernel, ns);
    round->unlike |= doubts && doubts != KM_PIECE_UNTIMED;
    const double gate = km_schedule_sum(sample.schedule, values, KM_ROLE_GATE);
    round->has_gate |= !isnan(gate);
    round->gate +=
        fmax(gate, 0) - fmax(km_schedule_sum(sample.schedule, values, KM_ROLE_NOT_GATE), 0);
    const bool whole = sample.schedule == &sample.gpu->whole;
    const bool tensor =
        !whole && km_spread_role(&sample.gpu->spread, round->group) == KM_ROLE_TENSOR;
    while (!whole && km_spread_group(&sample.gpu->spread, ++round->group) &&
           !is_needed(round, round->group))
        continue;
    round->complete = whole || !km_spread_group(&sample.gpu->spread, round->group);
    const bool more_tensor =
        !round->complete && km_spread_role(&sample.gpu->spread, round->group) == KM_ROLE_TENSOR;
    return (more_tensor ? KM_PIECE_MORE_TENSOR : 0) | (first ? KM_PIECE_FIRST : 0) |
           (round->complete ? KM_PIECE_LAST : 0) | (kernel->warm_up ? KM_PIECE_WARM_UP : 0) |
           (round->repeat ? KM_PIECE_REPEAT : 0) | (kernel->varied ? KM_PIECE_VARIED : 0) | doubts |
           (tensor ? KM_PIECE_TENSOR : 0);
}

/* A launch whose counts are discarded, or not wanted, still keeps any time that they give. */
static void log_kernel(struct km_launch_target *kernel, unsigned range, const double *values,
                       bool counted)
{
    const struct km_schedule *schedule = sample.schedule;
    const struct km_shape shape = km_target_shape(kernel, range);
    const double ns = km_schedule_sum(schedule, values, KM_ROLE_DURATION);
    const bool wanted = counted && kernel->step != KM_STEP_NONE;
    const unsigned flags = wanted ? advance(kernel, values, ns) : counted ? 0 : KM_PIECE_FAILED;
    const int blocks = flags & KM_PIECE_FIRST ? km_target_blocks_per_sm(kernel) : KM_UNKNOWN;
    const int clusters = flags & KM_PIECE_FIRST ? km_target_resident_clusters(kernel) : KM_UNKNOWN;
    FILE *log = km_log_begin();
    fprintf(log, "sample\t%zu\t%.0f\t%u\t%u\t%d\t%d", km_log_shape(&shape), ns >= 0 ? ns : -1,
            wanted ? kernel->round.number : 0, flags, blocks, clusters);
    for (size_t i = 0; wanted && i < schedule->count; i++)
        if (isfinite(values[i]) &&
            (flags & KM_PIECE_FIRST || !km_role_is_check(schedule->roles[i])))
            fprintf(log, "\t%s=%.17g", schedule->names[i], values[i]);
    fputc('\n', log);
    km_log_end();
}

bool km_sample_end(CUresult launched, unsigned range)
{
    mark(LAUNCHED);
    const size_t width = sample.schedule->count;
    double *values = km_alloc(sample.count * width, sizeof *values);
    for (size_t i = 0; i < sample.count * width; i++)
        values[i] = NAN;
    const bool counted = collect(launched, values);
    finish();
    for (size_t i = 0; i < sample.count && launched == CUDA_SUCCESS; i++)
        log_kernel(&sample.kernels[i], range, &values[i * width], counted);
    free(values);
    return counted;
}
