/* Metrics and findings that the user defines, in sections such as [metric NAME] and [rule NAME]. */
#pragma once

#include "analysis/rules/formula.h"
#include "support/ini.h"
#include "support/units.h"

enum { KM_MOST_USER_METRICS = 32 };

/* With the line that gave it, or 0. */
struct km_written_formula {
    struct km_formula formula;
    int line;
};

struct km_user_metric {
    const char *name;
    struct km_written_formula value;
    enum km_unit unit;
    int line;
    bool built_in;
    int stage; /* from 1; it depends only on metrics of earlier stages */
};

struct km_user_rule {
    const char *name;
    struct km_written_formula when, gain;
    const char *title, *evidence, *advice, *kernel; /* each may be NULL */
    int line, evidence_line;
    bool fails; /* it is a gate */
};

/* A zeroed set is empty. */
struct km_kernel_rules {
    struct km_user_metric *metrics;
    size_t metric_count;
    struct km_user_rule *rules;
    size_t rule_count;
    size_t newest_metric, newest_rule; /* those that a setting goes to */
};

/* `name` is NULL unless the entry is the first of its section, which replaces any of that name. */
bool km_user_metric_set(struct km_kernel_rules *set, struct km_evaluator *evaluator,
                        const char *name, const struct km_ini_entry *entry, struct km_error *error);
bool km_user_rule_set(struct km_kernel_rules *set, struct km_evaluator *evaluator, const char *name,
                      const struct km_ini_entry *entry, struct km_error *error);

/* After a file: checks that each section is whole, each name means something, and no circle. */
bool km_kernel_rules_check(struct km_kernel_rules *set, struct km_error *error);

/* The index of the metric of that name, or KM_UNKNOWN. */
int km_user_metric_find(const struct km_kernel_rules *set, const char *name);

/* The next "{name}" of an evidence text, or NULL. Its name is copied, and `*end` follows it. */
const char *km_next_placeholder(const char *text, char name[128], const char **end);

/* What a live run must collect for the user's own formulas. The caller frees `names`. */
struct km_rule_needs {
    const char **names; /* NVIDIA's */
    size_t count;
    bool details;
};

struct km_rule_needs km_kernel_rules_needs(const struct km_kernel_rules *set);
