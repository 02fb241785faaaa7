#include "collector/inject/guard.h"

#include <stdatomic.h>

#include "support/memory.h"

enum { MOST_LOCKS = 8 };

static atomic_bool off;

static _Thread_local struct {
    struct km_guard *volatile innermost;
    pthread_mutex_t *locks[MOST_LOCKS];
    int lock_count;
} own;

__attribute__((constructor)) static void set_hook(void)
{
    km_on_out_of_memory(km_guard_give_up);
}

bool km_guard_enter(struct km_guard *guard)
{
    if (off)
        return false;
    guard->outer = own.innermost;
    guard->locks = own.lock_count;
    guard->locale = uselocale(NULL);
    own.innermost = guard;
    return true;
}

void km_guard_leave(const struct km_guard *guard)
{
    while (own.lock_count > guard->locks)
        km_unlock(own.locks[own.lock_count - 1]);
    own.innermost = guard->outer;
}

void km_guard_give_up(void)
{
    off = true;
    uselocale(own.innermost->locale);
    _longjmp(own.innermost->exit, 1);
}

bool km_guard_is_off(void)
{
    return off;
}

bool km_guard_is_inside(void)
{
    return own.innermost;
}

void km_lock(pthread_mutex_t *lock)
{
    pthread_mutex_lock(lock);
    own.locks[own.lock_count++] = lock;
}

void km_unlock(pthread_mutex_t *lock)
{
    own.lock_count--;
    pthread_mutex_unlock(lock);
}
