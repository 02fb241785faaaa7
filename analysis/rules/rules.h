/* The user's own rules, from INI files. Each section is "[KIND NAME]". A zeroed set is empty. */
#pragma once

#include "analysis/rules/operators.h"

struct km_rules {
    struct km_evaluator evaluator;
    struct km_operator_rule *operators;
    size_t operator_count;
};

/* Adds a file's rules, which outrank any earlier ones of their names. */
bool km_rules_read(struct km_rules *rules, const char *path, struct km_error *error);

/* The rule for an operator's name, or NULL. `rules` and `name` may be NULL. */
const struct km_operator_rule *km_rules_operator(const struct km_rules *rules, const char *name);

void km_rules_free(struct km_rules *rules);
