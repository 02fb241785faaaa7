#include "formats/occ/launches.h"

#include <stdlib.h>
#include <string.h>

#include "formats/occ/kernel.h"

enum { DURATIONS_PER_RECORD = 8192 };

/* Launches mostly have the same metrics, so a list of their names is written once. */
static size_t layout_of(struct km_occ_writer *writer, const struct km_sample *sample)
{
    const struct km_metric_name **names = km_alloc(sample->metric_count, sizeof *names);
    for (size_t i = 0; i < sample->metric_count; i++)
        names[i] = sample->metrics[i].name;
    const size_t known = writer->layouts.count;
    const size_t number =
        km_index_add(&writer->layouts, names, sample->metric_count * sizeof *names);
    for (size_t i = 0; number == known && i < sample->metric_count; i++)
        km_occ_pack(writer, km_occ_intern(writer, names[i]->text));
    if (number == known) {
        km_occ_begin(writer, "layout");
        km_occ_write_packed(writer, "names");
        km_occ_end(writer);
    }
    free(names);
    return number;
}

static void write_sample(struct km_occ_writer *writer, const char *kind,
                         const struct km_sample *sample)
{
    const size_t layout = layout_of(writer, sample);
    for (size_t i = 0; i < sample->metric_count; i++)
        if (sample->metrics[i].text) {
            km_occ_pack(writer, (double)i);
            km_occ_pack(writer, km_occ_intern(writer, sample->metrics[i].text));
        }
    km_occ_begin(writer, kind);
    km_occ_write_packed(writer, "texts");
    km_json_number(&writer->json, "layout", (double)layout);
    km_json_number(&writer->json, "seconds", sample->seconds);
    km_json_flag(&writer->json, "warm_up", sample->warm_up);
    for (size_t i = 0; i < sample->metric_count; i++)
        km_occ_pack(writer, sample->metrics[i].value);
    km_occ_write_packed(writer, "values");
    km_occ_end(writer);
}

void km_occ_write_durations(struct km_occ_writer *writer, const char *kind,
                            const struct km_kernel *kernel)
{
    for (size_t i = 0; i < kernel->duration_count;) {
        do
            km_occ_pack(writer, kernel->durations_ns[i]);
        while (++i < kernel->duration_count && i % DURATIONS_PER_RECORD);
        km_occ_begin(writer, kind);
        km_occ_write_packed(writer, "ns");
        km_occ_end(writer);
    }
}

/* Whether a counted launch is the typical one, which has all its metrics and more. */
static bool is_typical(const struct km_sample *sample, const struct km_sample *typical)
{
    if (sample->metrics == typical->metrics)
        return true;
    size_t found = 0;
    for (const struct km_metric *its = typical->metrics;
         its < typical->metrics + typical->metric_count; its++) {
        if (!km_metric_is_kept(its))
            continue;
        const struct km_metric *ours =
            found < sample->metric_count ? &sample->metrics[found++] : NULL;
        if (!ours || ours->name != its->name || ours->value != its->value)
            return false;
    }
    return found == sample->metric_count && sample->seconds == typical->seconds &&
           sample->warm_up == typical->warm_up;
}

void km_occ_write_launches(struct km_occ_writer *writer, const struct km_kernel *kernel)
{
    const bool has_typical = kernel->typical.metric_count > 0;
    km_occ_write_durations(writer, "durations", kernel);
    if (has_typical)
        write_sample(writer, "typical", &kernel->typical);
    for (size_t i = 0; i < kernel->sample_count; i++) {
        if (has_typical && is_typical(&kernel->samples[i], &kernel->typical)) {
            km_occ_begin(writer, "counted");
            km_json_flag(&writer->json, "typical", true);
            km_occ_end(writer);
        } else {
            write_sample(writer, "counted", &kernel->samples[i]);
        }
    }
}

struct km_kernel *km_occ_newest_kernel(struct km_occ_reader *reader, const char *kind)
{
    struct km_profile *profile = reader->profile;
    if (profile->kernel_count == reader->first_kernel)
        km_occ_reject(reader, kind, "after a kernel");
    return reader->failed ? NULL : &profile->kernels[profile->kernel_count - 1];
}

void km_occ_read_durations(struct km_occ_reader *reader, const struct km_node *object)
{
    struct km_kernel *kernel = km_occ_newest_kernel(reader, "durations");
    const char *packed = km_occ_text(reader, object, "ns");
    for (double ns; km_occ_unpack(reader, "ns", &packed, &ns);)
        km_occ_add_duration(reader, kernel, ns);
}

static const char *name_at(struct km_occ_reader *reader, const char *key, double number)
{
    const size_t index =
        (size_t)km_occ_whole_up_to(reader, key, number, (double)reader->name_count - 1);
    return reader->failed ? "" : reader->names[index];
}

void km_occ_read_layout(struct km_occ_reader *reader, const struct km_node *object)
{
    struct km_occ_layout *layout = KM_APPEND(reader->layouts, reader->layout_count);
    const char *packed = km_occ_text(reader, object, "names");
    for (double number; km_occ_unpack(reader, "names", &packed, &number);) {
        const char *name = name_at(reader, "names", number);
        *KM_APPEND(layout->names, layout->count) =
            km_profile_metric(reader->profile, name, strlen(name));
    }
}

static struct km_sample read_sample(struct km_occ_reader *reader, const struct km_node *object)
{
    const size_t number =
        (size_t)km_occ_whole_up_to(reader, "layout", km_occ_number(reader, object, "layout"),
                                   (double)reader->layout_count - 1);
    const struct km_occ_layout layout =
        reader->failed ? (struct km_occ_layout){0} : reader->layouts[number];
    reader->metrics = km_resize(reader->metrics, layout.count, sizeof *reader->metrics);
    struct km_sample sample = {reader->metrics, 0, km_occ_number(reader, object, "seconds"),
                               km_occ_flag(reader, object, "warm_up")};
    const char *packed = km_occ_text(reader, object, "values");
    double value;
    for (; sample.metric_count < layout.count && km_occ_unpack(reader, "values", &packed, &value);
         sample.metric_count++)
        sample.metrics[sample.metric_count] =
            (struct km_metric){layout.names[sample.metric_count], value};
    if (sample.metric_count < layout.count || (packed && *packed))
        km_occ_reject(reader, "values", "as long as its layout");
    packed = km_occ_text(reader, object, "texts");
    for (double place; km_occ_unpack(reader, "texts", &packed, &place) &&
                       km_occ_unpack(reader, "texts", &packed, &value);) {
        const size_t index =
            (size_t)km_occ_whole_up_to(reader, "texts", place, (double)layout.count - 1);
        if (!reader->failed)
            sample.metrics[index].text = name_at(reader, "texts", value);
    }
    return sample;
}

void km_occ_read_counted(struct km_occ_reader *reader, const struct km_node *object)
{
    const bool shared = km_occ_flag(reader, object, "typical");
    const struct km_sample sample = shared ? (struct km_sample){0} : read_sample(reader, object);
    struct km_kernel *kernel = km_occ_newest_kernel(reader, "counted");
    if (kernel && !shared)
        km_profile_add_sample(reader->profile, kernel, &sample);
    else if (kernel && kernel->typical.metric_count)
        *KM_APPEND(kernel->samples, kernel->sample_count) = kernel->typical;
    else
        km_occ_reject(reader, "counted", "after the typical launch that it stands for");
}

void km_occ_read_typical(struct km_occ_reader *reader, const struct km_node *object)
{
    const struct km_sample sample = read_sample(reader, object);
    struct km_kernel *kernel = km_occ_newest_kernel(reader, "typical");
    if (kernel && kernel->typical.metric_count)
        km_occ_reject(reader, "typical", "the only one of its kernel");
    else if (kernel)
        km_profile_keep_typical(reader->profile, kernel, &sample);
}
