#include <stdlib.h>

#include "cli/command.h"
#include "cli/message.h"
#include "views/changes.h"
#include "views/occupancy/occupancy.h"

#define USUAL_THRESHOLD 0.05

/* Compiled code is checked as `kmodel occupancy` would check it. */
static bool read_side(struct session *side, const char *const *file, bool live)
{
    const struct km_profile *profile = &side->profile;
    side->profile.keep_raw = true;
    if (!session_read(side, file, !live, live))
        return false;
    if (side->options->measure.dry_run)
        return true;
    if (session_is_partial(side))
        return km_fail(
            &side->error,
            "%s cannot be read whole, and what is missing would pass for removed; mend it first",
            *file);
    const bool has_run = profile->kernel_count && km_kernel_has_run(profile->kernels);
    if (has_run && changes_launch(&side->options->launch))
        return km_fail(
            &side->error,
            "--block and its like apply to compiled code; leave them out to compare runs");
    for (size_t i = 0; has_run && i < side->asked_count; i++)
        if (side->asked[i].contradiction)
            side->asked_count = 0; /* a measured run stays on its own GPU */
    if (!plan_launches(side))
        return false;
    km_profile_model(&side->profile);
    return true;
}

static int compare(struct session *base, struct session *new)
{
    const struct options *options = new->options;
    const struct km_view views[] = {km_profile_view(&base->profile, KM_BY_SHAPE),
                                    km_profile_view(&new->profile, KM_BY_SHAPE)};
    const double threshold =
        options->diff.threshold.given ? options->diff.threshold.value : USUAL_THRESHOLD;
    size_t count;
    struct km_pair *pairs = km_pair_kernels(&views[0], &views[1], &count);
    const struct change_counts counts =
        add_changes(new, &views[0], &views[1], pairs, count, threshold);
    int status = session_finish(new, counts.regressions ? STATUS_CHECK_FAILED : STATUS_DONE);
    if (!counts.compared) {
        km_fail(&new->error, "the two have no kernel in common whose time or occupancy is known, "
                             "so nothing was compared");
        status = session_fail(new);
    }
    status = session_drawn(
        new, chart_changes(&options->chart, &views[0], &views[1], pairs, count, &new->error),
        status);
    free(pairs);
    return status;
}

static int run(struct session *session)
{
    const struct options *options = session->options;
    const bool live = options->measure.program != NULL;
    if (options->file_count + live != 2) {
        km_fail(&session->error, "diff takes two files, BASE and NEW, or one and --measure; merge "
                                 "several with `kmodel report FILE... --save ALL.occ`");
        return session_fail(session);
    }
    struct session base = {.options = session->options, .quiet = true};
    int status = STATUS_DONE;
    if (!read_side(&base, &options->files[0], false))
        status = session_fail(&base);
    else if (!read_side(session, &options->files[!live], live))
        status = session_fail(session);
    else if (!options->measure.dry_run)
        status = compare(&base, session);
    session_free(&base);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .arguments = "BASE NEW [OPTION...]",
    .summary = "What changed, and is it more than noise?",
    .examples = {"before.occ after.occ", "old/libops.so new/libops.so --block 256",
                 "before.occ --threshold 10 --measure ./a.out"},
    .groups = TAKES_KERNELS | TAKES(DIFF) | TAKES(LAUNCH),
    .run = run,
};
