#include "views/report/summary.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

#include "analysis/findings/findings.h"
#include "model/profile/names.h"
#include "model/roofline/roofline.h"
#include "views/describe.h"

/* People are shown only the findings that save the most. */
enum { MOST_SHOWN_FINDINGS = 8 };

static const struct column kernel_columns[] = {
    KERNEL_COLUMNS,
    {"Range", "range", KM_UNIT_TEXT, COLUMN_IF_VARIED | COLUMN_ELASTIC, 9},
    {"Grid", "grid", KM_UNIT_TEXT, COLUMN_IF_VARIED, 5},
    {"Block", "block", KM_UNIT_TEXT, COLUMN_IF_VARIED, 8},
    {"Calls", "launches", KM_UNIT_COUNT},
    {"Total", "total_seconds", KM_UNIT_SECONDS},
    {"Share", "share", KM_UNIT_PERCENT},
    {"Min", "min_seconds", KM_UNIT_SECONDS, COLUMN_IF_KNOWN, 7},
    {"Mean", "mean_seconds", KM_UNIT_SECONDS, 0, 2},
    {"Median", "median_seconds", KM_UNIT_SECONDS, COLUMN_IF_KNOWN, 10},
    {"Max", "max_seconds", KM_UNIT_SECONDS, COLUMN_IF_KNOWN, 6},
    {"Deviation", "deviation_seconds", KM_UNIT_SECONDS, COLUMN_IF_KNOWN, 11},
    {"Ranks", "ranks", KM_UNIT_COUNT, COLUMN_IF_KNOWN, 4},
    {"Rank min", "rank_min_seconds", KM_UNIT_SECONDS, COLUMN_IF_KNOWN, 3},
    {"Rank max", "rank_max_seconds", KM_UNIT_SECONDS, COLUMN_IF_KNOWN, 3},
    {"Bound", "bound", KM_UNIT_TEXT, COLUMN_IF_KNOWN},
    {"Busiest", "utilisation", KM_UNIT_PERCENT, COLUMN_IF_KNOWN, 2},
    {"Headroom", "most_saving_seconds", KM_UNIT_SECONDS, COLUMN_IF_KNOWN},
    {"More warps?", "more_occupancy_helps", KM_UNIT_TEXT, COLUMN_IF_KNOWN, 4},
    {NULL, "launch_ceiling_flops"},
    {NULL, "launch_ceiling_bandwidth"},
};

static const char *describe_bound(const struct km_roofline *roofline, bool for_people)
{
    static const char *const levels[KM_BOUNDS] = {[KM_BOUND_DRAM] = "memory (DRAM)",
                                                  [KM_BOUND_L2] = "memory (L2)",
                                                  [KM_BOUND_L1] = "memory (L1)"};
    if (for_people && roofline->bound == KM_BOUND_LAUNCH)
        return roofline->work.seconds < KM_TINY_SECONDS ? "launch (short)" : "launch (grid)";
    return for_people && levels[roofline->bound] ? levels[roofline->bound]
                                                 : km_bound_name(roofline->bound);
}

static void add_kernel(struct document *document, struct table *table, const struct km_view *view,
                       const struct km_group *group)
{
    const struct km_result *kernel = group->kernel;
    const struct km_device *device = kernel->gpu;
    const struct km_times *seconds = &kernel->seconds;
    const bool for_people = document->audience.people;
    const double unless_several = for_people && seconds->launches == 1 ? NAN : 0;
    const double unless_ranks = group->ranks > 1 ? 0 : NAN;
    const struct km_launch_ceiling ceiling = km_launch_ceiling_of(kernel, device);
    const char *reason;
    add_kernel_row(table, view->analysis, kernel,
                   (struct cell[KM_COUNT(kernel_columns) - KERNEL_COLUMN_COUNT]){
                       text_cell(kernel->facts->range),
                       text_cell(describe_dimensions(document, kernel->facts->launch.grid)),
                       text_cell(describe_dimensions(document, kernel->facts->launch.block)),
                       number_cell((double)kernel->facts->launches),
                       number_cell(seconds->total),
                       number_cell(seconds->total / view->seconds),
                       number_cell(seconds->min + unless_several),
                       number_cell(seconds->mean),
                       number_cell(seconds->median + unless_several),
                       number_cell(seconds->max + unless_several),
                       number_cell(seconds->deviation),
                       number_cell(group->ranks + unless_ranks),
                       number_cell(group->rank_min_seconds + unless_ranks),
                       number_cell(group->rank_max_seconds + unless_ranks),
                       text_cell(describe_bound(kernel->roofline, for_people)),
                       marked(number_cell(kernel->roofline->utilisation),
                              kernel->roofline->bound ? MARK_NONE : MARK_AT_LEAST),
                       number_cell(group->most_saving),
                       text_cell(km_outlook_name(km_occupancy_outlook(kernel, device, &reason))),
                       number_cell(ceiling.flops),
                       number_cell(ceiling.bandwidth),
                   });
}

void add_summary(struct document *document, const struct km_view *view)
{
    struct table *table =
        document_table(document, "summary", kernel_columns, KM_COUNT(kernel_columns));
    const size_t rows = rows_to_show(document, view);
    for (size_t i = 0; i < rows; i++)
        if (view->groups[i].kernel->roofline)
            add_kernel(document, table, view, &view->groups[i]);
}

void add_transfers(struct document *document, const struct km_view *view)
{
    static const char *const titles[KM_DIRECTIONS] = {"host to device",   "device to host",
                                                      "device to device", "peer to peer",
                                                      "host to host",     "memset"};
    static const struct column columns[] = {{"Transfer", NULL, KM_UNIT_TEXT},
                                            {"Calls", NULL, KM_UNIT_COUNT},
                                            {"Bytes", NULL, KM_UNIT_BYTES},
                                            {"Total", NULL, KM_UNIT_SECONDS},
                                            {"Rate", NULL, KM_UNIT_BANDWIDTH}};
    struct table *table = document_table(document, NULL, columns, KM_COUNT(columns));
    for (int direction = 0; direction < KM_DIRECTIONS; direction++) {
        const struct km_transfers *transfers = &view->analysis->profile->transfers[direction];
        if (transfers->count)
            table_add(table,
                      (struct cell[KM_COUNT(columns)]){
                          text_cell(titles[direction]), number_cell((double)transfers->count),
                          number_cell(transfers->bytes), number_cell(transfers->seconds),
                          number_cell(transfers->bytes / transfers->seconds)});
    }
}

/* Findings */

struct ranked {
    const struct km_result *kernel;
    struct km_finding finding;
    double seconds;
    size_t order;
};

static int most_saving_first(const void *a, const void *b)
{
    const struct ranked *ours = a;
    const struct ranked *theirs = b;
    if (ours->seconds != theirs->seconds)
        return ours->seconds < theirs->seconds ? 1 : -1;
    return ours->order > theirs->order ? 1 : -1;
}

/* The command that opens the kernel in Nsight Compute's source view. */
static const char *source_view_command(struct document *document, const struct km_result *kernel)
{
    /* Any other character becomes a dot, which matches it and means nothing to a shell. */
    const struct km_substring base = km_base_name(kernel->facts->name);
    char name[KM_SHORT_NAME_BYTES];
    snprintf(name, sizeof name, "%.*s", (int)base.length, base.text);
    for (char *at = name; *at; at++)
        *at = isalnum((unsigned char)*at) || *at == '_' ? *at : '.';
    return document_text(document,
                         "ncu --set full --import-source on -k regex:%s -c 1 -o out PROGRAM", name);
}

static void say_finding(struct document *document, const struct km_analysis *analysis,
                        const struct ranked *ranked, size_t number)
{
    const struct km_finding *finding = &ranked->finding;
    document_say(document, BLOCK_LINE, "%zu. %s: %s", number,
                 describe_kernel(document, analysis, ranked->kernel), finding->title);
    const char *seconds =
        ranked->seconds > 0
            ? document_text(document, " (%s)", km_show(ranked->seconds, KM_UNIT_SECONDS).text)
            : "";
    const bool removes_work = finding->gain > 1.01 - ranked->kernel->roofline->utilisation;
    document_say(document, BLOCK_DETAIL, "%c%s. Could save up to %.0f%% of its time%s%s.",
                 toupper((unsigned char)*finding->evidence), finding->evidence + 1,
                 100 * finding->gain, seconds,
                 removes_work ? ", by taking work off the busiest unit" : "");
    document_say(document, BLOCK_DETAIL, "%s", finding->advice);
    if (!finding->needs_source)
        return;
    document_say(document, BLOCK_DETAIL, "To find the line, build with -lineinfo and run:");
    document_say(document, BLOCK_DETAIL, "%s", source_view_command(document, ranked->kernel));
}

static void list_findings(struct document *document, const struct km_analysis *analysis,
                          const struct ranked *all, size_t count)
{
    static const struct column columns[] = {
        KERNEL_COLUMNS,           {NULL, "finding"}, {NULL, "evidence"}, {NULL, "gain"},
        {NULL, "saving_seconds"}, {NULL, "advice"},  {NULL, "next_step"}};
    struct table *table = document_table(document, "findings", columns, KM_COUNT(columns));
    for (const struct ranked *ranked = all; ranked < all + count; ranked++)
        add_kernel_row(table, analysis, ranked->kernel,
                       (struct cell[KM_COUNT(columns) - KERNEL_COLUMN_COUNT]){
                           text_cell(ranked->finding.id),
                           text_cell(document_text(document, "%s", ranked->finding.evidence)),
                           number_cell(ranked->finding.gain),
                           number_cell(ranked->finding.gain * ranked->kernel->seconds.total),
                           text_cell(ranked->finding.advice),
                           text_cell(ranked->finding.needs_source
                                         ? source_view_command(document, ranked->kernel)
                                         : NULL)});
}

void add_findings(struct document *document, const struct km_view *view)
{
    struct ranked *all = km_alloc(KM_MOST_FINDINGS * view->count, sizeof *all);
    size_t count = 0;
    for (size_t i = 0; i < view->count; i++) {
        const struct km_result *kernel = view->groups[i].kernel;
        struct km_finding findings[KM_MOST_FINDINGS];
        const size_t found = km_kernel_findings(kernel, kernel->gpu, findings);
        for (size_t j = 0; j < found; j++, count++)
            all[count] = (struct ranked){kernel, findings[j],
                                         findings[j].gain * fmax(kernel->seconds.total, 0), count};
    }
    qsort(all, count, sizeof *all, most_saving_first);
    if (!document->audience.people) {
        list_findings(document, view->analysis, all, count);
    } else if (count) {
        document_say(document, BLOCK_HEADING, "Findings");
        for (size_t i = 0; i < count && i < MOST_SHOWN_FINDINGS; i++)
            say_finding(document, view->analysis, &all[i], i + 1);
        if (count > MOST_SHOWN_FINDINGS)
            document_say(document, BLOCK_LINE, "%zu smaller ones are left out%s",
                         count - MOST_SHOWN_FINDINGS, document_hint(document, "more_findings"));
    }
    free(all);
}
