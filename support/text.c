#include "support/text.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>
#include <uniwidth.h>

enum { LONGEST_WORD = 64 };

static const char replacement[] = "\ufffd";

bool km_text_is_utf16(const char *bytes, size_t size)
{
    return size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0);
}

static char *put_utf8(char *out, unsigned c)
{
    static const unsigned char marks[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
    *out++ = (char)(marks[more] | c >> 6 * more);
    while (more--)
        *out++ = (char)(0x80 | (c >> 6 * more & 0x3f));
    return out;
}

/* iconv would load a module of the system's C library, which a static program cannot rely on. */
static bool from_utf16(char **text, size_t *size, struct km_error *error)
{
    const unsigned char *bytes = (const unsigned char *)*text;
    const size_t high = *bytes == 0xff;
    char *converted = malloc(*size / 2 * 3 + 1);
    char *out = converted;
    unsigned first = 0; /* of a surrogate pair */
    bool whole = *size % 2 == 0;
    if (!converted)
        return km_lack_memory(error);
    for (size_t i = 2; whole && i < *size; i += 2) {
        const unsigned unit = (unsigned)bytes[i + high] << 8 | bytes[i + 1 - high];
        const bool starts_pair = unit >> 10 == 0x36;
        whole = (unit >> 10 == 0x37) == (first != 0);
        if (!starts_pair)
            out = put_utf8(out, first ? 0x10000 + ((first & 0x3ff) << 10 | (unit & 0x3ff)) : unit);
        first = starts_pair ? unit : 0;
    }
    free(*text);
    *text = converted;
    *size = (size_t)(out - converted);
    return (whole && !first) || km_fail(error, "its UTF-16 text is broken; save it again as UTF-8");
}

static size_t normalise(char *text, size_t size)
{
    const size_t start = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    if (!start && !memchr(text, '\r', size))
        return size;
    size_t kept = 0;
    for (size_t i = start; i < size; i++) {
        if (text[i] != '\r')
            text[kept++] = text[i];
        else if (i + 1 == size || text[i + 1] != '\n')
            text[kept++] = '\n';
    }
    return kept;
}

bool km_text_read(FILE *stream, size_t limit, char **text, size_t *size, struct km_error *error)
{
    char *bytes = NULL;
    size_t count = 0;
    for (size_t capacity = 8192; !bytes || (!feof(stream) && !ferror(stream) && count <= limit);
         capacity *= 2) {
        const size_t wanted = capacity > limit ? limit + 1 : capacity;
        char *larger = realloc(bytes, wanted + 1);
        if (!larger) {
            free(bytes);
            return km_lack_memory(error);
        }
        bytes = larger;
        count += fread(bytes + count, 1, wanted - count, stream);
    }
    bool ok = true;
    if (ferror(stream))
        ok = km_fail(error, "cannot be read: %s", strerror(errno));
    else if (count > limit)
        ok = km_fail(error, "is larger than the limit of %zu MiB for its kind", limit >> 20);
    else if (km_text_is_utf16(bytes, count))
        ok = from_utf16(&bytes, &count, error);
    if (ok && memchr(bytes, 0, count))
        ok = km_fail(error, "holds NUL bytes, so it is not text; save it as UTF-8");
    if (!ok) {
        free(bytes);
        return false;
    }
    *size = normalise(bytes, count);
    bytes[*size] = '\0';
    *text = bytes;
    return true;
}

bool km_text_load(const char *path, size_t limit, char **text, struct km_error *error)
{
    size_t size;
    FILE *file = fopen(path, "re");
    if (!file)
        return errno == ENOMEM ? km_lack_memory(error)
                               : km_fail(error, "%s: %s; check the path", path, strerror(errno));
    const bool read =
        km_text_read(file, limit, text, &size, error) || km_fail_at(error, "%s", path);
    fclose(file);
    return read;
}

/*
 * Sets the length of the first character, or of its broken start. False if it is broken, or could
 * steer a terminal or reorder a line.
 */
static bool next_character(const char *text, size_t size, size_t *length)
{
    static const unsigned least[] = {0, ' ', 0xa0, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    const size_t wanted = (size_t)1 + (*bytes >= 0xc2) + (*bytes >= 0xe0) + (*bytes >= 0xf0);
    unsigned c = *bytes & 0x7fU >> (wanted > 1 ? wanted : 0);
    *length = 1;
    if (*bytes > 0xf4 || (wanted == 1 && *bytes > '~'))
        return false;
    for (; *length < wanted && *length < size && (bytes[*length] & 0xc0) == 0x80; ++*length)
        c = c << 6 | (bytes[*length] & 0x3fU);
    const bool reorders = (c >= 0x2028 && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    const bool reserved =
        (c >= 0xd800 && c <= 0xdfff) || (c >= 0xfffd && c <= 0xffff) || c > 0x10ffff;
    return *length == wanted && c >= least[wanted] && !reorders && !reserved;
}

/* Fills `room` bytes, the last NUL included, with as many whole characters as fit. */
static void copy_clean(char *to, size_t room, const char *text, size_t size)
{
    for (size_t i = 0, length; i < size; i += length) {
        const bool clean = next_character(text + i, size - i, &length);
        const size_t bytes = clean ? length : strlen(replacement);
        if (bytes >= room)
            break;
        to = mempcpy(to, clean ? text + i : replacement, bytes);
        room -= bytes;
    }
    *to = '\0';
}

bool km_text_is_clean(const char *text, size_t size)
{
    unsigned char unusual = 0; /* a loop with no exit, which the compiler can vectorise */
    for (size_t i = 0; i < size; i++)
        unusual |= (unsigned char)(text[i] - ' ') > '~' - ' ';
    for (size_t i = 0, length; unusual && i < size; i += length) {
        length = 1;
        if ((text[i] < ' ' || text[i] > '~') && !next_character(text + i, size - i, &length))
            return false;
    }
    return true;
}

char *km_text_clean(const char *text, size_t size)
{
    char *clean = km_alloc(3 * size + 1, 1);
    copy_clean(clean, 3 * size + 1, text, size);
    return clean;
}

const char *km_text_vformat(struct km_arena *arena, const char *format, va_list arguments)
{
    const char *text = km_arena_vformat(arena, format, arguments);
    if (km_text_is_clean(text, strlen(text)))
        return text;
    char *clean = km_text_clean(text, strlen(text));
    text = km_arena_format(arena, "%s", clean);
    free(clean);
    return text;
}

void km_text_copy(char *field, size_t capacity, const char *text)
{
    copy_clean(field, capacity, text, strlen(text));
}

int km_text_width(const char *text)
{
    size_t ascii = 0;
    while (text[ascii] >= ' ' && text[ascii] <= '~')
        ascii++;
    return (int)ascii + u8_strwidth((const uint8_t *)text + ascii, "UTF-8");
}

size_t km_text_fit(const char *text, int width)
{
    const uint8_t *at = (const uint8_t *)text;
    ucs4_t character;
    for (const uint8_t *next; (next = u8_next(&character, at)); at = next) {
        width -= uc_width(character, "UTF-8");
        if (width < 0)
            break;
    }
    return (size_t)((const char *)at - text);
}

char *km_text_trim(char *text)
{
    while (isspace((unsigned char)*text))
        text++;
    char *end = text + strlen(text);
    while (end > text && isspace((unsigned char)end[-1]))
        end--;
    *end = '\0';
    return text;
}

int km_text_distance(const char *a, const char *b)
{
    const int columns = (int)strnlen(b, LONGEST_WORD);
    int row[LONGEST_WORD + 1] = {0};
    for (int j = 0; j <= columns; j++)
        row[j] = j;
    for (int i = 0; a[i] && i < LONGEST_WORD; i++) {
        int diagonal = row[0]++;
        for (int j = 0; j < columns; j++) {
            const int changed =
                diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));
            const int shifted = 1 + (row[j] < row[j + 1] ? row[j] : row[j + 1]);
            diagonal = row[j + 1];
            row[j + 1] = changed < shifted ? changed : shifted;
        }
    }
    return row[columns];
}

bool km_text_equal(const char *a, const char *b)
{
    return a == b || (a && b && strcmp(a, b) == 0);
}

bool km_text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool km_text_ends(const char *text, const char *suffix)
{
    const size_t length = strlen(text);
    return length >= strlen(suffix) && strcmp(text + length - strlen(suffix), suffix) == 0;
}

bool km_text_holds_any(const char *text, const char *const *parts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (strstr(text, parts[i]))
            return true;
    return false;
}

bool km_text_starts_any(const char *text, const char *const *prefixes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (km_text_starts(text, prefixes[i]))
            return true;
    return false;
}

const char *km_plural(double count)
{
    return count == 1 ? "" : "s";
}
