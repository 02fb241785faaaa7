#include "views/source/source.h"

#include <ctype.h>
#include <stdlib.h>

#include "model/metrics/tallies.h"
#include "model/unknown.h"
#include "views/describe.h"
#include "views/source/data.h"
#include "views/source/table.h"

/* For people, and for the disassembler, which takes a sixth of a second to start. */
enum { MOST_KERNELS = 8, USUAL_LINES = 10 };

/* What a reader should know of a kernel's lines. These are bits. */
enum remark {
    NO_CODE,
    NO_COUNTS,
    NOTHING_TO_LIST,
    NO_LINES,
    NO_TEXT,
    CHANGED_TEXT,
    FEW_SAMPLES,
    OUTSIDE,
    UNMARKED_SPILLS,
    OLD_CODE,
    STATIC_COUNTS,
    STATIC_SPILLS,
    REMARKS
};

static const char *const remarks[REMARKS][2] = {
    [NO_CODE] = {"no_machine_code", "the input holds no machine code, so no lines are shown."},
    [NO_COUNTS] = {"no_line_counts", "the input has no counters by instruction."},
    [NOTHING_TO_LIST] = {"clean_code", "the code has no spills, local memory or FP64 arithmetic."},
    [NO_LINES] = {"no_line_table", "the code has no line table, so no source lines are known."},
    [NO_TEXT] = {"no_source_text", "the text of the source files was not found."},
    [CHANGED_TEXT] = {"changed_source", "a source file has changed since it was compiled, so the "
                                        "text beside a line may be that of another line."},
    [FEW_SAMPLES] = {"few_samples", "with under 100 samples, their shares are mostly chance."},
    [OUTSIDE] = {"outside_module", "the row \"outside\" has the samples at addresses that lie in "
                                   "neither the kernel nor the functions that it calls."},
    [UNMARKED_SPILLS] = {"unmarked_spills",
                         "compilers before CUDA 12.6 do not mark spills, so a local access may be "
                         "a spill or an element of an array."},
    [OLD_CODE] = {"old_code", "instructions are decoded only from sm_70 on."},
    [STATIC_COUNTS] = {"static_counts",
                       "the figures are instructions in the code, not how often they run. Some "
                       "lie on paths that are seldom taken."},
    [STATIC_SPILLS] = {"static_spills", "spills and local accesses are instructions in the code, "
                                        "not how often they ran."},
};

static unsigned remarks_on(const struct source_part *part, bool for_people)
{
    const struct km_listing *listing = part->lines.listing;
    const bool has_run = km_kernel_has_run(part->kernel->facts);
    if (!listing)
        return 1U << (has_run ? NO_COUNTS : NO_CODE);
    const double *costs = part->lines.total.costs;
    const bool is_old = listing->architecture && !listing->known_marks;
    unsigned found = (unsigned)(has_run && !listing->launches) << NO_COUNTS |
                     (unsigned)(!part->lines.count && !listing->launches && !is_old)
                         << NOTHING_TO_LIST |
                     (unsigned)is_old << OLD_CODE;
    if (!part->shown)
        return found;
    found |= (unsigned)!listing->has_lines << NO_LINES |
             (unsigned)(costs[KM_COST_SAMPLES] < KM_FEW_SAMPLES) << FEW_SAMPLES |
             (unsigned)(!km_known(costs[KM_COST_SPILL_CODE]) && listing->known_marks)
                 << UNMARKED_SPILLS |
             (unsigned)(for_people && !listing->launches) << STATIC_COUNTS |
             (unsigned)(for_people && listing->launches && costs[KM_COST_LOCAL_CODE] > 0)
                 << STATIC_SPILLS;
    for (const struct km_source_line *line = part->lines.items;
         line < part->lines.items + part->shown; line++) {
        const struct km_file *file = line->place.file;
        found |= (unsigned)(file && !file->lines && !file->is_library) << NO_TEXT |
                 (unsigned)(file && file->changed) << CHANGED_TEXT |
                 (unsigned)!line->instructions[0]->function << OUTSIDE;
    }
    return found;
}

struct remarked {
    const unsigned *by_index;
    enum remark remark;
};

static bool applies(const struct km_result *kernel, const void *context)
{
    const struct remarked *remarked = context;
    return remarked->by_index[kernel->index] >> remarked->remark & 1;
}

/* Compiled kernels have no times, so those with the most spills come first. */
struct ranked {
    const struct km_result *kernel;
    size_t position, spills, marked;
};

static int most_pressing_first(const void *a, const void *b)
{
    const struct ranked *ours = a;
    const struct ranked *theirs = b;
    if (ours->spills != theirs->spills)
        return ours->spills > theirs->spills ? -1 : 1;
    if (ours->marked != theirs->marked)
        return ours->marked > theirs->marked ? -1 : 1;
    return ours->position < theirs->position ? -1 : 1;
}

/* NULL if no kernel has a listing. */
static struct ranked *rank(const struct km_view *view)
{
    struct ranked *ranked = km_alloc(view->count, sizeof *ranked);
    bool any = false;
    for (size_t i = 0; i < view->count; i++) {
        const struct km_result *kernel = view->groups[i].kernel;
        const struct km_listing *listing = km_listing_of(kernel->facts);
        const bool has_run = km_kernel_has_run(kernel->facts);
        ranked[i] = (struct ranked){kernel, i, has_run ? SIZE_MAX : 0};
        for (size_t j = 0; listing && !has_run && j < listing->count; j++, ranked[i].marked++)
            ranked[i].spills += listing->instructions[j].marks & KM_IS_SPILL;
        any |= listing != NULL;
    }
    qsort(ranked, view->count, sizeof *ranked, most_pressing_first);
    if (!any)
        free(ranked);
    return any ? ranked : NULL;
}

/* Collects the reasons that lead on a line with a tenth of its kernel's samples, or on the first.
 */
static void gather_stalls(const struct source_part *part, const char *reasons[KM_STALL_REASONS])
{
    const struct km_lines *lines = &part->lines;
    for (size_t i = 0; i < part->shown; i++) {
        double most;
        const char *reason = km_line_top_stall(lines, &lines->items[i], &most);
        const struct km_stall *stall = reason ? km_sampled_stall(reason) : NULL;
        if (stall && (!i || lines->items[i].costs[KM_COST_SAMPLES] >=
                                0.1 * lines->total.costs[KM_COST_SAMPLES]))
            reasons[stall - km_stalls] = reason;
    }
}

static void explain_stalls(struct document *document, const char *const reasons[KM_STALL_REASONS])
{
    bool any = false;
    for (int i = 0; i < KM_STALL_REASONS; i++) {
        const char *meaning = km_stalls[i].meaning;
        if (!reasons[i])
            continue;
        document_say(document, BLOCK_NOTE, "%s: %c%s.", reasons[i], tolower(*meaning), meaning + 1);
        any = true;
    }
    if (any)
        document_say(document, BLOCK_NOTE,
                     "A sample falls on the instruction that waits, so a slow load shows at the "
                     "line that uses its value.");
}

static void add_part(struct document *document, const struct source_tables *tables,
                     const struct source_wishes *wishes, struct source_part *part)
{
    const bool for_people = document->audience.people;
    const size_t usual = for_people ? USUAL_LINES : SIZE_MAX;
    const size_t most = wishes->most_lines ? wishes->most_lines : usual;
    part->lines = km_lines_of(part->lines.listing, wishes->innermost);
    part->shown = part->lines.count < most ? part->lines.count : most;
    part->shown += !wishes->most_lines && part->shown + 1 == part->lines.count;
    part->instructions = wishes->disassemble;
    if (wishes->disassemble)
        part->sass = wishes->disassemble(document, part->lines.listing);
    if (for_people)
        add_source_table(document, part);
    else
        add_source_data(document, tables, part);
}

bool describe_source(struct document *document, const struct km_view *view,
                     const struct source_wishes *wishes)
{
    struct ranked *ranked = rank(view);
    if (!ranked)
        return false;
    const bool for_people = document->audience.people;
    const size_t most = for_people || wishes->disassemble ? MOST_KERNELS : SIZE_MAX;
    const struct source_tables tables =
        for_people ? (struct source_tables){0} : start_source_tables(document, wishes->disassemble);
    unsigned *found = km_alloc(view->analysis->count, sizeof *found);
    const char *reasons[KM_STALL_REASONS] = {0};
    size_t listed = 0;
    for (size_t i = 0; i < view->count; i++) {
        const struct km_listing *listing = km_listing_of(ranked[i].kernel->facts);
        struct source_part part = {view->analysis, ranked[i].kernel, {listing}};
        if (listing && listing->count && listed++ >= most)
            continue;
        if (listing && listing->count)
            add_part(document, &tables, wishes, &part);
        found[part.kernel->index] = remarks_on(&part, for_people);
        gather_stalls(&part, reasons);
        km_lines_free(&part.lines);
    }
    if (for_people)
        explain_stalls(document, reasons);
    if (listed > most)
        document_record(document, LIST_CAVEATS, "more_sources", NULL, "%zu more kernel%s left out.",
                        listed - most, listed - most == 1 ? " is" : "s are");
    for (enum remark remark = 0; remark < REMARKS; remark++)
        note_kernels(document, view, applies, &(struct remarked){found, remark}, remarks[remark][0],
                     remarks[remark][1]);
    free(found);
    free(ranked);
    return true;
}
