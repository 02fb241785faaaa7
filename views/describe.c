#include "views/describe.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/rename.h"
#include "devices/catalogue.h"
#include "model/device.h"

void note_taken_name(struct document *document, const char *typed, const struct km_device *device)
{
    if (!km_catalogue_is_builtin(device->id) || !*device->aliases ||
        km_same_name(typed, device->id) || km_same_name(typed, device->name))
        return;
    *KM_APPEND(document->taken, document->taken_count) = (struct taken_name){typed, device->id};
    document_record(document, LIST_CAVEATS, "device_taken", NULL, "taking %s to be the %s (%s)",
                    typed, device->name, device->id)
        ->kind = BLOCK_HIDDEN;
}

const char *describe_device(struct document *document, const struct km_device *device)
{
    if (!device->compute_capability || (!*device->name && km_capability_parse(device->id)))
        return km_device_title(device);
    if (!*device->name && !*device->id)
        return document_text(document, "sm_%d", device->compute_capability);
    const char *typed = "";
    for (size_t i = 0; document->audience.people && i < document->taken_count; i++) {
        struct taken_name *taken = &document->taken[i];
        if (!taken->told && strcmp(taken->id, device->id) == 0) {
            typed = document_text(document, "taken for %s, ", taken->typed);
            taken->told = true;
        }
    }
    return document_text(document, "%s (%ssm_%d)", km_device_title(device), typed,
                         device->compute_capability);
}

const char *describe_dimensions(struct document *document, const int dimensions[3])
{
    if (!dimensions[0])
        return NULL;
    if (dimensions[2] > 1)
        return document_text(document, "%dx%dx%d", dimensions[0], dimensions[1], dimensions[2]);
    if (dimensions[1] > 1)
        return document_text(document, "%dx%d", dimensions[0], dimensions[1]);
    return document_text(document, "%d", dimensions[0]);
}

const char *describe_limiters(struct document *document, unsigned limiters, bool for_people)
{
    char text[128] = "";
    char *end = text;
    for (enum km_resource resource = 0; resource < KM_RESOURCES; resource++) {
        if (!(limiters & 1U << resource))
            continue;
        const char *between = limiters >> (resource + 1) ? ", " : " and ";
        if (end > text)
            end = stpcpy(end, for_people ? between : " ");
        end = stpcpy(end, for_people ? km_resource_title(resource) : km_resource_name(resource));
    }
    return limiters ? document_text(document, "%s", text) : NULL;
}

const char *describe_kernel(struct document *document, const struct km_analysis *analysis,
                            const struct km_result *kernel)
{
    const struct km_launch *launch = &kernel->facts->launch;
    const char *text = kernel->label;
    if (launch->grid[0] && launch->block[0])
        text = document_text(document, "%s <<<%s, %s>>>", text,
                             describe_dimensions(document, launch->grid),
                             describe_dimensions(document, launch->block));
    if (analysis->device_count > 1)
        text = document_text(document, "%s on %s", text, km_device_title(kernel->gpu));
    const char *from = analysis->names_recur ? describe_origin(analysis->profile, kernel) : NULL;
    const char *renamed =
        from && !kernel->ranks_merged ? km_run_rename(analysis, kernel->facts->source) : NULL;
    return from ? document_text(document, "%s in %s", text, renamed ? renamed : from) : text;
}

enum km_unit rate_unit(enum km_precision precision)
{
    return precision == KM_TENSOR_INT8 ? KM_UNIT_OP_RATE : KM_UNIT_FLOP_RATE;
}

void note_kernels(struct document *document, const struct km_view *view,
                  bool (*applies)(const struct km_result *, const void *context),
                  const void *context, const char *code, const char *text)
{
    const char *labels[2] = {0};
    size_t *indexes = NULL;
    size_t count = 0;
    size_t unnamed = 0;
    for (size_t i = 0; i < view->count; i++) {
        const struct km_result *kernel = view->groups[i].kernel;
        if (!applies(kernel, context))
            continue;
        *KM_APPEND(indexes, count) = kernel->index;
        if (!labels[0] || (!labels[1] && labels[0] != kernel->label))
            labels[labels[0] != NULL] = kernel->label;
        unnamed += kernel->label != labels[0] && kernel->label != labels[1];
    }
    if (!count)
        return;
    if (count == view->count)
        text = document_text(document, "%c%s", toupper((unsigned char)*text), text + 1);
    else if (unnamed)
        text =
            document_text(document, "%s, %s and %zu more: %s", labels[0], labels[1], unnamed, text);
    else
        text = document_text(document, "%s%s%s: %s", labels[0], labels[1] ? " and " : "",
                             labels[1] ? labels[1] : "", text);
    struct block *block = document_record(document, LIST_CAVEATS, code, NULL, "%s", text);
    block->kernels = km_arena_copy(&document->arena, indexes, count, sizeof *indexes);
    block->kernel_count = count;
    free(indexes);
}

size_t rows_to_show(struct document *document, const struct km_view *view)
{
    const size_t top = document->audience.top;
    if (!top || top >= view->count)
        return view->count;
    double rest = 0;
    for (size_t i = top; i < view->count; i++)
        rest += fmax(view->groups[i].kernel->seconds.total, 0);
    const double share = km_view_share(view, rest);
    document_record(
        document, LIST_CAVEATS, "more_rows", NULL, "%zu more left out%s.", view->count - top,
        km_known(share) ? document_text(document, ", with %s of the time", KM_PERCENT(share)) : "");
    return top;
}

const char *describe_code(struct document *document, const struct km_code *code)
{
    if (!code || !code->architecture)
        return NULL;
    return document_text(document, "%s_%d%.1s", code->ptx_only ? "compute" : "sm",
                         code->architecture, &code->suffix);
}

/* Of several files, the file's name says the most; of one, its source's or the process's. */
const char *describe_origin(const struct km_profile *profile, const struct km_result *kernel)
{
    const struct km_source *source = &profile->sources[kernel->facts->source];
    if (kernel->facts->rank != KM_UNKNOWN || kernel->ranks_merged || profile->source_count == 1)
        return kernel->facts->process;
    return profile->sources[0].file != profile->sources[profile->source_count - 1].file
               ? source->file
               : source->name;
}

void add_kernel_row(struct table *table, const struct km_analysis *analysis,
                    const struct km_result *kernel, const struct cell *cells)
{
    const struct km_profile *profile = analysis->profile;
    const struct km_device *device = kernel->gpu;
    const char *source = kernel->ranks_merged ? NULL : profile->sources[kernel->facts->source].name;
    /* People are told where a kernel is from only if another of its name is from elsewhere. */
    const char *from = analysis->names_recur ? describe_origin(profile, kernel) : NULL;
    const char *renamed =
        kernel->ranks_merged ? NULL : km_run_rename(analysis, kernel->facts->source);
    struct cell row[MOST_COLUMNS] = {
        text_cell(kernel->label),
        text_cell(kernel->facts->name),
        number_cell(kernel->index == KM_NOT_FOUND ? NAN : (double)kernel->index),
        text_cell(kernel->facts->mangled),
        text_cell(km_device_id(device)),
        text_cell(source),
        text_cell(kernel->facts->process),
        text_cell(renamed ? renamed : from)};
    memcpy(row + KERNEL_COLUMN_COUNT, cells,
           (table->column_count - KERNEL_COLUMN_COUNT) * sizeof *cells);
    table_add(table, row);
}

struct cell total_cell(const struct km_analysis *analysis, double sum)
{
    return analysis->profile->incomplete ? figure_cell(km_widen(km_constant(sum), KM_AT_LEAST))
                                         : number_cell(sum);
}
