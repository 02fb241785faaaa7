#include "support/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void km_error_set(struct km_error *error, enum km_fault fault, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->fault = fault;
}

void km_error_prefix(struct km_error *error, const char *format, ...)
{
    const struct km_error cause = *error;
    char place[sizeof error->message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    km_error_set(error, cause.fault, "%s: %s", place, cause.message);
}

void km_error_append(struct km_error *error, const char *format, ...)
{
    const size_t used = strlen(error->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
    va_end(arguments);
}
