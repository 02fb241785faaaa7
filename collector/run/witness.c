#include "collector/run/witness.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* A scheduler signals the processes of a job one after another. */
enum { PATIENCE_NS = 100000000 };

/* It gives up kmodel's name, or `pkill kmodel` would pass for a signal to the group. */
static _Noreturn void testify(int socket)
{
    prctl(PR_SET_NAME, "witness");
    memset(program_invocation_name, ' ', strlen(program_invocation_name));
    for (unsigned char byte; read(socket, &byte, 1) == 1;) {
        sigset_t asked;
        sigemptyset(&asked);
        sigaddset(&asked, byte);
        byte = sigtimedwait(&asked, NULL, &(struct timespec){.tv_nsec = PATIENCE_NS}) > 0;
        send(socket, &byte, 1, MSG_NOSIGNAL);
    }
    _exit(0);
}

struct km_witness km_witness_start(void)
{
    int ends[2] = {-1, -1};
    const pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    close(ends[pid == 0]);
    if (pid == 0)
        testify(ends[0]);
    return (struct km_witness){pid, ends[1]};
}

bool km_witness_has_seen(const struct km_witness *witness, int signal_number)
{
    unsigned char byte = (unsigned char)signal_number;
    return send(witness->socket, &byte, 1, MSG_NOSIGNAL) == 1 &&
           read(witness->socket, &byte, 1) == 1 && byte;
}

void km_witness_stop(const struct km_witness *witness)
{
    close(witness->socket);
    if (witness->pid > 0 && kill(witness->pid, SIGKILL) == 0)
        waitpid(witness->pid, NULL, 0);
}
