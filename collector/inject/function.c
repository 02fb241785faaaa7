#include "collector/inject/function.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "collector/cuda/driver.h"
#include "collector/inject/guard.h"
#include "collector/inject/log.h"
#include "collector/run/cures.h"
#include "support/demangle.h"
#include "support/index.h"
#include "support/pattern.h"

/* The bits of a float of any usual size read as a larger number, and so does a pointer. */
enum { LARGEST_COUNT = 1 << 29 };

struct patterns {
    struct km_pattern *items;
    size_t count;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct patterns chosen, excluded;
static struct km_index names, handles, identities;
static const struct km_known_function **by_handle;
static size_t handle_count;
static atomic_bool **waiting; /* by name */
static size_t name_count;
static struct km_arena arena;
static atomic_bool stale;

static struct patterns compile(const char *const *texts, size_t count)
{
    struct km_error ignored; /* kmodel has checked them */
    const struct patterns patterns = {km_alloc(count, sizeof *patterns.items), count};
    for (size_t i = 0; i < count; i++)
        km_pattern_init(&patterns.items[i], texts[i], &ignored);
    return patterns;
}

void km_functions_start(const struct km_plan *plan)
{
    chosen = compile(plan->kernels, plan->kernel_count);
    excluded = compile(plan->excluded, plan->excluded_count);
}

static bool matches(const struct patterns *patterns, const char *symbol)
{
    char *name = patterns->count ? km_demangle(symbol) : NULL;
    bool found = false;
    for (size_t i = 0; i < patterns->count && !found; i++)
        found = km_pattern_matches(&patterns->items[i], symbol) ||
                km_pattern_matches(&patterns->items[i], name);
    free(name);
    return found;
}

static bool waits(const char *symbol)
{
    for (const char *const *part = km_waiting_kernels; *part; part++)
        if (strstr(symbol, *part))
            return true;
    return matches(&excluded, symbol);
}

static bool get(CUfunction handle, CUfunction_attribute attribute, int *value)
{
    return km_driver.cuFuncGetAttribute(value, attribute, handle) == CUDA_SUCCESS;
}

static bool resolve(CUfunction handle, struct km_known_function *function)
{
    function->handle = handle;
    return get(handle, CU_FUNC_ATTRIBUTE_NUM_REGS, &function->registers) ||
           (km_driver.cuKernelGetFunction(&function->handle, (CUkernel)handle) == CUDA_SUCCESS &&
            get(function->handle, CU_FUNC_ATTRIBUTE_NUM_REGS, &function->registers));
}

static void inspect_arguments(struct km_known_function *function)
{
    size_t offset;
    size_t size;
    while (function->argument_count < KM_MOST_ARGUMENTS &&
           km_driver.cuFuncGetParamInfo(function->handle, (size_t)function->argument_count, &offset,
                                        &size) == CUDA_SUCCESS)
        function->argument_bytes[function->argument_count++] = (uint16_t)size;
}

static const struct km_known_function *describe(CUfunction handle, const char *name)
{
    struct km_known_function it = {0};
    if (!resolve(handle, &it) || km_driver.cuCtxGetDevice(&it.device) != CUDA_SUCCESS)
        return NULL;
    if ((km_driver.can_inspect && km_driver.cuFuncGetName(&name, it.handle) != CUDA_SUCCESS) ||
        !name)
        return NULL;
    get(it.handle, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, &it.static_shared);
    get(it.handle, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH, &it.cluster[0]);
    get(it.handle, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT, &it.cluster[1]);
    get(it.handle, CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH, &it.cluster[2]);
    if (km_driver.can_inspect)
        inspect_arguments(&it);

    const size_t name_number = km_index_add(&names, name, strlen(name));
    const int identity[] = {(int)name_number, it.device, it.registers, it.static_shared};
    it.name = km_index_key(&names, name_number);
    it.number = (unsigned)km_index_add(&identities, identity, sizeof identity);
    it.chosen = chosen.count == 0 || matches(&chosen, name);
    while (name_count <= name_number) {
        atomic_bool *flag = km_arena_alloc(&arena, 1, sizeof *flag);
        *flag = waits(name);
        *KM_APPEND(waiting, name_count) = flag;
    }
    it.waits = waiting[name_number];
    return km_arena_copy(&arena, &it, 1, sizeof it);
}

const struct km_known_function *km_function_find(CUcontext context, CUfunction handle,
                                                 const char *symbol)
{
    km_lock(&lock);
    if (atomic_exchange(&stale, false)) {
        km_index_free(&handles);
        handle_count = 0;
    }
    const void *const key[] = {context, handle};
    const size_t number = km_index_add(&handles, key, sizeof key);
    while (number >= handle_count)
        *KM_APPEND(by_handle, handle_count) = NULL;
    if (!by_handle[number])
        by_handle[number] = describe(handle, symbol);
    const struct km_known_function *function = by_handle[number];
    km_unlock(&lock);
    return function;
}

/* The driver may hold its own locks here, so ours is not taken. */
void km_functions_forget(void)
{
    stale = true;
}

void km_function_exclude(const struct km_known_function *function, const char *reason)
{
    if (atomic_exchange(function->waits, true))
        return;
    char *name = km_demangle(function->name);
    km_log_note("%.200s was only timed, since %s; if it never waits, " KM_CURE_REPLAY,
                name ? name : function->name, reason);
    free(name);
}

static uint64_t count_in(uint64_t value)
{
    return value < LARGEST_COUNT ? value : 0;
}

static uint64_t mix(uint64_t hash, uint64_t value)
{
    return (hash + value + 1) * 0x9e3779b97f4a7c15U;
}

/* A struct's members are unknown, so eight bytes count as two integers unless they are an address.
 */
static uint64_t mix_struct(uint64_t hash, const char *bytes, size_t size)
{
    for (size_t at = 0; at < size; at += 8) {
        uint32_t pair[2] = {0};
        memcpy(pair, bytes + at, size - at < 8 ? size - at : 8);
        const bool is_address = pair[1] >= 0x5000 && pair[1] <= 0xffff;
        hash = mix(hash, is_address ? 0 : count_in(pair[0]) + LARGEST_COUNT * count_in(pair[1]));
    }
    return hash;
}

struct km_variant km_function_variant(const struct km_known_function *function,
                                      void *const *arguments)
{
    struct km_variant variant = {.size = 1};
    for (int i = 0; arguments && i < function->argument_count; i++) {
        const size_t bytes = function->argument_bytes[i];
        uint64_t value = 0;
        if (bytes > sizeof value)
            variant.hash = mix_struct(variant.hash, arguments[i], bytes);
        else if (bytes == 4 || bytes == 8)
            memcpy(&value, arguments[i], bytes);
        variant.plain_hash = mix(variant.plain_hash, count_in(value));
        variant.size *= fmax((double)count_in(value), 1);
    }
    variant.hash += variant.plain_hash;
    return variant;
}
