/*
 * Arithmetic that a user wrote, evaluated by SQLite. It has numbers, names, + - * /, comparisons,
 * and, or, not and a few functions. An unknown name or a division by zero makes the result unknown.
 */
#pragma once

#include "support/index.h"

/* What formulas are compiled in. A zeroed one is ready, and freeing it frees its formulas. */
struct km_evaluator {
    struct sqlite3 *database;
    struct km_arena arena;
};

struct km_formula {
    struct sqlite3_stmt *statement; /* NULL for one that was not given, whose value is unknown */
    const char **names;             /* the distinct names in it, as written */
    size_t name_count;
};

bool km_formula_compile(struct km_evaluator *evaluator, const char *text,
                        struct km_formula *formula, struct km_error *error);

/* `value_of` gives the value of a name, or NaN. A condition is 1 or 0. */
double km_formula_value(const struct km_formula *formula,
                        double (*value_of)(const char *name, const void *context),
                        const void *context);

void km_evaluator_free(struct km_evaluator *evaluator);
