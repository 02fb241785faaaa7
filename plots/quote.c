#include "plots/quote.h"

#include <string.h>

static bool is_digit(unsigned char byte)
{
    return byte >= '0' && byte <= '9';
}

/* These mean nothing inside double quotes, and leaving them alone keeps a script readable. */
static bool is_plain(unsigned char byte)
{
    const bool letter = (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
    return letter || is_digit(byte) || byte >= 0x80 || strchr(" .,:;()<>[]+-*/=_%", byte);
}

void km_quote(FILE *script, const char *text, bool for_svg)
{
    bool escaped = false;
    fputc('"', script);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        /* The SVG driver acts on "&#x" and "\U+" in text, but passes a character reference on. It
         * leaves ">" alone, which XML forbids after "]]". */
        if (for_svg && strchr("&\\>", *at)) {
            fprintf(script, "&#x%x;", *at);
            escaped = false;
            continue;
        }
        /* XML has no U+FFFE or U+FFFF. */
        if (at[0] == 0xef && at[1] == 0xbf && at[2] >= 0xbe) {
            fputs("\ufffd", script);
            at += 2;
            continue;
        }
        /* gnuplot 6 turns "\U+0041" into "A" on any terminal, unless a word joiner parts it. */
        if (at > (const unsigned char *)text && strncmp((const char *)at - 1, "\\U+", 3) == 0 &&
            !for_svg)
            fputs("\u2060", script);
        /* gnuplot 5.4 would read a digit after an escape as a fourth digit of it. */
        escaped = !is_plain(*at) || (escaped && is_digit(*at));
        if (escaped)
            fprintf(script, "\\%03o", *at);
        else
            fputc(*at, script);
    }
    fputc('"', script);
}
