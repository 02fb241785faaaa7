#include "formats/occ/document.h"

#include <string.h>

#include "formats/occ/device.h"
#include "formats/occ/kernel.h"
#include "formats/occ/source.h"

static void write_sample(struct km_json *json, const char *key, const struct km_sample *sample)
{
    km_json_object(json, key);
    km_json_number(json, "seconds", sample->seconds);
    if (sample->warm_up)
        km_json_flag(json, "warm_up", true);
    km_json_object(json, "metrics");
    for (size_t i = 0; i < sample->metric_count; i++) {
        const struct km_metric *metric = &sample->metrics[i];
        if (!key && !km_metric_is_kept(metric)) /* a counted launch may share the typical one's */
            continue;
        if (metric->text)
            km_json_text(json, metric->name->text, metric->text);
        else
            km_json_number(json, metric->name->text, metric->value);
    }
    km_json_end_object(json);
    km_json_end_object(json);
}

void km_occ_write_bulk(struct km_json *json, const struct km_kernel *kernel)
{
    km_json_array(json, "durations_ns");
    for (size_t i = 0; i < kernel->duration_count; i++)
        km_json_number(json, NULL, kernel->durations_ns[i]);
    km_json_end_array(json);
    km_json_array(json, "counted");
    for (size_t i = 0; i < kernel->sample_count; i++)
        write_sample(json, NULL, &kernel->samples[i]);
    km_json_end_array(json);
    if (kernel->typical.metric_count)
        write_sample(json, "typical", &kernel->typical);
}

static struct km_sample read_sample(struct km_occ_reader *reader, const struct km_node *object)
{
    const struct km_node *metrics = km_occ_member(reader, object, "metrics", KM_NODE_OBJECT);
    reader->metrics = km_resize(reader->metrics, km_node_count(metrics), sizeof *reader->metrics);
    struct km_sample sample = {reader->metrics, 0, km_occ_number(reader, object, "seconds"),
                               km_occ_flag(reader, object, "warm_up")};
    for (size_t i = 0; i < km_node_count(metrics); i++) {
        const struct km_node *value = &metrics->children[i];
        const struct km_metric_name *name =
            km_profile_metric(reader->profile, value->key, strlen(value->key));
        if (name->modelled && value->kind != KM_NODE_NUMBER && value->kind != KM_NODE_NULL)
            km_occ_reject(reader, value->key, "a number");
        sample.metrics[sample.metric_count++] =
            (struct km_metric){name, km_node_number(value), km_node_text(value)};
    }
    return sample;
}

static void read_kernel(struct km_occ_reader *reader, const struct km_node *object)
{
    struct km_kernel *kernel = km_occ_read_kernel(reader, object, km_occ_text);
    const struct km_node *durations = km_occ_member(reader, object, "durations_ns", KM_NODE_ARRAY);
    const struct km_node *counted = km_occ_member(reader, object, "counted", KM_NODE_ARRAY);
    if (kernel->launches && !durations && !reader->failed) {
        km_fail(reader->error,
                "has results but not the facts behind them; save the profile in place of its JSON");
        reader->failed = true;
    }
    for (size_t i = 0; durations && i < durations->count; i++)
        km_occ_add_duration(reader, kernel, km_node_number(&durations->children[i]));
    for (size_t i = 0; i < km_node_count(counted); i++) {
        const struct km_sample sample = read_sample(reader, &counted->children[i]);
        km_profile_add_sample(reader->profile, kernel, &sample);
    }
    const struct km_sample typical =
        read_sample(reader, km_occ_member(reader, object, "typical", KM_NODE_OBJECT));
    km_profile_keep_typical(reader->profile, kernel, &typical);
}

static bool read_each(struct km_occ_reader *reader, const struct km_node *root, const char *key,
                      void (*read)(struct km_occ_reader *, const struct km_node *))
{
    const struct km_node *array = km_occ_member(reader, root, key, KM_NODE_ARRAY);
    for (size_t i = 0; i < km_node_count(array) && !reader->failed; i++) {
        if (array->children[i].kind != KM_NODE_OBJECT)
            km_occ_reject(reader, key, "a list of objects");
        read(reader, &array->children[i]);
        if (reader->failed)
            km_fail_at(reader->error, "%s[%zu]", key, i);
    }
    return !reader->failed;
}

bool km_occ_read_document(struct km_occ_reader *reader, const struct km_node *root)
{
    km_occ_read_totals(reader, root);
    return read_each(reader, root, "sources", km_occ_read_source) &&
           read_each(reader, root, "devices", km_occ_add_device) &&
           read_each(reader, root, "kernels", read_kernel);
}
