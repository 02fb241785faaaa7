#include "views/rules.h"

#include <stdlib.h>
#include <string.h>

#include "analysis/rules/apply.h"
#include "analysis/rules/rules.h"
#include "support/text.h"
#include "views/describe.h"

/* Further kernels that break one rule are counted, not named. */
enum { MOST_NAMED = 8 };

/* A metric must not take the key of a column that is there already. */
static const char *free_key(struct document *document, const struct table *table, const char *name)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (km_text_equal(table->columns[i].key, name))
            return document_text(document, "user_%s", name);
    return name;
}

void add_metric_columns(struct document *document, struct table *table, const struct km_view *view)
{
    const struct km_kernel_rules *set = km_rules_for_kernels(view->analysis->query.rules);
    struct column columns[MOST_COLUMNS];
    const size_t own = table->column_count;
    size_t count = own;
    memcpy(columns, table->columns, own * sizeof *columns);
    for (size_t i = 0; i < set->metric_count && count < MOST_COLUMNS; i++)
        if (!set->metrics[i].built_in)
            columns[count++] = (struct column){set->metrics[i].name,
                                               free_key(document, table, set->metrics[i].name),
                                               set->metrics[i].unit, COLUMN_IF_KNOWN};
    if (count == own)
        return;
    struct table wider = {table->key ? table->key : "user_metrics",
                          km_arena_copy(&document->arena, columns, count, sizeof *columns), count};
    for (const struct km_group *group = view->groups; wider.row_count < table->row_count; group++) {
        if (!group->kernel->roofline)
            continue;
        struct km_rule_values values;
        struct cell row[MOST_COLUMNS];
        struct cell *next = mempcpy(row, table->cells + wider.row_count * own, own * sizeof *row);
        km_rule_values_of(set, group->kernel, &values);
        for (size_t i = 0; next < row + count; i++)
            if (!set->metrics[i].built_in)
                *next++ = figure_cell(values.metrics[i]);
        table_add(&wider, row);
    }
    free(table->cells);
    *table = wider;
}

/* Counts and tells a failure, unless the kernel is known to keep the rule. */
static void say_gate(struct document *document, const struct km_analysis *analysis,
                     const struct km_rule_values *values, const struct km_user_rule *rule,
                     size_t *told)
{
    const char *lacking = NULL;
    const enum km_answer holds = km_rule_holds(values, rule, &lacking);
    if (holds == KM_NO)
        return;
    const char *subject = describe_kernel(document, analysis, values->kernel);
    struct km_findings texts = {0};
    struct block *block =
        holds == KM_YES
            ? document_record(document, LIST_VERDICTS, "rule_broken", values->kernel,
                              "%s fails the rule %s: %s", subject, rule->name,
                              km_rule_evidence(&texts, values, rule))
            : document_record(document, LIST_VERDICTS, "rule_undecided", values->kernel,
                              "%s cannot be held against the rule %s: %s is unknown or only a "
                              "bound. Measure it, or limit the rule with kernel = NAME",
                              subject, rule->name, lacking ? lacking : "its condition");
    block->kind = (*told)++ < MOST_NAMED ? BLOCK_ASIDE : BLOCK_HIDDEN;
    km_findings_free(&texts);
}

/* A gate whose name for a kernel is misspelt or out of date would otherwise pass in silence. */
static void say_gates(struct document *document, struct km_analysis *analysis,
                      const struct km_user_rule *rule, size_t *told)
{
    const struct km_kernel_rules *set = km_rules_for_kernels(analysis->query.rules);
    const bool of_operators = km_rule_is_of_operators(analysis, set, rule);
    const struct km_view view = km_view_of(analysis, of_operators ? KM_BY_OPERATOR : KM_BY_SHAPE);
    bool used = false;
    for (size_t i = 0; i < view.count; i++) {
        struct km_rule_values values;
        if (!km_rule_is_about(rule, view.groups[i].kernel))
            continue;
        km_rule_values_of(set, view.groups[i].kernel, &values);
        say_gate(document, analysis, &values, rule, told);
        used = true;
    }
    if (!used && rule->kernel)
        document_record(document, LIST_CAVEATS, "rule_unused", NULL,
                        "the rule %s checked nothing, because no kernel matches \"%s\"", rule->name,
                        rule->kernel)
            ->kind = BLOCK_ASIDE;
}

bool say_rule_gates(struct document *document, struct km_analysis *analysis)
{
    const struct km_kernel_rules *set = km_rules_for_kernels(analysis->query.rules);
    bool any = false;
    size_t failures = 0;
    for (size_t i = 0; i < set->rule_count; i++) {
        any |= set->rules[i].fails;
        if (set->rules[i].fails)
            say_gates(document, analysis, &set->rules[i], &failures);
    }
    if (!any)
        return true;
    if (failures > MOST_NAMED)
        document_say(document, BLOCK_ASIDE, "there are %zu more such failures, which JSON lists",
                     failures - MOST_NAMED);
    if (analysis->profile->incomplete)
        document_record(document, LIST_VERDICTS, "gate_incomplete", NULL,
                        "the rules cannot pass while a part of the input is missing")
            ->kind = BLOCK_ASIDE;
    return !failures && !analysis->profile->incomplete;
}
