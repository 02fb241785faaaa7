#include "cli/recompile.h"

#include "analysis/analyse.h"
#include "formats/binary/ptxas.h"
#include "support/text.h"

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
    struct km_error *error = &session->error;
    if (km_ptxas_build(trials->builds, trials->build_count, &session->document.arena, error))
        return true;
    return error->fault == KM_UNAVAILABLE
               ? km_lack(error, "%s; it comes with the CUDA toolkit, and must be on the PATH",
                         document_text(&session->document, "%s", error->message))
               : false;
}

/* One message for each run of kernels that ptxas refused together. */
static void tell_refusals(struct document *document, const struct km_trials *first)
{
    for (const struct km_build *build = first->builds; build < first->builds + first->build_count;
         build++)
        if (build->complaint &&
            (build == first->builds || !km_text_equal(build->complaint, build[-1].complaint)))
            document_record(document, LIST_CAVEATS, "ptx_refused", NULL,
                            "ptxas cannot compile %s for sm_%d (%s).",
                            first->items[build - first->builds].kernel->label, build->architecture,
                            build->complaint)
                ->kind = BLOCK_ASIDE;
}

bool build_ptx_only(struct session *session, bool asked, struct km_profile *profile,
                    struct km_analysis *analysis)
{
    struct km_trials first = km_plan_first_builds(analysis, !asked);
    const bool built = build(session, &first);
    if (built)
        tell_refusals(&session->document, &first);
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
    if (!build(session, trials))
        return false;
    for (size_t i = 0; i < trials->count; i++)
        if (!trials->builds[trials->items[i].first].complaint)
            return true;
    if (!trials->count) /* its reasons have been told */
        return km_fail(&session->error, "no kernel could be compiled");
    return km_fail(&session->error, "ptxas refuses the PTX (%s). %s", trials->builds->complaint,
                   document_hint(&session->document, "ptx_refused"));
}
