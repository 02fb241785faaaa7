#include "collector/run/watch.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "collector/run/fields.h"
#include "collector/run/folder.h"

static void take_launch(void *context, char *fields)
{
    struct km_watch *watch = context;
    watch->launches += km_field_int(&fields) >= 0;
}

static void take_sample(void *context, char *fields)
{
    struct km_watch *watch = context;
    watch->counted += strchr(fields, '=') != NULL;
    take_launch(watch, fields);
}

static void take_replay(void *context, char *fields)
{
    struct km_watch *watch = context;
    free(watch->current->replaying);
    watch->current->replaying = fields ? km_format("%s", fields) : NULL;
    watch->current->replay_start = watch->now;
}

static void take_resume(void *context, char *fields)
{
    km_field_text(&fields);
    take_replay(context, NULL);
}

void km_watch_update(struct km_watch *watch, double now)
{
    static const struct km_line_kind kinds[] = {{"launch", take_launch},
                                                {"sample", take_sample},
                                                {"replay", take_replay},
                                                {"pass", take_replay},
                                                {"prepare", take_replay},
                                                {"resume", take_resume},
                                                {0}};
    struct km_paths paths = km_folder_list(watch->folder, KM_LOG_EXTENSION);
    watch->now = now;
    for (size_t i = 0; i < paths.count; i++) {
        const size_t number = km_index_add(&watch->paths, paths.items[i], strlen(paths.items[i]));
        watch->current = number == watch->log_count ? KM_APPEND(watch->logs, watch->log_count)
                                                    : &watch->logs[number];
        FILE *stream = fopen(paths.items[i], "re");
        if (!stream)
            continue;
        if (fseek(stream, watch->current->offset, SEEK_SET) == 0)
            watch->current->offset += (long)km_lines_read(stream, kinds, watch);
        fclose(stream);
    }
    km_paths_free(&paths);
}

void km_watch_poll(struct km_watch *watch)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    const double now = (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
    watch->start = watch->start > 0 ? watch->start : now;
    if (now - watch->start >= watch->now + 1)
        km_watch_update(watch, now - watch->start);
}

const char *km_watch_stuck(const struct km_watch *watch, double seconds)
{
    for (size_t i = 0; i < watch->log_count; i++)
        if (watch->logs[i].replaying && watch->now - watch->logs[i].replay_start > seconds)
            return watch->logs[i].replaying;
    return NULL;
}

void km_watch_free(struct km_watch *watch)
{
    for (size_t i = 0; i < watch->log_count; i++)
        free(watch->logs[i].replaying);
    free(watch->logs);
    km_index_free(&watch->paths);
}
