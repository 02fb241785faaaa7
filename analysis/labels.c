#include "analysis/labels.h"

#include <stdlib.h>
#include <string.h>

#include "model/profile/names.h"

/* Functions whose short names are alike are numbered. */
void km_label_results(struct km_analysis *analysis)
{
    struct km_index names = {0};
    struct km_index short_names = {0};
    const struct km_result **firsts = km_alloc(analysis->count, sizeof *firsts);
    int *uses = km_alloc(analysis->count, sizeof *uses);
    for (size_t i = 0; i < analysis->count; i++) {
        struct km_result *kernel = &analysis->results[i];
        const size_t number =
            km_index_add(&names, &kernel->facts->name, sizeof kernel->facts->name);
        const struct km_result *first = firsts[number];
        if (first) {
            kernel->label = first->label;
            analysis->names_recur |= kernel->facts->source != first->facts->source ||
                                     kernel->facts->process != first->facts->process;
            continue;
        }
        char text[KM_SHORT_NAME_BYTES];
        km_short_name(kernel->facts->name, text);
        const int use = ++uses[km_index_add(&short_names, text, strlen(text))];
        kernel->label = use > 1 ? km_arena_format(&analysis->arena, "%s #%d", text, use)
                                : km_arena_format(&analysis->arena, "%s", text);
        firsts[number] = kernel;
    }
    free(firsts);
    free(uses);
    km_index_free(&names);
    km_index_free(&short_names);
}
