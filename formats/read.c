#include "formats/read.h"

#include <sys/stat.h>

#include "formats/binary/folder.h"
#include "formats/format.h"

/* The first that recognises a file reads it. */
static const struct km_format *const formats[] = {
    &km_format_ncu_report, &km_format_binary,  &km_format_archive,
    &km_format_ptx,        &km_format_nsys,    &km_format_nsys_report,
    &km_format_occ,        &km_format_ncu_occ, &km_format_torch_trace,
};

/* These may follow any amount of a program's or a build's own output. */
static const struct km_format *const logs[] = {&km_format_ncu_export, &km_format_nsys_stats,
                                               &km_format_compiler_log};

static const struct km_format *first_of(const struct km_format *const *list, size_t count,
                                        const struct km_input *input)
{
    for (size_t i = 0; i < count; i++)
        if (list[i]->recognises(input))
            return list[i];
    return NULL;
}

static const struct km_format *format_of(struct km_input *input)
{
    const struct km_format *format = first_of(formats, KM_COUNT(formats), input);
    struct km_input further = *input;
    while (!format && !(format = first_of(logs, KM_COUNT(logs), &further)))
        if (!km_input_peek_further(&further))
            return km_format_unread.recognises(input) ? &km_format_unread : NULL;
    return format;
}

static bool read_input(struct km_input *input, struct km_profile *profile, struct km_error *error)
{
    const struct km_format *format = input->head_size ? format_of(input) : NULL;
    bool read = false;
    if (format) {
        km_profile_add_source(profile, input->name, format->name);
        read = format->read(input, profile, error);
    } else {
        km_fail(error, "%s",
                input->head_size
                    ? "is not a kind of file that kmodel reads; give a profile from ncu, nsys or "
                      "PyTorch, compiled CUDA code, a compiler log or a .occ file"
                    : "is empty");
    }
    if (read)
        km_input_finish(input);
    if (input->damage && (!read || input->corrupt)) {
        input->holds_nothing = false;
        return km_fail(error, "%s; copy the file again", input->damage);
    }
    if (input->damage)
        km_profile_add_gap(profile, "%s: %s, so only what comes before is shown", input->name,
                           input->damage);
    return read;
}

static bool read_path(const char *path, struct km_profile *profile, bool *holds_nothing,
                      struct km_error *error)
{
    struct stat status;
    *holds_nothing = stat(path, &status) == 0 && S_ISDIR(status.st_mode);
    if (*holds_nothing) {
        km_profile_add_source(profile, path, "folder of CUDA binaries");
        return km_read_folder(path, profile, error) || km_fail_at(error, "%s", path);
    }
    struct km_input input;
    if (!km_input_open(&input, path, error))
        return km_fail_at(error, "%s", input.name);
    const bool read = read_input(&input, profile, error);
    *holds_nothing = input.holds_nothing;
    km_input_close(&input);
    return read || km_fail_at(error, "%s", input.name);
}

bool km_read_files(const char *const *paths, size_t count, struct km_profile *profile,
                   struct km_error *error)
{
    size_t empty = 0;
    for (size_t i = 0; i < count; i++) {
        bool holds_nothing;
        if (read_path(paths[i], profile, &holds_nothing, error))
            continue;
        if (!holds_nothing || ++empty == count)
            return false;
        km_profile_add_note(profile, "%s holds no CUDA kernels", paths[i]);
    }
    return true;
}
