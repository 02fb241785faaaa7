#include "cli/recompile.h"

#include "analysis/analyse.h"
#include "formats/binary/ptxas.h"
#include "views/recompiled.h"

/* A large kernel takes seconds for each of its caps. */
enum { MOST_KERNELS = 200 };

static bool check_request(struct session *session)
{
    const struct km_analysis *analysis = &session->analysis;
    size_t count = 0;
    for (size_t i = 0; i < analysis->count; i++)
        count += km_result_ptx(&analysis->results[i]) != NULL;
    if (session->query.launch[KM_SET_REGISTERS].given)
        return km_fail(&session->error, "--recompile finds the registers; leave out --regs");
    if (!count)
        return km_fail(&session->error,
                       "--recompile needs PTX, and these kernels have none; give a .ptx file, a "
                       "Triton cache, or a binary that nvcc built with -arch=sm_NN and without "
                       "-rdc, unpacked if it is in an archive");
    return count <= MOST_KERNELS ||
           km_fail(&session->error,
                   "--recompile takes up to %d kernels, and there are %zu; choose some with "
                   "--kernel and --device",
                   MOST_KERNELS, count);
}

static bool build(struct session *session, struct km_trials *trials)
{
    return km_ptxas_build(trials->builds, trials->build_count, &session->document.arena,
                          &session->error);
}

bool build_ptx_only(struct session *session, bool asked, struct km_profile *profile,
                    struct km_analysis *analysis)
{
    struct km_trials first = km_plan_first_builds(analysis, !asked);
    const bool built = build(session, &first);
    if (built)
        say_first_refusals(&session->document, &first);
    else if (!asked)
        document_record(&session->document, LIST_CAVEATS, "no_ptxas", NULL, "%s",
                        session->error.message)
            ->kind = BLOCK_ASIDE;
    const bool grew = built && km_adopt_builds(&first, profile);
    km_trials_free(&first);
    if (!grew)
        return built || !asked;
    km_analysis_free(analysis);
    return km_analyse(profile, &session->query, analysis, &session->error);
}

bool recompile(struct session *session, struct km_trials *trials)
{
    const bool asked = session->options->launch.recompile;
    if ((asked && !check_request(session)) ||
        !build_ptx_only(session, asked, &session->profile, &session->analysis))
        return false;
    if (!asked)
        return true;
    *trials = km_plan_caps(&session->analysis);
    return build(session, trials) &&
           (km_check_trials(&session->analysis, trials, &session->error) ||
            session_refused(session, &session->analysis));
}
