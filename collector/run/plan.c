#include "collector/run/plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "collector/run/fields.h"
#include "support/pattern.h"

/* After the two libraries: collectives of vLLM and of PyTorch, and nvbench's wait for the host. */
const char *const km_waiting_kernels[] = {
    "nccl",         "nvshmem", "cross_device_reduce", "_shot_all_reduce", "multimem_all_",
    "block_stream", NULL};

#define AT(member) offsetof(struct km_plan, member)

static const size_t settings[] = {
    AT(counting),     AT(cold),        AT(start_stop),       AT(keep_images),
    AT(skip),         AT(samples),     AT(shapes),           AT(more_shapes),
    AT(schedule),     AT(way.tracing), AT(way.never_replay), AT(way.never_patch),
    AT(way.no_graphs)};

bool km_plan_add_patterns(const struct texts *texts, const char ***patterns, size_t *count,
                          struct km_error *error)
{
    for (size_t i = 0; i < texts->count; i++) {
        struct km_pattern pattern;
        if (!km_pattern_init(&pattern, texts->items[i], error))
            return false;
        km_pattern_free(&pattern);
        *KM_APPEND(*patterns, *count) = texts->items[i];
    }
    return true;
}

char *km_plan_text(const struct km_plan *plan)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    fputs("settings", stream);
    for (size_t i = 0; i < KM_COUNT(settings); i++)
        fprintf(stream, "\t%d", *(const int *)((const char *)plan + settings[i]));
    fputc('\n', stream);
    if (plan->cupti)
        km_put_line(stream, "cupti", plan->cupti);
    if (plan->range)
        km_put_line(stream, "range", plan->range);
    for (size_t i = 0; i < plan->kernel_count; i++)
        km_put_line(stream, "kernel", plan->kernels[i]);
    for (size_t i = 0; i < plan->excluded_count; i++)
        km_put_line(stream, "exclude", plan->excluded[i]);
    for (size_t i = 0; i < plan->metric_count; i++) {
        const struct km_plan_metric *metric = &plan->metrics[i];
        fprintf(stream, "metric\t%d\t%d\t%d\t%d", metric->oldest, metric->newest, metric->named,
                metric->role);
        km_put_line(stream, "", metric->name);
    }
    fclose(stream);
    return text;
}

static const char *kept(struct km_plan *plan, const char *text)
{
    return km_arena_format(&plan->arena, "%s", text);
}

static void take_settings(void *plan, char *fields)
{
    for (size_t i = 0; i < KM_COUNT(settings); i++)
        *(int *)((char *)plan + settings[i]) = km_field_int(&fields);
}

static void take_cupti(void *context, char *fields)
{
    struct km_plan *plan = context;
    plan->cupti = kept(plan, fields);
}

static void take_range(void *context, char *fields)
{
    struct km_plan *plan = context;
    plan->range = kept(plan, fields);
}

static void take_kernel(void *context, char *fields)
{
    struct km_plan *plan = context;
    *KM_APPEND(plan->kernels, plan->kernel_count) = kept(plan, fields);
}

static void take_exclude(void *context, char *fields)
{
    struct km_plan *plan = context;
    *KM_APPEND(plan->excluded, plan->excluded_count) = kept(plan, fields);
}

static void take_metric(void *context, char *fields)
{
    struct km_plan *plan = context;
    struct km_plan_metric *metric = KM_APPEND(plan->metrics, plan->metric_count);
    metric->oldest = km_field_int(&fields);
    metric->newest = km_field_int(&fields);
    metric->named = km_field_int(&fields) == 1;
    metric->role = km_field_int(&fields);
    metric->name = kept(plan, fields);
}

void km_plan_read(FILE *stream, struct km_plan *plan)
{
    static const struct km_line_kind kinds[] = {{"settings", take_settings},
                                                {"cupti", take_cupti},
                                                {"kernel", take_kernel},
                                                {"exclude", take_exclude},
                                                {"metric", take_metric},
                                                {"range", take_range},
                                                {0}};
    km_lines_read(stream, kinds, plan);
}

void km_plan_free(struct km_plan *plan)
{
    free(plan->kernels);
    free(plan->excluded);
    free(plan->metrics);
    km_arena_free(&plan->arena);
    *plan = (struct km_plan){0};
}

const char **km_plan_metrics_for(const struct km_plan *plan, int compute_capability, size_t *count)
{
    const int oldest = compute_capability ? compute_capability : 80;
    const int newest = compute_capability ? compute_capability : KM_ANY_CAPABILITY;
    const char **names = km_alloc(plan->metric_count, sizeof *names);
    *count = 0;
    for (size_t i = 0; i < plan->metric_count; i++) {
        const struct km_plan_metric *metric = &plan->metrics[i];
        bool wanted = metric->oldest <= newest && metric->newest >= oldest;
        for (size_t j = 0; j < *count && wanted; j++)
            wanted = strcmp(names[j], metric->name) != 0;
        if (wanted)
            names[(*count)++] = metric->name;
    }
    return names;
}

enum km_role km_plan_role(const struct km_plan *plan, const char *name)
{
    for (size_t i = 0; i < plan->metric_count; i++)
        if (strcmp(plan->metrics[i].name, name) == 0)
            return (enum km_role)plan->metrics[i].role;
    return KM_ROLE_OTHER;
}

bool km_role_is_check(enum km_role role)
{
    return role == KM_ROLE_DURATION || role == KM_ROLE_BLOCKS;
}

bool km_times_differ(double a, double b)
{
    return fmax(a, b) > 1.5 * fmin(a, b) && fabs(a - b) > 1e4;
}
