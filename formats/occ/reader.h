/* Reading the members of a .occ file. Keys that kmodel does not know are ignored. */
#pragma once

#include "formats/json_node.h"
#include "model/profile/profile.h"

enum { KM_OCC_MOST_DEVICES = 1024, KM_OCC_MOST_SOURCES = 1 << 20 };

/* The names of a launch's metrics, in the order of its values. */
struct km_occ_layout {
    const struct km_metric_name **names;
    size_t count;
};

/* A value of the wrong kind reads as unknown and is remembered, so that callers need not check. */
struct km_occ_reader {
    struct km_profile *profile;
    struct km_error *error;
    const char *file;
    bool failed;
    int first_source, source_count;
    size_t first_kernel;
    int devices[KM_OCC_MOST_DEVICES];
    int device_count;
    const struct km_query *query; /* of the sources that follow */
    const char **names;
    size_t name_count;
    struct km_occ_layout *layouts;
    size_t layout_count;
    struct km_metric *metrics; /* room for those of one launch */
};

void km_occ_reject(struct km_occ_reader *reader, const char *key, const char *wanted);
/* The member, or NULL if it is absent, null, false or not of that kind. */
const struct km_node *km_occ_member(struct km_occ_reader *reader, const struct km_node *object,
                                    const char *key, enum km_node_kind kind);
const char *km_occ_text(struct km_occ_reader *reader, const struct km_node *object,
                        const char *key);
bool km_occ_flag(struct km_occ_reader *reader, const struct km_node *object, const char *key);
double km_occ_number(struct km_occ_reader *reader, const struct km_node *object, const char *key);
double km_occ_whole_up_to(struct km_occ_reader *reader, const char *key, double value, double most);
int km_occ_whole(struct km_occ_reader *reader, const struct km_node *object, const char *key,
                 int most, int absent);
size_t km_occ_count(struct km_occ_reader *reader, const struct km_node *object, const char *key);
/* Returns how many there were. */
int km_occ_ints(struct km_occ_reader *reader, const struct km_node *object, const char *key,
                int *values, size_t capacity, int most);

/* The text that a member gives the number of, or NULL. It belongs to the profile. */
const char *km_occ_name(struct km_occ_reader *reader, const struct km_node *object,
                        const char *key);

/* The profile's index of the object's "source", and of its "device". */
int km_occ_source(struct km_occ_reader *reader, const struct km_node *object);
int km_occ_device(struct km_occ_reader *reader, const struct km_node *object);

/* Reads the next of a list of numbers that is packed into a text. False at its end. */
bool km_occ_unpack(struct km_occ_reader *reader, const char *key, const char **packed,
                   double *value);
