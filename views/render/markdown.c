#include "views/render/markdown.h"

#include "views/render/markup.h"

static void write_text(FILE *stream, const char *text)
{
    static const char *const escapes[] = {"\\\\", "\\`", "\\*", "\\_",  "\\[",  "\\]",  "\\|",
                                          "\\~",  "\\#", "\\$", "&lt;", "&gt;", "&amp;"};
    write_escaped(stream, text, "\\`*_[]|~#$<>&", escapes);
}

static void write_rule(FILE *stream, const struct layout *layout)
{
    for (size_t i = 0; i < layout->count; i++)
        fputs(layout_column(layout, i)->unit == KM_UNIT_TEXT ? "|:--" : "|--:", stream);
    fputs("|\n", stream);
}

static const struct markup markdown = {
    .write_text = write_text,
    .blocks = {[BLOCK_HEADING] = {"## ", "\n\n"},
               [BLOCK_LINE] = {"", "\n\n"},
               [BLOCK_DETAIL] = {"- ", "\n\n"},
               [BLOCK_NOTE] = {"", "\n\n"}},
    .table = {"", "\n"},
    .head = {"| ", " |\n"},
    .row = {"| ", " |\n"},
    .head_cells = {{"", ""}, {"", ""}},
    .cells = {{"", ""}, {"", ""}},
    .legend = {"", "\n\n"},
    .between_cells = " | ",
    .after_head = write_rule,
};

void render_markdown(const struct document *document, FILE *stream)
{
    render_markup(&markdown, document, stream);
}
