/* Lines come in the order of their files, with a little of the code around those that ran. */
#include "views/page/listing.h"

#include <stdlib.h>
#include <string.h>

#include "model/metrics/stalls.h"
#include "views/source/words.h"

enum { MOST_LINES = 300, CONTEXT = 3 };

static const struct figure {
    const char *title;
    enum km_cost cost;
    bool is_share;
} figures[] = {
    {"Samples", KM_COST_SAMPLES, true},
    {"Executed", KM_COST_INSTRUCTIONS, true},
    {"Excess sectors", KM_COST_EXCESS_SECTORS},
    {"Conflicts", KM_COST_EXCESS_WAVEFRONTS},
    {"Spills", KM_COST_SPILL_CODE},
    {"FP64", KM_COST_FP64},
};

struct lister {
    const struct page *page;
    struct document texts;
    struct km_lines lines;
    size_t columns;
};

static int by_place(const void *a, const void *b)
{
    const struct km_place ours = (*(const struct km_source_line *const *)a)->place;
    const struct km_place theirs = (*(const struct km_source_line *const *)b)->place;
    if (ours.file->is_library != theirs.file->is_library)
        return ours.file->is_library - theirs.file->is_library;
    const int order = strcmp(ours.file->path, theirs.file->path);
    return order ? order : ours.line - theirs.line;
}

static void put_head(struct lister *lister)
{
    put(lister->page, "<h3>Source</h3><div class=scroll><table class=listing><thead><tr>"
                      "<th class=n>Line");
    for (const struct figure *figure = figures; figure < figures + KM_COUNT(figures); figure++) {
        if (!(lister->lines.total.costs[figure->cost] > 0))
            continue;
        const bool stalls = figure->cost == KM_COST_SAMPLES;
        put(lister->page, "<th class=n>%s%r", figure->title, stalls ? "<th>Top stall" : "");
        lister->columns += 1U + stalls;
    }
    put(lister->page, "<th>Code<tbody>");
}

static void put_figures(struct lister *lister, const struct km_source_line *line)
{
    for (const struct figure *figure = figures; figure < figures + KM_COUNT(figures); figure++) {
        const double value = line->costs[figure->cost];
        const double share = value / lister->lines.total.costs[figure->cost];
        if (!(lister->lines.total.costs[figure->cost] > 0))
            continue;
        put(lister->page, "<td class=n>%s",
            value > 0 ? km_show(figure->is_share ? share : value,
                                figure->is_share ? KM_UNIT_PERCENT : KM_UNIT_COUNT)
                            .text
                      : "");
        double most;
        const char *stall = km_line_top_stall(&lister->lines, line, &most);
        if (figure->cost != KM_COST_SAMPLES)
            continue;
        put_meter(lister->page, share);
        const struct km_stall *known = stall ? km_stall_find(stall) : NULL;
        if (known)
            put(lister->page, "<td title=\"%s\">%s", known->meaning, known->name);
        else
            put(lister->page, "<td>%s", stall ? stall : "");
    }
}

static void put_code(struct lister *lister, struct km_place place)
{
    const char *text = describe_text(&lister->texts, place);
    put(lister->page, "<td><code>%s</code>", text ? text : "");
}

static void put_line(struct lister *lister, const struct km_source_line *line)
{
    const double share = line->costs[KM_COST_SAMPLES] / lister->lines.total.costs[KM_COST_SAMPLES];
    const struct km_source_line inner = km_line_origin(&lister->lines, line);
    put(lister->page, "<tr class=ran style=--heat:%f><td class=n>%z",
        share > 0 ? round(100 * share) / 100 : 0, (size_t)line->place.line);
    put_figures(lister, line);
    put_code(lister, line->place);
    if (inner.helper)
        put(lister->page, " <small>mostly the compiler's %s</small>", inner.helper);
    else if (inner.place.file && !inner.place.file->is_library)
        put(lister->page, " <small>mostly inlined from %s%s</small>",
            inner.place.file->path == line->place.file->path ? "line " : "",
            describe_place(&lister->texts, inner.place, line->place.file));
}

/* The lines from `first` to before `end`, as far as the file has them. */
static void put_context(struct lister *lister, const struct km_file *file, long first, long end)
{
    for (long line = first > 1 ? first : 1; line < end && (size_t)line <= file->line_count;
         line++) {
        put(lister->page, "<tr><td class=n>%z<td colspan=%z>", (size_t)line, lister->columns);
        put_code(lister, (struct km_place){file, (int)line});
    }
}

static void put_lines(struct lister *lister, const struct km_source_line *const *lines,
                      size_t count)
{
    const struct page *page = lister->page;
    long written = 0; /* the last line so far */
    for (size_t i = 0; i < count; i++) {
        const struct km_file *file = lines[i]->place.file;
        const long line = lines[i]->place.line;
        if (!i || file->path != lines[i - 1]->place.file->path) {
            put(page, "<tr class=file><th colspan=%z>%s%s", lister->columns + 2, file->path,
                file->changed ? " (changed since it was compiled)" : "");
            written = line - CONTEXT - 1;
        } else if (file->lines && line - CONTEXT > written + 1) {
            put(page, "<tr><td class=n>&#8942;<td colspan=%z>", lister->columns + 1);
        }
        put_context(lister, file, line - CONTEXT > written ? line - CONTEXT : written + 1, line);
        put_line(lister, lines[i]);
        const bool goes_on = i + 1 < count && lines[i + 1]->place.file->path == file->path;
        written = line + CONTEXT;
        if (goes_on && lines[i + 1]->place.line <= written)
            written = lines[i + 1]->place.line - 1;
        put_context(lister, file, line + 1, written + 1);
    }
}

void put_listing(const struct page *page, const struct km_result *kernel)
{
    const struct km_listing *listing = kernel->facts->listing;
    if (!listing || !listing->has_lines)
        return;
    struct lister lister = {page, .lines = km_lines_of(listing, false)};
    const struct km_source_line *shown[MOST_LINES];
    size_t count = 0;
    double others = 0;
    bool lacks_text = false;
    for (const struct km_source_line *line = lister.lines.items;
         line < lister.lines.items + lister.lines.count; line++) {
        if (!line->place.file || count == MOST_LINES) {
            others += line->costs[KM_COST_SAMPLES] / lister.lines.total.costs[KM_COST_SAMPLES];
            continue;
        }
        shown[count++] = line;
        lacks_text |= !line->place.file->lines && !line->place.file->is_library;
    }
    qsort(shown, count, sizeof *shown, by_place);
    put_head(&lister);
    put_lines(&lister, shown, count);
    put(page, "</table></div>");
    if (others > 0)
        put(page, "<p class=note>%s of the samples are on no line of this listing.</p>",
            KM_PERCENT(others));
    if (lister.lines.total.costs[KM_COST_SAMPLES] < KM_FEW_SAMPLES)
        put(page, "<p class=note>With under 100 samples, their shares are mostly chance.</p>");
    if (lacks_text)
        put(page, "<p class=note>The text of the source files was not found. %s</p>",
            document_hint(page->listings, "no_source_text"));
    km_lines_free(&lister.lines);
    document_free(&lister.texts);
}
