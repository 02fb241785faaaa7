/* An unknown number is NaN, so that whatever is worked out from it is unknown too. */
#pragma once

#include <math.h>
#include <stdbool.h>

static inline bool km_known(double number)
{
    return !isnan(number);
}

/* The better source if it is known, else the other. */
static inline double km_either(double best, double other)
{
    return km_known(best) ? best : other;
}

/* For a part whose absence means that there is none. */
static inline double km_or_zero(double number)
{
    return km_either(number, 0);
}

/* For a size or a rate, where 0 also stands for "unknown". */
static inline double km_positive(double number)
{
    return number > 0 && isfinite(number) ? number : NAN;
}

static inline double km_only_if(bool condition, double number)
{
    return condition ? number : NAN;
}
