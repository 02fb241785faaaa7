#include "cli/live/names.h"

#include <stdlib.h>
#include <string.h>

#include "cli/message.h"
#include "collector/run/rank.h"
#include "support/output.h"

static void add_rank(struct km_arena *arena, int rank, const char **path)
{
    if (!*path || km_output_is_stream(*path) ||
        strstr(basename(*path), km_arena_format(arena, ".rank%d.", rank)))
        return;
    const char *dot = strrchr(basename(*path), '.');
    const int stem = (int)(dot ? (size_t)(dot - *path) : strlen(*path));
    *path = km_arena_format(arena, "%.*s.rank%d%s", stem, *path, rank, *path + stem);
    tell("as rank %d of a job, this run writes %s", rank, *path);
}

void names_add_rank(struct options *options, struct chosen_names *chosen)
{
    const int rank = options->measure.program ? km_own_rank().rank : -1;
    if (rank < 0)
        return;
    add_rank(&chosen->arena, rank, &options->output.save);
    for (size_t i = 0; i < options->chart.files.count; i++)
        add_rank(&chosen->arena, rank, &options->chart.files.items[i]);
}

static const char *free_stem(const struct options *options, struct chosen_names *chosen)
{
    char *program = measure_file_stem(&options->measure);
    char *stem = km_output_free_stem(program, (const char *const[]){".occ", ".svg", NULL});
    const char *kept = km_arena_format(&chosen->arena, "%s", stem);
    free(stem);
    free(program);
    return kept;
}

bool names_check(const struct options *options, struct chosen_names *chosen, struct km_error *error)
{
    if (!options->measure.program || options->measure.dry_run || options->output.save)
        return true;
    const char *path = km_arena_format(&chosen->arena, "%s.occ", free_stem(options, chosen));
    return km_output_check(path, error) ||
           km_fail_at(error, "without --save, a run is kept in the current folder");
}

void names_choose(struct options *options, struct chosen_names *chosen)
{
    const char *stem = free_stem(options, chosen);
    if (!options->output.save)
        chosen->save = km_arena_format(&chosen->arena, "%s.occ", stem);
    if (chosen->chart || !options->chart.files.count) {
        chosen->chart = km_arena_format(&chosen->arena, "%s.svg", stem);
        options->chart.files = (struct texts){{chosen->chart}, 1};
        options->chart.keep_existing = true;
    }
}

bool names_choose_again(struct options *options, struct chosen_names *chosen, const char *name)
{
    const bool taken = name && km_output_is_taken(name);
    if (taken)
        names_choose(options, chosen);
    return taken;
}
