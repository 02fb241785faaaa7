#include "analysis/checks/validation.h"

#include <stdlib.h>

struct km_check km_check_of(const struct km_result *kernel, const char *name, enum km_unit unit,
                            struct km_figure predicted, struct km_figure measured)
{
    return (struct km_check){kernel,
                             kernel->facts->device,
                             name,
                             unit,
                             predicted.value,
                             measured.value,
                             .origins = {predicted.origin, measured.origin},
                             .sides = {predicted.side, measured.side}};
}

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
