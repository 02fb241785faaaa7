#include "analysis/rules/apply.h"

#include <string.h>

#include "analysis/operators.h"
#include "analysis/rules/rules.h"
#include "support/pattern.h"

/* A group of several launch shapes has the raw metrics of only one, which cannot speak for it. */
static struct km_figure raw_metric(const struct km_result *kernel, const char *name)
{
    const struct km_kernel *facts = kernel->facts;
    const bool mixes_shapes =
        kernel->roofline && kernel->roofline->mixed && !facts->launch.block[0];
    return km_figure(mixes_shapes ? NAN : km_sample_value(&facts->typical, name), KM_COUNTED);
}

static struct km_own_figure look_up(const struct km_rule_values *values, const char *name)
{
    const int metric = km_user_metric_find(values->set, name);
    if (metric != KM_UNKNOWN)
        return (struct km_own_figure){name, values->set->metrics[metric].unit,
                                      values->metrics[metric]};
    for (int i = 0; i < KM_OWN_FIGURES; i++)
        if (strcasecmp(values->own[i].name, name) == 0)
            return values->own[i];
    return (struct km_own_figure){name, KM_UNIT_EXACT, raw_metric(values->kernel, name)};
}

static double any_value(const char *name, const void *values)
{
    return look_up(values, name).figure.value;
}

/* A bound cannot decide a condition. */
static double exact_value(const char *name, const void *values)
{
    const struct km_figure figure = look_up(values, name).figure;
    return km_only_if(figure.side == KM_EXACT, figure.value);
}

/* Which way a bound moves a formula is not known, so what follows from one is rough. */
static struct km_figure evaluate(const struct km_rule_values *values,
                                 const struct km_formula *formula)
{
    struct km_figure result = km_figure(km_formula_value(formula, any_value, values), KM_COUNTED);
    for (size_t i = 0; km_known(result.value) && i < formula->name_count; i++) {
        const struct km_figure input = look_up(values, formula->names[i]).figure;
        result.origin = input.origin > result.origin ? input.origin : result.origin;
        result.side = km_known(input.value) && input.side ? KM_ROUGH : result.side;
    }
    return result;
}

void km_rule_values_of(const struct km_kernel_rules *set, const struct km_result *kernel,
                       struct km_rule_values *values)
{
    values->set = set;
    values->kernel = kernel;
    km_own_figures(kernel, values->own);
    for (size_t done = 0, stage = 1; done < set->metric_count; stage++)
        for (size_t i = 0; i < set->metric_count; i++)
            if (set->metrics[i].stage == (int)stage) {
                values->metrics[i] = evaluate(values, &set->metrics[i].value.formula);
                done++;
            }
}

bool km_rule_is_about(const struct km_user_rule *rule, const struct km_result *kernel)
{
    struct km_pattern pattern = {0};
    struct km_error checked_already;
    const bool about =
        !rule->kernel || (km_pattern_init(&pattern, rule->kernel, &checked_already) &&
                          (km_pattern_matches(&pattern, kernel->facts->name) ||
                           km_pattern_matches(&pattern, kernel->label)));
    km_pattern_free(&pattern);
    return about;
}

enum km_answer km_rule_holds(const struct km_rule_values *values, const struct km_user_rule *rule,
                             const char **lacking)
{
    const struct km_formula *when = &rule->when.formula;
    if (!km_rule_is_about(rule, values->kernel))
        return KM_NO;
    const double holds = km_formula_value(when, exact_value, values);
    if (km_known(holds))
        return holds != 0 ? KM_YES : KM_NO;
    *lacking = NULL;
    for (size_t i = 0; i < when->name_count && !*lacking; i++)
        *lacking = km_known(exact_value(when->names[i], values)) ? NULL : when->names[i];
    return KM_UNDECIDED;
}

bool km_rule_is_of_operators(const struct km_analysis *analysis, const struct km_kernel_rules *set,
                             const struct km_user_rule *rule)
{
    bool unanswered = km_has_shapes(analysis->profile);
    for (size_t i = 0; unanswered && i < analysis->count; i++) {
        struct km_rule_values values;
        const char *lacking;
        if (!km_rule_is_about(rule, &analysis->results[i]))
            continue;
        km_rule_values_of(set, &analysis->results[i], &values);
        unanswered = km_rule_holds(&values, rule, &lacking) == KM_UNDECIDED;
    }
    return unanswered;
}

static const char *with_value(struct km_findings *findings, const char *text,
                              const struct km_rule_values *values, const char *name)
{
    static const char *const sides[] = {"", "at least ", "at most ", "roughly "};
    const struct km_own_figure input = look_up(values, name);
    return km_findings_text(findings, "%s%s%s", text, sides[input.figure.side],
                            km_show(input.figure.value, input.unit).text);
}

const char *km_rule_evidence(struct km_findings *findings, const struct km_rule_values *values,
                             const struct km_user_rule *rule)
{
    const char *text = rule->evidence ? "" : "the rule's condition holds";
    const char *rest = rule->evidence ? rule->evidence : "";
    char name[128];
    for (const char *open, *end; (open = km_next_placeholder(rest, name, &end)); rest = end)
        text = with_value(findings,
                          km_findings_text(findings, "%s%.*s", text, (int)(open - rest), rest),
                          values, name);
    const struct km_formula *when = &rule->when.formula;
    for (size_t i = 0; !rule->evidence && i < when->name_count; i++)
        text = with_value(
            findings,
            km_findings_text(findings, "%s%s %s is ", text, i ? "," : ":", when->names[i]), values,
            when->names[i]);
    return km_findings_text(findings, "%s%s", text, rest);
}

static struct km_finding finding_of(struct km_findings *findings,
                                    const struct km_rule_values *values,
                                    const struct km_user_rule *rule)
{
    const struct km_result *kernel = values->kernel;
    const struct km_formula *when = &rule->when.formula;
    struct km_finding finding = {
        .code = rule->name,
        .title = km_findings_text(findings, "%s", rule->title ? rule->title : rule->name),
        .kernel = kernel,
        .evidence = km_rule_evidence(findings, values, rule),
        .advice = km_findings_text(findings, "%s",
                                   rule->advice ? rule->advice : "The rule gives no advice."),
        .gain = evaluate(values, &rule->gain.formula)};
    if (km_known(finding.gain.value))
        finding.gain =
            km_widen(km_figure(fmin(fmax(finding.gain.value, 0), 1), finding.gain.origin),
                     KM_AT_MOST | finding.gain.side);
    finding.saving = km_scaled(finding.gain, kernel->seconds.total);
    for (size_t i = 0; i < when->name_count && i < KM_MOST_EVIDENCE; i++)
        finding.figures[i] = (struct km_named){when->names[i], any_value(when->names[i], values)};
    return finding;
}

void km_find_by_rules(struct km_findings *findings, const struct km_analysis *analysis,
                      const struct km_result *kernel)
{
    const struct km_kernel_rules *set = km_rules_for_kernels(analysis->query.rules);
    struct km_rule_values values;
    const char *lacking;
    if (!set->rule_count)
        return;
    km_rule_values_of(set, kernel, &values);
    for (const struct km_user_rule *rule = set->rules; rule < set->rules + set->rule_count; rule++)
        if (km_rule_holds(&values, rule, &lacking) == KM_YES &&
            (!kernel->op || km_rule_is_of_operators(analysis, set, rule))) {
            const struct km_finding finding = finding_of(findings, &values, rule);
            km_findings_add(findings, &finding);
        }
}
