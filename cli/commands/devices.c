#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "cli/live/gpus.h"
#include "cli/message.h"
#include "cli/query.h"
#include "devices/catalogue.h"
#include "devices/ini.h"
#include "model/device.h"
#include "support/output.h"
#include "views/describe.h"
#include "views/render/render.h"
#include "views/roofs.h"

static int by_architecture(const void *a, const void *b)
{
    const struct km_device *ours = a;
    const struct km_device *theirs = b;
    const int order = ours->compute_capability - theirs->compute_capability;
    return order ? order : strverscmp(ours->id, theirs->id);
}

static int list(struct session *session)
{
    struct km_devices all = {0};
    if (!km_catalogue_search("", &all, &session->error)) {
        free(all.items);
        return session_fail(session);
    }
    qsort(all.items, all.count, sizeof *all.items, by_architecture);
    session->analysis.devices = all.items;
    session->analysis.device_count = all.count;
    add_device_table(&session->document, all.items, all.count);
    char *folder = km_catalogue_user_folder();
    document_say(
        &session->document, BLOCK_NOTE,
        "`kmodel devices show ID` gives every figure and its source. Files in %s add your own.",
        folder ? folder : "$XDG_CONFIG_HOME/kmodel/devices");
    free(folder);
    return session_finish(session, STATUS_DONE);
}

static bool save_device(const char *path, const struct km_device *device, bool replace,
                        struct km_error *error)
{
    struct km_output output;
    if (!km_output_open(&output, path, error))
        return false;
    km_device_write(device, output.stream);
    return km_output_commit(&output, replace, error);
}

/* As text, a device is the file that describes it, with its peaks in comments above. */
static int present(struct session *session, const struct km_device *device)
{
    const char *path = session->options->gpu.save;
    if (path)
        return save_device(path, device, true, &session->error) ? STATUS_DONE
                                                                : session_fail(session);
    if (session->options->output.format != FORMAT_TEXT) {
        km_analysis_add_device(&session->analysis, device);
        add_roof_tables(&session->document, device, 1);
        return session_finish(session, STATUS_DONE);
    }
    const struct km_roofs roofs = km_nominal_roofs(device);
    printf("; %s\n", describe_device(&session->document, device));
    for (enum km_precision p = 0; p < KM_PRECISIONS; p++)
        if (!isnan(roofs.flops[p]))
            printf(";   %-24s %s\n", km_precision_title(p),
                   km_show(roofs.flops[p], rate_unit(p)).text);
    for (enum km_level level = 0; level < KM_LEVELS; level++)
        if (!isnan(roofs.bandwidth[level]))
            printf(";   %-24s %s\n", km_level_title(level),
                   km_show(roofs.bandwidth[level], KM_UNIT_BANDWIDTH).text);
    printf("\n");
    km_device_write(device, stdout);
    return STATUS_DONE;
}

static int show(struct session *session)
{
    struct km_device device;
    return load_device(session->options->files[1], &device, &session->error)
               ? present(session, &device)
               : session_fail(session);
}

static int query(struct session *session)
{
    struct km_device *gpus = NULL;
    size_t count = 0;
    const size_t index = (size_t)session->options->gpu.index.value;
    if (!present_gpus(&gpus, &count, &session->error) ||
        (index >= count &&
         !km_fail(&session->error, "--gpu %zu: this machine has %zu GPU%s, numbered from 0", index,
                  count, plural((double)count)))) {
        free(gpus);
        return session_fail(session);
    }
    if (count > 1 && !session->options->gpu.index.given)
        tell("this is GPU 0 of %zu; --gpu picks another", count);
    const int status = present(session, &gpus[index]);
    free(gpus);
    return status;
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
    if ((options->save && !km_output_check(options->save, &session->error)) ||
        !calibrate_gpu(options->index.value, &gpu, &session->document, &session->error))
        return session_fail(session);
    km_analysis_add_device(&session->analysis, &gpu);
    const char *path;
    bool saved;
    do {
        path = options->save ? options->save : free_name(&session->document, &gpu);
        saved = save_device(path, &gpu, options->save != NULL, &session->error);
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
