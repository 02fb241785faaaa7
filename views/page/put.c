/* The pieces of markup that several parts of the page use. */
#include <string.h>

#include "model/device.h"
#include "views/page/parts.h"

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

void put_meter(const struct page *page, double share)
{
    if (!isnan(share))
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
    for (const struct km_check *check = checks; check < checks + count; check++) {
        put(page, "<tr>");
        if (named)
            put(page, "<td>%s",
                check->kernel ? check->kernel->label
                              : km_device_title(&page->view->analysis->devices[check->device]));
        put(page, "<td>%s<td class=n>%s<td class=n>%s<td><span class='verdict %s'>%s</span><td>%s",
            check->name, km_show(check->predicted, check->unit).text,
            km_show(check->measured, check->unit).text, km_verdict_name(check->verdict),
            km_verdict_name(check->verdict), check->text);
    }
    put(page, "</table></div>");
}
