#include "support/threads.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "support/memory.h"

void km_run_in_threads(void *(*run)(void *), void *shared, size_t most)
{
    pthread_t *helpers = km_alloc(most, sizeof *helpers);
    cpu_set_t cores = {0};
    sched_getaffinity(0, sizeof cores, &cores);
    size_t count = 0;
    while (count + 1 < most && (int)count + 1 < CPU_COUNT(&cores) &&
           pthread_create(&helpers[count], NULL, run, shared) == 0)
        count++;
    run(shared);
    while (count)
        pthread_join(helpers[--count], NULL);
    free(helpers);
}
