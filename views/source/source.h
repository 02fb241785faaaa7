/* The source view: kernels by line, and what the input could not say of them. */
#pragma once

#include "analysis/view.h"
#include "model/profile/listing.h"
#include "views/document.h"

struct source_wishes {
    size_t most_lines; /* of each kernel; 0 for the usual number */
    bool innermost;
    /* Asks for each line's instructions. It gives their texts, as km_disassemble() does, or NULL.
     */
    const char **(*disassemble)(struct document *document, const struct km_listing *listing);
};

/* False, adding nothing, if the input has the instructions of no kernel. */
bool describe_source(struct document *document, const struct km_view *view,
                     const struct source_wishes *wishes);
