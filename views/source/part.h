/* One kernel's part of the source view. */
#pragma once

#include "analysis/analysis.h"
#include "views/source/words.h"

struct source_part {
    const struct km_analysis *analysis;
    const struct km_result *kernel;
    struct km_lines lines;
    size_t shown;      /* how many of the lines */
    bool instructions; /* whether those of each line are listed */
    const char **sass; /* their texts, beside the listing's array; may be NULL */
};

/* "LDG.E R0, [R2.64]", or only "LDG" without a disassembler; NULL if unknown. */
static inline const char *sass_of(struct document *document, const struct source_part *part,
                                  const struct km_instruction *instruction)
{
    const char *text =
        part->sass ? part->sass[instruction - part->lines.listing->instructions] : NULL;
    return text ? document_text(document, "%s", text) : instruction->mnemonic;
}
