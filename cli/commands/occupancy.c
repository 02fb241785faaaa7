#include "views/occupancy/occupancy.h"
#include "cli/command.h"
#include "cli/message.h"
#include "support/text.h"
#include "views/describe.h"

/* Further launches of a table are counted, not explained one by one. */
enum { MOST_EXPLAINED = 8 };

static const char *subject_of(struct session *session, const struct km_kernel *kernel)
{
    const char *device =
        describe_device(&session->document, &session->profile.devices[kernel->device]);
    const bool typed = !kernel->mangled && km_text_equal(kernel->name, KM_TYPED_LAUNCH);
    return typed ? device : document_text(&session->document, "%s on %s", kernel->label, device);
}

/* Returns how many launches fail. */
static size_t say_failures(struct session *session, const struct km_view *view, bool explained)
{
    size_t count = 0;
    for (size_t i = 0; i < view->count; i++) {
        const struct km_kernel *kernel = view->groups[i].kernel;
        if (cannot_launch(kernel) && count++ < MOST_EXPLAINED && explained)
            say_failure(&session->document, subject_of(session, kernel), kernel,
                        &view->profile->devices[kernel->device]);
    }
    if (count > MOST_EXPLAINED && explained)
        document_say(&session->document, BLOCK_LINE,
                     "%zu more cannot launch; --kernel and --device pick one.",
                     count - MOST_EXPLAINED);
    return count;
}

static void say_each(struct session *session, const struct km_view *view)
{
    const struct launch_options *options = &session->options->launch;
    for (size_t i = 0; i < view->count && i < MOST_EXPLAINED; i++) {
        const struct km_kernel *kernel = view->groups[i].kernel;
        const struct km_device *device = &view->profile->devices[kernel->device];
        if (kernel->occupancy.blocks_per_sm)
            say_launch(&session->document, subject_of(session, kernel), kernel, device, options);
        else if (cannot_launch(kernel))
            say_failure(&session->document, subject_of(session, kernel), kernel, device);
        if (options->explain)
            say_arithmetic(&session->document, kernel, device);
    }
    if (view->count > MOST_EXPLAINED)
        document_say(&session->document, BLOCK_NOTE,
                     "Only the first %d are explained; --kernel and --device pick others.",
                     MOST_EXPLAINED);
}

/* A kernel whose occupancy is unknown does not pass, nor does a binary that was read in part. */
static bool passes_gate(struct session *session, const struct km_view *view)
{
    const struct optional_ratio *least = &session->options->launch.min_occupancy;
    size_t below = 0;
    size_t unknown = 0;
    for (size_t i = 0; least->given && i < view->count; i++) {
        const struct km_kernel *kernel = view->groups[i].kernel;
        unknown += !kernel->has_occupancy;
        if (misses_gate(kernel, &session->options->launch) && below++ < MOST_EXPLAINED &&
            view->count > 1)
            tell("%s has %s", subject_of(session, kernel),
                 km_show(kernel->occupancy.theoretical, KM_UNIT_PERCENT).text);
    }
    const struct km_shown gate = km_show(least->value, KM_UNIT_PERCENT);
    if (below)
        tell("%zu of %zu launches miss%s --min-occupancy %s", below, view->count,
             below == 1 ? "es" : "", gate.text);
    if (unknown)
        tell("%zu of %zu launches cannot be held against --min-occupancy: the occupancy is unknown",
             unknown, view->count);
    const bool partial = least->given && session_is_partial(session);
    if (partial)
        tell("--min-occupancy is not met while a part of the input cannot be read");
    return !below && !unknown && !partial;
}

static bool draw(struct session *session, const struct km_view *view)
{
    const struct options *options = session->options;
    const struct km_kernel *kernel = view->groups[0].kernel;
    const struct km_device *device = &view->profile->devices[kernel->device];
    struct sweep sweeps[SWEEP_AXES];
    struct km_block block;
    if (!options->chart.files.count || !launch_sweeps(&options->launch, sweeps))
        return chart_occupancy(&options->chart, view, &session->error);
    const struct km_kernel *last = view->groups[view->count - 1].kernel;
    if (last->name != kernel->name || last->device != kernel->device || !kernel->has_occupancy ||
        !km_launch_block(&kernel->launch, &device->limits, &block))
        return km_fail(
            &session->error,
            "a sweep is drawn for one kernel on one device; pick them with --kernel and --device");
    if (options->launch.dynamic_shared.given) {
        sweeps[SWEEP_SHARED].first += kernel->launch.static_shared;
        sweeps[SWEEP_SHARED].last += kernel->launch.static_shared;
    }
    return chart_sweep(&options->chart, device, &block, sweeps, &session->error);
}

static int run(struct session *session)
{
    const struct options *options = session->options;
    if (!session_load(session) || (!options->measure.dry_run && !plan_launches(session)))
        return session_fail(session);
    if (options->measure.dry_run)
        return STATUS_DONE;
    km_profile_model(&session->profile);
    const struct km_view view = km_profile_view(&session->profile, KM_BY_SHAPE);

    struct sweep sweeps[SWEEP_AXES];
    const bool swept = launch_sweeps(&options->launch, sweeps);
    const bool single = view.count == 1 && view.groups[0].kernel->has_occupancy;
    const int device = view.groups[0].kernel->device;
    bool one_device = true;
    for (size_t i = 0; i < view.count; i++)
        one_device &= view.groups[i].kernel->device == device;
    if (one_device && !single)
        document_say(&session->document, BLOCK_LINE, "%s",
                     describe_device(&session->document, &session->profile.devices[device]));
    if (options->output.format != FORMAT_JSON)
        add_launch_table(session, &view)->data_only =
            single && options->output.format != FORMAT_LATEX;
    if (single || options->launch.explain)
        say_each(session, &view);
    const size_t failures =
        say_failures(session, &view, !single && !swept && !options->launch.explain);
    say_assumptions(session, &view);

    /* A sweep, or a look over devices that nobody named, fails only if nothing in it can launch. */
    const bool exploring = swept || (!session_has_input(session) && !options->input.devices.count);
    const bool launches = exploring ? failures < view.count : !failures;
    int status = session_finish(session, launches ? STATUS_DONE : STATUS_CHECK_FAILED);
    if (!passes_gate(session, &view) && status == STATUS_DONE)
        status = STATUS_CHECK_FAILED;
    return session_drawn(session, draw(session, &view), status);
}

const struct command occupancy_command = {
    .name = "occupancy",
    .arguments = "[FILE...] [OPTION...]",
    .summary = "Will this launch, how full is the GPU, what limits it, what would change that?",
    .examples = {"--device h100 --block 256 --regs 64", "./a.out --block 256",
                 "libops.so --device t4 --device a100 --min-occupancy 50",
                 "--device a100 --block 32..1024 --regs 32..128 --plot sweep.svg"},
    .groups = TAKES_KERNELS | TAKES(LAUNCH) | TAKES(ADVICE),
    .run = run,
};
