#include "analysis/rules/kernels.h"

#include <stdio.h>
#include <string.h>

#include "analysis/rules/figures.h"
#include "support/pattern.h"
#include "support/text.h"

#define WORD_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_"

static bool is_nvidia_name(const char *name)
{
    return strstr(name, "__") || strchr(name, '.');
}

int km_user_metric_find(const struct km_kernel_rules *set, const char *name)
{
    for (size_t i = 0; i < set->metric_count; i++)
        if (strcasecmp(set->metrics[i].name, name) == 0)
            return (int)i;
    return KM_UNKNOWN;
}

const char *km_next_placeholder(const char *text, char name[128], const char **end)
{
    const char *open = strchr(text, '{');
    const char *close = open ? strchr(open, '}') : NULL;
    if (!close)
        return NULL;
    snprintf(name, 128, "%.*s", (int)(close - open - 1), open + 1);
    *end = close + 1;
    return open;
}

/* The nearest of kmodel's own names. */
static const char *nearest_figure(const char *name)
{
    struct km_own_figure figures[KM_OWN_FIGURES];
    km_own_figures(NULL, figures);
    const char *nearest = figures->name;
    for (int i = 1; i < KM_OWN_FIGURES; i++)
        if (km_text_distance(name, figures[i].name) < km_text_distance(name, nearest))
            nearest = figures[i].name;
    return nearest;
}

/* A rule's name is in no formula, so it may have hyphens. */
static bool check_word(const char *name, const char *letters, struct km_error *error)
{
    return (*name && !name[strspn(name, letters)] && !strchr("0123456789", *name) &&
            !is_nvidia_name(name)) ||
           km_fail(error, "\"%s\" cannot be a name; use letters, digits and single underscores",
                   name);
}

static bool compile(struct km_evaluator *evaluator, const struct km_ini_entry *entry,
                    struct km_written_formula *written, struct km_error *error)
{
    written->line = entry->line;
    return km_formula_compile(evaluator, entry->value, &written->formula, error);
}

static bool parse_unit(const char *text, enum km_unit *unit, struct km_error *error)
{
    static const char *const names[] = {
        [KM_UNIT_COUNT] = "count",        [KM_UNIT_NUMBER] = "number",
        [KM_UNIT_PERCENT] = "percent",    [KM_UNIT_SECONDS] = "seconds",
        [KM_UNIT_BYTES] = "bytes",        [KM_UNIT_FLOPS] = "flops",
        [KM_UNIT_BANDWIDTH] = "bandwidth"};
    for (*unit = 0; *unit < KM_COUNT(names); ++*unit)
        if (names[*unit] && strcasecmp(names[*unit], text) == 0)
            return true;
    return km_fail(
        error, "\"%s\" is not one of number, count, percent, seconds, bytes, flops and bandwidth",
        text);
}

bool km_user_metric_set(struct km_kernel_rules *set, struct km_evaluator *evaluator,
                        const char *name, const struct km_ini_entry *entry, struct km_error *error)
{
    if (name) {
        const int old = km_user_metric_find(set, name);
        if (!check_word(name, WORD_LETTERS, error))
            return false;
        if (strcmp(name, nearest_figure(name)) == 0)
            return km_fail(error, "%s is one of kmodel's own figures; choose another name", name);
        if (old == KM_UNKNOWN && set->metric_count == KM_MOST_USER_METRICS)
            return km_fail(error, "there may be at most %d metrics", KM_MOST_USER_METRICS);
        struct km_user_metric *added =
            old == KM_UNKNOWN ? KM_APPEND(set->metrics, set->metric_count) : &set->metrics[old];
        *added = (struct km_user_metric){km_arena_format(&evaluator->arena, "%s", name),
                                         .unit = KM_UNIT_NUMBER, .line = entry->line};
        set->newest_metric = (size_t)(added - set->metrics);
    }
    struct km_user_metric *metric = &set->metrics[set->newest_metric];
    if (km_text_equal(entry->name, "value"))
        return compile(evaluator, entry, &metric->value, error);
    if (km_text_equal(entry->name, "unit"))
        return parse_unit(entry->value, &metric->unit, error);
    return km_fail(error, "a metric has only the keys value and unit");
}

static bool set_text(struct km_user_rule *rule, struct km_evaluator *evaluator,
                     const struct km_ini_entry *entry, struct km_error *error)
{
    static const char *const keys[] = {"title", "evidence", "advice", "kernel"};
    const char **const texts[] = {&rule->title, &rule->evidence, &rule->advice, &rule->kernel};
    size_t key = 0;
    while (key < KM_COUNT(keys) && !km_text_equal(keys[key], entry->name))
        key++;
    if (key == KM_COUNT(keys))
        return km_fail(
            error, "a rule has only the keys when, gain, title, evidence, advice, kernel and fail");
    *texts[key] = km_arena_format(&evaluator->arena, "%s", entry->value);
    rule->evidence_line = texts[key] == &rule->evidence ? entry->line : rule->evidence_line;
    return texts[key] != &rule->kernel || km_pattern_check(rule->kernel, error);
}

bool km_user_rule_set(struct km_kernel_rules *set, struct km_evaluator *evaluator, const char *name,
                      const struct km_ini_entry *entry, struct km_error *error)
{
    if (name) {
        if (!check_word(name, WORD_LETTERS "-", error))
            return false;
        size_t at = 0;
        while (at < set->rule_count && strcmp(set->rules[at].name, name) != 0)
            at++;
        *(at < set->rule_count ? &set->rules[at] : KM_APPEND(set->rules, set->rule_count)) =
            (struct km_user_rule){km_arena_format(&evaluator->arena, "%s", name),
                                  .line = entry->line};
        set->newest_rule = at;
    }
    struct km_user_rule *rule = &set->rules[set->newest_rule];
    if (km_text_equal(entry->name, "when") || km_text_equal(entry->name, "gain"))
        return compile(evaluator, entry, *entry->name == 'w' ? &rule->when : &rule->gain, error);
    if (!km_text_equal(entry->name, "fail"))
        return set_text(rule, evaluator, entry, error);
    rule->fails = strcasecmp(entry->value, "yes") == 0 || strcasecmp(entry->value, "true") == 0;
    return rule->fails || strcasecmp(entry->value, "no") == 0 ||
           strcasecmp(entry->value, "false") == 0 ||
           km_fail(error, "\"%s\" is neither yes nor no", entry->value);
}

/* Checking a whole file */

static bool check_name(const struct km_kernel_rules *set, const char *name, int line,
                       struct km_error *error)
{
    if (is_nvidia_name(name) || km_user_metric_find(set, name) != KM_UNKNOWN)
        return true;
    const char *nearest = nearest_figure(name);
    for (size_t i = 0; i < set->metric_count; i++)
        if (km_text_distance(name, set->metrics[i].name) < km_text_distance(name, nearest))
            nearest = set->metrics[i].name;
    return strcasecmp(name, nearest) == 0 || km_fail(error,
                                                     "line %d: \"%s\" is not one of your metrics, "
                                                     "kmodel's or NVIDIA's; the nearest is %s",
                                                     line, name, nearest);
}

static bool check_names(const struct km_kernel_rules *set, const struct km_written_formula *written,
                        struct km_error *error)
{
    for (size_t i = 0; i < written->formula.name_count; i++)
        if (!check_name(set, written->formula.names[i], written->line, error))
            return false;
    return true;
}

static bool check_rule(const struct km_kernel_rules *set, const struct km_user_rule *rule,
                       struct km_error *error)
{
    char name[128];
    if (!rule->when.line)
        return km_fail(error,
                       "line %d: the rule %s needs a condition, such as when = registers > 128",
                       rule->line, rule->name);
    for (const char *at = rule->evidence; at && km_next_placeholder(at, name, &at);)
        if (!check_name(set, name, rule->evidence_line, error))
            return false;
    return check_names(set, &rule->when, error) && check_names(set, &rule->gain, error);
}

static bool can_follow(const struct km_kernel_rules *set, const struct km_formula *formula,
                       int stage)
{
    for (size_t i = 0; i < formula->name_count; i++) {
        const int used = km_user_metric_find(set, formula->names[i]);
        if (used != KM_UNKNOWN && (!set->metrics[used].stage || set->metrics[used].stage == stage))
            return false;
    }
    return true;
}

bool km_kernel_rules_check(struct km_kernel_rules *set, struct km_error *error)
{
    for (size_t i = 0; i < set->metric_count; i++) {
        struct km_user_metric *metric = &set->metrics[i];
        metric->stage = 0;
        if (!metric->value.line)
            return km_fail(error,
                           "line %d: the metric %s needs a value, such as value = flops / seconds",
                           metric->line, metric->name);
        if (!check_names(set, &metric->value, error))
            return false;
    }
    for (int stage = 1; stage <= (int)set->metric_count; stage++)
        for (size_t i = 0; i < set->metric_count; i++)
            if (!set->metrics[i].stage && can_follow(set, &set->metrics[i].value.formula, stage))
                set->metrics[i].stage = stage;
    for (size_t i = 0; i < set->metric_count; i++)
        if (!set->metrics[i].stage)
            return km_fail(error, "line %d: %s depends on a metric that depends on itself",
                           set->metrics[i].value.line, set->metrics[i].name);
    for (size_t i = 0; i < set->rule_count; i++)
        if (!check_rule(set, &set->rules[i], error))
            return false;
    return true;
}

static void add_needs(const struct km_formula *formula, struct km_rule_needs *needs)
{
    for (size_t i = 0; i < formula->name_count; i++) {
        const char *name = formula->names[i];
        if (is_nvidia_name(name))
            *KM_APPEND(needs->names, needs->count) = name;
        needs->details |=
            strcasecmp(name, "host_bytes") == 0 || strcasecmp(name, "peer_bytes") == 0;
    }
}

struct km_rule_needs km_kernel_rules_needs(const struct km_kernel_rules *set)
{
    struct km_rule_needs needs = {0};
    for (size_t i = 0; i < set->metric_count; i++)
        if (!set->metrics[i].built_in)
            add_needs(&set->metrics[i].value.formula, &needs);
    for (size_t i = 0; i < set->rule_count; i++) {
        add_needs(&set->rules[i].when.formula, &needs);
        add_needs(&set->rules[i].gain.formula, &needs);
    }
    return needs;
}
