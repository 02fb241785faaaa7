/* Fills in page.html. */
#include "views/page/page.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/checks/checks.h"
#include "analysis/findings/findings.h"
#include "support/embedded.h"
#include "support/text.h"
#include "views/caveats.h"
#include "views/page/chart.h"
#include "views/page/findings.h"
#include "views/page/kernels.h"
#include "views/page/table.h"
#include "views/page/timeline.h"
#include "views/report/answer.h"
#include "views/report/listings.h"
#include "views/report/summary.h"

extern const struct km_embedded km_page_files[];

/* The overview shows no more than these; each kernel's own part has all of its own. */
enum { MOST_CHECKS = 50 };

static const char *file_text(const char *name)
{
    const struct km_embedded *file = km_page_files;
    while (strcmp(file->name, name) != 0)
        file++;
    return file->text;
}

static void put_style(const struct page *page)
{
    put(page, "<style>\n%r</style>", file_text("style"));
}

static void put_script(const struct page *page)
{
    put(page, "<script>\n%r</script>", file_text("script"));
}

static void put_title(const struct page *page)
{
    const struct km_profile *profile = page->view->analysis->profile;
    const char *name = profile->source_count ? profile->sources->name : NULL;
    put(page, "%s", name ? basename(name) : "Kernels");
    if (profile->source_count > 1)
        put(page, " and %z more", profile->source_count - 1);
}

static void put_rows(const struct page *page)
{
    put(page, page->view->of_operators ? "Operators" : "Kernels");
}

static void put_gpus(const struct page *page)
{
    put_blocks(page, say_clocks, page->view);
    put_blocks(page, say_longest, page->view);
}

/* What went to standard error, which whoever is sent the page does not see. */
static void put_warnings(const struct page *page)
{
    const struct document *document = page->listings;
    for (size_t i = 0; i < document->block_count; i++) {
        const struct block *block = &document->blocks[i];
        /* The heading names the GPU that a loose name was taken for. */
        const bool told = block->kind == BLOCK_HIDDEN && block->list == LIST_CAVEATS &&
                          !km_text_equal(block->code, "device_taken");
        if (told || block->kind == BLOCK_ASIDE)
            put(page, "<p%r>%s</p>", block->list == LIST_VERDICTS ? " class=failed" : "",
                block->text);
    }
}

static void put_table(const struct page *page)
{
    struct document document = {page->listings->audience};
    add_summary(&document, page->view);
    put_kernel_table(page, document.data);
    document_free(&document);
}

static void put_notes(const struct page *page)
{
    put_blocks(page, add_transfers, page->view);
    put_blocks(page, say_caveats, page->view);
}

static void put_listings(const struct page *page)
{
    render_html_blocks(page->listings, page->stream);
}

/* The checks of the devices, and any contradiction. */
static void put_validation(const struct page *page)
{
    struct km_check *shown = km_alloc(MOST_CHECKS, sizeof *shown);
    size_t count = 0;
    size_t tally[KM_VERDICTS] = {0};
    for (size_t i = 0; i < page->checks.count; i++) {
        const struct km_check *check = &page->checks.items[i];
        tally[check->verdict]++;
        if ((!check->kernel || check->verdict == KM_CONTRADICTS) && count < MOST_CHECKS)
            shown[count++] = *check;
    }
    put(page, "<p class=tally>");
    for (enum km_verdict verdict = KM_VERDICTS; verdict-- > 0;)
        if (tally[verdict])
            put(page, "<span class='verdict %s'>%s: %z</span> ", km_verdict_name(verdict),
                km_verdict_name(verdict), tally[verdict]);
    put(page, "</p>");
    put_checks(page, shown, count, true);
    free(shown);
}

static void put_settings(const struct page *page)
{
    put_blocks(page, add_settings, page->view);
}

static void put_version(const struct page *page)
{
    put(page, KM_VERSION);
}

static const struct {
    const char *marker;
    void (*put)(const struct page *);
} parts[] = {
    {"{{title}}", put_title},       {"{{style}}", put_style},
    {"{{gpus}}", put_gpus},         {"{{chart}}", put_chart},
    {"{{findings}}", put_findings}, {"{{table}}", put_table},
    {"{{notes}}", put_notes},       {"{{validation}}", put_validation},
    {"{{settings}}", put_settings}, {"{{listings}}", put_listings},
    {"{{version}}", put_version},   {"{{kernels}}", put_kernels},
    {"{{timeline}}", put_timeline}, {"{{rows}}", put_rows},
    {"{{script}}", put_script},     {"{{warnings}}", put_warnings},
};

void write_page(const struct km_view *view, struct document *listings,
                const struct chart_options *chart, FILE *stream)
{
    const struct km_view by_shape = km_view_of(view->analysis, KM_BY_SHAPE);
    const struct km_view *shapes =
        view->of_operators || view->count != by_shape.count ? &by_shape : view;
    struct page page = {
        listings, chart, view, shapes, stream, km_run_checks(shapes), km_findings_of(shapes)};
    const char *rest = file_text("page");
    for (const char *marker; (marker = strstr(rest, "{{")); rest = strstr(marker, "}}") + 2) {
        fwrite(rest, 1, (size_t)(marker - rest), stream);
        for (size_t i = 0; i < KM_COUNT(parts); i++)
            if (km_text_starts(marker, parts[i].marker))
                parts[i].put(&page);
    }
    fputs(rest, stream);
    km_findings_free(&page.findings);
    km_checks_free(&page.checks);
}
