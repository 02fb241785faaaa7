#include "analysis/analysis.h"

#include <stdlib.h>
#include <string.h>

#include "model/device.h"
#include "support/text.h"

bool km_part_has(const struct km_part *part, int source)
{
    return source >= part->first_source && source < part->end_source;
}

const struct km_part *km_analysis_part(const struct km_analysis *analysis, int source)
{
    const struct km_part *part = analysis->parts;
    while (!km_part_has(part, source))
        part++;
    return part;
}

int km_analysis_add_device(struct km_analysis *analysis, const struct km_device *device)
{
    for (size_t i = analysis->device_count; i-- > 0;)
        if (km_device_equal(&analysis->devices[i], device))
            return (int)i;
    *KM_APPEND(analysis->devices, analysis->device_count) = *device;
    return (int)analysis->device_count - 1;
}

void km_analysis_add_kernel(struct km_analysis *analysis, const struct km_kernel *facts)
{
    KM_APPEND(analysis->results, analysis->count)->facts = facts;
}

void km_analysis_add_caveat(struct km_analysis *analysis, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = km_text_vformat(&analysis->arena, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < analysis->caveat_count; i++)
        if (strcmp(analysis->caveats[i].text, text) == 0)
            return;
    *KM_APPEND(analysis->caveats, analysis->caveat_count) = (struct km_caveat){code, text};
}

void km_analysis_free(struct km_analysis *analysis)
{
    free(analysis->parts);
    free(analysis->devices);
    free(analysis->results);
    free(analysis->caveats);
    km_arena_free(&analysis->arena);
    *analysis = (struct km_analysis){0};
}
