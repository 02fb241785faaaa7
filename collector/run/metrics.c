#include "collector/run/metrics.h"

#include <string.h>

#include "model/metrics/registry.h"

static int role_of(const char *text)
{
    static const int roles[KM_QUANTITIES] = {
        [KM_Q_NANOSECONDS] = KM_ROLE_DURATION, [KM_Q_BLOCKS_LAUNCHED] = KM_ROLE_BLOCKS,
        [KM_Q_TENSOR_OPS] = KM_ROLE_TENSOR,    [KM_Q_TENSOR_PIPE] = KM_ROLE_GATE,
        [KM_Q_TC_PIPE] = KM_ROLE_GATE,         [KM_Q_HFMA_MMA] = KM_ROLE_NOT_GATE};
    struct km_metric_name name = {text, strlen(text)};
    km_metric_classify(&name);
    const enum km_quantity quantity = km_metric_quantity(&name);
    const enum km_form form = km_metric_form(&name);
    if (strstr(text, "__sass_") && form != KM_FORM_PEAK)
        return KM_ROLE_PATCHED;
    return form == KM_FORM_SUM || quantity == KM_Q_TENSOR_OPS ? roles[quantity] : KM_ROLE_OTHER;
}

static void add_form(struct km_plan *plan, const struct km_registry_row *row, enum km_form form)
{
    const char *name = km_arena_format(&plan->arena, "%s%s", row->name, km_form_suffixes[form]);
    if (!row->spans[0].newest)
        km_plan_add_metric(plan, name, false);
    for (size_t i = 0; i < KM_COUNT(row->spans) && row->spans[i].newest; i++)
        *KM_APPEND(plan->metrics, plan->metric_count) = (struct km_plan_metric){
            name, row->spans[i].oldest, row->spans[i].newest, false, role_of(name)};
}

static void add_groups(struct km_plan *plan, enum km_metric_group first, enum km_metric_group last)
{
    for (const struct km_registry_row *row = km_registry; row->name; row++)
        for (enum km_form form = 0; form < KM_FORMS; form++)
            if (row->group >= first && row->group <= last && row->collected >> form & 1)
                add_form(plan, row, form);
}

void km_plan_add_roofline_metrics(struct km_plan *plan)
{
    add_groups(plan, KM_GROUP_CORE, KM_GROUP_TENSOR);
}

void km_plan_add_detail_metrics(struct km_plan *plan)
{
    add_groups(plan, KM_GROUP_DETAIL, KM_GROUP_DETAIL);
}

void km_plan_add_launch_metrics(struct km_plan *plan)
{
    add_groups(plan, KM_GROUP_LAUNCH, KM_GROUP_LAUNCH);
}

void km_plan_add_metric(struct km_plan *plan, const char *name, bool named)
{
    for (size_t i = 0; i < plan->metric_count; i++) {
        struct km_plan_metric *held = &plan->metrics[i];
        if (held->oldest == 0 && strcmp(held->name, name) == 0) {
            held->named |= named;
            return;
        }
    }
    *KM_APPEND(plan->metrics, plan->metric_count) = (struct km_plan_metric){
        km_arena_format(&plan->arena, "%s", name), 0, KM_ANY_CAPABILITY, named, role_of(name)};
}

void km_plan_add_named_metrics(struct km_plan *plan, const char *list)
{
    char *rest = km_arena_format(&plan->arena, "%s", list);
    for (const char *name; (name = strsep(&rest, ", "));)
        if (*name)
            km_plan_add_metric(plan, name, true);
}
