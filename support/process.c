#include "support/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/memory.h"

/* The child writes to memory files, so it never waits for us while we feed its pipe. */
static struct km_captured take(int file)
{
    const off_t size = lseek(file, 0, SEEK_END);
    char *bytes = km_alloc(size > 0 ? (size_t)size + 1 : 1, 1);
    const ssize_t got = size > 0 ? pread(file, bytes, (size_t)size, 0) : 0;
    close(file);
    return (struct km_captured){bytes, got > 0 ? (size_t)got : 0};
}

/* A child that stops reading early says why through its status. */
static void feed(int pipe_end, const char *input, size_t size)
{
    struct sigaction before;
    if (!size) /* so that threads with nothing to send leave the signal alone */
        return;
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = SIG_IGN}, &before);
    for (ssize_t written; size > 0 && (written = write(pipe_end, input, size)) > 0;) {
        input += written;
        size -= (size_t)written;
    }
    sigaction(SIGPIPE, &before, NULL);
}

bool km_process_run(const char *const *arguments, const char *input, size_t input_size,
                    struct km_process *process, struct km_error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return km_lack(error, "cannot run %s: %s", arguments[0], strerror(errno));
    const int streams[] = {ends[0], memfd_create("output", MFD_CLOEXEC),
                           memfd_create("errors", MFD_CLOEXEC)};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < 3; i++)
        posix_spawn_file_actions_adddup2(&actions, streams[i], i);
    pid_t child;
    const int cause =
        posix_spawnp(&child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
    feed(ends[1], input, cause ? 0 : input_size);
    close(ends[1]);

    int status = 0;
    if (!cause)
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
    *process = (struct km_process){km_process_status(status), take(streams[1]), take(streams[2])};
    if (!cause)
        return true;
    km_process_free(process);
    return km_lack(error, "cannot run %s: %s", arguments[0], strerror(cause));
}

void km_process_free(struct km_process *process)
{
    free(process->output.bytes);
    free(process->errors.bytes);
    *process = (struct km_process){0};
}

int km_process_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}
