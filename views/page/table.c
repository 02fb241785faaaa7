#include "views/page/table.h"

#include "model/device.h"
#include "model/unknown.h"
#include "support/text.h"

/* Figures that a narrow terminal would drop this early go last, where they may be out of view. */
enum { LEAST_NEEDED = 6 };

static struct layout most_needed_first(const struct table *table)
{
    const struct layout all = layout_of(table);
    struct layout layout = {table};
    for (int last = 0; last < 2; last++)
        for (size_t i = 0; i < all.count; i++) {
            const struct column *column = layout_column(&all, i);
            if (last == (column->unit != KM_UNIT_TEXT && column->spare >= LEAST_NEEDED))
                layout.columns[layout.count++] = all.columns[i];
        }
    return layout;
}

static void put_meanings(const struct page *page, const struct layout *layout)
{
    static const char *const meanings[][2] = {
        {"utilisation", "is the share of its peak that the busiest unit reached."},
        {"most_saving_seconds", "is the time saved if that unit ran at its peak; a finding that "
                                "removes work can save more."},
    };
    put(page, "<p class=note>");
    for (size_t i = 0; i < layout->count; i++)
        for (size_t j = 0; j < KM_COUNT(meanings); j++)
            if (km_text_equal(layout_column(layout, i)->key, meanings[j][0]))
                put(page, "<i>%s</i> %s ", layout_column(layout, i)->title, meanings[j][1]);
    put(page, "</p>");
}

/* "DRAM" for "dram", and "Tensor BF16" for "tensor_bf16". */
static const char *roof_title(const char *name)
{
    const int level = km_level_find(name);
    const int precision = km_precision_find(name);
    if (level >= 0)
        return km_level_title((enum km_level)level);
    return precision >= 0 ? km_precision_title((enum km_precision)precision) : name;
}

static void put_cell(const struct page *page, const struct layout *layout, size_t row,
                     size_t column)
{
    struct km_shown buffer;
    const struct cell *cell = layout_cell(layout, row, column);
    const char *text = layout_text(layout, row, column, &buffer);
    const struct column *head = layout_column(layout, column);
    if (head->unit == KM_UNIT_TEXT)
        put(page, "<td>%s", km_text_equal(head->title, "Roof") ? roof_title(text) : text);
    else if (!km_known(cell->value))
        put(page, "<td class=n>%s", text);
    else
        put(page, "<td class=n data-v=%f>%s", cell->value, text);
}

void put_kernel_table(const struct page *page, const struct table *table)
{
    const struct layout layout = most_needed_first(table);
    put(page, "<div class=scroll><table id=list><thead><tr>");
    for (size_t i = 0; i < layout.count; i++) {
        const struct column *column = layout_column(&layout, i);
        put(page, "<th%r><button>%s</button>", column->unit == KM_UNIT_TEXT ? "" : " class=n",
            column->title);
    }
    put(page, "<tbody>\n");
    /* The table has a row for each kernel of the view that was measured, with its label first. */
    for (size_t i = 0, row = 0; row < table->row_count; i++) {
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
    put(page, "</table></div><button id=more class=control hidden>Show more</button>");
    put(page, "<p class=note>%s</p>", layout_legend(&layout, legend));
    put_meanings(page, &layout);
}
