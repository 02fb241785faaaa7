/* The figures of `report --details`, from the raw metrics of a kernel's typical launch. */
#pragma once

#include "model/result.h"
#include "support/units.h"

struct km_detail {
    const char *section;
    char name[96];
    double value;
    enum km_unit unit;
    const char *meaning;
};

enum { KM_MOST_DETAILS = 128 };

/* Fills in those that the kernel has counters for, section by section, and returns how many. */
size_t km_kernel_details(const struct km_result *kernel, struct km_detail details[KM_MOST_DETAILS]);
