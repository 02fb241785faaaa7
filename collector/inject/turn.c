#include "collector/inject/turn.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

#include "collector/cuda/driver.h"

enum { PATIENCE_MILLISECONDS = 10000 };

static int held = -1;

/*
 * The lock is an abstract socket's name, to which nothing connects. Unlike a file it needs no
 * folder that all users share, and goes with its process. Without sockets it is left to CUPTI to
 * refuse.
 */
bool km_turn_begin(CUdevice device, struct km_error *error)
{
    CUuuid id = {0};
    struct sockaddr_un name = {AF_UNIX, "\0kmodel-"};
    km_driver.cuDeviceGetUuid_v2(&id, device);
    for (size_t i = 0; i < sizeof id.bytes; i++)
        snprintf(name.sun_path + sizeof "kmodel-" + 2 * i, 3, "%02x", (unsigned char)id.bytes[i]);
    held = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    for (int waited = 0; waited < PATIENCE_MILLISECONDS; waited++) {
        if (bind(held, (struct sockaddr *)&name, sizeof name) == 0 || errno != EADDRINUSE)
            return true;
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    }
    return km_lack(error, "another program that kmodel measures kept the counters for over %d s",
                   PATIENCE_MILLISECONDS / 1000);
}

void km_turn_end(void)
{
    if (held >= 0)
        close(held);
    held = -1;
}
