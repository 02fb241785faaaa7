#include "cli/live/options.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cli/message.h"
#include "collector/run/ladder.h"
#include "collector/run/metrics.h"
#include "collector/run/rank.h"

enum { MOST_SAMPLES = 1000 };

static const char *const backends[] = {[KM_BACKEND_AUTO] = "auto",
                                       [KM_BACKEND_CUPTI] = "cupti",
                                       [KM_BACKEND_NCU] = "ncu",
                                       [KM_BACKEND_TIME] = "time",
                                       NULL};
static const char *const caches[] = {"warm", "cold", NULL};
static const char *const schedules[] = {"auto", "spread", "replay", NULL};

#define AT(member) offsetof(struct measure_options, member)

const struct option_spec measure_specs[] = {
    {"backend", "NAME", "cupti, ncu, or time for no counters (default: the best that works here)",
     parse_choice, AT(backend), .choices = backends},
    {"cache", "STATE", "warm leaves the caches alone (default); cold empties them before counting",
     parse_choice, AT(cache), .choices = caches},
    {"schedule", "NAME",
     "spread never replays a launch; replay always does (default: where it is safe)", parse_choice,
     AT(schedule), .choices = schedules},
    {"samples", "N", "Take N samples of each kernel and launch shape (default 2)", parse_int,
     AT(samples), 1, MOST_SAMPLES},
    {"skip", "N", "Only time the first N launches of each, as a warm-up", parse_int, AT(skip), 0,
     INT_MAX - MOST_SAMPLES},
    {"shapes", "N",
     "Count at most N launch shapes of one function (default: 8, and large or frequent ones)",
     parse_int, AT(shapes), 1, INT_MAX},
    {"no-replay", "PATTERN", "Only time these kernels, since they wait for others; repeatable",
     parse_texts, AT(excluded)},
    {"metric", "NAME", "Also count this NVIDIA metric; repeatable, or with commas", parse_texts,
     AT(metrics)},
    {"start-stop", NULL, "Measure only between cudaProfilerStart() and cudaProfilerStop()",
     parse_switch, AT(start_stop)},
    {"cupti", "PATH", "The libcupti.so, or its toolkit, for a program that brings none", parse_text,
     AT(cupti)},
    {"ncu", "PATH", "The Nsight Compute program to use", parse_text, AT(ncu)},
    {"ncu-arg", "WORD", "Pass one more word to ncu; repeatable", parse_texts, AT(ncu_arguments)},
    {"keep", "FOLDER", "Keep the raw logs and counter images, or ncu's report, under this folder",
     parse_text, AT(keep)},
    {"check", NULL, "Run the self-check afresh, whatever is remembered", parse_switch, AT(check)},
    {"way", "NAME", "Measure in this way, with no self-check; kmodel doctor names the ways",
     parse_text, AT(way)},
    {"dry-run", NULL, "Say how the program would be measured, print ncu's command, and stop",
     parse_switch, AT(dry_run)},
    {0}};

static bool check_choices(const struct measure_options *options, struct km_plan *plan,
                          struct km_error *error)
{
    if (options->ncu_arguments.count && options->backend != KM_BACKEND_NCU)
        return km_fail(error, "--ncu-arg: is for Nsight Compute; add --backend ncu");
    if (options->way && !km_way_find(options->way))
        return km_fail(error,
                       "--way: %s is not one of full, no-replay, no-pause, no-sass, no-trace, "
                       "minimal, ncu and time",
                       options->way);
    if (options->way && options->backend)
        return km_fail(error, "--way: already names the back end; leave out --backend");
    if (!options->cupti)
        return true;
    char *path = realpath(options->cupti, NULL);
    if (!path)
        return km_fail(error, "--cupti: %s: %s; name libcupti.so or its folder", options->cupti,
                       strerror(errno));
    plan->cupti = km_arena_format(&plan->arena, "%s", path);
    free(path);
    return true;
}

bool plan_from_options(const struct measure_options *options, const struct measure_request *request,
                       struct km_plan *plan, struct km_error *error)
{
    *plan = (struct km_plan){
        .cold = options->cache,
        .start_stop = options->start_stop,
        .keep_images = options->keep != NULL,
        .range = request->range,
        .skip = options->skip.value,
        .samples = options->samples.given ? options->samples.value : KM_USUAL_SAMPLES,
        .shapes = options->shapes.given ? options->shapes.value : KM_USUAL_SHAPES,
        .more_shapes = options->shapes.given ? 0 : KM_MORE_SHAPES,
        .schedule = options->schedule};
    if (options->backend == KM_BACKEND_TIME && (options->cache || options->metrics.count))
        return km_fail(error, "%s: needs counters; leave out --backend time",
                       options->cache ? "--cache cold" : "--metric");
    km_plan_add_roofline_metrics(plan);
    if (request->details)
        km_plan_add_detail_metrics(plan);
    for (size_t i = 0; i < request->metric_count; i++)
        km_plan_add_metric(plan, request->metrics[i], false);
    for (size_t i = 0; i < options->metrics.count; i++)
        km_plan_add_named_metrics(plan, options->metrics.items[i]);
    if (request->kernels &&
        !km_plan_add_patterns(request->kernels, &plan->kernels, &plan->kernel_count, error))
        return km_fail_at(error, "--kernel");
    if (!km_plan_add_patterns(&options->excluded, &plan->excluded, &plan->excluded_count, error))
        return km_fail_at(error, "--no-replay");
    return check_choices(options, plan, error);
}

static void announce_check(void)
{
    tell("checking how this machine can be measured, which is done once");
}

struct km_wish wish_from_options(const struct measure_options *options, const struct km_plan *plan)
{
    return (struct km_wish){.backend = (enum km_backend)options->backend,
                            .way = options->way ? km_way_find(options->way) : NULL,
                            .afresh = options->check,
                            .on_check = options->program ? announce_check : NULL,
                            .launcher = options->program && km_is_launcher(options->program[0]),
                            .in_job = km_own_rank().ranks > 0,
                            .cupti = plan->cupti,
                            .ncu = options->ncu};
}

char *measure_file_stem(const struct measure_options *options)
{
    const char *name = basename(options->program[0]);
    const int rank = km_own_rank().rank;
    return rank < 0 ? km_format("%s", name) : km_format("%s.rank%d", name, rank);
}
