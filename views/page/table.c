/* The table of kernels: the report's own, with links and with the values to sort by. */
#include "views/page/parts.h"

static void put_cell(const struct page *page, const struct layout *layout, size_t row,
                     size_t column)
{
    struct km_shown buffer;
    const struct cell *cell = layout_cell(layout, row, column);
    const char *text = layout_text(layout, row, column, &buffer);
    if (layout_column(layout, column)->unit == KM_UNIT_TEXT)
        put(page, "<td>%s", text);
    else if (isnan(cell->value))
        put(page, "<td class=n>%s", text);
    else
        put(page, "<td class=n data-v=%f>%s", cell->value, text);
}

void put_kernel_table(const struct page *page, const struct table *table)
{
    const struct layout layout = layout_of(table);
    put(page, "<div class=scroll><table id=list><thead><tr>");
    for (size_t i = 0; i < layout.count; i++) {
        const struct column *column = layout_column(&layout, i);
        put(page, "<th%r><button>%s</button>", column->unit == KM_UNIT_TEXT ? "" : " class=n",
            column->title);
    }
    put(page, "<tbody>\n");
    /* The table has a row for each kernel of the view that was measured, with its label first. */
    for (size_t i = 0, row = 0; i < page->view->count; i++) {
        const struct km_result *kernel = page->view->groups[i].kernel;
        if (!kernel->roofline)
            continue;
        put(page, "<tr><td><a href=#k%z title=\"%s\">%s</a>", i + 1, kernel->facts->name,
            kernel->label);
        for (size_t column = 1; column < layout.count; column++)
            put_cell(page, &layout, row, column);
        put(page, "\n");
        row++;
    }
    char legend[LEGEND_BYTES];
    put(page, "</table></div><p class=note>%s</p>", layout_legend(&layout, legend));
}
