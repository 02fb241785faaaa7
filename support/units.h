/* Numbers with units, as people type and read them. Nothing here depends on the locale. */
#pragma once

#include "support/error.h"

enum km_unit {
    KM_UNIT_TEXT,      /* not a number */
    KM_UNIT_COUNT,     /* 1024: every digit */
    KM_UNIT_NUMBER,    /* 0.167, 25.4 */
    KM_UNIT_PERCENT,   /* a ratio: 62.5% */
    KM_UNIT_CHANGE,    /* a ratio with its sign: +4.2% */
    KM_UNIT_SECONDS,   /* 1.18 ms */
    KM_UNIT_BYTES,     /* 4.74 MB: decimal */
    KM_UNIT_CAPACITY,  /* 48 KiB, 49168 B: binary and exact */
    KM_UNIT_FLOPS,     /* 268 MFLOP */
    KM_UNIT_FLOP_RATE, /* 8.14 TFLOP/s */
    KM_UNIT_OP_RATE,   /* 130 TOP/s */
    KM_UNIT_BANDWIDTH, /* 320 GB/s */
    KM_UNIT_INTENSITY, /* 25.4 FLOP/B */
    KM_UNIT_EXACT,     /* 27.8206978: nine digits, or every digit of a whole number */
    KM_UNIT_HERTZ      /* 1590 MHz */
};

struct km_shown {
    char text[40];
};

/* A value as a table shows it, or "-" for NaN. The text lasts until the end of the statement. */
struct km_shown km_show(double value, enum km_unit unit);

#define KM_PERCENT(share) km_show(share, KM_UNIT_PERCENT).text
#define KM_SECONDS(seconds) km_show(seconds, KM_UNIT_SECONDS).text

/* A finite value for programs: the shorter of 15 and 17 digits that reads back as the same. */
struct km_shown km_show_exact(double value);

/* A finite number with a decimal point and nothing after it. */
bool km_parse_number(const char *text, double *value, struct km_error *error);

/* A whole decimal number from `min` to `max`. */
bool km_parse_int(const char *text, int min, int max, int *value, struct km_error *error);

/*
 * A number that is not negative, with a prefix and symbol that suit the unit: "4.74M", "1GiB" for
 * KM_UNIT_BYTES and KM_UNIT_FLOPS; "1.18ms" or "1 msec" for KM_UNIT_SECONDS; "48K" (binary) for
 * KM_UNIT_CAPACITY; "50" or "50%" for KM_UNIT_PERCENT.
 */
bool km_parse_quantity(const char *text, enum km_unit unit, double *value, struct km_error *error);

/* The index of a word among `choices`, which end with NULL. Case does not matter. */
bool km_parse_choice(const char *text, const char *const *choices, int *index,
                     struct km_error *error);
