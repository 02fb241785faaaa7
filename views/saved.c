#include "views/saved.h"

#include <stdlib.h>

#include "formats/occ/occ.h"
#include "formats/packer.h"
#include "support/output.h"

bool save_would_hide(const struct km_analysis *analysis)
{
    const struct km_query *query = &analysis->query;
    const struct km_profile *profile = analysis->profile;
    const struct km_selection *selection = &query->selection;
    const bool replaces_launches =
        km_query_checks_launches(query) && (km_query_changes_launch(query) || query->device_count);
    return selection->kernel_count || selection->process || selection->range ||
           (query->use == KM_SELECT && query->device_count && profile->device_count > 1) ||
           (replaces_launches && profile->kernel_count);
}

void write_occ(const struct km_analysis *analysis, FILE *stream)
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

bool save_occ(const char *path, const struct km_analysis *analysis, bool replace,
              struct km_error *error)
{
    struct km_output output;
    if (!km_output_open(&output, path, error))
        return false;
    FILE *packed = km_packer_open(output.stream, km_packed_ending(path));
    write_occ(analysis, packed ? packed : output.stream);
    if (packed)
        fclose(packed);
    return km_output_commit(&output, replace, error);
}
