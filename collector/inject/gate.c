#include "collector/inject/gate.h"

#include <stdatomic.h>

#include "collector/cuda/driver.h"
#include "collector/inject/safety.h"
#include "collector/inject/thread.h"

/* In milliseconds: for any work, behind work that is known to wait, for an earlier wait, to fork.
 */
enum { PATIENCE = 2000, SHORT_PATIENCE = 250, GLANCE = 50, FORK_PATIENCE = 30000 };

static pthread_rwlock_t gate = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static _Thread_local bool inside, forking;
static atomic_int captures;
static atomic_bool behind_waiter;
static atomic_bool has_had_waiter; /* one context that is idle says nothing of another */

/* A synchronisation cannot be given up, so it is left to a thread that can be left waiting. */
static struct {
    pthread_mutex_t lock;
    pthread_t thread;
    bool pending;
    CUcontext context;
} proxy = {PTHREAD_MUTEX_INITIALIZER};

void km_gate_share(void)
{
    pthread_rwlock_rdlock(&gate);
    inside = true;
}

void km_gate_leave(void)
{
    if (inside)
        pthread_rwlock_unlock(&gate);
    inside = false;
}

static void before_fork(void)
{
    const struct timespec deadline = km_deadline(FORK_PATIENCE);
    forking = !inside && pthread_rwlock_timedrdlock(&gate, &deadline) == 0;
}

static void after_fork(void)
{
    if (forking)
        pthread_rwlock_unlock(&gate);
}

static void in_child(void)
{
    gate = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
}

void km_gate_guard_forks(void)
{
    pthread_atfork(before_fork, after_fork, in_child);
}

static void *synchronize(void *unused)
{
    if (km_driver.cuCtxSetCurrent(proxy.context) == CUDA_SUCCESS)
        km_driver.cuCtxSynchronize();
    return unused;
}

static bool join_proxy(int milliseconds)
{
    const struct timespec deadline = km_deadline(milliseconds);
    proxy.pending = proxy.pending && pthread_timedjoin_np(proxy.thread, NULL, &deadline) != 0;
    return !proxy.pending;
}

bool km_gate_settle(CUcontext context)
{
    if (km_safety_is_alone() && !has_had_waiter)
        return km_driver.cuCtxSynchronize() == CUDA_SUCCESS;
    pthread_mutex_lock(&proxy.lock);
    bool idle = join_proxy(GLANCE);
    if (idle) {
        proxy.context = context;
        proxy.pending = km_thread_start(&proxy.thread, synchronize);
        idle = proxy.pending && join_proxy(behind_waiter ? SHORT_PATIENCE : PATIENCE);
    }
    pthread_mutex_unlock(&proxy.lock);
    behind_waiter = behind_waiter && !idle;
    return idle;
}

void km_gate_drain(void)
{
    pthread_mutex_lock(&proxy.lock);
    join_proxy(PATIENCE);
    pthread_mutex_unlock(&proxy.lock);
}

bool km_gate_shut(CUcontext context)
{
    const struct timespec deadline = km_deadline(PATIENCE);
    inside = pthread_rwlock_timedwrlock(&gate, &deadline) == 0;
    if (inside && captures == 0 && km_gate_settle(context))
        return true;
    km_gate_leave();
    return false;
}

void km_gate_note_waiter(void)
{
    behind_waiter = has_had_waiter = true;
}

void km_gate_count_captures(int change)
{
    km_gate_share();
    captures += change;
    km_gate_leave();
}

bool km_gate_is_capturing(void)
{
    return captures > 0;
}
