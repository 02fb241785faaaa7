/* What the model makes of devices and kernels, as members of their JSON objects. */
#pragma once

#include "formats/json_writer.h"
#include "model/result.h"

void write_peaks(struct km_json *json, const struct km_device *device);
void write_results(struct km_json *json, const struct km_result *kernel);

/* A member of a "standing" object, unless the figure is unknown, or an exact count or statement. */
void write_standing(struct km_json *json, const char *key, struct km_figure figure);
