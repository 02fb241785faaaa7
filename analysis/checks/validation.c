#include "analysis/checks/validation.h"

#include <stdlib.h>

void km_checks_add(struct km_checks *checks, struct km_check check, enum km_verdict verdict,
                   const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    check.text = km_arena_vformat(&checks->arena, format, arguments);
    va_end(arguments);
    check.verdict = verdict;
    *KM_APPEND(checks->items, checks->count) = check;
}

void km_checks_free(struct km_checks *checks)
{
    free(checks->items);
    km_arena_free(&checks->arena);
    *checks = (struct km_checks){0};
}

const char *km_verdict_name(enum km_verdict verdict)
{
    static const char *const names[KM_VERDICTS] = {"not checked", "noted",       "agrees",
                                                   "explained",   "unexplained", "contradiction"};
    return names[verdict];
}
