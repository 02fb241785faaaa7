#include "views/changes.h"

#include <string.h>

#include "analysis/launches/traits.h"
#include "model/profile/names.h"
#include "views/describe.h"

/* In a longer table, people are shown only the rows in which something changed. */
enum { MOST_QUIET_ROWS = 20 };

/* People see "64 -> 72"; programs get the two values. */
#define TRANSITION(title, key, flags, spare)                                                       \
    {title, NULL, KM_UNIT_TEXT, flags, spare}, {NULL, "base_" key},                                \
    {                                                                                              \
        NULL, "new_" key                                                                           \
    }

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
    TRANSITION("Block", "threads", COLUMN_IF_KNOWN, 7),
    TRANSITION("Regs", "registers", COLUMN_IF_KNOWN, 6),
    TRANSITION("Shared", "shared", COLUMN_IF_KNOWN, 7),
    TRANSITION("Occupancy", "occupancy", COLUMN_IF_KNOWN, 1),
    TRANSITION("Bound", "bound", COLUMN_IF_KNOWN, 3),
    {NULL, "regression", .flags = COLUMN_FLAG},
    {"Verdict", "verdict", KM_UNIT_TEXT, COLUMN_PROSE},
};

struct comparison {
    struct document *document;
    const struct km_analysis *base, *new;
    double threshold;
    bool only_changed;
    struct change_counts counts;
    size_t hidden;
    bool timed, noise_unknown;
    const char *incomparable;
};

/* What a row shows of one side. */
struct figures {
    double flops, bytes;
    struct cell threads, registers, shared, occupancy, bound;
};

static struct figures figures_of(const struct km_result *kernel)
{
    const struct km_launch *launch = kernel ? &kernel->facts->launch : &km_unknown_launch;
    const struct km_roofline *roofline = kernel ? kernel->roofline : NULL;
    return (struct figures){
        roofline ? roofline->work.all_flops.value : NAN,
        roofline ? roofline->work.bytes[KM_DRAM].value : NAN,
        unit_cell(km_volume(launch->block), KM_UNIT_COUNT),
        unit_cell(count_cell(launch->registers).value, KM_UNIT_COUNT),
        unit_cell(km_launch_shared(launch), KM_UNIT_CAPACITY),
        unit_cell(kernel && kernel->has_occupancy ? kernel->occupancy.theoretical : NAN,
                  KM_UNIT_PERCENT),
        text_cell(roofline ? km_bound_name(roofline->bound) : NULL),
    };
}

/* Empty where neither is known, or where both are the same and the figure is not `always` shown. */
static struct cell transition(struct document *document, struct cell base, struct cell new,
                              bool always, bool *changed)
{
    const struct km_shown numbers[] = {km_show(base.value, base.unit),
                                       km_show(new.value, new.unit)};
    const char *before = base.text ? base.text : numbers[0].text;
    const char *after = new.text ? new.text : numbers[1].text;
    if (strcmp(before, after) == 0)
        return text_cell(always && strcmp(before, "-") != 0 ? document_text(document, "%s", before)
                                                            : NULL);
    *changed = true;
    return text_cell(document_text(document, "%s -> %s", before, after));
}

static const char *time_verdict(const struct km_difference *change, double threshold)
{
    const bool slower = change->ratio > 1;
    if (isnan(change->ratio))
        return NULL;
    if (km_difference_is_real(change, threshold))
        return slower ? "slower" : "faster";
    if (isnan(change->noise))
        return "within the threshold";
    if (!km_difference_is_real(change, 0))
        return fabs(change->ratio - 1) > threshold ? "too noisy to tell" : "within noise";
    return slower ? "slower, within the threshold" : "faster, within the threshold";
}

static const char *verdict_of(const struct comparison *comparison, const struct km_pair *pair,
                              const struct km_difference *change)
{
    if (!pair->base || !pair->new)
        return pair->new ? "added" : "gone";
    const char *loss = km_cannot_launch(pair->new) ? "cannot launch" : "lost a block";
    const bool renamed = !km_same_base_name(pair->base->facts->name, pair->new->facts->name);
    const char *parts[] = {
        time_verdict(change, comparison->threshold), change->lost_block ? loss : NULL,
        change->new_spill ? "new spill" : NULL,
        renamed ? document_text(comparison->document, "was %s", pair->base->label) : NULL};
    const char *text = NULL;
    for (size_t i = 0; i < KM_COUNT(parts); i++)
        if (parts[i])
            text = document_join(comparison->document, text, "; ", parts[i]);
    if (text)
        return text;
    return pair->base->has_occupancy && pair->new->has_occupancy ? "no regression"
                                                                 : "cannot be compared";
}

/* Returns whether it is a regression. */
static bool tally(struct comparison *comparison, const struct km_pair *pair,
                  const struct km_difference *change)
{
    const bool slower = !change->incomparable && change->ratio > 1 &&
                        km_difference_is_real(change, comparison->threshold);
    const bool regression = slower || change->lost_block || change->new_spill;
    const bool timed = !isnan(change->ratio);
    comparison->counts.compared +=
        timed || (pair->base && pair->new && pair->base->has_occupancy && pair->new->has_occupancy);
    comparison->counts.added += !pair->base;
    comparison->counts.gone += !pair->new;
    comparison->counts.regressions += regression;
    comparison->timed |= timed;
    comparison->noise_unknown |= timed && isnan(change->noise);
    if (change->incomparable)
        comparison->incomparable = change->incomparable;
    return regression;
}

static void add_pair(struct comparison *comparison, struct table *table, const struct km_pair *pair)
{
    struct document *d = comparison->document;
    const struct km_difference change =
        km_difference_of(pair, comparison->base->profile, comparison->new->profile);
    const struct figures base = figures_of(pair->base);
    const struct figures new = figures_of(pair->new);
    const struct km_result *kernel = pair->new ? pair->new : pair->base;
    const bool regression = tally(comparison, pair, &change);
    bool changed =
        regression || !pair->base || !pair->new || fabs(change.ratio - 1) > comparison->threshold;
    const struct cell threads = transition(d, base.threads, new.threads, false, &changed);
    const struct cell registers = transition(d, base.registers, new.registers, false, &changed);
    const struct cell shared = transition(d, base.shared, new.shared, false, &changed);
    const struct cell occupancy = transition(d, base.occupancy, new.occupancy, true, &changed);
    const struct cell bound = transition(d, base.bound, new.bound, true, &changed);
    if (comparison->only_changed && !changed) {
        comparison->hidden++;
        return;
    }
    add_kernel_row(
        table, pair->new ? comparison->new : comparison->base, kernel,
        (struct cell[KM_COUNT(columns) - KERNEL_COLUMN_COUNT]){
            text_cell(describe_dimensions(d, kernel->facts->launch.grid)),
            number_cell(change.base_seconds),
            number_cell(change.new_seconds),
            marked(number_cell(change.ratio - 1), change.in_cycles ? MARK_CYCLES : MARK_NONE),
            number_cell(change.noise - 1),
            number_cell(change.in_cycles),
            number_cell(new.flops / base.flops - 1),
            number_cell(new.bytes / base.bytes - 1),
            threads,
            base.threads,
            new.threads,
            registers,
            base.registers,
            new.registers,
            shared,
            base.shared,
            new.shared,
            occupancy,
            base.occupancy,
            new.occupancy,
            bound,
            base.bound,
            new.bound,
            number_cell(regression),
            text_cell(verdict_of(comparison, pair, &change)),
        });
}

static void conclude(const struct comparison *comparison, double base_seconds, double new_seconds)
{
    struct document *document = comparison->document;
    const struct change_counts *counts = &comparison->counts;
    if (comparison->hidden)
        document_say(
            document, BLOCK_NOTE,
            "%zu with no change past the threshold are left out; CSV and JSON have them all.",
            comparison->hidden);
    if (comparison->noise_unknown)
        document_say(document, BLOCK_NOTE,
                     "Where a side has one launch, or another mix of launches, kmodel cannot tell "
                     "a change from noise, and the threshold alone decides.");
    if (comparison->incomparable)
        document_say(document, BLOCK_NOTE, "Times are shown but do not count as regressions: %s.",
                     comparison->incomparable);
    if (base_seconds > 0 && new_seconds > 0)
        document_say(document, BLOCK_NOTE, "All kernels together: %s -> %s (%s).",
                     km_show(base_seconds, KM_UNIT_SECONDS).text,
                     km_show(new_seconds, KM_UNIT_SECONDS).text,
                     km_show(new_seconds / base_seconds - 1, KM_UNIT_CHANGE).text);
    const char *threshold =
        comparison->timed ? document_text(document, ", at a threshold of %s",
                                          km_show(comparison->threshold, KM_UNIT_PERCENT).text)
                          : "";
    document_say(document, BLOCK_NOTE, "%zu compared, %zu added, %zu gone: %zu regression%s%s.",
                 counts->compared, counts->added, counts->gone, counts->regressions,
                 plural((double)counts->regressions), threshold);
}

struct change_counts add_changes(struct document *document, const struct km_view *base,
                                 const struct km_view *new, const struct km_pair *pairs,
                                 size_t pair_count, double threshold)
{
    struct comparison comparison = {document, base->analysis, new->analysis, threshold,
                                    .only_changed =
                                        document->audience.people &&pair_count > MOST_QUIET_ROWS};
    struct table *table = document_table(document, "changes", columns, KM_COUNT(columns));
    for (size_t i = 0; i < pair_count; i++)
        add_pair(&comparison, table, &pairs[i]);
    conclude(&comparison, base->seconds, new->seconds);
    return comparison.counts;
}
