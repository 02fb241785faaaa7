#include "views/page/chart.h"

#include <stdlib.h>

#include "plots/gnuplot.h"
#include "views/chart/bars.h"
#include "views/chart/roofline.h"

static void put_hit_area(const struct page *page, const struct km_sheet *sheet,
                         const struct km_mark *mark, size_t number)
{
    const struct km_result *kernel = mark->subject;
    /* The crowd is reached by keyboard through the table. */
    put(page, "<a href=#k%z%r aria-label=\"%s\n%s\"><circle cx=%f cy=%f r=%f /></a>\n", number,
        mark->minor ? " tabindex=-1" : "", kernel->label, mark->note, mark->at.x, mark->at.y,
        km_mark_reach(&sheet->style, mark) + 1);
}

static void put_hit_areas(const struct page *page, const struct km_sheet *sheet)
{
    struct km_index kernels = {0};
    for (size_t i = 0; i < page->view->count; i++)
        km_index_add(&kernels, &page->view->groups[i].kernel, sizeof(void *));
    const struct km_xy size = km_sheet_size(sheet);
    put(page, "<svg id=hits viewBox='0 0 %f %f' aria-label='Kernels on the roofline'>\n", size.x,
        size.y);
    for (const struct km_mark *mark = sheet->marks; mark < sheet->marks + sheet->mark_count; mark++)
        if (mark->subject)
            put_hit_area(page, sheet, mark,
                         km_index_find(&kernels, &mark->subject, sizeof(void *)) + 1);
    put(page, "</svg>");
    km_index_free(&kernels);
}

static bool has_counts(const struct km_result *kernel)
{
    const struct km_work *work = &kernel->roofline->work;
    return work->all_flops.value > 0 || work->bytes[KM_DRAM].value > 0;
}

static bool is_timed(const struct km_result *kernel)
{
    return kernel->seconds.launches || km_known(kernel->roofline->work.seconds);
}

static bool any_kernel(const struct km_view *view, bool (*applies)(const struct km_result *))
{
    for (size_t i = 0; i < view->count; i++)
        if (view->groups[i].kernel->roofline && applies(view->groups[i].kernel))
            return true;
    return false;
}

/* A trace has nothing to put on a roofline, and gets a chart of its times. */
void put_chart(const struct page *page)
{
    if (!any_kernel(page->view, is_timed)) {
        put(page,
            "<h2>Roofline</h2><p class=note>The input has no times, so there is no chart.</p>");
        return;
    }
    const struct chart_options *options = page->chart;
    struct km_style style = km_style_at(0);
    style.grey = options->greyscale;
    struct km_sheet sheet;
    km_sheet_init(&sheet, &style, NULL);
    const bool counted = any_kernel(page->view, has_counts);
    (counted ? draw_roofline : draw_times)(&sheet, &options->choices, page->view);
    put(page, "<h2>%s</h2>", counted ? "Roofline" : "Time per kernel");
    struct km_captured svg;
    struct km_error error;
    if (km_gnuplot_draw(&sheet, KM_SVG, NULL, &svg, &error)) {
        put(page, "<div class=scroll><div id=chart>%r", svg.bytes);
        put_hit_areas(page, &sheet);
        put(page, "<div id=tip hidden></div></div></div>");
        free(svg.bytes);
    } else {
        document_say(page->listings, BLOCK_ASIDE, "the page has no chart: %s", error.message);
        put(page, "<p class=note>%s</p>",
            document_text(page->listings, "No chart: %s", error.message));
    }
    km_sheet_free(&sheet);
}
