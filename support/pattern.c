#include "support/pattern.h"

#include <string.h>

#include "support/text.h"

bool km_pattern_init(struct km_pattern *pattern, const char *text, struct km_error *error)
{
    *pattern = (struct km_pattern){.text = text};
    if (!km_text_starts(text, "regex:"))
        return true;
    const int fault = regcomp(&pattern->regex, text + strlen("regex:"), REG_EXTENDED | REG_NOSUB);
    if (fault) {
        char reason[128];
        regerror(fault, &pattern->regex, reason, sizeof reason);
        return km_fail(error, "\"%s\" is not an extended regular expression: %s", text, reason);
    }
    pattern->is_regex = true;
    return true;
}

bool km_pattern_matches(const struct km_pattern *pattern, const char *name)
{
    if (!name)
        return false;
    return pattern->is_regex ? regexec(&pattern->regex, name, 0, NULL, 0) == 0
                             : strstr(name, pattern->text) != NULL;
}

void km_pattern_free(struct km_pattern *pattern)
{
    if (pattern->is_regex)
        regfree(&pattern->regex);
    pattern->is_regex = false;
}

bool km_pattern_check(const char *text, struct km_error *error)
{
    struct km_pattern pattern = {0};
    const bool sound = !text || km_pattern_init(&pattern, text, error);
    km_pattern_free(&pattern);
    return sound;
}
