#include "views/page/findings.h"

#include <ctype.h>

#include "analysis/findings/findings.h"
#include "views/report/findings.h"

/* The others are folded away. */
enum { FIRST_FINDINGS = 4 };

static void put_subject(const struct page *page, const struct km_finding *finding)
{
    if (finding->subject && !finding->kernel)
        put(page, "<p class=subject>%s", finding->subject);
    for (size_t i = 0; i < page->shapes->count && finding->kernel; i++)
        if (page->shapes->groups[i].kernel == finding->kernel) {
            put(page, "<p class=subject>");
            put_shape_link(page, i);
        }
}

/* The overview says whose it is, and a kernel's own part gives the command to run next. */
static void put_finding(const struct page *page, const struct km_finding *finding, bool own)
{
    struct document texts = {page->listings->audience};
    const char *evidence = document_text(&texts, "%c%s", toupper((unsigned char)*finding->evidence),
                                         finding->evidence + 1);
    const char *saving = describe_saving(&texts, finding, page->findings.run_seconds);
    put(page, "<li><b>%s%s%s</b>", finding->title, finding->place ? ", at " : "",
        finding->place ? finding->place : "");
    if (!own)
        put_subject(page, finding);
    put(page, "<p>%s. <strong>%s</strong><p>%s %s", evidence, saving, finding->advice,
        document_hint(&texts, finding->code));
    const char *command = own ? next_step(&texts, page->view->analysis->profile, finding) : NULL;
    if (command)
        put(page, "<p>%s<pre>%s</pre>", describe_next_step(finding), command);
    document_free(&texts);
}

void put_findings(const struct page *page)
{
    const struct km_findings *findings = &page->findings;
    if (!findings->count) {
        put(page, "<p class=note>There are no findings for the run as a whole. An open kernel "
                  "may have small ones of its own.</p>");
        return;
    }
    put(page, "<ol class=findings>");
    for (size_t i = 0; i < findings->count; i++) {
        if (i == FIRST_FINDINGS)
            put(page, "</ol><details><summary>%z more</summary><ol class=findings start=%z>",
                findings->count - i, i + 1);
        put_finding(page, &findings->items[i], false);
    }
    put(page, findings->count > FIRST_FINDINGS ? "</ol></details>" : "</ol>");
}

void put_own_findings(const struct page *page, const struct km_result *kernel)
{
    struct km_findings findings = {0};
    if (km_kernel_activity(kernel->facts->name) == KM_KERNELS)
        km_find_about(&findings, page->shapes, kernel);
    km_findings_rank(&findings, 0);
    for (size_t i = 0; i < findings.count; i++) {
        put(page, i ? "" : "<h3>Findings</h3><ol class='findings advice'>");
        put_finding(page, &findings.items[i], true);
    }
    put(page, findings.count ? "</ol>" : "");
    km_findings_free(&findings);
}
