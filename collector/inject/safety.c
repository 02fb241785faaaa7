#include "collector/inject/safety.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "collector/cuda/driver.h"
#include "collector/inject/guard.h"
#include "support/index.h"

static const size_t most_replayed_bytes = (size_t)2 << 30;

/* A patched kernel can take a hundred times as long, and a watchdog allows two seconds. */
static const double longest_patched_ns = 20e6;

static const struct km_plan *plan;
static _Atomic(const char *) company;
static atomic_size_t allocated;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct km_index events;
static bool *timers; /* by event */
static size_t timer_count;
static _Thread_local bool being_timed;

void km_safety_start(const struct km_plan *the_plan)
{
    plan = the_plan;
}

void km_safety_note_company(const char *reason)
{
    if (!company)
        company = reason;
}

bool km_safety_is_alone(void)
{
    return !company;
}

void km_safety_note_allocation(size_t bytes)
{
    allocated += bytes;
}

static bool has_room(size_t bytes)
{
    size_t free_bytes;
    size_t total;
    return km_driver.cuMemGetInfo(&free_bytes, &total) == CUDA_SUCCESS && free_bytes >= bytes;
}

static bool has_watchdog(CUdevice device)
{
    return km_driver_attribute(device, CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT);
}

const char *km_safety_against_replay(CUdevice device)
{
    if (plan->cold)
        return "CUPTI cannot empty the caches between passes";
    if (plan->schedule != KM_SCHEDULE_AUTO)
        return plan->schedule == KM_SCHEDULE_REPLAY ? NULL : "one pass at a time was asked for";
    if (plan->way.never_replay)
        return "replay failed the self-check";
    if (company)
        return company;
    if (allocated > most_replayed_bytes || !has_room(allocated + KM_ROOM_FOR_PATCHES))
        return "the program has allocated too much memory to save and restore";
    return has_watchdog(device) ? "this GPU drives a display, and stops kernels that run long"
                                : NULL;
}

const char *km_safety_against_patching(CUdevice device, double ns)
{
    if (has_watchdog(device) && !(ns <= longest_patched_ns))
        return "this GPU drives a display, and would stop a long kernel that counting slows down";
    return has_room(KM_ROOM_FOR_PATCHES) ? NULL : "too little of the GPU's memory was free";
}

/*
 * Some systems let a kernel use any memory of the process, of which CUDA then knows nothing. The
 * addresses just past a GPU's allocation are unknown to it too, but have no page on the host.
 */
static bool is_on_host(uint64_t address)
{
    unsigned type = 0;
    unsigned managed = 0;
    unsigned char resident;
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_IS_MANAGED};
    if (address <= UINT32_MAX)
        return false;
    km_driver.cuPointerGetAttributes(KM_COUNT(asked), asked, (void *[]){&type, &managed}, address);
    if (managed)
        km_safety_note_company("the program uses managed memory");
    void *page = (void *)(address & -(uint64_t)getpagesize()); // NOLINT(performance-no-int-to-ptr)
    return !managed &&
           (type ? type == CU_MEMORYTYPE_HOST : mincore(page, 1, &resident) == 0 && resident & 1);
}

bool km_safety_reaches_host(const struct km_known_function *function, void *const *arguments)
{
    for (int i = 0; arguments && i < function->argument_count; i++) {
        uint64_t address = 0;
        if (function->argument_bytes[i] == sizeof address)
            memcpy(&address, arguments[i], sizeof address);
        if (is_on_host(address))
            return true;
    }
    return false;
}

void km_safety_note_event(CUevent event, bool can_time)
{
    km_lock(&lock);
    const size_t number = km_index_add(&events, &event, sizeof event);
    *(number == timer_count ? KM_APPEND(timers, timer_count) : &timers[number]) = can_time;
    km_unlock(&lock);
}

void km_safety_note_record(CUevent event)
{
    km_lock(&lock);
    const size_t number = km_index_find(&events, &event, sizeof event);
    being_timed ^= number < timer_count && timers[number];
    km_unlock(&lock);
}

void km_safety_note_reading(void)
{
    being_timed = false;
}

bool km_safety_is_being_timed(void)
{
    return being_timed && plan->schedule == KM_SCHEDULE_AUTO;
}
