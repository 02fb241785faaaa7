#include "support/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/memory.h"
#include "support/text.h"

static bool cannot_write(const char *path, int cause, struct km_error *error)
{
    const bool full = cause == ENOSPC || cause == EDQUOT || cause == EFBIG;
    km_error_set(error, full ? KM_UNAVAILABLE : KM_BAD_INPUT, "cannot write %s: %s; %s", path,
                 strerror(cause), full ? "free some space" : "choose another name or folder");
    return false;
}

static void release(struct km_output *output)
{
    if (output->temporary)
        unlink(output->temporary);
    free(output->temporary);
    free(output->path);
    sigprocmask(SIG_SETMASK, &output->signals, NULL);
}

static void open_beside(struct km_output *output)
{
    static const int deferred[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < KM_COUNT(deferred); i++)
        sigaddset(&signals, deferred[i]);
    sigprocmask(SIG_BLOCK, &signals, NULL);

    unsigned long long tag = 0;
    getentropy(&tag, sizeof tag);
    const int folder = (int)(basename(output->path) - output->path);
    output->temporary = km_format("%.*s.kmodel-%llx", folder, output->path, tag);
    output->stream = fopen(output->temporary, "wxe");
}

bool km_output_open(struct km_output *output, const char *path, struct km_error *error)
{
    struct stat old;
    const bool exists = stat(path, &old) == 0;
    char *target = realpath(path, NULL); /* a link is written through, not replaced */
    *output = (struct km_output){.path = target ? target : km_format("%s", path)};
    sigprocmask(SIG_BLOCK, NULL, &output->signals);
    if (exists && !S_ISREG(old.st_mode))
        output->stream = fopen(path, "we");
    else if (!exists || access(path, W_OK) == 0)
        open_beside(output);
    if (!output->stream) {
        const int cause = errno;
        release(output);
        return cannot_write(path, cause, error);
    }
    if (exists && output->temporary)
        fchmod(fileno(output->stream), old.st_mode & 0777);
    return true;
}

/* Exclusive creation claims a name on every file system; NFS lacks RENAME_NOREPLACE. */
static bool put_in_place(const struct km_output *output, bool replace)
{
    if (!replace) {
        const int claim = open(output->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (claim < 0)
            return false;
        close(claim);
    }
    if (rename(output->temporary, output->path) == 0)
        return true;
    const int cause = errno;
    if (!replace)
        unlink(output->path);
    errno = cause;
    return false;
}

bool km_output_commit(struct km_output *output, bool replace, struct km_error *error)
{
    bool ok = fflush(output->stream) == 0 && !ferror(output->stream) &&
              (!output->temporary || fdatasync(fileno(output->stream)) == 0);
    const int cause = errno;
    const bool closed = fclose(output->stream) == 0;
    if (!ok)
        cannot_write(output->path, cause, error);
    else if (!closed || (output->temporary && !put_in_place(output, replace)))
        ok = cannot_write(output->path, errno, error);
    release(output);
    return ok;
}

bool km_output_write(const char *path, const void *bytes, size_t size, bool replace,
                     struct km_error *error)
{
    struct km_output output;
    if (!km_output_open(&output, path, error))
        return false;
    fwrite(bytes, 1, size, output.stream);
    return km_output_commit(&output, replace, error);
}

bool km_output_may_replace(const char *path, const char *extension, struct km_error *error)
{
    struct stat old;
    const bool holds_data = stat(path, &old) == 0 && S_ISREG(old.st_mode) && old.st_size > 0;
    return !holds_data || km_text_ends(path, extension) ||
           km_fail(error,
                   "%s exists and is not a %s file, so it is not replaced; choose another name",
                   path, extension);
}

bool km_output_check(const char *path, struct km_error *error)
{
    struct stat old;
    if (stat(path, &old) == 0 && S_ISFIFO(old.st_mode))
        return true; /* opening and closing it would end its reader */
    struct km_output output;
    if (!km_output_open(&output, path, error))
        return false;
    fclose(output.stream);
    release(&output);
    return true;
}

bool km_output_is_taken(const char *path)
{
    struct stat old;
    return lstat(path, &old) == 0;
}

static bool is_free(const char *stem, const char *const *extensions)
{
    bool taken = false;
    for (; *extensions && !taken; extensions++) {
        char *path = km_format("%s%s", stem, *extensions);
        taken = km_output_is_taken(path);
        free(path);
    }
    return !taken;
}

char *km_output_free_stem(const char *stem, const char *const *extensions)
{
    char *candidate = km_format("%s", stem);
    for (int number = 2; !is_free(candidate, extensions); number++) {
        free(candidate);
        candidate = km_format("%s-%d", stem, number);
    }
    return candidate;
}

bool km_is_same_file(const char *path, const char *file)
{
    struct stat ours;
    struct stat theirs;
    return stat(path, &ours) == 0 && S_ISREG(ours.st_mode) &&
           (strcmp(file, "-") == 0 ? fstat(STDIN_FILENO, &theirs) : stat(file, &theirs)) == 0 &&
           ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

bool km_is_same_place(const char *a, const char *b)
{
    char *folders[] = {km_format("%.*s.", (int)(basename(a) - a), a),
                       km_format("%.*s.", (int)(basename(b) - b), b)};
    char *real[] = {realpath(folders[0], NULL), realpath(folders[1], NULL)};
    const bool same = km_text_equal(real[0], real[1]) && strcmp(basename(a), basename(b)) == 0;
    for (int i = 0; i < 2; i++) {
        free(folders[i]);
        free(real[i]);
    }
    return same || (strcmp(b, "-") != 0 && km_is_same_file(a, b));
}

bool km_output_is_stream(const char *path)
{
    static const char *const descriptors[] = {"/dev/fd/", "/dev/std", "/proc/"};
    struct stat old;
    return km_text_starts_any(path, descriptors, KM_COUNT(descriptors)) || strcmp(path, "-") == 0 ||
           (stat(path, &old) == 0 && !S_ISREG(old.st_mode));
}
