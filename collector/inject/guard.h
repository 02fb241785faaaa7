/* Turning the library off when memory runs out, so that the program never pays for it. */
#pragma once

#include <locale.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdbool.h>

struct km_guard {
    jmp_buf exit;
    struct km_guard *outer;
    int locks;
    locale_t locale;
};

/*
 * Every way into the library runs its work through this. The work is skipped once the library is
 * off, and is left at once, with its locks released, if an allocation fails.
 */
#define KM_GUARDED(work)                                                                           \
    do {                                                                                           \
        struct km_guard guard;                                                                     \
        if (!km_guard_enter(&guard))                                                               \
            break;                                                                                 \
        if (_setjmp(guard.exit) == 0)                                                              \
            (work);                                                                                \
        km_guard_leave(&guard);                                                                    \
    } while (0)

bool km_guard_enter(struct km_guard *guard);
void km_guard_leave(const struct km_guard *guard);

/* Turns the library off and leaves the guarded work. */
_Noreturn void km_guard_give_up(void);

bool km_guard_is_off(void);

/* Whether this thread is in guarded work, as when a signal handler that calls exit() interrupts it.
 */
bool km_guard_is_inside(void);

/* For every lock under which memory is allocated. */
void km_lock(pthread_mutex_t *lock);
void km_unlock(pthread_mutex_t *lock);
