/* From NVIDIA's metric names to FLOPs, bytes, time and clocks. */
#pragma once

#include "model/result.h"

/* Fills in what the model makes of `name->text`. */
void km_metric_classify(struct km_metric_name *name);

/* The duration that a launch's metrics give, or NaN. */
double km_sample_seconds(const struct km_sample *sample);

/* Fills in what a launch's launch__ and device__attribute_ metrics say, and leaves the rest. */
void km_sample_describe(const struct km_sample *sample, struct km_launch *launch,
                        struct km_device *gpu);

/* Work with every figure unknown. */
struct km_work km_unknown_work(void);

struct km_work km_sample_work(const struct km_sample *sample, const struct km_launch *launch,
                              const struct km_device *device);
