/* The built-in devices, as tabulate/main.c writes them when kmodel is built. */
#pragma once

#include <stddef.h>

/*
 * A device's bytes are, for each key that its file gives, the key's index in km_device_keys and
 * then its field, of which text stops at its NUL. With no pointer here, nothing is relocated at
 * start-up.
 */
struct km_table_row {
    char id[48];
    unsigned start, end; /* in km_table_bytes */
};

extern const struct km_table_row km_table_rows[];
extern const size_t km_table_count;
extern const unsigned char km_table_bytes[];
