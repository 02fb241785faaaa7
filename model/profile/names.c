#include "model/profile/names.h"

#include <stdio.h>
#include <string.h>

#include "support/text.h"

/* Template arguments are added while the name stays within this. */
enum { COMFORTABLE_BYTES = 56 };

bool km_substring_equal(struct km_substring a, struct km_substring b)
{
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

bool km_substring_is(struct km_substring part, const char *text)
{
    return km_substring_equal(part, (struct km_substring){text, strlen(text)});
}

/* Past the bracket that `at` opens. */
static const char *skip_brackets(const char *at, const char *end)
{
    int depth = 0;
    do {
        depth += *at == '<' || *at == '(' || *at == '[' || *at == '{';
        depth -= *at == '>' || *at == ')' || *at == ']' || *at == '}';
        at++;
    } while (depth > 0 && at < end);
    return at;
}

/* The last name before any parameter list. A kernel's name may follow its return type. */
static struct km_substring last_component(const char *at, const char *end, bool is_kernel)
{
    struct km_substring last = {at, 0};
    const char *start = at;
    while (at < end) {
        if (*at == '(' && at > start)
            break;
        if (*at == '(' || (*at == '<' && at == start)) { /* a cast, or an unnamed namespace */
            start = at = skip_brackets(at, end);
        } else if (*at == '<') {
            at = skip_brackets(at, end);
        } else if (km_text_starts(at, "::") || (is_kernel && km_text_starts(at, "void "))) {
            start = at += *at == ':' ? 2 : 5;
        } else {
            if (at == start)
                last = (struct km_substring){start, 0};
            last.length += at++ == last.text + last.length;
        }
    }
    while (last.length && last.text[last.length - 1] == ' ')
        last.length--;
    return last;
}

struct km_substring km_base_name(const char *name)
{
    const size_t length = strlen(name);
    const struct km_substring base = last_component(name, name + length, true);
    /* A name that is not C++, such as a typed point's, stays whole. */
    const bool is_cpp =
        base.length && !memchr(base.text, ' ', base.length) && base.text[base.length] != ' ';
    return is_cpp ? base : (struct km_substring){name, length};
}

bool km_same_base_name(const char *a, const char *b)
{
    return km_substring_equal(km_base_name(a), km_base_name(b));
}

void km_short_name(const char *name, char short_name[KM_SHORT_NAME_BYTES])
{
    const struct km_substring base = km_base_name(name);
    char text[4 * KM_SHORT_NAME_BYTES];
    int used = snprintf(text, sizeof text / 2, "%.*s", (int)base.length, base.text);
    const char *at = base.text + base.length;
    if (*at == '<' && used < KM_SHORT_NAME_BYTES) {
        const char *end = skip_brackets(at, at + strlen(at));
        end -= end[-1] == '>';
        for (const char *separator = "<"; at < end; separator = ", ") {
            const char *start = at + 1 + (at[1] == ' ');
            for (at = start; at < end && *at != ',';)
                at = skip_brackets(at, end);
            const struct km_substring argument = last_component(start, at, false);
            const size_t room = *separator == '<' ? KM_SHORT_NAME_BYTES - 8 : COMFORTABLE_BYTES;
            const bool fits = (size_t)used + argument.length <= room;
            used += sprintf(text + used, "%s%.*s", separator, fits ? (int)argument.length : 3,
                            fits ? argument.text : "...");
            if (!fits)
                break;
        }
        memcpy(text + used, ">", 2);
    }
    km_text_copy(short_name, KM_SHORT_NAME_BYTES, text);
}
