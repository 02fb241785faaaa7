#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/query.h"
#include "collector/run/machine.h"
#include "devices/catalogue.h"
#include "devices/write.h"
#include "support/output.h"
#include "views/ceilings.h"
#include "views/render/render.h"
#include "views/roofs.h"

static int list(struct session *session)
{
    struct km_devices all = {0};
    const bool listed = km_catalogue_list(&all, &session->error);
    session->analysis.devices = all.items;
    session->analysis.device_count = all.count;
    if (!listed)
        return session_fail(session);
    add_device_table(&session->document, all.items, all.count);
    char *folder = km_catalogue_user_folder();
    document_say(
        &session->document, BLOCK_NOTE,
        "`kmodel devices show ID` gives every figure and its source. Files in %s add your own.",
        folder ? folder : "$XDG_CONFIG_HOME/kmodel/devices");
    free(folder);
    return session_finish(session, STATUS_DONE);
}

static int present(struct session *session, const struct km_device *device)
{
    const char *path = session->options->gpu.save;
    if (path)
        return km_device_save(path, device, true, &session->error) ? STATUS_DONE
                                                                   : session_fail(session);
    if (session->options->output.format != FORMAT_TEXT) {
        km_analysis_add_device(&session->analysis, device);
        add_roof_tables(&session->document, device, 1);
        return session_finish(session, STATUS_DONE);
    }
    write_device_file(&session->document, device, stdout);
    return STATUS_DONE;
}

static int show(struct session *session)
{
    struct km_device device;
    return load_device(session->options->files[1], &device, &session->error)
               ? present(session, &device)
               : session_fail(session);
}

/* The one that --gpu names, among `count`. */
static bool pick_gpu(struct session *session, struct km_device *gpu, size_t *count)
{
    const size_t index = (size_t)session->options->gpu.index.value;
    struct km_device *gpus;
    if (!present_gpus(&gpus, count, &session->error))
        return false;
    if (index < *count)
        *gpu = gpus[index];
    free(gpus);
    return index < *count ||
           km_fail(&session->error, "--gpu %zu: the last GPU of this machine is %zu", index,
                   *count - 1);
}

static int query(struct session *session)
{
    struct km_device gpu;
    size_t count;
    if (!pick_gpu(session, &gpu, &count))
        return session_fail(session);
    if (count > 1 && !session->options->gpu.index.given)
        tell("this is GPU 0 of %zu; --gpu picks another", count);
    return present(session, &gpu);
}

static bool measure_ceilings(struct session *session, struct km_device *gpu)
{
    struct km_machine machine = {0};
    km_machine_calibrate(session->options->gpu.index.value, &machine);
    const bool ok =
        !machine.failure || km_lack(&session->error, "cannot calibrate: %s", machine.failure);
    if (ok)
        show_ceilings(&session->document, &machine.benchmarks, gpu);
    km_machine_free(&machine);
    return ok;
}

static const char *free_name(struct document *document, const struct km_device *gpu)
{
    char *stem = km_output_free_stem(
        document_text(document, "%s-calibrated", *gpu->id ? basename(gpu->id) : "gpu"),
        (const char *const[]){".ini", NULL});
    const char *name = document_text(document, "%s.ini", stem);
    free(stem);
    return name;
}

static int calibrate(struct session *session)
{
    const struct gpu_options *options = &session->options->gpu;
    struct km_device gpu;
    size_t count;
    if ((options->save && !km_output_check(options->save, &session->error)) ||
        !pick_gpu(session, &gpu, &count) || !measure_ceilings(session, &gpu))
        return session_fail(session);
    km_analysis_add_device(&session->analysis, &gpu);
    const char *path;
    bool saved;
    do {
        path = options->save ? options->save : free_name(&session->document, &gpu);
        saved = km_device_save(path, &gpu, options->save != NULL, &session->error);
    } while (!saved && !options->save && km_output_is_taken(path));
    const int status = session_finish(session, STATUS_DONE);
    if (!saved)
        return session_fail(session);
    tell("saved %s; pass it as --device, or copy it to ~/.config/kmodel/devices", path);
    return status;
}

static int run(struct session *session)
{
    static const struct {
        const char *word;
        size_t words;
        int (*run)(struct session *session);
    } actions[] = {
        {"list", 1, list}, {"show", 2, show}, {"query", 1, query}, {"calibrate", 1, calibrate}};
    const struct options *options = session->options;
    if (options->gpu.save && !km_output_may_replace(options->gpu.save, ".ini", &session->error))
        return session_fail(session);
    if (!options->file_count)
        return list(session);
    for (size_t i = 0; i < KM_COUNT(actions); i++)
        if (strcmp(options->files[0], actions[i].word) == 0 &&
            options->file_count == actions[i].words)
            return actions[i].run(session);
    km_fail(&session->error, "write `kmodel devices` for the list, or follow it with `show NAME`, "
                             "`query` or `calibrate`; quote a name that has spaces");
    return session_fail(session);
}

const struct command devices_command = {
    .name = "devices",
    .arguments = "[show NAME | query | calibrate] [OPTION...]",
    .summary = "List the GPUs that kmodel knows, or describe and benchmark one in this machine",
    .examples = {"show h100", "", "query --save mine.ini", "calibrate"},
    .groups = TAKES(GPU) | TAKES(FORMAT),
    .run = run,
};
