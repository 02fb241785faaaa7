#include "views/render/latex.h"

#include <ctype.h>
#include <string.h>
#include <unistr.h>

#include "support/text.h"
#include "views/render/layout.h"

/* A longer table is split, so that each part fits a page. */
enum { LINES_PER_PAGE = 40, USUAL_WIDTH = 84, SHORT_TEXT = 16 };

/* pdfLaTeX stops at most characters beyond ASCII, so those that are not here are named. */
static const char *const escapes[][2] = {{"\\", "\\textbackslash{}"},
                                         {"{", "\\{"},
                                         {"}", "\\}"},
                                         {"_", "\\_"},
                                         {"&", "\\&"},
                                         {"%", "\\%"},
                                         {"#", "\\#"},
                                         {"$", "\\char36{}"},
                                         {"^", "\\textasciicircum{}"},
                                         {"~", "$\\sim$"},
                                         {"<", "$<$"},
                                         {">", "$>$"},
                                         {"|", "$|$"},
                                         {"\"", "\\texttt{\\char34}"},
                                         {"`", "\\`{}"},
                                         {"[", "{[}"},
                                         {"*", "{*}"},
                                         {"\u00b5", "$\\mu$"},
                                         {"\u00d7", "$\\times$"},
                                         {"\u00b1", "$\\pm$"},
                                         {"\u2192", "$\\rightarrow$"},
                                         {"\u2264", "$\\leq$"},
                                         {"\u2265", "$\\geq$"},
                                         {"\u2026", "\\ldots{}"}};

/* What a figure has in place of a sign. */
static const char *const signs[][2] = {{">=", "$\\geq$"}, {"<>", "$\\approx$"},
                                       {"<=", "$\\leq$"}, {"->", "$\\rightarrow$"},
                                       {"+/-", "$\\pm$"}, {"+-", "$\\pm$"}};

/* Writes the replacement for what the text starts with, and returns the bytes that it replaces. */
static size_t replace(FILE *stream, const char *text, const char *const (*pairs)[2], size_t count)
{
    for (size_t i = 0; i < count && !isalnum((unsigned char)*text); i++)
        if (km_text_starts(text, pairs[i][0])) {
            fputs(pairs[i][1], stream);
            return strlen(pairs[i][0]);
        }
    return 0;
}

/* The same for "16x16", "1.5x", "-3%" and "12 us", by the word around the sign. */
static size_t replace_in_number(FILE *stream, const char *text, const char *at)
{
    const char *word = at;
    while (word > text && strchr("0123456789.x", word[-1]))
        word--;
    const bool after_number =
        word < at && isdigit((unsigned char)at[-1]) &&
        (word == text || !(isalpha((unsigned char)word[-1]) || word[-1] == '_'));
    if (after_number && km_text_starts(at, " us") && !isalpha((unsigned char)at[3]))
        return fputs(" $\\mu$", stream), 2;
    if (after_number && *at == 'x' && !isalpha((unsigned char)at[1]))
        return fputs("$\\times$", stream), 1;
    if (*at == '-' && isdigit((unsigned char)at[1]) && (at == text || strchr(" (^~*", at[-1])))
        return fputs("$-$", stream), 1;
    return 0;
}

static size_t write_character(FILE *stream, const char *at)
{
    ucs4_t character;
    const size_t bytes = (size_t)u8_strmbtouc(&character, (const uint8_t *)at);
    const bool accented =
        character >= 0xc0 && character <= 0xfd && (character | 0x20) != 0xf0 && character != 0xde;
    if (character < 0x80 || accented)
        fwrite(at, 1, bytes, stream);
    else
        fprintf(stream, "{[}U+%04X]", (unsigned)character);
    if (character == '-' && at[1] == '-') /* these would join into a dash */
        fputs("{}", stream);
    return bytes;
}

/* A name has no signs in it. Text that is to be wrapped may break inside its words. */
static void write_text(FILE *stream, const char *text, bool is_name, bool wrapped)
{
    int unbroken = 0;
    for (const char *at = text; *at;) {
        size_t bytes = is_name ? 0 : replace(stream, at, signs, KM_COUNT(signs));
        bytes = bytes || is_name ? bytes : replace_in_number(stream, text, at);
        bytes = bytes ? bytes : replace(stream, at, escapes, KM_COUNT(escapes));
        bytes = bytes ? bytes : write_character(stream, at);
        unbroken += bytes > 1 ? 8 : 1;
        const bool joint = strchr(" _</", *at);
        if (wrapped && *at != ' ' && (joint || (unbroken >= 8 && strcspn(at, " _</") > 2)))
            fputs(joint ? "\\allowbreak{}" : "\\penalty500{}", stream);
        unbroken = joint || unbroken >= 8 ? 0 : unbroken;
        at += bytes;
    }
}

void write_latex_text(FILE *stream, const char *text)
{
    write_text(stream, text, false, false);
}

/* Returns the lines that the row takes. The row SIZE_MAX is the head. */
static int write_row(FILE *stream, const struct layout *layout, const int *widths, size_t row)
{
    int lines = 1;
    for (size_t i = 0; i < layout->count; i++) {
        struct km_shown buffer;
        const struct column *column = layout_column(layout, i);
        const char *text = row == SIZE_MAX ? column->title : layout_text(layout, row, i, &buffer);
        const int width = km_text_width(text);
        const bool wrapped = width > widths[i] && width > SHORT_TEXT;
        fputs(i ? " & " : "", stream);
        if (wrapped)
            fprintf(stream, "\\parbox[t]{%gem}{\\raggedright\\strut ", 0.5 * widths[i]);
        if (strcmp(text, "-") == 0)
            fputs("--", stream);
        else
            write_text(stream, text, column->flags & COLUMN_ELASTIC, wrapped);
        fputs(wrapped ? "\\strut}" : "", stream);
        if (wrapped && 4 * width / (3 * widths[i]) + 1 > lines)
            lines = 4 * width / (3 * widths[i]) + 1;
    }
    fputs(" \\\\\n", stream);
    return lines;
}

/* Writes as many rows from `row` on as fit a page, and returns the number of the next. */
static size_t write_part(FILE *stream, const struct layout *layout, const int *widths, size_t row)
{
    fputs("\\begingroup\\def\\kmodeltable{\\tabcolsep=0.45em\n\\begin{tabular}{@{}", stream);
    for (size_t i = 0; i < layout->count; i++)
        fputc(layout_column(layout, i)->unit == KM_UNIT_TEXT ? 'l' : 'r', stream);
    fputs("@{}}\n\\hline\n", stream);
    write_row(stream, layout, widths, SIZE_MAX);
    fputs("\\hline\n", stream);
    for (int lines = 0; row < layout->table->row_count && lines < LINES_PER_PAGE; row++)
        lines += write_row(stream, layout, widths, row);
    fputs("\\hline\n\\end{tabular}}\n"
          "\\def\\fit#1{\\ifdim\\wd0>\\linewidth\\sbox0{#1\\kmodeltable}\\fi}% the largest type "
          "that fits\n"
          "\\sbox0{\\kmodeltable}\\fit\\small\\fit\\footnotesize\\fit\\scriptsize\n"
          "\\fit{\\fontsize{6}{7}\\selectfont}\\fit\\tiny\n"
          "\\noindent\\usebox0\\par\\endgroup\\smallskip\n\n",
          stream);
    return row;
}

/* Takes the first column and as many from `next` on as have room. Returns the next after those. */
static size_t take_columns(const struct layout *whole, const int *widths, size_t next, int room,
                           struct layout *part, int *part_widths)
{
    *part = (struct layout){whole->table, {whole->columns[0]}, 1};
    *part_widths = *widths;
    for (room -= *widths; next < whole->count; next++) {
        room -= COLUMN_GAP + widths[next];
        if (room < 0 && part->count > 1)
            break;
        part_widths[part->count] = widths[next];
        part->columns[part->count++] = whole->columns[next];
    }
    return next;
}

/* Smaller type makes up for a tenth too much. Beyond that, columns go on in a further table. */
static void write_table(FILE *stream, const struct table *table, int width)
{
    struct layout layout = layout_of(table);
    int widths[MOST_COLUMNS];
    char legend[LEGEND_BYTES];
    layout_fit(&layout, width, widths);
    for (size_t i = 0; i < layout.count; i++)
        if (widths[i] > width / 2 &&
            !(layout_column(&layout, i)->flags & (COLUMN_ELASTIC | COLUMN_PROSE)))
            widths[i] = width / 2;
    size_t next = 1;
    do {
        struct layout part;
        int part_widths[MOST_COLUMNS];
        next = take_columns(&layout, widths, next, width + width / 10, &part, part_widths);
        for (size_t row = 0; row < table->row_count;)
            row = write_part(stream, &part, part_widths, row);
    } while (next < layout.count);
    if (*layout_legend(&layout, legend)) {
        fputs("\\noindent{\\footnotesize ", stream);
        write_latex_text(stream, legend);
        fputs("\\par}\\smallskip\n\n", stream);
    }
}

void render_latex(const struct document *document, FILE *stream)
{
    for (const struct block *block = document->blocks;
         block < document->blocks + document->block_count; block++) {
        if (!block_is_shown(block))
            continue;
        if (block->table) {
            write_table(stream, block->table,
                        document->audience.width ? document->audience.width : USUAL_WIDTH);
            continue;
        }
        fputs(block->kind == BLOCK_DETAIL ? "%   " : "% ", stream);
        write_latex_text(stream, block->text);
        fputc('\n', stream);
    }
}
