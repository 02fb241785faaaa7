/* The pieces of markup that several parts of the page use. */
#include "views/page/parts.h"

#include <string.h>

#include "model/device.h"
#include "model/unknown.h"
#include "views/describe.h"

void put(const struct page *page, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    for (const char *percent; (percent = strchr(format, '%')); format = percent + 2) {
        fwrite_unlocked(format, 1, (size_t)(percent - format), page->stream);
        if (percent[1] == 's')
            write_html_text(page->stream, va_arg(arguments, const char *));
        else if (percent[1] == 'r')
            fputs_unlocked(va_arg(arguments, const char *), page->stream);
        else if (percent[1] == 'z')
            fprintf(page->stream, "%zu", va_arg(arguments, size_t));
        else
            fprintf(page->stream, "%.6g", va_arg(arguments, double));
    }
    fputs_unlocked(format, page->stream);
    va_end(arguments);
}

void put_blocks(const struct page *page, void (*add)(struct document *, const struct km_view *),
                const struct km_view *view)
{
    struct document document = {page->listings->audience};
    add(&document, view);
    render_html_blocks(&document, page->stream);
    document_free(&document);
}

unsigned put_figure(const struct page *page, struct km_figure figure, enum km_unit unit)
{
    struct km_shown buffer;
    const struct cell cell = figure_cell(figure);
    put(page, "%s", cell_text(&cell, unit, &buffer));
    return cell_signs(&cell);
}

void put_legend(const struct page *page, unsigned signs)
{
    char legend[LEGEND_BYTES];
    if (*signs_legend(signs, legend))
        put(page, "<p class=note>%s</p>", legend);
}

size_t shape_number(const struct page *page, size_t index)
{
    return (page->shapes == page->view ? 0 : page->view->count) + index + 1;
}

void put_shape_link(const struct page *page, size_t index)
{
    struct document texts = {0};
    put(page, "<a href=#k%z>%s</a>", shape_number(page, index),
        describe_kernel(&texts, page->view->analysis, page->shapes->groups[index].kernel));
    document_free(&texts);
}

void put_meter(const struct page *page, double share)
{
    if (km_known(share))
        put(page, "<i class=meter style=--share:%f></i>", round(100 * fmin(share, 1)) / 100);
}

void put_checks(const struct page *page, const struct km_check *checks, size_t count, bool named)
{
    if (!count)
        return;
    put(page,
        "<div class=scroll><table class=checks><thead><tr>%r<th>Check<th class=n>Predicted"
        "<th class=n>Measured<th>Verdict<th>Why<tbody>",
        named ? "<th>Of" : "");
    unsigned signs = 0;
    for (const struct km_check *check = checks; check < checks + count; check++) {
        put(page, "<tr>");
        if (named)
            put(page, "<td>%s",
                check->kernel ? check->kernel->label
                              : km_device_title(&page->view->analysis->devices[check->device]));
        put(page, "<td>%s", check->name);
        for (int i = 0; i < 2; i++) {
            const double value = i ? check->measured : check->predicted;
            put(page, "<td class=n>");
            signs |= put_figure(page, (struct km_figure){value, check->origins[i], check->sides[i]},
                                check->unit);
        }
        put(page, "<td><span class='verdict %s'>%s</span><td>%s", km_verdict_name(check->verdict),
            km_verdict_name(check->verdict), check->text);
    }
    put(page, "</table></div>");
    put_legend(page, signs);
}
