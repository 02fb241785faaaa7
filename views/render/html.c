#include "views/render/html.h"

#include "views/render/markup.h"

void write_html_text(FILE *stream, const char *text)
{
    static const char *const escapes[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    write_escaped(stream, text, "&<>\"'", escapes);
}

static const struct markup html = {
    .write_text = write_html_text,
    .blocks = {[BLOCK_HEADING] = {"<h2>", "</h2>\n"},
               [BLOCK_LINE] = {"<p>", "</p>\n"},
               [BLOCK_DETAIL] = {"<p class=\"detail\">", "</p>\n"},
               [BLOCK_NOTE] = {"<p class=\"note\">", "</p>\n"}},
    .table = {"<table>\n", "</tbody></table>\n"},
    .head = {"<thead><tr>", "</tr></thead><tbody>\n"},
    .row = {"<tr>", "</tr>\n"},
    .head_cells = {{"<th>", "</th>"}, {"<th class=\"n\">", "</th>"}},
    .cells = {{"<td>", "</td>"}, {"<td class=\"n\">", "</td>"}},
    .legend = {"<p class=\"note\">", "</p>\n"},
    .between_cells = "",
};

void render_html_blocks(const struct document *document, FILE *stream)
{
    render_markup(&html, document, stream);
}

void render_html(const struct document *document, FILE *stream)
{
    fputs("<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\"><title>kmodel</title>\n"
          "<style>body{font:15px system-ui,sans-serif;margin:2em}table{border-collapse:collapse}\n"
          "th,td{padding:.2em .7em;text-align:left;border-bottom:1px solid #ccc}\n"
          ".n{text-align:right;white-space:nowrap}.detail{margin-left:2em}.note{color:#555}</"
          "style>\n",
          stream);
    render_html_blocks(document, stream);
    fputs("</html>\n", stream);
}
