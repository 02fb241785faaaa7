#include "cli/live/names.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/message.h"
#include "collector/run/rank.h"
#include "support/output.h"
#include "support/text.h"

static bool is_stream(const char *path)
{
    static const char *const descriptors[] = {"/dev/fd/", "/dev/std", "/proc/"};
    struct stat old;
    for (size_t i = 0; i < KM_COUNT(descriptors); i++)
        if (km_text_starts(path, descriptors[i]))
            return true;
    return strcmp(path, "-") == 0 || (stat(path, &old) == 0 && !S_ISREG(old.st_mode));
}

static void add_rank(struct document *document, int rank, const char **path)
{
    if (!*path || is_stream(*path) ||
        strstr(basename(*path), document_text(document, ".rank%d.", rank)))
        return;
    const char *dot = strrchr(basename(*path), '.');
    const int stem = (int)(dot ? (size_t)(dot - *path) : strlen(*path));
    *path = document_text(document, "%.*s.rank%d%s", stem, *path, rank, *path + stem);
    tell("as rank %d of a job, this run writes %s", rank, *path);
}

void names_add_rank(struct session *session)
{
    struct options *options = session->options;
    const int rank = options->measure.program ? km_own_rank().rank : -1;
    if (rank < 0)
        return;
    add_rank(&session->document, rank, &options->output.save);
    for (size_t i = 0; i < options->chart.files.count; i++)
        add_rank(&session->document, rank, &options->chart.files.items[i]);
}

static const char *free_stem(struct session *session)
{
    char *program = measure_file_stem(&session->options->measure);
    char *stem = km_output_free_stem(program, (const char *const[]){".occ", ".svg", NULL});
    const char *kept = document_text(&session->document, "%s", stem);
    free(stem);
    free(program);
    return kept;
}

bool names_check(struct session *session)
{
    const struct options *options = session->options;
    if (!options->measure.program || options->measure.dry_run || options->output.save)
        return true;
    const char *path = document_text(&session->document, "%s.occ", free_stem(session));
    return km_output_check(path, &session->error) ||
           km_fail_at(&session->error, "without --save, a run is kept in the current folder");
}

void names_choose(struct session *session)
{
    struct options *options = session->options;
    const char *stem = free_stem(session);
    if (!options->output.save)
        session->chosen_save = document_text(&session->document, "%s.occ", stem);
    if (session->chosen_chart || !options->chart.files.count) {
        session->chosen_chart = document_text(&session->document, "%s.svg", stem);
        options->chart.files = (struct texts){{session->chosen_chart}, 1};
        options->chart.keep_existing = true;
    }
}

bool names_choose_again(struct session *session, const char *chosen)
{
    const bool taken = chosen && km_output_is_taken(chosen);
    if (taken)
        names_choose(session);
    return taken;
}
