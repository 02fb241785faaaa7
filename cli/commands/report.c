#include <stdlib.h>

#include "analysis/select.h"
#include "cli/command.h"
#include "cli/message.h"
#include "devices/match.h"
#include "model/device.h"
#include "views/caveats.h"
#include "views/page/page.h"
#include "views/report/report.h"

static bool is_kept(const struct km_kernel *kernel, const void *context)
{
    return ((const bool *)context)[kernel->device];
}

static bool filter_devices(struct session *session)
{
    struct km_profile *profile = &session->profile;
    if (!session->asked_count)
        return true;
    bool *kept = km_arena_alloc(&profile->arena, profile->device_count, sizeof *kept);
    for (size_t device = 0; device < profile->device_count; device++)
        for (size_t i = 0; i < session->asked_count; i++)
            kept[device] |=
                !km_device_contradiction(&profile->devices[device], &session->asked[i].device);
    if (!has_kernel(profile, is_kept, kept))
        return km_fail(&session->error,
                       "no kernel ran on %s: the input's GPU is %s; leave out --device",
                       km_device_title(&session->asked->device), km_device_title(profile->devices));
    keep_kernels(profile, is_kept, kept);
    return true;
}

/* With no counters, all of a kernel's time may be to save. */
static double at_stake(const struct km_group *group)
{
    return isnan(group->most_saving) ? fmax(group->kernel->seconds.total, 0) : group->most_saving;
}

static int most_at_stake_first(const void *a, const void *b)
{
    const struct km_group *ours = a;
    const struct km_group *theirs = b;
    if (at_stake(ours) != at_stake(theirs))
        return at_stake(ours) < at_stake(theirs) ? 1 : -1;
    return km_longest_first(ours->kernel, theirs->kernel);
}

static bool describe(struct session *session, const struct km_view *view,
                     const struct km_view *shapes)
{
    const struct options *options = session->options;
    say_clocks(&session->document, view);
    add_summary(session, view);
    add_transfers(session);
    say_caveats(&session->document, view);
    if (options->output.format != FORMAT_CSV)
        add_findings(session, shapes);
    if (options->report.details || options->report.explain)
        add_details(session, shapes);
    if (options->report.launches)
        add_launches(session, view);
    if (options->report.settings)
        add_settings(session);
    /* JSON holds them all already. */
    return !options->output.raw ||
           (options->output.format == FORMAT_JSON && !*options->output.raw) ||
           add_raw_metrics(session, shapes);
}

static struct km_view ranked_view(struct km_profile *profile, enum km_grouping grouping)
{
    const struct km_view view = km_profile_view(profile, grouping);
    qsort(view.groups, view.count, sizeof *view.groups, most_at_stake_first);
    return view;
}

static int run(struct session *session)
{
    static const enum km_grouping groupings[] = {KM_BY_SHAPE, KM_BY_NAME, KM_BY_BASE_NAME,
                                                 KM_BY_ENTRY};
    const struct options *options = session->options;
    const bool as_page = options->output.format == FORMAT_HTML;
    session->profile.keep_raw = true;
    session->profile.keep_instances = options->output.raw != NULL;
    session->wants_details = options->report.details || options->report.explain || as_page;
    if (!session_load(session))
        return session_fail(session);
    if (options->measure.dry_run)
        return STATUS_DONE;
    if (!session_needs_launches(session) || !filter_devices(session))
        return session_fail(session);
    km_profile_model(&session->profile);
    const enum km_grouping grouping = groupings[options->report.grouping];
    const struct km_view view = ranked_view(&session->profile, grouping);
    /* Counters describe one launch shape. */
    const struct km_view shapes =
        grouping < KM_BY_SHAPE ? ranked_view(&session->profile, KM_BY_SHAPE) : view;
    if (!describe(session, &view, &shapes))
        return session_fail(session);

    const bool saved = session_save(session);
    if (as_page)
        write_page(session, &view, stdout);
    else
        session_show(session);
    if (!saved)
        return session_fail(session);
    return session_drawn(session, chart_times(&options->chart, &view, &session->error),
                         session->program_status);
}

const struct command report_command = {
    .name = "report",
    .arguments = "FILE... [OPTION...] [--measure PROGRAM [ARG...]]",
    .summary = "Where did the time go, and why is each kernel slow?",
    .examples = {"trace.json.gz --group base", "report.ncu-rep --kernel gemm --explain",
                 "run.occ --format html > run.html", "report.ncu-rep --raw dram__bytes",
                 "--details --measure ./a.out"},
    .groups = TAKES_KERNELS | TAKES(COUNTS) | TAKES(REPORT),
    .run = run,
};
