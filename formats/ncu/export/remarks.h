/* The figures that a details page gives only in the sentences of ncu's rules. */
#pragma once

#include "formats/ncu/export/launches.h"

/* Gives the newest launch the figures in one rule's text, whose lines are joined by spaces. */
bool km_remark_read(struct km_launches *launches, const char *text, struct km_error *error);
