#include "collector/inject/log.h"

#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "collector/inject/guard.h"
#include "collector/inject/nvtx.h"
#include "collector/run/fields.h"
#include "collector/run/plan.h"
#include "support/index.h"

enum { MOST_BACKLOG_BYTES = 16 << 20, DEFERRED_BYTES = 64 << 10 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *path;
static bool failed; /* after a gap, further lines would be misread */
static struct km_index names, shapes;
static _Thread_local bool is_open;

static struct {
    FILE *stream;
    char *bytes;
    size_t size;
    locale_t c_locale, program_locale;
} batch;

static struct {
    char *bytes;
    size_t size;
} backlog;

bool km_log_create(const char *folder)
{
    path = km_format("%s/process-XXXXXX" KM_LOG_EXTENSION, folder);
    batch.c_locale = newlocale(LC_ALL_MASK, "C", NULL);
    const int file = mkostemps(path, strlen(KM_LOG_EXTENSION), O_CLOEXEC);
    return file >= 0 && close(file) == 0;
}

/* A write past `ulimit -f` would end the program. */
static bool has_room(int file, size_t size)
{
    struct rlimit limit;
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
           (rlim_t)lseek(file, 0, SEEK_END) + size <= limit.rlim_cur;
}

/* Returns the bytes written. No file stays open: programs close those that they do not know. */
static size_t append(const char *to, int flags, const char *bytes, size_t size)
{
    const int file = open(to, O_WRONLY | O_APPEND | O_CLOEXEC | flags, 0600);
    if (file < 0)
        return 0;
    const ssize_t written = has_room(file, size) ? TEMP_FAILURE_RETRY(write(file, bytes, size)) : 0;
    if (close(file) != 0 && to == path) /* NFS reports a lost write only now */
        failed = true;
    return written > 0 ? (size_t)written : 0;
}

/* What cannot be written now, for want of a descriptor or of space, goes with the next batch. */
static void deliver(void)
{
    const size_t written =
        failed || !backlog.size ? 0 : append(path, 0, backlog.bytes, backlog.size);
    backlog.size -= written;
    if (written)
        memmove(backlog.bytes, backlog.bytes + written, backlog.size);
    failed |= backlog.size > MOST_BACKLOG_BYTES;
}

FILE *km_log_begin(void)
{
    km_lock(&lock);
    batch.stream = open_memstream(&batch.bytes, &batch.size);
    if (!batch.stream)
        km_guard_give_up();
    batch.program_locale = uselocale(batch.c_locale);
    is_open = true;
    return batch.stream;
}

static void end(size_t least_bytes)
{
    const bool whole = !ferror(batch.stream);
    uselocale(batch.program_locale);
    is_open = false;
    if (fclose(batch.stream) != 0 || !whole || !batch.bytes)
        km_guard_give_up();
    if (!failed) {
        backlog.bytes = km_resize(backlog.bytes, backlog.size + batch.size, 1);
        memcpy(backlog.bytes + backlog.size, batch.bytes, batch.size);
        backlog.size += batch.size;
    }
    free(batch.bytes);
    if (backlog.size >= least_bytes)
        deliver();
    km_unlock(&lock);
}

void km_log_end(void)
{
    end(0);
}

void km_log_defer(void)
{
    end(DEFERRED_BYTES);
}

bool km_log_is_open(void)
{
    return is_open;
}

void km_log_last_words(const char *line)
{
    km_lock(&lock);
    deliver();
    if (!backlog.size)
        append(path, 0, line, strlen(line));
    km_unlock(&lock);
}

size_t km_log_shape(const struct km_shape *shape)
{
    const struct {
        int device;
        unsigned range, name;
        struct km_launch launch;
    } key = {shape->device, shape->range,
             (unsigned)km_index_add(&names, shape->name, strlen(shape->name)), shape->launch};
    const size_t known = shapes.count;
    const size_t number = km_index_add(&shapes, &key, sizeof key);
    if (number == known) {
        fprintf(batch.stream, "shape\t%d", shape->device);
        km_put_launch(batch.stream, &shape->launch);
        km_put_text(batch.stream, km_nvtx_text(shape->range));
        km_put_line(batch.stream, "", shape->name);
    }
    return number;
}

void km_log_say(const char *keyword, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    km_put_line(km_log_begin(), keyword, text);
    km_log_end();
}

void km_log_attach(const char *suffix, const void *bytes, size_t size)
{
    const int stem = (int)(strlen(path) - strlen(KM_LOG_EXTENSION));
    char *beside = km_format("%.*s%s", stem, path, suffix);
    append(beside, O_CREAT | O_EXCL, bytes, size);
    free(beside);
}
