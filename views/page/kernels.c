/* Each kernel's own part of the page. */
#include <string.h>

#include "analysis/findings/outlook.h"
#include "model/device.h"
#include "model/metrics/details.h"
#include "model/operators/work.h"
#include "views/chart/knob.h"
#include "views/describe.h"
#include "views/page/listing.h"
#include "views/page/parts.h"
#include "views/report/findings.h"

/*
 * A kernel in full takes about 13 kB, and its raw metrics far more. So only those with the most at
 * stake have these parts, which come to about 7 MB and 8 MB.
 */
enum { MOST_IN_FULL = 500, MOST_METRICS = 100000, MOST_SOURCE_ROWS = 30000 };

struct writer {
    const struct page *page;
    struct document texts;
    struct km_index curves; /* many kernels have one block, and so share their curves */
    size_t next_check;
    size_t metrics, source_rows;
};

static void put_fact(const struct page *page, const char *name, struct km_figure figure,
                     enum km_unit unit)
{
    static const char *const sides[] = {"", "at least ", "at most ", "roughly "};
    const bool derived = !figure.side && figure.origin == KM_DERIVED;
    if (km_known(figure.value))
        put(page, "<div><dt>%s<dd>%s%s</div>", name, derived ? "about " : sides[figure.side],
            km_show(figure.value, unit).text);
}

static void put_facts(const struct page *page, const struct km_result *kernel)
{
    const struct km_roofline *roofline = kernel->roofline;
    const struct km_work *work = &roofline->work;
    put(page, "<dl class=facts>");
    put_fact(page, "Calls", km_constant((double)kernel->facts->launches), KM_UNIT_COUNT);
    put_fact(page, "Mean time", km_constant(kernel->seconds.mean), KM_UNIT_SECONDS);
    put_fact(page, "Performance", km_per_second(work->all_flops, work),
             rate_unit(roofline->precision));
    put_fact(page, "DRAM", km_per_second(work->bytes[KM_DRAM], work), KM_UNIT_BANDWIDTH);
    put_fact(page, "Intensity", roofline->intensity[KM_DRAM], KM_UNIT_INTENSITY);
    put_fact(page, "Of the nearest roof", roofline->fraction_of_roof, KM_UNIT_PERCENT);
    const int level = roofline->bound ? km_level_find(km_bound_name(roofline->bound)) : KM_UNKNOWN;
    if (roofline->bound)
        put(page, "<div><dt>Bound<dd>%s</div>",
            level < 0 ? km_bound_name(roofline->bound) : km_level_title((enum km_level)level));
    put(page, "</dl>%r",
        roofline->least_seconds.origin == KM_DECLARED ? "<p class=note>From declared counts.</p>"
                                                      : "");
}

/* The number of the part that has the kernel's curves, which is written if it is new; or 0. */
static size_t curves_of(struct writer *writer, const struct km_result *kernel)
{
    const struct km_limits *sm = &kernel->gpu->limits;
    struct km_block block;
    if (!knob_block(kernel, &block))
        return 0;
    const int key[] = {
        kernel->facts->device, block.threads,
        block.registers,       block.shared_bytes,
        block.barriers,        block.has_carveout ? block.carveout_bytes : KM_UNKNOWN};
    const size_t known = writer->curves.count;
    const size_t number = km_index_add(&writer->curves, key, sizeof key) + 1;
    if (number > known) {
        put(writer->page, "<script type=text/html id=part-c%z>", number);
        put_curves(writer->page, sm, &block);
        put(writer->page, "</script>\n");
    }
    return number;
}

static void put_occupancy(struct writer *writer, const struct km_result *kernel, size_t curves)
{
    const struct page *page = writer->page;
    const char *reason;
    const enum km_outlook outlook = km_occupancy_outlook(kernel, &reason);
    put(page, "<h3>Occupancy</h3><p>%s in theory, limited by %s",
        km_show(kernel->occupancy.theoretical, KM_UNIT_PERCENT).text,
        describe_limiters(&writer->texts, kernel->occupancy.limiters, true));
    if (!isnan(km_kernel_achieved(kernel)))
        put(page, "; %s achieved", km_show(km_kernel_achieved(kernel), KM_UNIT_PERCENT).text);
    put(page, ". Would more help? <b>%s</b>: %s.</p><div data-part=c%z></div>",
        outlook ? km_outlook_name(outlook) : "unknown", reason, curves);
}

static void put_details(struct writer *writer, const struct km_result *kernel)
{
    const struct page *page = writer->page;
    struct km_detail details[KM_MOST_DETAILS];
    const size_t count = km_kernel_details(kernel, details);
    if (!count)
        return;
    put(page, "<h3>Details</h3><label class=control><input type=checkbox id=explain> Explain each "
              "figure</label><div class=cards>");
    for (const struct km_detail *detail = details; detail < details + count; detail++) {
        if (detail == details || strcmp(detail->section, detail[-1].section) != 0)
            put(page, "%r<table><caption>%s</caption>", detail == details ? "" : "</table>",
                detail->section);
        put(page, "<tr><td>%s<small>%s</small><td class=n>%s<td>", detail->name, detail->meaning,
            km_show(detail->value, detail->unit).text);
        put_meter(page, detail->unit == KM_UNIT_PERCENT ? detail->value : NAN);
    }
    put(page, "</table></div>");
}

/* km_run_checks() lists the kernels' checks in the view's order, after those of the devices. */
static void put_own_checks(struct writer *writer, const struct km_result *kernel)
{
    const struct km_checks *checks = &writer->page->checks;
    while (writer->next_check < checks->count && !checks->items[writer->next_check].kernel)
        writer->next_check++;
    const size_t first = writer->next_check;
    while (writer->next_check < checks->count && checks->items[writer->next_check].kernel == kernel)
        writer->next_check++;
    if (writer->next_check == first)
        return;
    put(writer->page, "<h3>Model against counters</h3>");
    put_checks(writer->page, checks->items + first, writer->next_check - first, false);
}

static void put_metrics(struct writer *writer, const struct km_sample *sample)
{
    const struct page *page = writer->page;
    writer->metrics += sample->metric_count;
    if (!sample->metric_count)
        return;
    if (writer->metrics > MOST_METRICS) {
        put(page,
            "<p class=note>The page is too large for this kernel's raw metrics; --kernel makes "
            "one that has them.</p>");
        return;
    }
    put(page,
        "<details class=raw><summary>Raw metrics (%z)</summary><input type=search "
        "class=control aria-label='Filter metrics' placeholder='Filter metrics'><table>",
        sample->metric_count);
    for (const struct km_metric *metric = sample->metrics;
         metric < sample->metrics + sample->metric_count; metric++)
        put(page, "<tr><td>%s<td>%s", metric->name->text,
            metric->text ? metric->text : km_show(metric->value, KM_UNIT_EXACT).text);
    put(page, "</table></details>");
}

/* Opens the part of the kernel at that index of the view. */
static void put_head(struct writer *writer, size_t index)
{
    const struct page *page = writer->page;
    const struct km_result *kernel = page->view->groups[index].kernel;
    put(page, "<script type=text/html id=part-k%z><h2 tabindex=-1>%s</h2><p class=name>%s</p>",
        index + 1, describe_kernel(&writer->texts, page->view->analysis, kernel),
        kernel->facts->name);
    put_facts(page, kernel);
}

static void put_in_full(struct writer *writer, size_t index)
{
    const struct page *page = writer->page;
    const struct km_view alone = {page->view->analysis, page->view->groups + index, 1,
                                  page->view->seconds};
    const struct km_result *kernel = alone.groups->kernel;
    const size_t curves = curves_of(writer, kernel);
    put_head(writer, index);
    put(page, "<div class=advice>");
    put_blocks(page, add_kernel_findings, &alone);
    put(page, "</div>");
    if (writer->source_rows < MOST_SOURCE_ROWS)
        writer->source_rows += put_listing(page, kernel);
    put_memory(page, kernel);
    if (curves)
        put_occupancy(writer, kernel, curves);
    put_details(writer, kernel);
    put_own_checks(writer, kernel);
    put_metrics(writer, &kernel->facts->typical);
    put(page, "</script>\n");
}

static void put_in_brief(struct writer *writer, size_t index)
{
    const struct page *page = writer->page;
    put_head(writer, index);
    put_own_checks(writer, page->view->groups[index].kernel);
    put(page, "<p class=note>The page is too large for this kernel's findings, occupancy and "
              "counters; --kernel makes one that has them.</p></script>\n");
}

static void put_operator(struct writer *writer, size_t index)
{
    const struct page *page = writer->page;
    const struct km_operator_work *work = page->view->groups[index].kernel->op;
    put_head(writer, index);
    put(page, "<dl class=facts>");
    put_fact(page, "FLOPs a call", work->flops, KM_UNIT_FLOPS);
    put_fact(page, "Least bytes a call", work->bytes, KM_UNIT_BYTES);
    put_fact(page, "Could save", page->view->groups[index].most_saving, KM_UNIT_SECONDS);
    put(page, "</dl>%r",
        km_known(work->bytes.value) ? "<p class=note>From the shapes of its tensors.</p>" : "");
    if (work->name && work->main_kernel != KM_NOT_FOUND)
        put(page, "<h3>Its longest kernel</h3><p class=name>%s</p>",
            page->view->analysis->profile->kernels[work->main_kernel].name);
    put(page, "</script>\n");
}

void put_kernels(const struct page *page)
{
    struct writer writer = {page};
    for (size_t i = 0; i < page->view->count; i++) {
        if (!page->view->groups[i].kernel->roofline)
            continue;
        if (page->view->of_operators)
            put_operator(&writer, i);
        else if (i < MOST_IN_FULL)
            put_in_full(&writer, i);
        else
            put_in_brief(&writer, i);
    }
    km_index_free(&writer.curves);
    document_free(&writer.texts);
}
