#include "cli/session.h"

#include <stdlib.h>
#include <sys/wait.h>

#include "analysis/analyse.h"
#include "analysis/declaration.h"
#include "analysis/operators.h"
#include "cli/message.h"
#include "cli/query.h"
#include "cli/save.h"
#include "collector/run/command.h"
#include "formats/read.h"
#include "formats/source_files.h"
#include "support/process.h"
#include "support/text.h"
#include "views/describe.h"
#include "views/page/page.h"
#include "views/render/render.h"
#include "views/rules.h"
#include "views/saved.h"

/* Reading */

bool session_has_input(const struct session *session)
{
    return session->options->file_count || session->options->measure.program;
}

static void aside(struct session *session, const char *code, const char *text)
{
    document_record(&session->document, LIST_CAVEATS, code, NULL, "%s", text)->kind = BLOCK_ASIDE;
}

/* Prints the document's lines for standard error that are not yet printed. */
static void tell_asides(struct session *session)
{
    for (size_t i = 0; i < session->document.block_count; i++) {
        struct block *block = &session->document.blocks[i];
        if (block->kind == BLOCK_ASIDE) {
            tell("%s", block->text);
            block->kind = BLOCK_HIDDEN;
        }
    }
}

bool session_ask(struct session *session, enum km_device_use use)
{
    const struct options *options = session->options;
    struct km_error *error = &session->error;
    if (session->finds)
        km_rules_add_built_in(&session->rules);
    if (!query_from_options(options, use, &session->document.arena, &session->query, error) ||
        !km_rules_read_all(&session->rules, &options->input.rules, error))
        return false;
    session->query.rules = &session->rules;
    for (size_t i = 0; i < session->query.device_count; i++)
        note_taken_name(&session->document, options->input.devices.items[i],
                        &session->query.devices[i]);
    return chart_check(&options->chart, options->output.format == FORMAT_TEXT, error) &&
           save_check(options, error);
}

static bool run_program(struct session *session, struct km_profile *profile)
{
    const struct options *options = session->options;
    const struct km_rule_needs needs = km_kernel_rules_needs(&session->rules.kernels);
    const struct measure_request request = {
        .kernels = &options->input.kernels,
        .range = options->input.range,
        .details = session->wants_details || needs.details,
        .metrics = needs.names,
        .metric_count = needs.count,
        .output_to_stderr =
            options->output.format != FORMAT_TEXT || km_text_equal(options->output.save, "-"),
    };
    int ending = 0;
    const bool measured =
        measure_program(&options->measure, &request, profile, &ending, &session->error);
    free(needs.names);
    session->status = km_process_status(ending);
    session->interrupted = WIFSIGNALED(ending) && WTERMSIG(ending) == SIGINT;
    session->run_at_risk = measured && !options->measure.dry_run;
    if (measured && options->measure.dry_run)
        *session->error.message = '\0';
    return session->run_at_risk;
}

bool session_read(struct session *session, const char *const *files, size_t file_count, bool live,
                  struct km_profile *profile)
{
    const struct output_options *output = &session->options->output;
    const struct texts *folders = &session->options->source.folders;
    /* What is saved does not depend on the command. */
    const bool may_save = output->save || live;
    profile->depth =
        may_save && session->depth < KM_DEPTH_OFFSETS ? KM_DEPTH_OFFSETS : session->depth;
    profile->keep_instances = output->raw || output->save;
    bool ok = km_read_files(files, file_count, profile, &session->error);
    tell_asides(session);
    ok = ok && (!live || run_program(session, profile));
    if (session->depth >= KM_DEPTH_LINES)
        km_read_source_files(profile, folders->items, folders->count);
    for (size_t i = 0; i < profile->note_count; i++)
        aside(session, "input", profile->notes[i]);
    return ok;
}

bool session_refused(struct session *session, const struct km_analysis *analysis)
{
    struct km_error *error = &session->error;
    const char *text = document_text(&session->document, "%s", error->message);
    km_error_set(error, error->fault, "%s",
                 document_hinted(&session->document, text, analysis->refusal));
    return false;
}

static bool answer(struct session *session, const struct km_profile *profile,
                   struct km_analysis *analysis)
{
    return km_analyse(profile, &session->query, analysis, &session->error) ||
           session_refused(session, analysis);
}

bool session_analyse(struct session *session, const struct km_profile *profile,
                     struct km_analysis *analysis)
{
    bool answered = answer(session, profile, analysis);
    /* A misspelt name fails the command, but must not cost the sight of a whole run. */
    if (session->run_at_risk && km_text_equal(analysis->refusal, "no_kernel_to_expect")) {
        session->status = session_fail(session);
        session->must_keep = true;
        session->query.expectation_count = 0;
        km_analysis_free(analysis);
        answered = answer(session, profile, analysis);
    }
    for (size_t i = 0; i < analysis->caveat_count; i++)
        aside(session, analysis->caveats[i].code, analysis->caveats[i].text);
    tell_asides(session);
    return answered;
}

static bool add_points(struct session *session)
{
    const struct texts *points = &session->options->counts.points;
    const struct km_device *gpu = session->query.device_count ? session->query.devices : NULL;
    const bool has_gpu = session->profile.device_count || gpu;
    km_profile_add_source(&session->profile, "--point", KM_TYPED_FORMAT);
    for (size_t i = 0; i < points->count; i++) {
        struct km_declaration point;
        km_parse_declaration(points->items[i], true, &point, &session->error);
        if (!has_gpu && !point.names_gpu)
            return km_fail(&session->error,
                           "--point needs the GPU that it was measured on; add --device, "
                           "such as --device a100, or device=a100 to the point");
        if (point.bare_time)
            tell("--point %s: a time with no unit is in seconds; write 0.8ms for milliseconds",
                 point.name);
        km_add_point(&session->profile, &point, gpu);
    }
    return true;
}

bool session_load(struct session *session, enum km_device_use use, const char *const *common)
{
    static const char *const none[] = {NULL};
    const struct options *options = session->options;
    const struct texts *points = &options->counts.points;
    struct km_profile *profile = &session->profile;
    struct km_query *query = &session->query;
    if (!session_ask(session, use) || !session_read(session, options->files, options->file_count,
                                                    options->measure.program, profile))
        return false;
    const bool needs_gpu = points->count ? !profile->device_count : !session_has_input(session);
    if (needs_gpu && !query_default_devices(common && !points->count ? common : none,
                                            &session->document.arena, query, &session->error))
        return false;
    if (points->count && !add_points(session))
        return false;
    if (!profile->source_count)
        km_profile_add_source(profile, "the command line", KM_TYPED_FORMAT);
    return session_analyse(session, profile, &session->analysis);
}

bool session_needs_launches(struct session *session)
{
    const struct km_profile *profile = &session->profile;
    for (size_t i = 0; i < session->analysis.count; i++)
        if (session->analysis.results[i].roofline)
            return true;
    if (profile->kernel_count || profile->function_count ||
        (profile->sources->query && km_query_checks_launches(profile->sources->query)))
        return km_fail(&session->error,
                       "%s holds kernels but no run of them; check their launches with `kmodel "
                       "occupancy`, give a profile, or put --measure before the program to run it",
                       profile->sources[0].file);
    return km_fail(&session->error,
                   "there are no launches to show; give a profile, --measure PROGRAM or --point");
}

bool session_check_grouping(struct session *session, const struct km_profile *profile)
{
    return session->options->grouping.value != KM_BY_OPERATOR || profile->operators.count ||
           km_fail(
               &session->error,
               "%s has no operators that launched kernels; leave out --group, or record it with "
               "torch.profiler.profile(record_shapes=True)",
               profile->sources->file);
}

enum km_grouping session_grouping(const struct session *session, bool people)
{
    const struct options *options = session->options;
    const struct report_options *report = &options->report;
    if (options->grouping.given)
        return (enum km_grouping)options->grouping.value;
    const bool about_kernels = report->launches || report->details || report->explain;
    return people && !about_kernels && km_prefers_operators(&session->analysis) ? KM_BY_OPERATOR
                                                                                : KM_BY_SHAPE;
}

/* Finishing */

int session_fail(struct session *session)
{
    tell_asides(session);
    if (!*session->error.message)
        return session->status;
    tell("%s", session->error.message);
    if (session->status)
        return session->status;
    return session->error.fault == KM_UNAVAILABLE ? STATUS_UNAVAILABLE : STATUS_BAD_INPUT;
}

static bool save_as_chosen(struct session *session)
{
    while (!save_occ(session->chosen.save, &session->analysis, false, &session->error))
        if (!names_choose_again(session->options, &session->chosen, session->chosen.save))
            return false;
    return true;
}

static bool save(struct session *session)
{
    const char *named = session->options->output.save;
    if (named ? !save_as_named(session->options, &session->analysis, &session->error)
              : session->chosen.save && !save_as_chosen(session))
        return false;
    if (named || session->chosen.save) {
        session->run_at_risk = false;
        km_command_release_signals();
    }
    return true;
}

void session_rescue(struct session *session)
{
    const bool lost = !session->shown || fflush(stdout) != 0 || ferror(stdout);
    if (session->run_at_risk && (lost || session->must_keep)) {
        session->options->output.save = NULL;
        names_choose(session->options, &session->chosen);
        km_analysis_free(&session->analysis);
        if (km_analyse(&session->profile, &(struct km_query){0}, &session->analysis,
                       &session->error) &&
            save_as_chosen(session))
            tell("the run is kept in %s", session->chosen.save);
    }
    km_command_release_signals();
}

int session_show(struct session *session, const struct km_view *page, int status)
{
    const struct output_options *output = &session->options->output;
    const bool to_stdout = km_text_equal(output->save, "-");
    /* Gates in the user's folder would otherwise fail commands that cannot have their inputs. */
    const bool gated = session->finds || session->options->input.rules.count;
    if (gated && !say_rule_gates(&session->document, &session->analysis) && status == STATUS_DONE)
        status = STATUS_CHECK_FAILED;
    session->shown = save(session); /* first, so that a closed pipe loses nothing */
    if (page && !to_stdout)
        write_page(page, &session->document, &session->options->chart, stdout);
    else if (!to_stdout)
        render((enum format)output->format, &session->document, &session->analysis,
               output->raw != NULL, stdout);
    for (size_t i = 0; i < session->document.taken_count; i++)
        if (!session->document.taken[i].told)
            tell("taking %s to be %s", session->document.taken[i].typed,
                 session->document.taken[i].id);
    tell_asides(session);
    if (!session->shown)
        return session_fail(session);
    if (session->chosen.save)
        tell("saved %s", session->chosen.save);
    return session->status ? session->status : status;
}

int session_finish(struct session *session, int status)
{
    return session_show(session, NULL, status);
}

int session_drawn(struct session *session, bool drawn, int status)
{
    const char *chosen = session->chosen.chart;
    if (drawn && chosen)
        tell("drew %s", chosen);
    if (drawn)
        return status;
    /* A chart that nobody asked for does not fail the run. */
    const int failure = session_fail(session);
    return chosen ? status : failure;
}

void session_free(struct session *session)
{
    km_analysis_free(&session->analysis);
    km_profile_free(&session->profile);
    km_rules_free(&session->rules);
    document_free(&session->document);
    km_arena_free(&session->chosen.arena);
}
