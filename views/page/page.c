/* Fills in page.html. */
#include <stdlib.h>
#include <string.h>

#include "analysis/checks/checks.h"
#include "analysis/findings/findings.h"
#include "support/embedded.h"
#include "support/text.h"
#include "views/page/parts.h"
#include "views/report/report.h"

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
    const struct km_profile *profile = page->view->profile;
    const char *name = profile->source_count ? profile->sources->name : NULL;
    put(page, "%s", name ? basename(name) : "Kernels");
    if (profile->source_count > 1)
        put(page, " and %z more", profile->source_count - 1);
}

/*
 * The report's own document is: lines about the GPUs, the table of kernels, notes, and then
 * sections under headings.
 */

static size_t table_index(const struct document *document)
{
    size_t index = 0;
    while (!document->blocks[index].table)
        index++;
    return index;
}

static size_t next_heading(const struct document *document, size_t index)
{
    while (index < document->block_count && document->blocks[index].kind != BLOCK_HEADING)
        index++;
    return index;
}

static void put_range(const struct page *page, size_t first, size_t end)
{
    const struct document part = {page->session->document.blocks + first, end - first};
    render_html_blocks(&part, page->stream);
}

static void put_gpus(const struct page *page)
{
    put_range(page, 0, table_index(&page->session->document));
}

static void put_table(const struct page *page)
{
    const struct document *document = &page->session->document;
    put_kernel_table(page, document->blocks[table_index(document)].table);
}

static void put_notes(const struct page *page)
{
    const struct document *document = &page->session->document;
    const size_t first = table_index(document) + 1;
    put_range(page, first, next_heading(document, first));
}

/* Whatever else the command line asked for, such as --launches. */
static void put_listings(const struct page *page)
{
    const struct document *document = &page->session->document;
    size_t first = next_heading(document, table_index(document));
    if (first < document->block_count && km_text_equal(document->blocks[first].text, "Findings"))
        first = next_heading(document, first + 1);
    put_range(page, first, document->block_count);
}

/* The first finding of each of the kernels with the most at stake. */
static void put_findings(const struct page *page)
{
    const struct km_view *view = page->view;
    size_t shown = 0;
    for (size_t i = 0; i < view->count && shown < MOST_FINDINGS; i++) {
        const struct km_kernel *kernel = view->groups[i].kernel;
        struct km_finding findings[KM_MOST_FINDINGS];
        if (!km_kernel_findings(kernel, &view->profile->devices[kernel->device], findings))
            continue;
        put(page, "%r<li><b>%s</b><a href=#k%z>%s</a><span>Could save up to %s of its time.</span>",
            shown++ ? "" : "<ol>", findings->title, i + 1, kernel->label,
            km_show(round(100 * findings->gain) / 100, KM_UNIT_PERCENT).text);
    }
    put(page, shown ? "</ol>"
                    : "<p class=note>No findings. Most need counters, which "
                      "<code>kmodel report --details --measure</code> collects.</p>");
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

static void add_all_settings(struct session *session, const struct km_view *view)
{
    (void)view;
    add_settings(session);
}

static void put_settings(const struct page *page)
{
    put_blocks(page, add_all_settings, page->view);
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
    {"{{script}}", put_script},
};

void write_page(struct session *session, const struct km_view *view, FILE *stream)
{
    struct page page = {session, view, stream, run_checks(session, view)};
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
