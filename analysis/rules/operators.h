/* Operators whose work the user declares, in sections such as [operator mylib::fused_mlp]. */
#pragma once

#include "analysis/rules/formula.h"
#include "model/operators/work.h"

struct km_operator_rule {
    const char *name; /* in lower case */
    struct km_formula flops, bytes;
    int precision; /* KM_UNKNOWN to take it from the first tensor */
};

bool km_operator_rule_set(struct km_operator_rule *rule, struct km_evaluator *evaluator,
                          const char *key, const char *value, struct km_error *error);

/* Replaces the work that the table gave the operator. */
void km_operator_rule_apply(const struct km_operator_rule *rule, const struct km_profile *profile,
                            const struct km_operator *op, const struct km_device *gpu,
                            struct km_operator_work *work);
