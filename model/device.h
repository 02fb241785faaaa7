/* The keys of a device. One table serves INI files, .occ documents and merging. */
#pragma once

#include <kmodel.h>

enum km_key_type {
    KM_KEY_TEXT,
    KM_KEY_CAPABILITY, /* an int, written "8.6" */
    KM_KEY_INT,
    KM_KEY_NUMBER,
    KM_KEY_FLAG,
    KM_KEY_LIST
};

struct km_device_key {
    const char *section, *name; /* in an INI file */
    const char *json;           /* in a document, where units are base SI */
    enum km_key_type type;
    size_t offset, size;
    double min, max; /* in the INI file's unit */
    double scale;    /* from that unit to the field's */
};

extern const struct km_device_key km_device_keys[]; /* ends with a NULL name */

/* Whether the device gives a value for the key. */
bool km_device_has(const struct km_device *device, const struct km_device_key *key);

/* Gives `device` the values that it lacks and `other` has, named ceilings included. */
void km_device_fill(struct km_device *device, const struct km_device *other);

/* Whether two descriptions give the same values. Memory size, which drivers vary, is left out. */
bool km_device_equal(const struct km_device *a, const struct km_device *b);

/* Bytes per memory cycle by the bus width, or 0 where that is unknown or misreported. */
double km_device_bus_bytes(const struct km_device *device);

/* Bytes per second by memory clock and bus width, or 0 where those are unknown or misreported. */
double km_device_bus_bandwidth(const struct km_device *device);

/* The most bytes that the L2 cache returns to the SMs in one of its cycles, or 0 if unknown. */
double km_device_l2_bytes(const struct km_device *device);

/* Whether the per-SM limits are complete and consistent, so that occupancy can be computed. */
bool km_device_has_limits(const struct km_device *device);

/* Checks that the values of a device from a file fit together. */
bool km_device_check(const struct km_device *device, struct km_error *error);

/* The name to show: the driver's, else the id, else "unknown GPU". */
const char *km_device_title(const struct km_device *device);

/* The name for programs: the id, else the title. */
const char *km_device_id(const struct km_device *device);

/* Reads "8.6", "86", "sm_86", "sm_90a" or "compute_86" as 10 x major + minor. 0 if it is none. */
int km_capability_parse(const char *text);

/* The level of that name, or -1. */
int km_level_find(const char *name);

/* As km_level_find() and km_precision_find(), with a message that lists the names. */
bool km_level_parse(const char *text, int *level, struct km_error *error);
bool km_precision_parse(const char *text, int *precision, struct km_error *error);

/* Names for people: "Tensor FP16", "DRAM". */
const char *km_precision_title(enum km_precision precision);
const char *km_level_title(enum km_level level);
