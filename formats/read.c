#include "formats/read.h"

#include <sys/stat.h>

#include "formats/binary/folder.h"
#include "formats/format.h"

/* The first that recognises a file reads it. */
static const struct km_format *const formats[] = {
    &km_format_ncu_report, &km_format_binary,       &km_format_nsys,
    &km_format_occ,        &km_format_ncu_occ,      &km_format_torch_trace,
    &km_format_ncu_csv,    &km_format_compiler_log, &km_format_unread,
};

static bool read_input(struct km_input *input, struct km_profile *profile, struct km_error *error)
{
    if (!input->head_size)
        return km_fail(error, "%s", input->damage ? input->damage : "is empty");
    for (size_t i = 0; i < KM_COUNT(formats); i++) {
        if (!formats[i]->recognises(input))
            continue;
        km_profile_add_source(profile, input->name, formats[i]->name);
        return formats[i]->read(input, profile, error);
    }
    return km_fail(error, "is not a kind of file that kmodel reads; `kmodel --help` lists them");
}

bool km_read_file(const char *path, struct km_profile *profile, struct km_error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        km_profile_add_source(profile, path, "folder of CUDA binaries");
        return km_read_folder(path, profile, error) || km_fail_at(error, "%s", path);
    }
    struct km_input input;
    if (!km_input_open(&input, path, error))
        return km_fail_at(error, "%s", input.name);
    const bool read = read_input(&input, profile, error);
    if (input.damage && read)
        km_profile_add_note(profile, "%s: %s, so only what comes before is shown", input.name,
                            input.damage);
    else if (input.damage)
        km_fail(error, "%s; copy the file again", input.damage);
    km_input_close(&input);
    return read || km_fail_at(error, "%s", input.name);
}
