#include "cli/save.h"

#include <string.h>

#include "formats/packer.h"
#include "support/output.h"
#include "support/text.h"
#include "views/saved.h"

static bool names_another_format(const char *path)
{
    static const char *const endings[] = {".html", ".csv", ".md", ".tex", ".svg", ".pdf", ".png"};
    for (size_t i = 0; i < KM_COUNT(endings); i++)
        if (km_text_ends(path, endings[i]))
            return true;
    return false;
}

bool save_check(const struct options *options, struct km_error *error)
{
    const char *path = options->output.save;
    if (!path)
        return true;
    for (size_t i = 0; i < options->chart.files.count; i++)
        if (km_is_same_place(path, options->chart.files.items[i]))
            return km_fail(error, "--save and --plot both name %s; give each its own file", path);
    if (names_another_format(path))
        return km_fail(error,
                       "--save %s: only a .occ file can be saved; for tables use `--format FORMAT "
                       "> FILE`, and for a chart --plot FILE",
                       path);
    char extension[16];
    snprintf(extension, sizeof extension, ".occ%s", km_packed_ending(path));
    return strcmp(path, "-") == 0 || (km_output_may_replace(path, extension, error) &&
                                      (!options->measure.program || km_output_check(path, error)));
}

bool save_as_named(const struct options *options, const struct km_analysis *analysis,
                   struct km_error *error)
{
    const char *path = options->output.save;
    for (size_t i = 0; i < options->file_count; i++)
        if (km_is_same_file(path, options->files[i]) && save_would_hide(analysis))
            return km_fail(error,
                           "saving over %s would hide kernels or launches that it shows now; "
                           "choose another name",
                           path);
    if (strcmp(path, "-") != 0)
        return save_occ(path, analysis, true, error);
    write_occ(analysis, stdout);
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           km_lack(error, "cannot save to standard output");
}
