#include "cli/live/cures.h"

#include <string.h>

#include "collector/run/cures.h"

static const char *const options[][2] = {
    {KM_CURE_CUPTI, "--cupti"},         {KM_CURE_NCU, "--ncu"},
    {KM_CURE_USE_NCU, "--backend ncu"}, {KM_CURE_COUNT, "--backend cupti"},
    {KM_CURE_TIME, "--backend time"},   {KM_CURE_REPLAY, "--schedule replay"},
    {KM_CURE_SHAPES, "--shapes"},       {KM_CURE_SKIP, "--skip"},
    {KM_CURE_FOLDER, "--keep"},         {KM_CURE_WHOLE_RUN, "leave out --start-stop"},
    {KM_CURE_CONTAINER, "--gpus all"},  {KM_CURE_CHECK, "kmodel doctor --check"},
};

const char *with_options(struct km_arena *arena, const char *text)
{
    for (size_t i = 0; i < KM_COUNT(options); i++) {
        const char *found = strstr(text, options[i][0]);
        const int end = found ? (int)(found - text) + (int)strlen(options[i][0]) : 0;
        if (found)
            text = km_arena_format(arena, "%.*s (%s)%s", end, text, options[i][1], text + end);
    }
    return text;
}
