#include "views/chart/chart.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <sys/ioctl.h>

#include "plots/gnuplot.h"
#include "plots/layout.h"
#include "support/output.h"
#include "support/units.h"
#include "views/render/latex.h"

static int terminal_columns(FILE *stream)
{
    const char *variable = getenv("COLUMNS");
    struct winsize window;
    struct km_error ignored;
    int columns = 80;
    if (ioctl(fileno(stream), TIOCGWINSZ, &window) == 0 && window.ws_col)
        columns = window.ws_col;
    if (variable)
        km_parse_int(variable, 1, INT_MAX, &columns, &ignored);
    return (int)fmax(60, fmin(columns, 120)) - 1;
}

/* A picture that LaTeX takes gets its caption in LaTeX. */
static void print_caption(FILE *stream, struct km_sheet *sheet, const char *path,
                          enum km_picture picture)
{
    fputs(km_sheet_text(sheet, "Caption for %s:", path), stream);
    if (picture == KM_SVG || picture == KM_PNG) {
        fprintf(stream, "\n%s\n", sheet->caption);
        return;
    }
    fputs("\n\\caption{", stream);
    write_latex_text(stream, sheet->caption);
    fputs("}\n", stream);
}

static bool write_sheet(const struct chart_options *options, struct km_sheet *sheet,
                        const char *path, enum km_picture picture, struct km_error *error)
{
    struct km_captured chart;
    if (!km_gnuplot_draw(sheet, picture, path, &chart, error))
        return km_fail_at(error, "%s", picture == KM_CELLS ? "the chart for the terminal" : path);
    const bool ok = picture == KM_CELLS ||
                    km_output_write(path, chart.bytes, chart.size, !options->keep_existing, error);
    if (picture == KM_CELLS)
        fprintf(options->words, "\n%s", chart.bytes);
    if (ok && *sheet->caption) {
        fputc('\n', options->words);
        print_caption(options->words, sheet, path, picture);
    }
    free(chart.bytes);
    return ok;
}

bool chart_write(const struct chart_options *options, chart_drawer *draw, const void *subject,
                 struct km_error *error)
{
    bool ok = true;
    for (size_t i = 0; ok && i < options->files.count; i++) {
        const char *path = options->files.items[i];
        enum km_picture picture;
        if (!km_picture_of(path, &picture, error))
            return false;
        struct km_style style = picture == KM_CELLS
                                    ? km_terminal_style(terminal_columns(options->words))
                                    : km_style_at(options->style);
        style.grey |= options->greyscale;
        struct km_sheet sheet;
        km_sheet_init(&sheet, &style, options->title);
        draw(&sheet, &options->choices, subject);
        ok = write_sheet(options, &sheet, path, picture, error);
        km_sheet_free(&sheet);
    }
    return ok;
}

void chart_describe(struct km_sheet *sheet, const char *sentence)
{
    if (sheet->style.paper)
        km_layout_note(sheet, "%s", sentence);
}
