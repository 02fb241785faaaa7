/* Library products and attention, which are other kernels on another GPU. */
#pragma once

#include "model/prediction/forecast.h"

/* The share of its peak that the device was measured to reach in large products, or NaN. */
double km_product_share(const struct km_device *device, enum km_precision precision);

/* The precision of most of a product's FLOPs. */
enum km_precision km_product_precision(const struct km_demand *demand);

/* Fills in the times, the interval and the busy times of a forecast that has its floors. */
void km_predict_product(const struct km_demand *demand, const struct km_site *from,
                        const struct km_site *to, struct km_forecast *forecast);
