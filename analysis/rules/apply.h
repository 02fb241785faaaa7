/* The user's metrics and rules, worked out for a kernel. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/findings/finding.h"
#include "analysis/rules/figures.h"
#include "analysis/rules/kernels.h"

struct km_rule_values {
    const struct km_kernel_rules *set;
    const struct km_result *kernel;
    struct km_own_figure own[KM_OWN_FIGURES];
    struct km_figure metrics[KM_MOST_USER_METRICS]; /* in the order of the set's */
};

void km_rule_values_of(const struct km_kernel_rules *set, const struct km_result *kernel,
                       struct km_rule_values *values);

/* Whether the rule names no kernel, or names this one. */
bool km_rule_is_about(const struct km_user_rule *rule, const struct km_result *kernel);

/* A rule that no kernel can answer is put to a trace's operators, whose shapes give their work. */
bool km_rule_is_of_operators(const struct km_analysis *analysis, const struct km_kernel_rules *set,
                             const struct km_user_rule *rule);

/* Whether the rule's condition holds. If that is undecided, `lacking` may name an input to blame.
 */
enum km_answer km_rule_holds(const struct km_rule_values *values, const struct km_user_rule *rule,
                             const char **lacking);

/* The rule's evidence, with the kernel's figures in it. It belongs to the list. */
const char *km_rule_evidence(struct km_findings *findings, const struct km_rule_values *values,
                             const struct km_user_rule *rule);

/* Adds a finding for each rule that holds for the kernel or operator. */
void km_find_by_rules(struct km_findings *findings, const struct km_analysis *analysis,
                      const struct km_result *kernel);
