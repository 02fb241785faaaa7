/* The user's own rules, from INI files. Each section is "[KIND NAME]". A zeroed set is empty. */
#pragma once

#include "analysis/rules/kernels.h"
#include "analysis/rules/operators.h"
#include "support/texts.h"

struct km_rules {
    struct km_evaluator evaluator;
    struct km_operator_rule *operators;
    size_t operator_count;
    struct km_kernel_rules kernels;
};

/* Adds those that kmodel ships. Do so first, so that a user's can replace them. */
void km_rules_add_built_in(struct km_rules *rules);

/* The metrics and rules about kernels, which are none if `rules` is NULL. */
const struct km_kernel_rules *km_rules_for_kernels(const struct km_rules *rules);

/* Adds a file's rules, which outrank any earlier ones of their names. */
bool km_rules_read(struct km_rules *rules, const char *path, struct km_error *error);

/* Reads the files in the user's folder of rules, and then those that were named. */
bool km_rules_read_all(struct km_rules *rules, const struct texts *paths, struct km_error *error);

/* The rule for an operator's name, or NULL. `rules` and `name` may be NULL. */
const struct km_operator_rule *km_rules_operator(const struct km_rules *rules, const char *name);

void km_rules_free(struct km_rules *rules);
