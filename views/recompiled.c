#include "views/recompiled.h"

#include <string.h>

#include "support/text.h"
#include "views/describe.h"

static const struct column columns[] = {KERNEL_COLUMNS,
                                        {"Block", "block", KM_UNIT_TEXT, COLUMN_IF_VARIED},
                                        {"Cap", NULL, KM_UNIT_COUNT},
                                        {NULL, "cap", KM_UNIT_COUNT},
                                        {NULL, "compiles", KM_UNIT_COUNT, COLUMN_FLAG},
                                        {"Registers", "registers", KM_UNIT_COUNT},
                                        {"Spills", "spill_bytes", KM_UNIT_CAPACITY},
                                        {"Blocks/SM", "blocks_per_sm", KM_UNIT_COUNT},
                                        {"Occupancy", "occupancy", KM_UNIT_PERCENT},
                                        {NULL, "free", KM_UNIT_COUNT, COLUMN_FLAG},
                                        {NULL, "error"},
                                        {"Result", NULL, KM_UNIT_TEXT, COLUMN_IF_KNOWN}};

static const char *outcome_of(const struct km_build *build, bool gains, bool is_free)
{
    if (build->complaint)
        return "does not compile";
    if (!build->cap)
        return "";
    if (!gains)
        return "gains nothing";
    return is_free ? "free" : "spills";
}

static void add_rows(struct document *document, struct table *table, const struct km_view *view,
                     const struct km_trials *trials, const struct km_trial *trial)
{
    const struct km_result *kernel = trial->kernel;
    const struct km_build *plain = &trials->builds[trial->first];
    const size_t count = plain->complaint ? 1 : trial->count; /* then no cap is to blame */
    for (const struct km_build *build = plain; build < plain + count; build++) {
        const struct km_occupancy occupancy = km_build_occupancy(trial, build);
        const bool gains = build->cap && occupancy.blocks_per_sm > trial->blocks_per_sm;
        const bool is_free = gains && build->code.spill_bytes <= plain->code.spill_bytes;
        const bool known = !build->complaint && kernel->has_occupancy;
        const char *error =
            build->complaint ? document_text(document, "%s", build->complaint) : NULL;
        add_kernel_row(table, view->analysis, kernel,
                       (struct cell[]){
                           text_cell(describe_dimensions(document, trial->launch.block)),
                           build->cap ? count_cell(build->cap) : text_cell("none"),
                           count_cell(build->cap ? build->cap : KM_UNKNOWN),
                           count_cell(!error),
                           count_cell(error ? KM_UNKNOWN : build->launch.registers),
                           count_cell(error ? KM_UNKNOWN : build->code.spill_bytes),
                           count_cell(known ? occupancy.blocks_per_sm : KM_UNKNOWN),
                           number_cell(known ? occupancy.theoretical : NAN),
                           count_cell(is_free),
                           text_cell(error),
                           marked(text_cell(outcome_of(build, gains, is_free)),
                                  is_free ? MARK_GOOD : MARK_NONE),
                       });
    }
}

/* __launch_bounds__ overrules -maxrregcount, and nvcc refuses it beside __maxnreg__. */
static const char *how_to_set(struct document *document, const struct km_kernel *kernel, int cap)
{
    if (kernel->code->triton)
        return document_text(document, "launch it with maxnreg=%d", cap);
    if (km_kernel_bound(kernel))
        return document_text(document, "replace its __launch_bounds__ with __maxnreg__(%d)", cap);
    return document_text(document, "declare it with __maxnreg__(%d)", cap);
}

static void advise(struct document *document, const struct km_view *view,
                   const struct km_trials *trials, const struct km_trial *trial)
{
    const struct km_result *kernel = trial->kernel;
    const struct km_build *plain = &trials->builds[trial->first];
    const struct km_build *free_build = km_free_build(trials, trial);
    const struct km_build *best = free_build ? free_build : km_cheapest_build(trials, trial);
    const char *name = describe_kernel(document, view->analysis, kernel);
    if (trial->usual_block || km_query_launches(&view->analysis->query) > 1)
        name = document_text(document, "%s in blocks of %s threads", name,
                             describe_dimensions(document, trial->launch.block));
    const int now = trial->blocks_per_sm;
    const int then = best ? km_build_occupancy(trial, best).blocks_per_sm : 0;
    struct block *said;
    if (free_build)
        said = document_record(document, LIST_ADVICE, "free_cap", kernel,
                               "%s: a cap of %d is free. An SM then holds %d block%s instead of "
                               "%d, with no %sspills. To set it, %s.",
                               name, best->cap, then, km_plural(then), now,
                               plain->code.spill_bytes ? "more " : "",
                               how_to_set(document, kernel->facts, best->cap));
    else if (best)
        said = document_record(document, LIST_ADVICE, "costly_cap", kernel,
                               "%s: no cap is free. The cheapest is %d, which gives %d block%s "
                               "instead of %d and adds %d bytes of spills. To try it, %s.",
                               name, best->cap, then, km_plural(then), now,
                               best->code.spill_bytes - plain->code.spill_bytes,
                               how_to_set(document, kernel->facts, best->cap));
    else
        said = document_record(document, LIST_ADVICE, "no_cap", kernel,
                               "%s: ptxas cannot meet any cap that would gain a block.", name);
    said->kind = BLOCK_LINE;
}

/* Caveats */

static const struct km_trial *trial_of(const struct km_result *kernel,
                                       const struct km_trials *trials)
{
    for (size_t i = 0; i < trials->count; i++)
        if (trials->items[i].kernel == kernel)
            return &trials->items[i];
    return NULL;
}

static bool lacks_ptx(const struct km_result *kernel, const void *trials)
{
    (void)trials;
    return !km_result_ptx(kernel);
}

static bool needs_no_cap(const struct km_result *kernel, const void *trials)
{
    const struct km_trial *trial = trial_of(kernel, trials);
    return trial && trial->count == 1 && kernel->has_occupancy;
}

static bool has_usual_block(const struct km_result *kernel, const void *trials)
{
    const struct km_trial *trial = trial_of(kernel, trials);
    return trial && trial->usual_block;
}

struct refusal {
    const struct km_trials *trials;
    const char *complaint;
};

static bool is_refused(const struct km_result *kernel, const void *context)
{
    const struct refusal *refusal = context;
    const struct km_trial *trial = trial_of(kernel, refusal->trials);
    return trial &&
           km_text_equal(refusal->trials->builds[trial->first].complaint, refusal->complaint);
}

/* One note for each of ptxas's reasons. */
static void note_refusals(struct document *document, const struct km_view *view,
                          const struct km_trials *trials)
{
    struct km_index said = {0};
    for (size_t i = 0; i < trials->count; i++) {
        const char *complaint = trials->builds[trials->items[i].first].complaint;
        const size_t count = said.count;
        if (complaint && km_index_add(&said, complaint, strlen(complaint)) == count)
            note_kernels(document, view, is_refused, &(struct refusal){trials, complaint},
                         "ptx_refused",
                         document_text(document, "this ptxas refuses the PTX (%s).", complaint));
    }
    km_index_free(&said);
}

static bool tried_caps(const struct km_trials *trials, const struct km_trial *trial)
{
    return trial->count > 1 && !trials->builds[trial->first].complaint;
}

static bool differs(const struct km_result *kernel, const void *context)
{
    const struct km_trials *trials = context;
    const struct km_trial *trial = trial_of(kernel, trials);
    const struct km_build *plain = trial ? &trials->builds[trial->first] : NULL;
    return plain && !plain->complaint && plain->launch.registers != kernel->facts->launch.registers;
}

void describe_trials(struct document *document, const struct km_view *view,
                     const struct km_trials *trials)
{
    const bool for_people = document->audience.people;
    bool any = false;
    for (size_t i = 0; i < trials->count; i++)
        any |= tried_caps(trials, &trials->items[i]);
    struct table *table = NULL;
    if (!for_people || any)
        table = document->data = document_part(document, NULL, "At each register cap", "recompiled",
                                               columns, KM_COUNT(columns));
    for (const struct km_trial *trial = trials->items; trial < trials->items + trials->count;
         trial++)
        if (!for_people || tried_caps(trials, trial))
            add_rows(document, table, view, trials, trial);
    for (size_t i = 0; i < trials->count; i++)
        if (tried_caps(trials, &trials->items[i]))
            advise(document, view, trials, &trials->items[i]);
    note_refusals(document, view, trials);
    note_kernels(
        document, view, has_usual_block, trials, "usual_block",
        "which caps gain a block depends on the block size, so these are for 256 threads.");
    note_kernels(document, view, needs_no_cap, trials, "needs_no_cap",
                 "fewer registers would gain no block, so no cap was tried.");
    note_kernels(document, view, lacks_ptx, trials, "no_ptx", "there is no PTX to compile again.");
    note_kernels(document, view, differs, trials, "other_ptxas",
                 "without a cap, this ptxas uses another number of registers than the binary has. "
                 "Put the ptxas of your build first on the PATH.");
    if (any)
        document_record(document, LIST_CAVEATS, "caps_untimed", NULL,
                        "Spills are the bytes of the stores and loads in the code, however often "
                        "they run. More blocks are not always faster, so time the cap that you "
                        "choose.");
}

void say_first_refusals(struct document *document, const struct km_trials *first)
{
    for (const struct km_build *build = first->builds; build < first->builds + first->build_count;
         build++)
        if (build->complaint &&
            (build == first->builds || !km_text_equal(build->complaint, build[-1].complaint)))
            document_record(document, LIST_CAVEATS, "ptx_refused", NULL,
                            "ptxas cannot compile %s for sm_%d (%s).",
                            first->items[build - first->builds].kernel->label, build->architecture,
                            build->complaint)
                ->kind = BLOCK_ASIDE;
}
