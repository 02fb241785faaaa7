#include "plots/gnuplot.h"

#include <endian.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "plots/font.h"
#include "plots/quote.h"
#include "plots/script.h"
#include "plots/script_cells.h"
#include "support/memory.h"
#include "support/text.h"

/*
 * Terminals. Each is scaled so that type has its stated size, `lw 1` is 1 pt and `ps 1` a radius of
 * 3 pt. gnuplot counts ticks and their offsets in units of the terminal's own.
 */

static void put_tick_units(FILE *script, double tick, double x_lift, double y_shift)
{
    fprintf(script, "tick = %.3g; x_lift = %g; y_shift = %g\n", tick, x_lift, y_shift);
}

static void set_svg(FILE *script, const struct km_sheet *sheet, const char *terminal)
{
    const struct km_xy page = km_sheet_size(sheet);
    fprintf(script, "set terminal %s size %g, %g font \"" KM_FONT ",%g\" background \"white\"\n",
            terminal, page.x, page.y, sheet->style.font);
    fprintf(script, "set pointsize %g\n", 8 / sheet->style.font);
    put_tick_units(script, 0.45, 0.5, 0.6);
}

static void set_vector(FILE *script, const struct km_sheet *sheet, const char *terminal)
{
    const struct km_xy page = km_sheet_size(sheet);
    /* The size is cut to whole points, so it is rounded up here. */
    fprintf(script,
            "set terminal %s size %.3fin, %.3fin font \"" KM_FONT ",%g\" \\\n"
            "    fontscale 0.75 linewidth 2 dashlength 1.8\n",
            terminal, page.x / 72 + 0.0005, page.y / 72 + 0.0005, sheet->style.font);
    put_tick_units(script, 0.6, 0.2, 0.5);
}

static void set_png(FILE *script, const struct km_sheet *sheet, const char *terminal)
{
    const struct km_xy page = km_sheet_size(sheet);
    const double scale = sheet->style.dpi / 72.0;
    fprintf(script,
            "set terminal %s size %.0f, %.0f font \"" KM_FONT ",%g\" fontscale %g linewidth %g "
            "pointscale %g dashlength 1.8\n",
            terminal, page.x * scale, page.y * scale, sheet->style.font, 0.75 * scale, scale,
            scale);
    put_tick_units(script, 0.6, 0.2, 0.5);
}

static void set_cells(FILE *script, const struct km_sheet *sheet, const char *terminal)
{
    const struct km_style *style = &sheet->style;
    fprintf(script, "set terminal %s nofeed size %.0f, %.0f\n", terminal,
            style->width / style->cell, sheet->height / style->line + 1);
}

/* Finishing touches */

/* Gives the page its size in points, and drops gnuplot's titles, which browsers show as tips. */
static void finish_svg(FILE *out, const struct km_sheet *sheet, const struct km_captured *drawn)
{
    const struct km_xy page = km_sheet_size(sheet);
    fprintf(
        out,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\"\n"
        " width=\"%gpt\" height=\"%gpt\" viewBox=\"0 0 %g %g\" "
        "text-rendering=\"geometricPrecision\">\n"
        "<style>text { font-family: " KM_FONT
        ", 'Liberation Sans', Helvetica, sans-serif }</style>",
        page.x, page.y, page.x, page.y);
    const char *rest = strchr(strstr(drawn->bytes, "<svg"), '>') + 1;
    for (const char *title, *end;
         (title = strstr(rest, "<title>")) && (end = strstr(title, "</title>"));
         rest = end + strlen("</title>"))
        fwrite(rest, 1, (size_t)(title - rest), out);
    fputs(rest, out);
}

/* Adds the resolution after the header, so that the picture has its true size when it is placed. */
static void finish_png(FILE *out, const struct km_sheet *sheet, const struct km_captured *drawn)
{
    enum { HEADER_BYTES = 33, IN_METRES = 1 };
    const uint32_t pixels = htobe32((uint32_t)lround(sheet->style.dpi / 0.0254));
    unsigned char chunk[21] = {0, 0, 0, 9, 'p', 'H', 'Y', 's', [16] = IN_METRES};
    memcpy(chunk + 8, &pixels, 4);
    memcpy(chunk + 12, &pixels, 4);
    const uint32_t sum = htobe32((uint32_t)crc32(0, chunk + 4, 13));
    memcpy(chunk + 17, &sum, 4);
    fwrite(drawn->bytes, 1, HEADER_BYTES, out);
    fwrite(chunk, 1, sizeof chunk, out);
    fwrite(drawn->bytes + HEADER_BYTES, 1, drawn->size - HEADER_BYTES, out);
}

/* Drops the spaces that end each line, and the blank row at the bottom. */
static void finish_cells(FILE *out, const struct km_sheet *sheet, const struct km_captured *drawn)
{
    (void)sheet;
    for (const char *line = drawn->bytes, *end; (end = strchr(line, '\n')); line = end + 1) {
        const char *last = end;
        while (last > line && last[-1] == ' ')
            last--;
        if (last > line || end[1])
            fprintf(out, "%.*s\n", (int)(last - line), line);
    }
}

static void finish_as_is(FILE *out, const struct km_sheet *sheet, const struct km_captured *drawn)
{
    (void)sheet;
    fwrite(drawn->bytes, 1, drawn->size, out);
}

static const struct kind {
    const char *extension, *terminal;
    void (*set_terminal)(FILE *, const struct km_sheet *, const char *);
    const char *start, *end; /* what a whole picture has near its two ends */
    void (*finish)(FILE *, const struct km_sheet *, const struct km_captured *);
} kinds[] = {
    [KM_SVG] = {".svg", "svg", set_svg, "<svg", "</svg>", finish_svg},
    [KM_PDF] = {".pdf", "pdfcairo", set_vector, "%PDF", "%%EOF", finish_as_is},
    [KM_PNG] = {".png", "pngcairo", set_png, "IHDR", "IEND", finish_png},
    [KM_EPS] = {".eps", "epscairo", set_vector, "%!PS", "%%EOF", finish_as_is},
    [KM_SCRIPT] = {".gp", "pdfcairo", set_vector},
    [KM_CELLS] = {NULL, "dumb", set_cells, " ", "\n", finish_cells},
};

bool km_picture_of(const char *path, enum km_picture *picture, struct km_error *error)
{
    const char *extension = strrchr(basename(path), '.');
    for (*picture = 0; *picture < KM_CELLS; ++*picture)
        if (extension && strcasecmp(extension, kinds[*picture].extension) == 0)
            return true;
    return strcmp(path, "-") == 0 ||
           km_fail(error,
                   "\"%s\" names no kind of chart; end it with .svg, .pdf, .png, .eps or .gp, "
                   "or give - for the terminal",
                   path);
}

/* "./" keeps gnuplot from running a name that starts with a bar. */
static void put_output(FILE *script, const char *path)
{
    const char *name = basename(path);
    char *pdf = km_format("./%.*s.pdf", (int)(strlen(name) - strlen(".gp")), name);
    char *clean = km_text_clean(pdf, strlen(pdf));
    fputs("set output ", script);
    km_quote(script, clean, false);
    fputc('\n', script);
    free(clean);
    free(pdf);
}

static struct km_captured script_of(const struct km_sheet *sheet, enum km_picture picture,
                                    const char *path)
{
    struct km_captured text;
    FILE *script = km_checked(open_memstream(&text.bytes, &text.size));
    fputs("# A chart by kmodel. Run this file with gnuplot 5.4 or later to draw it.\n"
          "set encoding utf8\n",
          script);
    kinds[picture].set_terminal(script, sheet, kinds[picture].terminal);
    if (picture == KM_SCRIPT)
        put_output(script, path);
    if (picture == KM_CELLS)
        km_script_write_cells(script, sheet);
    else
        km_script_write(script, sheet, picture == KM_SVG);
    fclose(script);
    return text;
}

/* gnuplot 6 exits with 0 after an unknown terminal, so its status proves little. */
static bool is_whole(const struct kind *kind, const struct km_captured *drawn)
{
    enum { NEAR = 128 };
    return drawn->size > NEAR && memmem(drawn->bytes, NEAR, kind->start, strlen(kind->start)) &&
           memmem(drawn->bytes + drawn->size - NEAR, NEAR, kind->end, strlen(kind->end));
}

static bool failed(const struct kind *kind, struct km_process *process, struct km_error *error)
{
    const char *said = km_text_trim(process->errors.bytes);
    const char *last_line = strrchr(said, '\n');
    if (last_line)
        said = last_line + 1 + strspn(last_line + 1, " \t");
    return km_lack(error,
                   "gnuplot drew no whole chart (status %d%s%.300s); it must be 5.4 or later, with "
                   "the %s terminal, as the package gnuplot-nox is",
                   process->status, *said ? ": " : "", said, kind->terminal);
}

static bool run(const struct km_sheet *sheet, const struct kind *kind,
                const struct km_captured *script, struct km_captured *result,
                struct km_error *error)
{
    /* Given a file, gnuplot stops at the first error; -d skips the user's start-up file. */
    static const char *const arguments[] = {"gnuplot", "-d", "/dev/stdin", NULL};
    struct km_process process;
    struct km_error cause;
    if (!km_process_run(arguments, script->bytes, script->size, &process, &cause))
        return km_lack(error,
                       "%s; to draw charts, install it: sudo apt install gnuplot-nox "
                       "fonts-liberation",
                       cause.message);
    const bool ok =
        (process.status == 0 && is_whole(kind, &process.output)) || failed(kind, &process, error);
    if (ok) {
        FILE *out = km_checked(open_memstream(&result->bytes, &result->size));
        kind->finish(out, sheet, &process.output);
        fclose(out);
    }
    km_process_free(&process);
    return ok;
}

bool km_gnuplot_draw(const struct km_sheet *sheet, enum km_picture picture, const char *path,
                     struct km_captured *result, struct km_error *error)
{
    const struct km_captured script = script_of(sheet, picture, path);
    if (picture == KM_SCRIPT) {
        *result = script;
        return true;
    }
    const bool ok = run(sheet, &kinds[picture], &script, result, error);
    free(script.bytes);
    return ok;
}
