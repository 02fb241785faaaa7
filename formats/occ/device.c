#include "formats/occ/device.h"

#include <string.h>

#include "model/device.h"
#include "support/text.h"

static void write_key(struct km_json *json, const struct km_device *device,
                      const struct km_device_key *key)
{
    const void *field = (const char *)device + key->offset;
    char capability[24];
    switch (key->type) {
    case KM_KEY_TEXT:
        km_json_text(json, key->json, field);
        break;
    case KM_KEY_CAPABILITY:
        snprintf(capability, sizeof capability, "%d.%d", *(const int *)field / 10,
                 *(const int *)field % 10);
        km_json_text(json, key->json, capability);
        break;
    case KM_KEY_INT:
        km_json_count(json, key->json, *(const int *)field);
        break;
    case KM_KEY_NUMBER:
        km_json_number(json, key->json, *(const double *)field);
        break;
    case KM_KEY_FLAG:
        km_json_flag(json, key->json, true);
        break;
    case KM_KEY_LIST:
        km_occ_write_ints(json, key->json, ((const struct km_list *)field)->values,
                          ((const struct km_list *)field)->count);
    }
}

void km_occ_write_device(struct km_json *json, const struct km_device *device)
{
    for (const struct km_device_key *key = km_device_keys; key->name; key++) {
        if (km_device_has(device, key))
            write_key(json, device, key);
        else if (key->type != KM_KEY_FLAG && key->type != KM_KEY_LIST &&
                 strcmp(key->section, "device") == 0)
            km_json_text(json, key->json, NULL);
    }
    km_json_array(json, "ceilings");
    for (int i = 0; i < device->calibration.ceiling_count; i++) {
        const struct km_ceiling *ceiling = &device->calibration.ceilings[i];
        km_json_object(json, NULL);
        km_json_text(json, "name", ceiling->name);
        km_json_text(json, "of", ceiling->of);
        km_json_number(json, "value", ceiling->value);
        km_json_number(json, "low", ceiling->low > 0 ? ceiling->low : NAN);
        km_json_number(json, "high", ceiling->high > 0 ? ceiling->high : NAN);
        km_json_end_object(json);
    }
    km_json_end_array(json);
}

static void read_text(struct km_occ_reader *reader, const struct km_node *object, const char *key,
                      char *field, size_t capacity)
{
    const char *value = km_occ_text(reader, object, key);
    km_text_copy(field, capacity, value ? value : "");
}

static void read_key(struct km_occ_reader *reader, const struct km_node *object,
                     const struct km_device_key *key, struct km_device *device)
{
    void *field = (char *)device + key->offset;
    struct km_list *list = field;
    char capability[16];
    switch (key->type) {
    case KM_KEY_TEXT:
        read_text(reader, object, key->json, field, key->size);
        break;
    case KM_KEY_CAPABILITY:
        read_text(reader, object, key->json, capability, sizeof capability);
        *(int *)field = km_capability_parse(capability);
        if (*capability && !*(int *)field)
            km_occ_reject(reader, key->json, "a compute capability such as \"8.6\"");
        break;
    case KM_KEY_INT:
        *(int *)field = km_occ_whole(reader, object, key->json, (int)key->max, 0);
        break;
    case KM_KEY_NUMBER:
        *(double *)field = fmax(km_occ_number(reader, object, key->json), 0);
        break;
    case KM_KEY_FLAG:
        *(bool *)field = km_occ_flag(reader, object, key->json);
        break;
    case KM_KEY_LIST:
        list->count = km_occ_ints(reader, object, key->json, list->values, KM_COUNT(list->values),
                                  (int)key->max);
    }
}

void km_occ_read_device(struct km_occ_reader *reader, const struct km_node *object,
                        struct km_device *gpu)
{
    struct km_device device = {0};
    struct km_calibration *calibration = &device.calibration;
    for (const struct km_device_key *key = km_device_keys; key->name; key++)
        read_key(reader, object, key, &device);
    const struct km_node *ceilings = km_occ_member(reader, object, "ceilings", KM_NODE_ARRAY);
    for (size_t i = 0; i < km_node_count(ceilings) && i < KM_COUNT(calibration->ceilings); i++) {
        const struct km_node *saved = &ceilings->children[i];
        struct km_ceiling *ceiling = &calibration->ceilings[calibration->ceiling_count++];
        read_text(reader, saved, "name", ceiling->name, sizeof ceiling->name);
        read_text(reader, saved, "of", ceiling->of, sizeof ceiling->of);
        ceiling->value = km_occ_number(reader, saved, "value");
        ceiling->low = fmax(km_occ_number(reader, saved, "low"), 0);
        ceiling->high = fmax(km_occ_number(reader, saved, "high"), 0);
    }
    if (!reader->failed && !km_device_check(&device, reader->error))
        reader->failed = true;
    *gpu = device;
}

void km_occ_add_device(struct km_occ_reader *reader, const struct km_node *object)
{
    struct km_device gpu;
    km_occ_read_device(reader, object, &gpu);
    if (reader->device_count == KM_OCC_MOST_DEVICES)
        km_occ_reject(reader, "device", "within the limit of 1,024");
    else
        reader->devices[reader->device_count++] = km_profile_add_gpu(reader->profile, &gpu);
}
