#include "plots/font.h"

#include <ctype.h>
#include <string.h>
#include <unistr.h>
#include <uniwidth.h>

#define ELLIPSIS "\u2026"

/* Advances from ' ' to '~', in thousandths of the type size. */
static const short advances[] = {
    278, 278, 355, 556, 556, 889, 667, 191, 333, 333, 389, 584, 278, 333,  278, 278, 556, 556, 556,
    556, 556, 556, 556, 556, 556, 556, 278, 278, 584, 584, 584, 556, 1015, 667, 667, 722, 722, 667,
    611, 778, 722, 278, 500, 667, 556, 833, 722, 778, 667, 778, 722, 667,  611, 722, 667, 944, 667,
    667, 611, 278, 278, 278, 469, 556, 333, 556, 556, 500, 556, 556, 278,  556, 556, 222, 222, 500,
    222, 833, 556, 556, 556, 556, 333, 500, 278, 556, 500, 722, 500, 500,  500, 334, 260, 334, 584};

/* Any other character may come from another font, so it is given ample room. */
static double advance(const struct km_style *style, ucs4_t character)
{
    if (style->terminal)
        return style->cell * uc_width(character, "UTF-8");
    if (character == 0x2264 || character == 0x2265 || character == 0xd7)
        character = '=';
    const bool ascii = character >= ' ' && character <= '~';
    return style->font * (ascii ? advances[character - ' '] / 1000.0 : 1.05);
}

double km_font_width(const struct km_style *style, const char *text)
{
    double width = 0;
    ucs4_t character;
    for (const uint8_t *at = (const uint8_t *)text; (at = u8_next(&character, at));)
        width += advance(style, character);
    return width;
}

static size_t head_bytes(const struct km_style *style, const char *text, double width)
{
    const uint8_t *at = (const uint8_t *)text;
    ucs4_t character;
    for (const uint8_t *next; (next = u8_next(&character, at)); at = next) {
        width -= advance(style, character);
        if (width < -1e-6)
            break;
    }
    return (size_t)((const char *)at - text);
}

static const char *tail(const struct km_style *style, const char *text, double width)
{
    const uint8_t *at = (const uint8_t *)text + strlen(text);
    ucs4_t character;
    for (const uint8_t *before; (before = u8_prev(&character, at, (const uint8_t *)text));
         at = before) {
        width -= advance(style, character);
        if (width < 0)
            break;
    }
    return (const char *)at;
}

const char *km_font_shorten(const struct km_style *style, const char *text, double width,
                            struct km_arena *arena)
{
    if (!text[head_bytes(style, text, width)])
        return text;
    const double room = width - km_font_width(style, ELLIPSIS);
    const char *head =
        km_arena_format(arena, "%.*s", (int)head_bytes(style, text, 0.6 * room), text);
    return km_arena_format(arena, "%s" ELLIPSIS "%s", head,
                           tail(style, text, room - km_font_width(style, head)));
}

size_t km_font_break(const struct km_style *style, const char *text, double width)
{
    const size_t fitting = head_bytes(style, text, width);
    if (!text[fitting])
        return fitting;
    const char *space = memrchr(text, ' ', fitting + 1);
    /* A number stays with its unit. */
    if (space && space > text && isdigit((unsigned char)space[-1]))
        space = memrchr(text, ' ', (size_t)(space - text));
    if (space && space > text)
        return (size_t)(space - text);
    return fitting ? fitting : (size_t)u8_strmblen((const uint8_t *)text);
}
