/* Tables of what devices can do. */
#pragma once

#include <stdio.h>

#include "views/document.h"

/* A row for each device, with its main peaks. */
void add_device_table(struct document *document, const struct km_device *devices, size_t count);

/* Every roof and ridge point of the devices, and their ceilings. */
void add_roof_tables(struct document *document, const struct km_device *devices, size_t count);

/* The file that describes a device, with its peaks in comments above. */
void write_device_file(struct document *document, const struct km_device *device, FILE *stream);
