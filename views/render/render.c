#include "views/render/render.h"

#include "views/render/csv.h"
#include "views/render/html.h"
#include "views/render/json.h"
#include "views/render/latex.h"
#include "views/render/markdown.h"
#include "views/render/text.h"

void render(enum format format, const struct document *document, const struct km_analysis *analysis,
            bool raw, FILE *stream)
{
    static void (*const renderers[])(const struct document *,
                                     FILE *) = {[FORMAT_TEXT] = render_text,
                                                [FORMAT_CSV] = render_csv,
                                                [FORMAT_MARKDOWN] = render_markdown,
                                                [FORMAT_LATEX] = render_latex,
                                                [FORMAT_HTML] = render_html};
    if (format == FORMAT_JSON)
        render_json(document, analysis, raw, stream);
    else
        renderers[format](document, stream);
}
