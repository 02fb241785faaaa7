/* Fills in page.html. */
#include "views/page/page.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/checks/checks.h"
#include "analysis/findings/findings.h"
#include "support/embedded.h"
#include "support/text.h"
#include "views/caveats.h"
#include "views/page/parts.h"
#include "views/report/findings.h"
#include "views/report/listings.h"
#include "views/report/summary.h"

extern const struct km_embedded km_page_files[];

/* The overview shows no more than these; each kernel's own part has all of its own. */
enum { MOST_FINDINGS = 6, MOST_CHECKS = 50 };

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

/* The number of the page's part for a kernel, or 0 if its launch shapes share a part. */
static size_t part_of(const struct km_view *view, const struct km_result *kernel)
{
    for (size_t i = 0; i < view->count && !view->of_operators; i++)
        if (view->groups[i].kernel->index == kernel->index)
            return i + 1;
    return 0;
}

static void put_findings(const struct page *page)
{
    const struct km_view shapes = km_view_of(page->view->analysis, KM_BY_SHAPE);
    struct km_findings findings = km_findings_of(&shapes);
    struct document texts = {0};
    for (size_t i = 0; i < findings.count && i < MOST_FINDINGS; i++) {
        const struct km_finding *finding = &findings.items[i];
        const size_t part = finding->kernel ? part_of(page->view, finding->kernel) : 0;
        const char *saving = describe_saving(&texts, finding, findings.run_seconds);
        put(page, "%r<li><b>%s</b>", i ? "" : "<ol>", finding->title);
        if (part)
            put(page, "<a href=#k%z>%s</a>", part, finding->kernel->label);
        else
            put(page, "<span>%s: %s. %s</span>",
                finding->kernel    ? finding->kernel->label
                : finding->subject ? finding->subject
                                   : "The run",
                finding->evidence, finding->advice);
        put(page, "<span>%s</span>", *saving ? saving : finding->advice);
    }
    put(page, findings.count ? "</ol>"
                             : "<p class=note>No findings. Most need counters, which "
                               "<code>kmodel report --details --measure</code> collects.</p>");
    document_free(&texts);
    km_findings_free(&findings);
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
    {"{{script}}", put_script},
};

void write_page(const struct km_view *view, struct document *listings,
                const struct chart_options *chart, FILE *stream)
{
    const struct km_view kernels =
        view->of_operators ? km_view_of(view->analysis, KM_BY_SHAPE) : *view;
    struct page page = {listings, chart, view, stream, km_run_checks(&kernels)};
    const char *rest = file_text("page");
    for (const char *marker; (marker = strstr(rest, "{{")); rest = strstr(marker, "}}") + 2) {
        fwrite(rest, 1, (size_t)(marker - rest), stream);
        for (size_t i = 0; i < KM_COUNT(parts); i++)
            if (km_text_starts(marker, parts[i].marker))
                parts[i].put(&page);
    }
    fputs(rest, stream);
    km_checks_free(&page.checks);
}
