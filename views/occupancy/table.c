#include "views/occupancy/table.h"

#include <string.h>

#include "analysis/launches/gate.h"
#include "analysis/launches/traits.h"
#include "model/occupancy/advice.h"
#include "support/text.h"
#include "views/describe.h"
#include "views/occupancy/notes.h"

enum { KERNEL_GPU_COLUMN = 4, FROM_COLUMN = KERNEL_COLUMN_COUNT - 1, CODE_COLUMN };

static const struct column columns[] = {
    KERNEL_COLUMNS,
    {"Code", "architecture", KM_UNIT_TEXT, 0, 3},
    {"Grid", "grid", KM_UNIT_TEXT, COLUMN_IF_KNOWN, 6},
    {"Block", "block", KM_UNIT_TEXT},
    {"Regs", "registers", KM_UNIT_COUNT},
    {"Shared", NULL, KM_UNIT_CAPACITY},
    {NULL, "static_shared"},
    {NULL, "dynamic_shared"},
    {"Stack", "stack_bytes", KM_UNIT_CAPACITY, COLUMN_IF_VARIED, 7},
    {"Spills", "spill_bytes", KM_UNIT_CAPACITY, COLUMN_IF_VARIED, 4},
    {NULL, "barriers"},
    {NULL, "launch_bound"},
    {"Cluster", "cluster", KM_UNIT_TEXT, COLUMN_IF_KNOWN, 6},
    {"Blocks/SM", "blocks_per_sm", KM_UNIT_COUNT, 0, 2},
    {"Warps/SM", "warps_per_sm", KM_UNIT_COUNT, 0, 9},
    {"Occupancy", "theoretical", KM_UNIT_PERCENT},
    {"Waves", "waves", KM_UNIT_NUMBER, COLUMN_IF_KNOWN, 8},
    {"Expected", "expected", KM_UNIT_PERCENT, COLUMN_IF_KNOWN, 4},
    {"Achieved", "achieved", KM_UNIT_PERCENT, COLUMN_IF_KNOWN, 1},
    {"Clusters", "clusters", KM_UNIT_COUNT, COLUMN_IF_KNOWN, 3},
    {"Limited by", NULL, KM_UNIT_TEXT},
    {NULL, "limiters"},
    {"One more block at", NULL, KM_UNIT_TEXT, COLUMN_IF_KNOWN, 5},
    {NULL, "registers_for_more"},
    {NULL, "shared_for_more"},
    {NULL, "most_registers"},
    {NULL, "most_shared"},
    {NULL, "best_block"},
    {"Most regs", "wanted_registers", KM_UNIT_COUNT, COLUMN_IF_KNOWN},
    {"Most dynamic", "wanted_dynamic_shared", KM_UNIT_CAPACITY, COLUMN_IF_KNOWN},
    {"Notes", "notes", KM_UNIT_TEXT, COLUMN_IF_KNOWN},
    {NULL, "tmem_columns"},
};

/* What the rows of a table share. */
struct rows {
    struct document *document;
    const struct km_analysis *analysis;
    const struct launch_wishes *wishes;
    struct table *table;
    const char *limiters[2][1 << KM_RESOURCES]; /* for programs and for people, once needed */
};

/* Shorter than in a sentence, so that the column need never be cut. */
static const char *brief_limiters(struct document *document, unsigned limiters)
{
    static const char *const words[KM_RESOURCES] = {"warps",  "blocks",   "regs",
                                                    "shared", "barriers", "tmem"};
    const char *text = NULL;
    for (enum km_resource resource = 0; resource < KM_RESOURCES; resource++)
        if (limiters & 1U << resource)
            text = document_join(document, text, ", ", words[resource]);
    return text;
}

static struct cell limiters_cell(struct rows *rows, unsigned limiters, bool for_people)
{
    struct document *document = rows->document;
    const char **text = &rows->limiters[for_people][limiters];
    if (!*text)
        *text = for_people ? brief_limiters(document, limiters)
                           : describe_limiters(document, limiters, false);
    return text_cell(*text);
}

static const char *one_more_at(struct document *document, const struct km_advice *advice)
{
    const int registers = advice->registers_for_more;
    const struct km_shown shared = km_show(advice->shared_for_more, KM_UNIT_CAPACITY);
    if (advice->shared_for_more == KM_UNKNOWN)
        return registers == KM_UNKNOWN ? NULL : document_text(document, "%d regs", registers);
    return registers == KM_UNKNOWN ? document_text(document, "%s", shared.text)
                                   : document_text(document, "%d regs, %s", registers, shared.text);
}

static void add_row(struct rows *rows, const struct km_result *kernel)
{
    struct document *document = rows->document;
    const struct km_device *device = kernel->gpu;
    const struct km_launch *launch = &kernel->facts->launch;
    const struct km_code *code = kernel->facts->code ? kernel->facts->code : &km_unknown_code;
    const struct km_occupancy *occupancy = &kernel->occupancy;
    const double unless_known = kernel->has_occupancy ? 0 : NAN;
    struct km_advice advice = {{0},        KM_UNKNOWN, NAN,       KM_UNKNOWN,
                               KM_UNKNOWN, KM_UNKNOWN, KM_UNKNOWN};
    const bool advised = occupancy->warps_per_block && km_advise(kernel, &device->limits, &advice);
    const int wanted = rows->wishes->blocks_per_sm;
    struct km_block bare = advice.block;
    bare.registers = bare.shared_bytes = 0;
    const bool reachable = advised && wanted && km_blocks_per_sm(&device->limits, &bare) >= wanted;
    const bool below = km_gate_of(kernel, rows->wishes->least) == KM_GATE_BELOW;
    const bool fails = km_cannot_launch(kernel) || below;
    const char *words = note_words(document, kernel);
    if (below && !km_cannot_launch(kernel))
        words = words ? document_text(document, "below gate, %s", words) : "below gate";
    add_kernel_row(
        rows->table, rows->analysis, kernel,
        (struct cell[KM_COUNT(columns) - KERNEL_COLUMN_COUNT]){
            text_cell(describe_code(document, code)),
            text_cell(describe_dimensions(document, launch->grid)),
            text_cell(describe_dimensions(document, launch->block)),
            count_cell(launch->registers),
            number_cell(km_launch_shared(launch)),
            count_cell(launch->static_shared),
            count_cell(launch->dynamic_shared),
            count_cell(code->stack_bytes),
            count_cell(code->spill_bytes),
            count_cell(launch->barriers),
            count_cell(code->max_threads ? code->max_threads : KM_UNKNOWN),
            text_cell(describe_dimensions(document, launch->cluster)),
            number_cell(occupancy->blocks_per_sm + unless_known),
            number_cell(occupancy->warps_per_sm + unless_known),
            marked(figure_cell(kernel->theoretical), fails ? MARK_BAD : MARK_NONE),
            number_cell(km_waves_of(kernel, device).waves),
            number_cell(kernel->expected_occupancy),
            number_cell(km_kernel_achieved(kernel)),
            count_cell(kernel->clusters),
            limiters_cell(rows, occupancy->limiters, true),
            limiters_cell(rows, occupancy->limiters, false),
            text_cell(one_more_at(document, &advice)),
            count_cell(advice.registers_for_more),
            count_cell(advice.shared_for_more),
            count_cell(advice.most_registers),
            count_cell(advice.most_shared),
            count_cell(advice.best_threads),
            count_cell(reachable ? km_most_registers(&device->limits, &advice.block, wanted)
                                 : KM_UNKNOWN),
            count_cell(reachable ? km_most_shared_bytes(&device->limits, &advice.block, wanted) -
                                       launch->static_shared
                                 : KM_UNKNOWN),
            text_cell(words),
            count_cell(launch->tmem_columns),
        });
}

/* Triton's files have one name in many folders, so a file's place says more than its name. */
static void show_place(struct table *table, const struct km_source *source)
{
    const char *folder = km_source_folder(source);
    if (!folder || !km_text_starts(source->name, folder))
        return;
    const char *place = source->name + strlen(folder);
    table->cells[(table->row_count - 1) * table->column_count + FROM_COLUMN] =
        text_cell(place + strspn(place, "/"));
}

struct table *add_launch_table(struct document *document, const struct km_view *view, size_t count,
                               const struct launch_wishes *wishes)
{
    struct column *own =
        km_arena_copy(&document->arena, columns, KM_COUNT(columns), sizeof *columns);
    struct rows rows = {document, view->analysis, wishes,
                        document_table(document, NULL, own, KM_COUNT(columns))};
    bool code_tells = false; /* more than the GPU does */
    for (size_t i = 0; i < count; i++) {
        const struct km_result *kernel = view->groups[i].kernel;
        const struct km_code *code = kernel->facts->code;
        add_row(&rows, kernel);
        if (!code || !code->variant || view->analysis->names_recur)
            show_place(rows.table, &view->analysis->profile->sources[kernel->facts->source]);
        code_tells |= code && code->architecture &&
                      (code->suffix || code->architecture != kernel->gpu->compute_capability);
    }
    for (size_t i = 0; count && i < view->count; i++) /* the rows shown may all be of one GPU */
        if (view->groups[i].kernel->gpu != view->groups[0].kernel->gpu)
            own[KERNEL_GPU_COLUMN].flags = 0;
    if (!code_tells)
        own[CODE_COLUMN].title = NULL;
    /* A typed launch has no name to show. */
    if (count && !view->groups[0].kernel->facts->mangled &&
        !view->groups[0].kernel->facts->launches)
        own[0].flags |= COLUMN_IF_VARIED;
    return rows.table;
}
