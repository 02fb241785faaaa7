/* The reports of Nsight Systems have a private layout, so nsys exports one to a temporary folder.
 */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "formats/format.h"
#include "support/process.h"
#include "support/text.h"

/* An export can take gigabytes, so these signals end kmodel only once it is removed. */
static const int deferred[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static volatile sig_atomic_t caught;

static void note_signal(int number)
{
    caught = number;
}

static void defer_signals(struct sigaction *before)
{
    for (size_t i = 0; i < KM_COUNT(deferred); i++)
        if (sigaction(deferred[i], NULL, &before[i]) == 0 && before[i].sa_handler != SIG_IGN)
            sigaction(deferred[i], &(struct sigaction){.sa_handler = note_signal}, NULL);
}

static void deliver_signals(const struct sigaction *before)
{
    for (size_t i = 0; i < KM_COUNT(deferred); i++)
        sigaction(deferred[i], &before[i], NULL);
    if (caught)
        raise(caught);
}

/* nsys goes by a file's name, and may write beside it. So it gets a link, or a copy of a stream. */
static bool place(struct km_input *input, const char *path, struct km_error *error)
{
    if (input->path) {
        char *target = realpath(input->path, NULL);
        const bool linked = target && symlink(target, path) == 0;
        free(target);
        if (linked)
            return true;
    }
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    const bool copied = km_input_copy(input, file, KM_MOST_UNPACKED_BYTES, error);
    close(file);
    return copied;
}

static bool run_nsys(const char *report, const char *database, struct km_error *error)
{
    const char *const command[] = {"nsys",     "export", "--type", "sqlite",
                                   "--output", database, report,   NULL};
    struct km_process nsys;
    if (!km_process_run(command, NULL, 0, &nsys, error))
        return km_fail(
            error,
            "is an Nsight Systems report, which only nsys can open, and nsys is not on "
            "the PATH; put it there, or give the file that `nsys export --type sqlite FILE` makes");
    const char *said = km_text_trim(nsys.errors.size ? nsys.errors.bytes : nsys.output.bytes);
    for (const char *at = said; *at; at++)
        said = *at == '\n' || *at == '\r' ? at + 1 : said;
    const bool ok =
        (nsys.status == 0 && access(database, R_OK) == 0) ||
        km_fail(error,
                "nsys cannot export it (%.200s); if it is whole, use an nsys that is as new "
                "as the one that made it",
                said);
    km_process_free(&nsys);
    return ok;
}

static bool read_export(const char *database, const char *name, struct km_profile *profile,
                        struct km_error *error)
{
    struct km_input input;
    if (!km_input_open(&input, database, error))
        return false;
    input.name = name;
    const bool read = km_format_nsys.read(&input, profile, error);
    km_input_close(&input);
    return read;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static bool read_report(struct km_input *input, struct km_profile *profile, struct km_error *error)
{
    const char *parent = getenv("TMPDIR");
    char *folder = km_format("%s/kmodel-XXXXXX", parent && *parent ? parent : "/tmp");
    struct sigaction before[KM_COUNT(deferred)];
    defer_signals(before);
    bool ok = mkdtemp(folder) || km_lack(error, "cannot make %s for its export: %s; set TMPDIR",
                                         folder, strerror(errno));
    if (ok) {
        char *report = km_format("%s/run.%s", folder,
                                 km_text_ends(input->name, ".qdrep") ? "qdrep" : "nsys-rep");
        char *database = km_format("%s/run.sqlite", folder);
        ok = place(input, report, error) && run_nsys(report, database, error) && !caught &&
             read_export(database, input->name, profile, error);
        nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
        free(report);
        free(database);
    }
    free(folder);
    deliver_signals(before);
    return ok;
}

static bool recognises(const struct km_input *input)
{
    const bool is_named =
        km_text_ends(input->name, ".nsys-rep") || km_text_ends(input->name, ".qdrep");
    return km_text_starts(input->head, "NVIDIA Tegra Profiler Report") ||
           (is_named && !km_text_starts(input->head, "version https://git-lfs"));
}

const struct km_format km_format_nsys_report = {"Nsight Systems report", recognises, read_report};
