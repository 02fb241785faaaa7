/* Choosing kernels by name: a substring, or an extended regular expression after "regex:". */
#pragma once

#include <regex.h>

#include "support/error.h"

struct km_pattern {
    const char *text; /* borrowed */
    bool is_regex;
    regex_t regex;
};

bool km_pattern_init(struct km_pattern *pattern, const char *text, struct km_error *error);
bool km_pattern_matches(const struct km_pattern *pattern, const char *name); /* false for NULL */
void km_pattern_free(struct km_pattern *pattern);

/* Fails as km_pattern_init() would. NULL is sound. */
bool km_pattern_check(const char *text, struct km_error *error);
