/* Tables to \input, which need no package. Sentences become comments, so a paper keeps its own. */
#include <ctype.h>
#include <string.h>
#include <unistr.h>

#include "views/render/markup.h"

static void write_text(FILE *stream, const char *text)
{
    static const char *const escapes[] = {"\\textbackslash{}",
                                          "\\{",
                                          "\\}",
                                          "\\_",
                                          "\\&",
                                          "\\%",
                                          "\\#",
                                          "\\$",
                                          "\\textasciicircum{}",
                                          "$\\sim$",
                                          "$<$",
                                          "$>$",
                                          "$|$",
                                          "\\texttt{\\char34}",
                                          "\\textasciigrave{}",
                                          "{[}",
                                          "{*}"};
    /* pdfLaTeX stops at most characters beyond ASCII, so those are named. */
    const uint8_t *at = (const uint8_t *)text;
    ucs4_t character;
    for (const uint8_t *next; (next = u8_next(&character, at)); at = next) {
        const bool bound = (character == '>' || character == '<') && *next == '=';
        const bool micro =
            (const char *)at > text && isdigit(at[-1]) && strcmp((const char *)at, " us") == 0;
        if (bound || micro) {
            const char *sign = character == '>' ? "$\\geq$" : "$\\leq$";
            fputs(bound ? sign : " $\\mu$", stream);
            next++;
        } else if (character < 0x80) {
            write_escaped(stream, (char[]){(char)character, 0}, "\\{}_&%#$^~<>|\"`[*", escapes);
        } else {
            fprintf(stream, "{[}U+%04X]", (unsigned)character);
        }
    }
}

static void write_alignment(FILE *stream, const struct layout *layout)
{
    for (size_t i = 0; i < layout->count; i++) {
        const struct column *column = layout_column(layout, i);
        if (column->flags & COLUMN_PROSE)
            fputs("p{0.4\\linewidth}", stream);
        else
            fputc(column->unit == KM_UNIT_TEXT ? 'l' : 'r', stream);
    }
    fputs("}\n\\hline\n", stream);
}

static const struct markup latex = {
    .write_text = write_text,
    .blocks = {[BLOCK_HEADING] = {"% ", "\n"},
               [BLOCK_LINE] = {"% ", "\n"},
               [BLOCK_DETAIL] = {"%   ", "\n"},
               [BLOCK_NOTE] = {"% ", "\n"}},
    .table = {"\\begin{tabular}{", "\\hline\n\\end{tabular}\n\n"},
    .head = {"", " \\\\\n\\hline\n"},
    .row = {"", " \\\\\n"},
    .head_cells = {{"", ""}, {"", ""}},
    .cells = {{"", ""}, {"", ""}},
    .legend = {"{\\footnotesize ", "}\n\n"},
    .between_cells = " & ",
    .width = 100, /* both columns of a page, at 9 pt */
    .before_head = write_alignment,
};

void render_latex(const struct rendering *rendering)
{
    render_markup(&latex, rendering->document, rendering->stream);
}
