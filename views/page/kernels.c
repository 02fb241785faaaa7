#include "views/page/kernels.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/findings/outlook.h"
#include "model/metrics/details.h"
#include "model/operators/work.h"
#include "model/unknown.h"
#include "views/caveats.h"
#include "views/chart/knob.h"
#include "views/describe.h"
#include "views/page/curves.h"
#include "views/page/facts.h"
#include "views/page/findings.h"
#include "views/page/listing.h"
#include "views/page/memory.h"
#include "views/page/pack.h"

struct writer {
    const struct page *page; /* its stream is the pack's */
    struct pack *pack;
    struct document texts;
    struct km_index curves, names; /* the parts that kernels share */
    struct km_index launches;      /* of the launch shapes, to find an operator's kernel */
    size_t *shapes;                /* the index of the first, by number in `launches` */
    size_t next_check;
};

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
        pack_start(writer->pack, 'c', number);
        put_curves(writer->page, sm, &block);
    }
    return number;
}

static void put_occupancy(struct writer *writer, const struct km_result *kernel, size_t curves)
{
    const struct page *page = writer->page;
    const char *reason;
    const enum km_outlook outlook = km_occupancy_outlook(kernel, &reason);
    put(page, "<h3>Occupancy</h3><p>");
    const unsigned signs = put_figure(page, kernel->theoretical, KM_UNIT_PERCENT);
    put(page, " in theory, limited by %s",
        describe_limiters(&writer->texts, kernel->occupancy.limiters, true));
    if (km_known(km_kernel_achieved(kernel)))
        put(page, "; %s achieved", KM_PERCENT(km_kernel_achieved(kernel)));
    put(page, ". Would more warps help? <b>%s</b>: %s.</p>",
        outlook ? km_outlook_name(outlook) : "unknown", reason);
    put_legend(page, signs);
    put(page, "<div data-part=c%z></div>", curves);
}

static void put_details(struct writer *writer, const struct km_result *kernel)
{
    const struct page *page = writer->page;
    struct km_detail details[KM_MOST_DETAILS];
    const size_t count = km_kernel_details(kernel, details);
    if (!count)
        return;
    put(page,
        "<h3>Details%s</h3><label class=control><input type=checkbox id=explain> Explain each "
        "figure</label><div class=cards>",
        kernel->facts->launches > 1 ? " of a typical launch" : "");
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

/*
 * Raw metrics are two parts of plain text with a line for each: the names, which many kernels
 * share, and the values, which have the kernel's number. Returns the number of the names, or 0.
 */
static size_t pack_metrics(struct writer *writer, const struct km_sample *sample, size_t number)
{
    const size_t count = sample->metric_count;
    if (!count)
        return 0;
    const char **names = km_alloc(count, sizeof *names);
    pack_start(writer->pack, 'v', number);
    for (size_t i = 0; i < count; i++) {
        const struct km_metric *metric = &sample->metrics[i];
        names[i] = metric->name->text;
        put(writer->page, i ? "\n%r" : "%r",
            metric->text ? metric->text : km_show(metric->value, KM_UNIT_EXACT).text);
    }
    const size_t known = writer->names.count;
    const size_t list = km_index_add(&writer->names, names, count * sizeof *names) + 1;
    if (list > known)
        pack_start(writer->pack, 'n', list);
    for (size_t i = 0; i < count && list > known; i++)
        put(writer->page, i ? "\n%r" : "%r", names[i]);
    free(names);
    return list;
}

static void put_head(struct writer *writer, const struct km_group *group, size_t number)
{
    const struct page *page = writer->page;
    pack_start(writer->pack, 'k', number);
    put(page, "<h2 tabindex=-1>%s</h2><p class=name>%s</p>",
        describe_kernel(&writer->texts, page->view->analysis, group->kernel),
        group->kernel->facts->name);
    put_facts(page, group);
}

static void put_kernel(struct writer *writer, struct km_group *group, size_t number)
{
    const struct page *page = writer->page;
    const struct km_result *kernel = group->kernel;
    const size_t curves = curves_of(writer, kernel);
    const size_t names = pack_metrics(writer, &kernel->facts->typical, number);
    put_head(writer, group, number);
    put_blocks(page, say_kernel_caveats, &(struct km_view){page->view->analysis, group, 1});
    put_own_findings(page, kernel);
    put_listing(page, kernel);
    put_memory(page, kernel);
    if (curves)
        put_occupancy(writer, kernel, curves);
    put_details(writer, kernel);
    put_own_checks(writer, kernel);
    if (names)
        put(page,
            "<details class=raw data-names=n%z data-values=v%z><summary>Raw metrics (%z)</summary>"
            "<input type=search class=control aria-label='Filter metrics' "
            "placeholder='Filter metrics'><table></table></details>",
            names, number, kernel->facts->typical.metric_count);
}

/* Launches of one function, with one grid and block, on one GPU, have one number. */
static size_t number_launch(struct writer *writer, const struct km_kernel *facts)
{
    const int *grid = facts->launch.grid;
    const int *block = facts->launch.block;
    const intptr_t key[] = {(intptr_t)facts->name,
                            facts->device,
                            grid[0],
                            grid[1],
                            grid[2],
                            block[0],
                            block[1],
                            block[2]};
    return km_index_add(&writer->launches, key, sizeof key);
}

static void put_operator(struct writer *writer, const struct km_group *group, size_t number)
{
    const struct page *page = writer->page;
    const struct km_operator_work *work = group->kernel->op;
    put_head(writer, group, number);
    if (work->main_kernel == KM_NOT_FOUND)
        return;
    const struct km_kernel *facts = &page->view->analysis->profile->kernels[work->main_kernel];
    const size_t launch = number_launch(writer, facts);
    put(page, "<h3>Its longest kernel</h3><p>");
    if (launch < page->shapes->count && writer->shapes[launch] != KM_NOT_FOUND)
        put_shape_link(page, writer->shapes[launch]);
    put(page, "<p class=name>%s</p>", facts->name);
}

static void index_shapes(struct writer *writer)
{
    const struct km_view *shapes = writer->page->shapes;
    writer->shapes = km_alloc(shapes->count, sizeof *writer->shapes);
    memset(writer->shapes, 0xff, shapes->count * sizeof *writer->shapes);
    for (size_t i = shapes->count; i-- > 0;)
        if (shapes->groups[i].kernel->roofline)
            writer->shapes[number_launch(writer, shapes->groups[i].kernel->facts)] = i;
}

void put_kernels(const struct page *page)
{
    struct pack pack;
    pack_open(&pack, page->stream);
    struct page packed = *page;
    packed.stream = pack.stream;
    struct writer writer = {&packed, &pack};
    if (page->view->of_operators)
        index_shapes(&writer);
    for (size_t i = 0; i < page->shapes->count; i++)
        if (page->shapes->groups[i].kernel->roofline)
            put_kernel(&writer, &page->shapes->groups[i], shape_number(page, i));
    for (size_t i = 0; i < page->view->count && page->view != page->shapes; i++) {
        struct km_group *group = &page->view->groups[i];
        if (group->kernel->op)
            put_operator(&writer, group, i + 1);
        else if (group->kernel->roofline)
            put_kernel(&writer, group, i + 1);
    }
    pack_close(&pack);
    free(writer.shapes);
    km_index_free(&writer.launches);
    km_index_free(&writer.names);
    km_index_free(&writer.curves);
    document_free(&writer.texts);
}
