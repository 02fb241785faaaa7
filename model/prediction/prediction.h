/* A measured launch's time on another GPU, at other clocks, or with another launch. docs/model.md
 * gives the steps. */
#pragma once

#include "model/prediction/forecast.h"

struct km_forecast km_predict(const struct km_demand *demand, const struct km_site *from,
                              const struct km_site *to);
