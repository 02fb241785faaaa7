/* A metric of a report: the number of its name, a value, and instances with an id and a value. */
#pragma once

#include <math.h>

#include "formats/ncu/protobuf.h"

enum { METRIC_NAME = 1, METRIC_VALUE, METRIC_INSTANCE };
enum { INSTANCE_ID = 1, INSTANCE_VALUE };
enum { VALUE_TEXT = 1, VALUE_FLOAT, VALUE_DOUBLE, VALUE_UINT32, VALUE_UINT64 };

/* The one field of a value or an id. Its number is 0 if there is none. */
static inline struct pb_field metric_field(struct pb_message holder, uint32_t number)
{
    struct pb_message value = pb_find(holder, number).inner;
    struct pb_field field;
    return pb_next(&value, &field) ? field : (struct pb_field){0};
}

/* NaN for text. */
static inline double metric_number(struct pb_field value)
{
    float single;
    double number;
    memcpy(&single, &value.value, sizeof single);
    memcpy(&number, &value.value, sizeof number);
    switch (value.number) {
    case VALUE_FLOAT:
        return single;
    case VALUE_DOUBLE:
        return number;
    case VALUE_UINT32:
    case VALUE_UINT64:
        return (double)value.value;
    default:
        return NAN;
    }
}
