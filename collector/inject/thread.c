#include "collector/inject/thread.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum { TICK_NS = 100000000, TICKS = 5 };

static _Thread_local bool ours, held;

static struct {
    void (*work)(void);
    pid_t owner;
    atomic_int ticks_left; /* 0 when there is no thread */
    sem_t resting;
} ticker;

static void *begin(void *work)
{
    void *(*function)(void *);
    *(void **)&function = work;
    ours = true;
    return function(NULL);
}

bool km_thread_start(pthread_t *thread, void *(*work)(void *))
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    const bool started = pthread_create(thread, NULL, begin, *(void **)&work) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

bool km_thread_is_ours(void)
{
    return ours;
}

struct timespec km_deadline(int milliseconds)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const long long ns = now.tv_nsec + 1000000LL * milliseconds;
    return (struct timespec){now.tv_sec + ns / 1000000000, ns % 1000000000};
}

/* A thread that stayed would keep alive a program whose main thread has called pthread_exit(). */
static void *tick(void *unused)
{
    do {
        sem_post(&ticker.resting);
        nanosleep(&(struct timespec){.tv_nsec = TICK_NS}, NULL);
        TEMP_FAILURE_RETRY(sem_wait(&ticker.resting));
        ticker.work();
    } while (--ticker.ticks_left > 0);
    sem_post(&ticker.resting);
    return unused;
}

static void hold(void)
{
    const struct timespec deadline = km_deadline(KM_LONGEST_FORK_MILLISECONDS);
    held = getpid() == ticker.owner &&
           TEMP_FAILURE_RETRY(sem_timedwait(&ticker.resting, &deadline)) == 0;
}

static void release(void)
{
    if (held)
        sem_post(&ticker.resting);
}

void km_ticker_set(void (*work)(void))
{
    ticker.work = work;
    ticker.owner = getpid();
    sem_init(&ticker.resting, 0, 1);
    pthread_atfork(hold, release, NULL);
}

/* A thread that starts is not at rest: a sanitizer holds the locks of its allocator then. */
void km_ticker_wind(void)
{
    pthread_t thread;
    if (ticker.ticks_left == TICKS || atomic_exchange(&ticker.ticks_left, TICKS) > 0)
        return;
    TEMP_FAILURE_RETRY(sem_wait(&ticker.resting));
    if (km_thread_start(&thread, tick))
        pthread_detach(thread);
    else
        sem_post(&ticker.resting);
}
