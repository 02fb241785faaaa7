#include "views/timeline.h"

#include <string.h>

#include "analysis/operators.h"
#include "support/text.h"

enum { MOST_ROWS = 16, GAPS_IN_A_LINE = 3 };

const char *describe_timeline(struct document *document, const struct km_profile *profile,
                              const struct km_timeline *timeline)
{
    const struct km_timeline *first = profile->timelines;
    const struct km_timeline *last = &first[profile->timeline_count - 1];
    if (timeline->rank != KM_UNKNOWN && first->rank != last->rank)
        return document_text(document, "rank %d, %s", timeline->rank, timeline->name);
    if (first->source != last->source)
        return document_text(document, "%s, %s", basename(profile->sources[timeline->source].name),
                             timeline->name);
    return timeline->name;
}

static double transfers(const struct km_timeline *timeline)
{
    return timeline->exposed[KM_PAGEABLE_COPIES] + timeline->exposed[KM_HOST_COPIES] +
           timeline->exposed[KM_DEVICE_COPIES];
}

const char *describe_gap(struct document *document, const struct km_idle_gap *gap)
{
    const char *length = document_text(document, "%s", KM_SECONDS(gap->seconds));
    const double share = gap->cause.seconds / gap->seconds;
    if (!gap->cause.host || share < 0.25)
        return length;
    return document_text(document, "%s %s %s", length,
                         share < 0.5   ? "partly in"
                         : share < 0.8 ? "mostly in"
                                       : "in",
                         gap->cause.host);
}

/* Gaps with one cause share its name: "69 ms, 68 ms and 61 ms in load". */
static void say_gaps(struct document *document, const struct km_timeline *timeline)
{
    const size_t count =
        timeline->gap_count < GAPS_IN_A_LINE ? timeline->gap_count : GAPS_IN_A_LINE;
    const char *text = NULL;
    const char *between = "";
    for (const struct km_idle_gap *gap = timeline->gaps; gap < timeline->gaps + count; gap++) {
        const bool shares = gap + 1 < timeline->gaps + count &&
                            gap[1].cause.host == gap->cause.host &&
                            gap->cause.seconds >= 0.8 * gap->seconds &&
                            gap[1].cause.seconds >= 0.8 * gap[1].seconds;
        text = document_join(
            document, text, between,
            describe_gap(document, shares ? &(struct km_idle_gap){.seconds = gap->seconds} : gap));
        between = shares ? ", " : "; ";
    }
    if (text && timeline->gaps->seconds >= 0.01 * timeline->span)
        document_say(document, BLOCK_DETAIL, "longest gap%s: %s", km_plural((double)count), text);
}

static void say_timeline(struct document *document, const struct km_analysis *analysis,
                         const struct km_timeline *timeline)
{
    const struct {
        const char *title;
        double seconds;
    } parts[] = {{"kernels", timeline->exposed[KM_KERNELS]},
                 {"communication", timeline->exposed[KM_COMMUNICATION]},
                 {"transfers", transfers(timeline)},
                 {"idle", timeline->idle}};
    const char *text = NULL;
    for (size_t i = 0; i < KM_COUNT(parts); i++)
        if (parts[i].seconds > (i ? 0.0005 * timeline->span : 0))
            text = document_join(document, text, ", ",
                                 document_text(document, "%s %s (%s)", parts[i].title,
                                               KM_SECONDS(parts[i].seconds),
                                               KM_PERCENT(parts[i].seconds / timeline->span)));
    if (!text)
        return;
    document_say(document, BLOCK_LINE, "The run spans %s: %s", KM_SECONDS(timeline->span), text);
    say_gaps(document, timeline);
    const struct km_figure use = km_flop_utilisation(analysis, timeline);
    static const char *const sides[] = {"", "at least ", "at most ", "about "};
    if (km_known(use.value))
        document_say(document, BLOCK_DETAIL,
                     "model FLOP utilisation: %s%s of the peak, over that span", sides[use.side],
                     KM_PERCENT(use.value));
}

static void list_timelines(struct document *document, const struct km_analysis *analysis)
{
    static const struct column columns[] = {
        {"Timeline", NULL, KM_UNIT_TEXT, COLUMN_ELASTIC},
        {"Span", NULL, KM_UNIT_SECONDS},
        {"Kernels", NULL, KM_UNIT_PERCENT},
        {"Communication", NULL, KM_UNIT_PERCENT, COLUMN_IF_KNOWN},
        {"Transfers", NULL, KM_UNIT_PERCENT, COLUMN_IF_KNOWN},
        {"Idle", NULL, KM_UNIT_PERCENT},
        {"FLOP use", NULL, KM_UNIT_PERCENT, COLUMN_IF_KNOWN, 1},
        {"Longest gap", NULL, KM_UNIT_TEXT, COLUMN_IF_KNOWN | COLUMN_ELASTIC, 2}};
    const struct km_profile *profile = analysis->profile;
    struct table *data = document->data;
    struct table *table = document_table(document, NULL, columns, KM_COUNT(columns));
    document->data = data;
    for (size_t i = 0; i < profile->timeline_count && i < MOST_ROWS; i++) {
        const struct km_timeline *t = &profile->timelines[i];
        table_add(table,
                  (struct cell[KM_COUNT(columns)]){
                      text_cell(describe_timeline(document, profile, t)), number_cell(t->span),
                      number_cell(t->exposed[KM_KERNELS] / t->span),
                      number_cell(km_positive(t->exposed[KM_COMMUNICATION]) / t->span),
                      number_cell(km_positive(transfers(t)) / t->span),
                      number_cell(t->idle / t->span), figure_cell(km_flop_utilisation(analysis, t)),
                      text_cell(t->gap_count ? describe_gap(document, t->gaps) : NULL)});
    }
    if (profile->timeline_count > MOST_ROWS)
        document_say(document, BLOCK_NOTE, "%zu more GPUs are left out; JSON has them all.",
                     profile->timeline_count - MOST_ROWS);
}

void add_timeline(struct document *document, const struct km_view *view)
{
    const struct km_profile *profile = view->analysis->profile;
    if (document->audience.people && profile->timeline_count == 1)
        say_timeline(document, view->analysis, profile->timelines);
    else if (document->audience.people && profile->timeline_count)
        list_timelines(document, view->analysis);
}
