#include "formats/ruler.h"

#include <string.h>

#include "support/text.h"

bool km_ruler_read(const char *line, struct km_ruler *ruler)
{
    static const char between[] = " \t+|";
    if (line[strspn(line, "- \t+|")])
        return false;
    struct km_ruler found = {0};
    for (size_t at = strspn(line, between); line[at] && found.count < KM_MOST_RULED_COLUMNS;) {
        found.starts[found.count] = at;
        at += strspn(line + at, "-");
        found.ends[found.count++] = at;
        at += strspn(line + at, between);
    }
    if (found.count > 1)
        *ruler = found;
    return found.count > 1;
}

static char *advance(char *at, size_t characters)
{
    for (; characters && *at; characters--)
        while ((*++at & 0xc0) == 0x80)
            continue;
    return at;
}

bool km_ruler_split(const struct km_ruler *ruler, char *line, const char **cells)
{
    char *starts[KM_MOST_RULED_COLUMNS];
    char *ends[KM_MOST_RULED_COLUMNS];
    char *at = line;
    for (size_t i = 0; i < ruler->count; i++) {
        const size_t gap = ruler->starts[i] - (i ? ruler->ends[i - 1] : 0);
        starts[i] = advance(at, gap);
        if (at + strspn(at, " |") < starts[i])
            return false;
        at = ends[i] = advance(starts[i], ruler->ends[i] - ruler->starts[i]);
    }
    for (size_t i = 0; i < ruler->count; i++) {
        if (i + 1 < ruler->count || *ends[i] == '|')
            *ends[i] = '\0';
        cells[i] = km_text_trim(starts[i]);
    }
    return ruler->count > 0;
}
