#include "formats/occ/trace.h"

#include <limits.h>

#include "formats/occ/launches.h"

static const char *const text_keys[] = {"name",  "process", "range",  "dims",
                                        "types", "strides", "values", "outer"};

static void write_activities(struct km_json *json, const char *key, const double *seconds)
{
    km_json_object(json, key);
    for (enum km_activity activity = 0; activity < KM_ACTIVITIES; activity++)
        km_json_number(json, km_activity_name(activity), seconds[activity]);
    km_json_end_object(json);
}

void km_occ_write_timeline(struct km_json *json, const struct km_timeline *timeline)
{
    km_json_text(json, "name", timeline->name);
    km_json_count(json, "source", timeline->source);
    km_json_count(json, "device", timeline->device);
    km_json_count(json, "rank", timeline->rank);
    km_json_number(json, "span_seconds", timeline->span);
    km_json_number(json, "idle_seconds", timeline->idle);
    write_activities(json, "exposed_seconds", timeline->exposed);
    write_activities(json, "total_seconds", timeline->total);
    km_json_number(json, "launches", (double)timeline->launches);
    km_json_number(json, "short_gaps", (double)timeline->short_gaps);
    km_json_number(json, "short_gap_seconds", timeline->short_gap_seconds);
    km_json_array(json, "gaps");
    for (const struct km_idle_gap *gap = timeline->gaps; gap < timeline->gaps + timeline->gap_count;
         gap++) {
        km_json_object(json, NULL);
        km_json_number(json, "start_seconds", gap->start);
        km_json_number(json, "seconds", gap->seconds);
        km_json_text(json, "host", gap->cause.host);
        km_json_number(json, "host_seconds", gap->cause.seconds);
        km_json_end_object(json);
    }
    km_json_end_array(json);
    km_json_array(json, "idle_causes");
    for (size_t i = 0; i < timeline->cause_count; i++) {
        km_json_object(json, NULL);
        km_json_text(json, "host", timeline->causes[i].host);
        km_json_number(json, "host_seconds", timeline->causes[i].seconds);
        km_json_end_object(json);
    }
    km_json_end_array(json);
}

static void write_operator(struct km_occ_writer *writer, const struct km_operator *op)
{
    const struct km_kernel *calls = &op->calls;
    const struct km_arguments *given = &op->arguments;
    const char *const texts[] = {calls->name,  calls->process, calls->range,  given->dims,
                                 given->types, given->strides, given->values, given->outer};
    int numbers[KM_COUNT(texts)];
    for (size_t i = 0; i < KM_COUNT(texts); i++)
        numbers[i] = km_occ_intern(writer, texts[i] && *texts[i] ? texts[i] : NULL);
    km_occ_begin(writer, "operator");
    for (size_t i = 0; i < KM_COUNT(texts); i++)
        km_json_count(&writer->json, text_keys[i], numbers[i]);
    km_json_count(&writer->json, "source", calls->source);
    km_json_count(&writer->json, "device", calls->device);
    km_json_count(&writer->json, "rank", calls->rank);
    km_json_flag(&writer->json, "crosses_bus", op->crosses_bus);
    for (size_t i = 0; i < op->kernel_count; i++) {
        km_occ_pack(writer, (double)op->kernels[i].kernel);
        km_occ_pack(writer, (double)op->kernels[i].launches);
        km_occ_pack(writer, op->kernels[i].ns);
    }
    km_occ_write_packed(writer, "kernels");
    km_occ_end(writer);
    km_occ_write_durations(writer, "calls", calls);
}

void km_occ_write_trace(struct km_occ_writer *writer, const struct km_profile *profile)
{
    for (size_t i = 0; i < profile->timeline_count; i++) {
        km_occ_begin(writer, "timeline");
        km_occ_write_timeline(&writer->json, &profile->timelines[i]);
        for (int slice = 0; slice < KM_SLICES; slice++)
            for (int activity = 0; activity < KM_ACTIVITIES; activity++)
                km_occ_pack(writer, profile->timelines[i].slices[slice][activity]);
        km_occ_write_packed(writer, "slices");
        km_occ_end(writer);
    }
    for (size_t i = 0; i < profile->operators.count; i++)
        write_operator(writer, &profile->operators.items[i]);
}

static double read_seconds(struct km_occ_reader *reader, const struct km_node *object,
                           const char *key)
{
    const double seconds = fmax(km_occ_number(reader, object, key), 0);
    if (seconds > 1e10)
        km_occ_reject(reader, key, "a time");
    return seconds;
}

static void read_activities(struct km_occ_reader *reader, const struct km_node *object,
                            const char *key, double *seconds)
{
    const struct km_node *members = km_occ_member(reader, object, key, KM_NODE_OBJECT);
    for (enum km_activity activity = 0; activity < KM_ACTIVITIES; activity++)
        seconds[activity] = read_seconds(reader, members, km_activity_name(activity));
}

static struct km_idle_cause read_cause(struct km_occ_reader *reader, const struct km_node *object)
{
    return (struct km_idle_cause){
        km_profile_text(reader->profile, km_occ_text(reader, object, "host")),
        read_seconds(reader, object, "host_seconds")};
}

void km_occ_read_timeline(struct km_occ_reader *reader, const struct km_node *object)
{
    struct km_profile *profile = reader->profile;
    struct km_timeline *timeline = KM_APPEND(profile->timelines, profile->timeline_count);
    const char *name = km_occ_text(reader, object, "name");
    timeline->name = km_profile_text(profile, name ? name : "GPU");
    timeline->source = km_occ_source(reader, object);
    timeline->device = km_occ_device(reader, object);
    timeline->rank = km_occ_whole(reader, object, "rank", INT_MAX, KM_UNKNOWN);
    timeline->span = read_seconds(reader, object, "span_seconds");
    timeline->idle = read_seconds(reader, object, "idle_seconds");
    read_activities(reader, object, "exposed_seconds", timeline->exposed);
    read_activities(reader, object, "total_seconds", timeline->total);
    timeline->launches = km_occ_count(reader, object, "launches");
    timeline->short_gaps = km_occ_count(reader, object, "short_gaps");
    timeline->short_gap_seconds = read_seconds(reader, object, "short_gap_seconds");
    const struct km_node *gaps = km_occ_member(reader, object, "gaps", KM_NODE_ARRAY);
    for (size_t i = 0; i < km_node_count(gaps) && i < KM_LONGEST_GAPS; i++)
        timeline->gaps[timeline->gap_count++] =
            (struct km_idle_gap){read_seconds(reader, &gaps->children[i], "start_seconds"),
                                 read_seconds(reader, &gaps->children[i], "seconds"),
                                 read_cause(reader, &gaps->children[i])};
    const struct km_node *causes = km_occ_member(reader, object, "idle_causes", KM_NODE_ARRAY);
    for (size_t i = 0; i < km_node_count(causes) && i < KM_IDLE_CAUSES; i++)
        timeline->causes[timeline->cause_count++] = read_cause(reader, &causes->children[i]);
    const char *packed = km_occ_text(reader, object, "slices");
    double share;
    for (int i = 0;
         i < KM_SLICES * KM_ACTIVITIES && km_occ_unpack(reader, "slices", &packed, &share); i++)
        timeline->slices[i / KM_ACTIVITIES][i % KM_ACTIVITIES] =
            (uint8_t)km_occ_whole_up_to(reader, "slices", share, 100);
}

void km_occ_read_operator(struct km_occ_reader *reader, const struct km_node *object)
{
    enum { FIRST_ARGUMENT = 3 };
    struct km_profile *profile = reader->profile;
    const char *texts[KM_COUNT(text_keys)];
    for (size_t i = 0; i < KM_COUNT(texts); i++) {
        texts[i] = km_occ_name(reader, object, text_keys[i]);
        texts[i] = texts[i] || i < FIRST_ARGUMENT ? texts[i] : km_profile_text(profile, "");
    }
    const struct km_operator like = {
        {.name = texts[0],
         .process = texts[1],
         .range = texts[2],
         .rank = km_occ_whole(reader, object, "rank", INT_MAX, KM_UNKNOWN),
         .source = km_occ_source(reader, object),
         .device = km_occ_device(reader, object)},
        {texts[3], texts[4], texts[5], texts[6], texts[7]},
        km_occ_flag(reader, object, "crosses_bus")};
    struct km_operator *op = km_operators_add(&profile->operators, &like);
    const double last = (double)(profile->kernel_count - reader->first_kernel) - 1;
    const char *packed = km_occ_text(reader, object, "kernels");
    for (double kernel, launches, ns; km_occ_unpack(reader, "kernels", &packed, &kernel) &&
                                      km_occ_unpack(reader, "kernels", &packed, &launches) &&
                                      km_occ_unpack(reader, "kernels", &packed, &ns);) {
        const struct km_operator_kernel launched = {
            reader->first_kernel + (size_t)km_occ_whole_up_to(reader, "kernels", kernel, last),
            (size_t)km_occ_whole_up_to(reader, "kernels", launches, 1e15),
            km_occ_whole_up_to(reader, "kernels", ns, 1e30)};
        if (!reader->failed)
            km_operator_add_kernel(&profile->operators, op, launched);
    }
}

void km_occ_read_calls(struct km_occ_reader *reader, const struct km_node *object)
{
    struct km_operators *operators = &reader->profile->operators;
    struct km_operator *op = operators->count ? &operators->items[operators->count - 1] : NULL;
    if (!op || op->calls.source < reader->first_source) {
        km_occ_reject(reader, "calls", "after an operator");
        return;
    }
    const char *packed = km_occ_text(reader, object, "ns");
    for (double ns; km_occ_unpack(reader, "ns", &packed, &ns);)
        km_operator_add_call(op, km_occ_whole_up_to(reader, "ns", ns, 1e30));
}
