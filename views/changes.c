#include "views/changes.h"

#include <stdlib.h>

#include "model/profile/names.h"
#include "model/unknown.h"
#include "support/sort.h"
#include "support/text.h"
#include "views/describe.h"

/*
 * In a longer table, people are shown only the rows in which something changed, and only so many
 * that a pull request's comment can hold them.
 */
enum { MOST_QUIET_ROWS = 20, USUAL_ROWS = 100 };

/* People see "64 -> 72", and the column only if some row changed. Programs get the two values. */
#define TRANSITION(title, key, spare)                                                              \
    {title, NULL, KM_UNIT_TEXT, COLUMN_IF_KNOWN, spare}, {NULL, "base_" key},                      \
    {                                                                                              \
        NULL, "new_" key                                                                           \
    }

enum transition { THREADS, REGISTERS, SHARED, OCCUPANCY, BOUND, SPILLS, STACK, TRANSITIONS };

enum { OWN_COLUMNS = 8, FIRST_TRANSITION = KERNEL_COLUMN_COUNT + OWN_COLUMNS };

static const struct column columns[] = {
    KERNEL_COLUMNS,
    {"Grid", "grid", KM_UNIT_TEXT, COLUMN_IF_VARIED, 8},
    {"Base", "base_seconds", KM_UNIT_SECONDS, COLUMN_IF_KNOWN, 2},
    {"New", "new_seconds", KM_UNIT_SECONDS, COLUMN_IF_KNOWN},
    {"Change", "time_change", KM_UNIT_CHANGE, COLUMN_IF_KNOWN},
    {"Noise", "noise", KM_UNIT_PERCENT, COLUMN_IF_KNOWN, 3},
    {NULL, "in_cycles", .flags = COLUMN_FLAG},
    {"FLOPs", "flops_change", KM_UNIT_CHANGE, COLUMN_IF_KNOWN, 5},
    {"DRAM", "dram_change", KM_UNIT_CHANGE, COLUMN_IF_KNOWN, 4},
    TRANSITION("Block", "threads", 7),
    TRANSITION("Regs", "registers", 6),
    TRANSITION("Shared", "shared", 7),
    TRANSITION("Occupancy", "occupancy", 1),
    TRANSITION("Bound", "bound", 3),
    TRANSITION("Spilled", "spill_bytes", 2),
    TRANSITION("Stack", "stack_bytes", 5),
    {NULL, "regression", .flags = COLUMN_FLAG},
    {"Verdict", "verdict", KM_UNIT_TEXT, COLUMN_PROSE},
};

static const struct km_caveat regressions[KM_REGRESSIONS] = {
    [KM_SLOWER] = {"slower", "slower"},
    [KM_NO_LONGER_LAUNCHES] = {"cannot_launch", "cannot launch"},
    [KM_LOST_ARCHITECTURE] = {"lost_architecture", "no longer built for this architecture"},
    [KM_LOST_CUBIN] = {"lost_cubin", "no longer has a cubin for this GPU"},
    [KM_LOST_BLOCK] = {"lost_block", "lost a block"},
    [KM_NEW_SPILL] = {"new_spill", "new spill"},
    [KM_NOT_LINKED] = {"unlinked", "not linked, so not final: compare the linked files"}};

struct row {
    const struct km_pair *pair;
    struct km_difference change;
    struct cell sides[2][TRANSITIONS];
    unsigned changed; /* bit `1 << transition` */
    int weight;       /* how much it matters: 0 if nothing changed */
};

static void fill_side(struct cell cells[TRANSITIONS], const struct km_result *kernel, int threads,
                      struct km_figure occupancy)
{
    const struct km_launch *launch = kernel ? &kernel->facts->launch : &km_unknown_launch;
    const struct km_code *code = kernel ? kernel->facts->code : NULL;
    cells[THREADS] = unit_cell(threads ? threads : km_volume(launch->block), KM_UNIT_COUNT);
    cells[REGISTERS] = unit_cell(count_cell(launch->registers).value, KM_UNIT_COUNT);
    cells[SHARED] = unit_cell(km_launch_shared(launch), KM_UNIT_CAPACITY);
    occupancy = threads || !kernel ? occupancy : kernel->theoretical;
    cells[OCCUPANCY] = unit_cell(kernel ? occupancy.value : NAN, KM_UNIT_PERCENT);
    cells[BOUND] =
        text_cell(kernel && kernel->roofline ? km_bound_name(kernel->roofline->bound) : NULL);
    cells[SPILLS] =
        unit_cell(count_cell(code ? code->spill_bytes : KM_UNKNOWN).value, KM_UNIT_CAPACITY);
    cells[STACK] =
        unit_cell(count_cell(code ? code->stack_bytes : KM_UNKNOWN).value, KM_UNIT_CAPACITY);
}

static bool same_cell(struct cell a, struct cell b)
{
    return a.text == b.text && (a.value == b.value || (!km_known(a.value) && !km_known(b.value)));
}

static bool is_renamed(const struct km_pair *pair)
{
    return pair->base && pair->new &&
           !km_same_base_name(pair->base->facts->name, pair->new->facts->name);
}

static struct row row_of(const struct km_pair *pair, const struct km_view *base,
                         const struct km_view *new, double threshold)
{
    struct row row = {
        pair, km_difference_of(pair, base->analysis->profile, new->analysis->profile, threshold)};
    const bool both = pair->base && pair->new;
    fill_side(row.sides[0], pair->base, row.change.scan.threads, row.change.scan.base);
    fill_side(row.sides[1], pair->new, row.change.scan.threads, row.change.scan.new);
    for (int i = 0; both && i < TRANSITIONS; i++)
        row.changed |= (unsigned)!same_cell(row.sides[0][i], row.sides[1][i]) << i;
    if (row.change.regressions)
        row.weight = 3;
    else if (row.changed || is_renamed(pair) || fabs(row.change.ratio - 1) > threshold)
        row.weight = 2;
    else
        row.weight = !both;
    return row;
}

static const char *side_text(struct document *document, struct cell cell)
{
    if (cell.text || !km_known(cell.value))
        return cell.text;
    return document_text(document, "%s", km_show(cell.value, cell.unit).text);
}

/* A figure that did not change is shown once, so that a dash only ever means unknown. */
static struct cell transition(struct document *document, const struct row *row, int index)
{
    const char *before = side_text(document, row->sides[0][index]);
    const char *after = side_text(document, row->sides[1][index]);
    if (!(row->changed & 1U << index))
        return text_cell(after ? after : before);
    return text_cell(document_text(document, "%s -> %s", before ? before : "unknown",
                                   after ? after : "unknown"));
}

static const char *time_verdict(const struct km_difference *change, double threshold)
{
    const bool slower = change->ratio > 1;
    if (!km_known(change->ratio))
        return NULL;
    if (km_difference_is_real(change, threshold))
        return slower ? "slower" : "faster";
    if (!km_known(change->noise))
        return "within the threshold";
    if (!km_difference_is_real(change, 0))
        return fabs(change->ratio - 1) > threshold ? "too noisy to tell" : "within noise";
    return slower ? "slower, within the threshold" : "faster, within the threshold";
}

static const char *where_it_loses(struct document *document, const struct km_block_scan *scan)
{
    if (scan->sizes <= 1)
        return "";
    if (scan->losing == scan->sizes)
        return " at every block size";
    if (scan->losing == 1)
        return document_text(document, " at %d threads", scan->least_losing);
    return document_text(document, " at %d of %d block sizes, from %d to %d threads", scan->losing,
                         scan->sizes, scan->least_losing, scan->most_losing);
}

static const char *verdict_of(struct document *document, const struct row *row, double threshold)
{
    const struct km_pair *pair = row->pair;
    const char *text = time_verdict(&row->change, threshold);
    for (enum km_regression kind = KM_SLOWER + 1; kind < KM_REGRESSIONS; kind++)
        if (row->change.regressions & 1U << kind)
            text = document_join(document, text, "; ",
                                 document_text(document, "%s%s", regressions[kind].text,
                                               kind == KM_LOST_BLOCK
                                                   ? where_it_loses(document, &row->change.scan)
                                                   : ""));
    if (is_renamed(pair))
        text = document_join(document, text, "; ",
                             document_text(document, "was %s", pair->base->label));
    if (text)
        return text;
    if (!pair->base || !pair->new)
        return pair->new ? "added" : "gone";
    return pair->base->has_occupancy && pair->new->has_occupancy ? "no regression"
                                                                 : "cannot be compared";
}

/* New over base, less one. */
static struct cell work_change(const struct km_pair *pair, bool flops)
{
    if (!pair->base || !pair->new || !pair->base->roofline || !pair->new->roofline)
        return number_cell(NAN);
    const struct km_work *base = &pair->base->roofline->work;
    const struct km_work *new = &pair->new->roofline->work;
    struct km_figure change = flops ? km_over(new->all_flops, base->all_flops)
                                    : km_over(new->bytes[KM_DRAM], base->bytes[KM_DRAM]);
    change.value -= 1;
    return figure_cell(change);
}

static void add_row(struct document *document, struct table *table, const struct km_view *view,
                    const struct row *row, double threshold)
{
    const struct km_difference *change = &row->change;
    const struct km_result *kernel = row->pair->new ? row->pair->new : row->pair->base;
    struct cell cells[KM_COUNT(columns) - KERNEL_COLUMN_COUNT] = {
        text_cell(describe_dimensions(document, kernel->facts->launch.grid)),
        number_cell(change->base_seconds),
        number_cell(change->new_seconds),
        marked(number_cell(change->ratio - 1), change->in_cycles ? MARK_CYCLES : MARK_NONE),
        number_cell(change->noise - 1),
        number_cell(change->in_cycles),
        work_change(row->pair, true),
        work_change(row->pair, false)};
    struct cell *next = cells + OWN_COLUMNS;
    for (int i = 0; i < TRANSITIONS; i++) {
        *next++ = document->audience.people ? transition(document, row, i) : text_cell(NULL);
        *next++ = row->sides[0][i];
        *next++ = row->sides[1][i];
    }
    *next++ = number_cell(change->regressions != 0);
    *next = marked(text_cell(verdict_of(document, row, threshold)),
                   change->regressions ? MARK_BAD : MARK_NONE);
    add_kernel_row(table, view->analysis, kernel, cells);
    if (!row->pair->new) /* an index is one of the new side's */
        table->cells[(table->row_count - 1) * table->column_count + KERNEL_INDEX_COLUMN].value =
            NAN;
    for (enum km_regression kind = 0; !document->audience.people && kind < KM_REGRESSIONS; kind++)
        if (change->regressions & 1U << kind)
            document_record(document, LIST_VERDICTS, regressions[kind].code, row->pair->new,
                            "%s: %s", kernel->label, regressions[kind].text);
}

static int weightiest_first(const void *a, const void *b)
{
    const struct row *ours = a;
    const struct row *theirs = b;
    if (ours->weight != theirs->weight)
        return theirs->weight - ours->weight;
    return KM_ORDER(ours->pair, theirs->pair);
}

static void add_table(struct document *document, const struct km_view *const views[2],
                      struct row *rows, size_t count, double threshold)
{
    const bool people = document->audience.people;
    size_t changed = 0;
    for (size_t i = 0; i < count; i++)
        changed += rows[i].weight > 0;
    if (people || document->audience.top)
        qsort(rows, count, sizeof *rows, weightiest_first);
    const size_t listed = people && count > MOST_QUIET_ROWS ? changed : count;
    size_t shown = people ? USUAL_ROWS : SIZE_MAX;
    shown = document->audience.top ? document->audience.top : shown;
    shown = shown < listed ? shown : listed;

    struct column *own = km_arena_copy(&document->arena, columns, KM_COUNT(columns), sizeof *own);
    struct table *table = document_table(document, "changes", own, KM_COUNT(columns));
    own->title = views[1]->of_operators ? "Operator" : "Kernel";
    unsigned wanted = 1U << OCCUPANCY | 1U << BOUND;
    for (const struct row *row = rows; row < rows + shown; row++) {
        add_row(document, table, views[row->pair->new != NULL], row, threshold);
        wanted |= row->changed | (unsigned)(row->change.scan.sizes > 0) << THREADS;
    }
    for (int i = 0; i < TRANSITIONS; i++)
        if (!(wanted & 1U << i))
            own[FIRST_TRANSITION + 3 * i].title = NULL;
    if (shown < listed)
        document_record(document, LIST_NONE, "more_changes", NULL, "%zu more rows are left out.",
                        listed - shown);
    if (listed < count)
        document_say(
            document, BLOCK_NOTE,
            "%zu with no change past the threshold are left out; CSV and JSON have them all.",
            count - listed);
}

static void say_caveats(struct document *document, const struct row *rows, size_t count)
{
    bool noise_unknown = false;
    bool scanned = false;
    const char *incomparable = NULL;
    for (const struct row *row = rows; row < rows + count; row++) {
        noise_unknown |= km_known(row->change.ratio) && !km_known(row->change.noise);
        scanned |= row->change.scan.sizes > 1;
        incomparable = row->change.incomparable ? row->change.incomparable : incomparable;
    }
    if (scanned)
        document_record(document, LIST_CAVEATS, "every_block_size", NULL,
                        "The block size is unknown, so each kernel is compared at every size that "
                        "it could have. If some sizes lose a block, the row shows one of those.");
    if (noise_unknown)
        document_record(
            document, LIST_CAVEATS, "noise_unknown", NULL,
            "If a side has only one launch, or the sides have different mixes of launches, kmodel "
            "cannot tell a change from noise, and the threshold alone decides.");
    if (incomparable)
        document_record(document, LIST_CAVEATS, "times_incomparable", NULL,
                        "Times are shown but do not count as regressions: %s.", incomparable);
}

struct change_counts add_changes(struct document *document, const struct km_view *base,
                                 const struct km_view *new, const struct km_pair *pairs,
                                 size_t pair_count, double threshold)
{
    struct row *rows = km_alloc(pair_count, sizeof *rows);
    struct change_counts counts = {0};
    bool timed = false;
    for (size_t i = 0; i < pair_count; i++) {
        const struct km_pair *pair = &pairs[i];
        rows[i] = row_of(pair, base, new, threshold);
        timed |= km_known(rows[i].change.ratio);
        counts.compared +=
            km_known(rows[i].change.ratio) || rows[i].change.regressions ||
            (pair->base && pair->new && pair->base->has_occupancy && pair->new->has_occupancy);
        counts.added += !pair->base;
        counts.gone += !pair->new && !pair->lost_architecture;
        counts.regressions += rows[i].change.regressions != 0;
    }
    if (counts.regressions)
        document_say(document, BLOCK_HEADING, "%zu regression%s", counts.regressions,
                     km_plural((double)counts.regressions));
    else if (counts.compared)
        document_say(document, BLOCK_HEADING, "No regressions");
    add_table(document, (const struct km_view *[]){base, new}, rows, pair_count, threshold);
    say_caveats(document, rows, pair_count);
    free(rows);
    if (base->seconds > 0 && new->seconds > 0)
        document_record(document, LIST_VERDICTS, "total_time", NULL,
                        "All kernels together: %s -> %s (%s).", KM_SECONDS(base->seconds),
                        KM_SECONDS(new->seconds),
                        km_show(new->seconds / base->seconds - 1, KM_UNIT_CHANGE).text);
    document_record(
        document, LIST_VERDICTS, counts.regressions ? "regressions" : "no_regressions", NULL,
        "%zu compared, %zu added, %zu gone: %zu regression%s%s.", counts.compared, counts.added,
        counts.gone, counts.regressions, km_plural((double)counts.regressions),
        timed ? document_text(document, ", at a threshold of %s", KM_PERCENT(threshold)) : "");
    return counts;
}
