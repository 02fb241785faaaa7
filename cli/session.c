#include "cli/session.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "analysis/select.h"
#include "cli/declared.h"
#include "cli/live/names.h"
#include "cli/message.h"
#include "collector/run/command.h"
#include "devices/catalogue.h"
#include "devices/match.h"
#include "formats/occ/occ.h"
#include "formats/read.h"
#include "model/device.h"
#include "model/metrics/details.h"
#include "support/output.h"
#include "support/process.h"

/* Devices */

static bool ask_for(struct session *session, const char *name)
{
    struct asked_device *asked = KM_APPEND(session->asked, session->asked_count);
    const struct km_device *device = &asked->device;
    asked->own = KM_UNKNOWN;
    if (!km_device_load(name, &asked->device, &session->error))
        return false;
    if (km_catalogue_is_builtin(device->id) && *device->aliases &&
        !km_same_name(name, device->id) && !km_same_name(name, device->name) &&
        session->options->input.devices.count && !session->quiet)
        tell("taking %s to be the %s (%s)", name, device->name, device->id);
    return true;
}

/* A user's file that the input overrules would otherwise seem to be ignored. */
static void tell_overruled(const struct km_device *gpu, const struct km_device *asked)
{
    for (const struct km_device_key *key = km_device_keys; key->name; key++) {
        const bool compared =
            key->type == KM_KEY_NUMBER && key->offset != offsetof(struct km_device, memory_bytes);
        const double wanted = compared ? *(const double *)((const char *)asked + key->offset) : 0;
        const double kept = compared ? *(const double *)((const char *)gpu + key->offset) : 0;
        if (wanted > 0 && fabs(kept - wanted) > 0.01 * wanted)
            tell("%s is taken to be the input's own GPU, so the input's [%s] %s wins over its %g",
                 asked->id, key->section, key->name, wanted / key->scale);
    }
}

/* A product or a user's file fills the gaps before the catalogue does; an architecture, after. */
static void adopt_asked(struct session *session, int index, bool architectures)
{
    struct km_device *gpu = &session->profile.devices[index];
    for (size_t i = 0; i < session->asked_count; i++) {
        struct asked_device *asked = &session->asked[i];
        const bool bare = !*asked->device.name && km_capability_parse(asked->device.id);
        if (bare != architectures)
            continue;
        const char *contradiction = km_device_contradiction(gpu, &asked->device);
        if (!contradiction)
            km_device_adopt(gpu, &asked->device);
        if (!contradiction && !session->quiet && !km_catalogue_is_builtin(asked->device.id))
            tell_overruled(gpu, &asked->device);
        if (asked->own == KM_UNKNOWN) {
            asked->own = contradiction ? KM_UNKNOWN : index;
            asked->contradiction = contradiction;
        }
    }
}

static bool match_devices(struct session *session)
{
    session->input_devices = session->profile.device_count;
    for (int i = 0; i < (int)session->input_devices; i++) {
        struct km_device *gpu = &session->profile.devices[i];
        const bool stands_alone = *gpu->id; /* it was saved in full */
        adopt_asked(session, i, false);
        if (!stands_alone && !km_device_identify(gpu, &session->error))
            return false;
        adopt_asked(session, i, true);
    }
    return true;
}

bool session_default_devices(struct session *session, const char *const *common)
{
    struct km_device *gpus = NULL;
    size_t count = 0;
    struct km_error absent;
    if (session->asked_count)
        return true;
    if (!present_gpus(&gpus, &count, &absent))
        count = 0;
    for (size_t i = 0; i < count; i++)
        if (!i || !km_device_equal(&gpus[i], &gpus[i - 1]))
            *KM_APPEND(session->asked, session->asked_count) =
                (struct asked_device){gpus[i], KM_UNKNOWN};
    free(gpus);
    for (; !count && *common; common++)
        if (!ask_for(session, *common))
            return false;
    return true;
}

int session_device_index(struct session *session, size_t asked)
{
    const struct asked_device *device = &session->asked[asked];
    return device->own != KM_UNKNOWN ? device->own
                                     : km_profile_add_gpu(&session->profile, &device->device);
}

/* Reading */

bool session_has_input(const struct session *session)
{
    return session->options->file_count || session->options->measure.program;
}

static bool run_program(struct session *session)
{
    const struct options *options = session->options;
    const char **metrics =
        session->wants_details ? km_detail_metrics() : km_alloc(1, sizeof *metrics);
    const struct measure_request request = {
        .kernels = &options->input.kernels,
        .range = options->input.range,
        .metrics = metrics,
        .output_to_stderr = options->output.format != FORMAT_TEXT,
    };
    int ending = 0;
    const bool measured =
        measure_program(&options->measure, &request, &session->profile, &ending, &session->error);
    session->program_status = km_process_status(ending);
    session->interrupted = WIFSIGNALED(ending) && WTERMSIG(ending) == SIGINT;
    session->run_at_risk = measured && !options->measure.dry_run;
    free(metrics);
    return measured;
}

static size_t launches_in(const struct km_profile *profile)
{
    size_t launches = 0;
    for (size_t i = 0; i < profile->kernel_count; i++)
        launches += profile->kernels[i].launches;
    return launches;
}

bool session_read(struct session *session, const char *const *files, size_t file_count, bool live)
{
    const struct options *options = session->options;
    struct km_profile *profile = &session->profile;
    const char *save = options->output.save;
    struct filter filter;
    profile->keep_raw |= save || options->output.raw || live;
    bool ok =
        filter_init(&filter, &options->input, &session->error) &&
        chart_check(&options->chart, options->output.format == FORMAT_TEXT, &session->error) &&
        (!save || km_output_may_replace(save, ".occ", &session->error)) &&
        (!save || !live || km_output_check(save, &session->error));
    for (size_t i = 0; ok && i < options->input.devices.count; i++)
        ok = ask_for(session, options->input.devices.items[i]);
    for (size_t i = 0; ok && i < file_count; i++)
        ok = km_read_file(files[i], profile, &session->error);
    ok = ok && (!live || run_program(session)) && match_devices(session);
    session->launches_read = launches_in(profile);
    ok = ok && filter_apply(&filter, profile, &session->error);
    if (ok && (options->input.range || options->input.process) &&
        launches_in(profile) < session->launches_read)
        tell("showing %zu of %zu launches; any transfers are those of the whole run",
             launches_in(profile), session->launches_read);
    filter_free(&filter);
    for (size_t i = 0; i < profile->note_count; i++)
        tell("%s", profile->notes[i]);
    return ok;
}

bool session_load(struct session *session)
{
    const struct options *options = session->options;
    return check_declared(&options->counts, &session->error) &&
           session_read(session, options->files, options->file_count, options->measure.program) &&
           (options->measure.dry_run || add_declared(session));
}

bool session_is_partial(const struct session *session)
{
    return session->profile.function_count && session->profile.note_count;
}

bool session_needs_launches(struct session *session)
{
    const struct km_profile *profile = &session->profile;
    for (size_t i = 0; i < profile->kernel_count; i++)
        if (km_kernel_has_run(&profile->kernels[i]))
            return true;
    if (profile->kernel_count || profile->function_count)
        return km_fail(&session->error,
                       "%s holds kernels but no run of them; check them with `kmodel occupancy`, "
                       "or run the program with --measure",
                       profile->sources[0].file);
    return km_fail(&session->error,
                   "there are no launches to show; give a profile, --measure PROGRAM or --point");
}

/* Finishing */

int session_fail(const struct session *session)
{
    const int status = tell_error(&session->error);
    return session->program_status ? session->program_status : status;
}

size_t session_top(struct session *session, const struct km_view *view)
{
    const size_t top = (size_t)session->options->chart.choices.top;
    const int format = session->options->output.format;
    if (!top || top >= view->count || format == FORMAT_JSON || format == FORMAT_HTML)
        return view->count;
    double rest = 0;
    for (size_t i = top; i < view->count; i++)
        rest += fmax(view->groups[i].kernel->seconds.total, 0);
    document_say(&session->document, BLOCK_NOTE, "--top leaves out %zu more, with %s of the time.",
                 view->count - top, km_show(rest / view->seconds, KM_UNIT_PERCENT).text);
    return top;
}

bool session_is_for_people(const struct session *session)
{
    const int format = session->options->output.format;
    return format != FORMAT_CSV && format != FORMAT_JSON;
}

struct table *session_part(struct session *session, struct table *table, const char *heading,
                           const char *key, const struct column *columns, size_t column_count)
{
    if (table && !session_is_for_people(session))
        return table;
    document_say(&session->document, BLOCK_HEADING, "%s", heading);
    return document_table(&session->document, key, columns, column_count);
}

static bool is_input(const struct options *options, const char *path)
{
    struct stat target;
    struct stat input;
    for (size_t i = 0; i < options->file_count; i++)
        if (stat(path, &target) == 0 && stat(options->files[i], &input) == 0 &&
            target.st_dev == input.st_dev && target.st_ino == input.st_ino)
            return true;
    return false;
}

static bool save_as_chosen(struct session *session)
{
    while (!km_occ_save(session->chosen_save, &session->profile, false, &session->error))
        if (!names_choose_again(session, session->chosen_save))
            return false;
    return true;
}

bool session_save(struct session *session)
{
    const char *named = session->options->output.save;
    if (named && launches_in(&session->profile) < session->launches_read &&
        is_input(session->options, named))
        return km_fail(&session->error,
                       "saving over %s would lose launches that it holds; choose another name",
                       named);
    if (named ? !km_occ_save(named, &session->profile, true, &session->error)
              : session->chosen_save && !save_as_chosen(session))
        return false;
    session->run_at_risk = false;
    km_command_release_signals();
    return true;
}

void session_rescue(struct session *session)
{
    if (session->run_at_risk) {
        session->options->output.save = NULL;
        names_choose(session);
        km_profile_model(&session->profile);
        if (save_as_chosen(session))
            tell("the run is kept in %s", session->chosen_save);
    }
    km_command_release_signals();
}

void session_show(const struct session *session)
{
    static renderer *const renderers[] = {render_text,     render_json,  render_csv,
                                          render_markdown, render_latex, render_html};
    const struct output_options *output = &session->options->output;
    renderers[output->format](
        &(struct rendering){&session->document, &session->profile, output->raw != NULL, stdout});
}

int session_finish(struct session *session, int status)
{
    const bool saved = session_save(session);
    session_show(session);
    if (!saved)
        return session_fail(session);
    if (session->chosen_save)
        tell("saved %s", session->chosen_save);
    return session->program_status ? session->program_status : status;
}

int session_drawn(struct session *session, bool drawn, int status)
{
    const char *chosen = session->chosen_chart;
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
    km_profile_free(&session->profile);
    document_free(&session->document);
    free(session->asked);
}
