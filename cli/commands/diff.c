#include <stdlib.h>

#include "cli/command.h"
#include "cli/recompile.h"
#include "support/output.h"
#include "views/changes.h"
#include "views/chart/roofline.h"

#define USUAL_THRESHOLD 0.05

static bool read_side(struct session *session, const char *const *file, bool live,
                      struct km_profile *profile, struct km_analysis *analysis)
{
    if (!session_read(session, file, !live, live, profile))
        return false;
    if (profile->incomplete)
        return km_fail(&session->error,
                       "%s is not whole, so its missing kernels would look as if they had been "
                       "removed; record, build or copy it again",
                       live ? "the run" : *file);
    return session_check_grouping(session, profile) &&
           session_analyse(session, profile, analysis) &&
           build_ptx_only(session, false, profile, analysis);
}

static int compare(struct session *session, struct km_analysis *base)
{
    const struct options *options = session->options;
    /* It is a gate, whose answer must not depend on the format. */
    const enum km_grouping grouping = session_grouping(session, false);
    const struct km_view views[] = {km_view_of(base, grouping),
                                    km_view_of(&session->analysis, grouping)};
    const double threshold = options->threshold.given ? options->threshold.value : USUAL_THRESHOLD;
    size_t count;
    struct km_pair *pairs = km_pair_kernels(&views[0], &views[1], &count);
    const struct change_counts counts =
        add_changes(&session->document, &views[0], &views[1], pairs, count, threshold);
    const char *save = options->output.save;
    if (save && (counts.regressions || !counts.compared || session->status) &&
        km_is_same_file(save, options->files[0])) {
        document_say(&session->document, BLOCK_ASIDE,
                     "%s is kept as it was, since the comparison failed", save);
        session->options->output.save = NULL;
        session->must_keep = true;
    }
    int status = session_finish(session, counts.regressions ? STATUS_CHECK_FAILED : STATUS_DONE);
    if (!counts.compared) {
        km_fail(&session->error, "the two sides have no kernel in common whose time or occupancy "
                                 "is known, so nothing was compared");
        status = session_fail(session);
    }
    status = session_drawn(
        session,
        chart_changes(&options->chart, &views[0], &views[1], pairs, count, &session->error),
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
    struct km_profile profile = {0};
    struct km_analysis base = {0};
    const bool read =
        session_ask(session, KM_CHECK_CODE) &&
        read_side(session, &options->files[0], false, &profile, &base) &&
        read_side(session, &options->files[!live], live, &session->profile, &session->analysis);
    const int status = read ? compare(session, &base) : session_fail(session);
    km_analysis_free(&base);
    km_profile_free(&profile);
    return status;
}

const struct command diff_command = {
    .name = "diff",
    .arguments = "BASE NEW [OPTION...]",
    .summary = "What changed, and is it more than noise?",
    .examples = {"before.occ after.occ", "old/libops.so new/libops.so --block 256",
                 "before.occ --threshold 10 --measure ./a.out"},
    .groups = TAKES_KERNELS | TAKES(DIFF) | TAKES(ROWS) | TAKES(LAUNCH),
    .run = run,
};
