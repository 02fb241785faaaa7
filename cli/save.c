#include "cli/save.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "formats/occ/occ.h"
#include "formats/packer.h"
#include "support/output.h"
#include "support/text.h"

bool is_same_file(const char *path, const char *file)
{
    struct stat ours;
    struct stat theirs;
    return stat(path, &ours) == 0 && S_ISREG(ours.st_mode) &&
           (strcmp(file, "-") == 0 ? fstat(STDIN_FILENO, &theirs) : stat(file, &theirs)) == 0 &&
           ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

/* Either may be yet to be made. */
static bool is_same_place(const char *a, const char *b)
{
    char *folders[] = {km_format("%.*s.", (int)(basename(a) - a), a),
                       km_format("%.*s.", (int)(basename(b) - b), b)};
    char *real[] = {realpath(folders[0], NULL), realpath(folders[1], NULL)};
    const bool same = km_text_equal(real[0], real[1]) && strcmp(basename(a), basename(b)) == 0;
    for (int i = 0; i < 2; i++) {
        free(folders[i]);
        free(real[i]);
    }
    return same || (strcmp(b, "-") != 0 && is_same_file(a, b));
}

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
        if (is_same_place(path, options->chart.files.items[i]))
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

static bool narrows(const struct km_query *query, const struct km_profile *profile)
{
    const struct km_selection *selection = &query->selection;
    const bool replaces_launches =
        km_query_checks_launches(query) && (km_query_changes_launch(query) || query->device_count);
    return selection->kernel_count || selection->process || selection->range ||
           (query->use == KM_SELECT && query->device_count && profile->device_count > 1) ||
           (replaces_launches && profile->kernel_count);
}

bool save_spares_inputs(const char *path, const struct options *options,
                        const struct km_analysis *analysis, struct km_error *error)
{
    for (size_t i = 0; i < options->file_count; i++)
        if (is_same_file(path, options->files[i]) && narrows(&analysis->query, analysis->profile))
            return km_fail(error,
                           "saving over %s would hide kernels or launches that it shows now; "
                           "choose another name",
                           path);
    return true;
}

static void write_analysis(const struct km_analysis *analysis, FILE *stream)
{
    const struct km_profile *profile = analysis->profile;
    const struct km_query **queries = km_alloc(profile->source_count, sizeof *queries);
    const struct km_counts **declared = km_alloc(profile->kernel_count, sizeof *declared);
    for (size_t i = 0; i < profile->source_count; i++)
        queries[i] = &km_analysis_part(analysis, (int)i)->query;
    for (size_t i = 0; i < profile->kernel_count; i++)
        declared[i] = profile->kernels[i].noted;
    for (size_t i = 0; i < analysis->count; i++)
        if (analysis->results[i].roofline)
            declared[analysis->results[i].facts - profile->kernels] = analysis->results[i].declared;
    km_occ_write(&(struct km_saving){profile, analysis->devices, queries, declared}, stream);
    free(queries);
    free(declared);
}

bool save_analysis(const char *path, const struct km_analysis *analysis, bool replace,
                   struct km_error *error)
{
    struct km_output output;
    if (strcmp(path, "-") == 0) {
        write_analysis(analysis, stdout);
        return (fflush(stdout) == 0 && !ferror(stdout)) ||
               km_lack(error, "cannot save to standard output");
    }
    if (!km_output_open(&output, path, error))
        return false;
    FILE *packed = km_packer_open(output.stream, km_packed_ending(path));
    write_analysis(analysis, packed ? packed : output.stream);
    if (packed)
        fclose(packed);
    return km_output_commit(&output, replace, error);
}
