#include "formats/occ/reader.h"

#include "model/unknown.h"

void km_occ_reject(struct km_occ_reader *reader, const char *key, const char *wanted)
{
    if (!reader->failed)
        km_fail(reader->error, "\"%s\" is not %s; correct it, or save the file again", key, wanted);
    reader->failed = true;
}

const struct km_node *km_occ_member(struct km_occ_reader *reader, const struct km_node *object,
                                    const char *key, enum km_node_kind kind)
{
    static const char *const kinds[] = {[KM_NODE_TRUE] = "true or false",
                                        [KM_NODE_NUMBER] = "a number",
                                        [KM_NODE_TEXT] = "text",
                                        [KM_NODE_ARRAY] = "a list",
                                        [KM_NODE_OBJECT] = "an object"};
    const struct km_node *value = km_node_member(object, key);
    if (!value || value->kind == KM_NODE_NULL ||
        (kind == KM_NODE_TRUE && value->kind == KM_NODE_FALSE))
        return NULL;
    if (value->kind == kind)
        return value;
    km_occ_reject(reader, key, kinds[kind]);
    return NULL;
}

const char *km_occ_text(struct km_occ_reader *reader, const struct km_node *object, const char *key)
{
    return km_node_text(km_occ_member(reader, object, key, KM_NODE_TEXT));
}

bool km_occ_flag(struct km_occ_reader *reader, const struct km_node *object, const char *key)
{
    return km_occ_member(reader, object, key, KM_NODE_TRUE) != NULL;
}

double km_occ_number(struct km_occ_reader *reader, const struct km_node *object, const char *key)
{
    const double value = km_node_number(km_occ_member(reader, object, key, KM_NODE_NUMBER));
    if (value < 0)
        km_occ_reject(reader, key, "zero or more");
    return value < 0 ? NAN : value;
}

double km_occ_whole_up_to(struct km_occ_reader *reader, const char *key, double value, double most)
{
    if (value >= 0 && value <= most && value == floor(value))
        return value;
    km_occ_reject(reader, key, "a whole number in its range");
    return 0;
}

int km_occ_whole(struct km_occ_reader *reader, const struct km_node *object, const char *key,
                 int most, int absent)
{
    const double value = km_occ_number(reader, object, key);
    return !km_known(value) ? absent : (int)km_occ_whole_up_to(reader, key, value, most);
}

size_t km_occ_count(struct km_occ_reader *reader, const struct km_node *object, const char *key)
{
    return (size_t)km_occ_whole_up_to(reader, key, fmax(km_occ_number(reader, object, key), 0),
                                      1e15);
}

int km_occ_ints(struct km_occ_reader *reader, const struct km_node *object, const char *key,
                int *values, size_t capacity, int most)
{
    const struct km_node *array = km_occ_member(reader, object, key, KM_NODE_ARRAY);
    if (km_node_count(array) > capacity)
        km_occ_reject(reader, key, "a list of its usual length");
    for (size_t i = 0; i < km_node_count(array) && i < capacity; i++)
        values[i] = (int)km_occ_whole_up_to(reader, key, km_node_number(&array->children[i]), most);
    return reader->failed ? 0 : (int)km_node_count(array);
}

const char *km_occ_name(struct km_occ_reader *reader, const struct km_node *object, const char *key)
{
    const int number = km_occ_whole(reader, object, key, (int)reader->name_count - 1, KM_UNKNOWN);
    return number == KM_UNKNOWN || reader->failed ? NULL : reader->names[number];
}

int km_occ_source(struct km_occ_reader *reader, const struct km_node *object)
{
    return reader->first_source + km_occ_whole(reader, object, "source",
                                               reader->source_count ? reader->source_count - 1 : 0,
                                               0);
}

int km_occ_device(struct km_occ_reader *reader, const struct km_node *object)
{
    if (!reader->device_count)
        km_occ_reject(reader, "device", "one of the file's devices");
    return reader->devices[km_occ_whole(reader, object, "device", reader->device_count - 1, 0)];
}

bool km_occ_unpack(struct km_occ_reader *reader, const char *key, const char **packed,
                   double *value)
{
    if (!*packed || !**packed || reader->failed)
        return false;
    const char *start = *packed;
    *value = km_scan_number(packed);
    *packed += *packed == start && *start == '?';
    if (*packed == start || (**packed && **packed != ' '))
        km_occ_reject(reader, key, "numbers with a space between them");
    *packed += **packed == ' ';
    return !reader->failed;
}
