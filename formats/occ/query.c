#include "formats/occ/query.h"

#include <limits.h>

#include "formats/occ/device.h"
#include "model/unknown.h"
#include "support/text.h"

enum { MOST_LISTED = 256 };

static const char *const uses[] = {"describe", "select", "compare", "check", "check_code"};

static const struct {
    const char *key;
    int least, most;
} parts[KM_LAUNCH_PARTS] = {{"block", 1, 1 << 20},
                            {"registers", 1, KM_MAX_THREAD_REGISTERS},
                            {"shared", 0, 1 << 30},
                            {"dynamic_shared", 0, 1 << 30},
                            {"grid", 0, 0},
                            {"cluster", 0, 0},
                            {"barriers", 0, KM_MAX_BLOCK_BARRIERS},
                            {"carveout_percent", 0, 100},
                            {"tmem_columns", 0, 1 << 20}};

void km_occ_write_query(struct km_json *json, const struct km_query *query)
{
    km_json_array(json, "kernels");
    for (size_t i = 0; i < query->selection.kernel_count; i++)
        km_json_text(json, NULL, query->selection.kernels[i]);
    km_json_end_array(json);
    km_json_text(json, "process", query->selection.process);
    km_json_text(json, "range", query->selection.range);
    km_json_text(json, "use", uses[query->use]);
    km_json_flag(json, "default_devices", query->default_devices);
    km_json_array(json, "devices");
    for (size_t i = 0; i < query->device_count; i++) {
        km_json_object(json, NULL);
        km_occ_write_device(json, &query->devices[i]);
        km_json_end_object(json);
    }
    km_json_end_array(json);
    for (int part = 0; part < KM_LAUNCH_PARTS; part++) {
        const struct km_override *set = &query->launch[part];
        if (!set->given)
            continue;
        km_json_object(json, parts[part].key);
        km_occ_write_ints(json, "sweep",
                          (int[]){set->values.first, set->values.last, set->values.step}, 3);
        km_occ_write_ints(json, "dimensions", set->dimensions, 3);
        km_json_end_object(json);
    }
}

static void read_override(struct km_occ_reader *reader, const struct km_node *query,
                          enum km_launch_part part, struct km_override *set)
{
    const struct km_node *object = km_occ_member(reader, query, parts[part].key, KM_NODE_OBJECT);
    int sweep[3] = {0};
    km_occ_ints(reader, object, "sweep", sweep, 3, parts[part].most);
    *set = (struct km_override){object != NULL, {sweep[0], sweep[1], sweep[2]}};
    km_occ_ints(reader, object, "dimensions", set->dimensions, 3, INT_MAX);
    const bool shaped =
        part == KM_SET_GRID || part == KM_SET_CLUSTER || (part == KM_SET_BLOCK && !sweep[2]);
    if (object && (sweep[0] < parts[part].least || (sweep[2] && sweep[1] < sweep[0]) ||
                   (shaped && !km_known(km_volume(set->dimensions)))))
        km_occ_reject(reader, parts[part].key, "a value or a sweep in its range");
}

static size_t listed(struct km_occ_reader *reader, const struct km_node *list)
{
    if (km_node_count(list) > MOST_LISTED)
        km_occ_reject(reader, list->key, "within the limit of 256");
    return reader->failed ? 0 : km_node_count(list);
}

void km_occ_read_query(struct km_occ_reader *reader, const struct km_node *object)
{
    struct km_profile *profile = reader->profile;
    struct km_query *query = km_arena_alloc(&profile->arena, 1, sizeof *query);
    const struct km_node *kernels = km_occ_member(reader, object, "kernels", KM_NODE_ARRAY);
    const char **patterns =
        km_arena_alloc(&profile->arena, listed(reader, kernels), sizeof *patterns);
    for (size_t i = 0; i < listed(reader, kernels); i++)
        if (km_node_text(&kernels->children[i]))
            patterns[query->selection.kernel_count++] =
                km_profile_text(profile, km_node_text(&kernels->children[i]));
    query->selection.kernels = patterns;
    query->selection.process = km_profile_text(profile, km_occ_text(reader, object, "process"));
    query->selection.range = km_profile_text(profile, km_occ_text(reader, object, "range"));
    for (enum km_device_use use = 0; use < KM_COUNT(uses); use++)
        query->use =
            km_text_equal(uses[use], km_occ_text(reader, object, "use")) ? use : query->use;
    query->default_devices = km_occ_flag(reader, object, "default_devices");
    const struct km_node *saved = km_occ_member(reader, object, "devices", KM_NODE_ARRAY);
    struct km_device *devices =
        km_arena_alloc(&profile->arena, listed(reader, saved), sizeof *devices);
    for (; query->device_count < listed(reader, saved); query->device_count++)
        km_occ_read_device(reader, &saved->children[query->device_count],
                           &devices[query->device_count]);
    query->devices = devices;
    for (enum km_launch_part part = 0; part < KM_LAUNCH_PARTS; part++)
        read_override(reader, object, part, &query->launch[part]);
    reader->query = query;
}
