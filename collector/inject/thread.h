/* The threads that kmodel adds to a program. None takes a signal, and none lasts without work. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <time.h>

/* A fork from inside the driver may hold the very lock that it would wait for. */
enum { KM_LONGEST_FORK_MILLISECONDS = 5000 };

bool km_thread_start(pthread_t *thread, void *(*work)(void *));

/* Whether the caller is such a thread. */
bool km_thread_is_ours(void);

/* For the calls that wait until a time of day. */
struct timespec km_deadline(int milliseconds);

/*
 * Sets the work that is done regularly while the program is active. fork() waits until it rests,
 * so that no child inherits a lock that it holds.
 */
void km_ticker_set(void (*work)(void));

/* The program is active: the work will be done a few more times. */
void km_ticker_wind(void);
