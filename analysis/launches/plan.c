/* Which launches to check: the input's kernels, or the typed one, on each device. */
#include "analysis/launches/plan.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "model/profile/code.h"

enum { ASSUMED_REGISTERS = 32 }; /* the most that never limit occupancy */

/* Takes over the kernel with its measurements. */
static void keep(struct plan *plan, struct km_kernel *kernel)
{
    *KM_APPEND(plan->kernels, plan->count) = *kernel;
    kernel->durations_ns = NULL;
    kernel->samples = NULL;
    kernel->typical.metrics = NULL;
}

/* Launches that differ in nothing once the options apply are checked once. */
static void add_if_new(struct plan *plan, struct km_index *seen, const struct km_kernel *kernel,
                       int device)
{
    const size_t before = seen->count;
    const size_t first = plan->count;
    add_what_if(plan, kernel, device);
    if (plan->count == first)
        return;
    struct {
        const char *name;
        int source, device;
        struct km_launch launch;
    } key;
    memset(&key, 0, sizeof key);
    key.name = kernel->name;
    key.source = kernel->source;
    key.device = device;
    key.launch = plan->kernels[first].launch;
    if (km_index_add(seen, &key, sizeof key) < before)
        plan->count = first;
}

/* The kernels that were measured on, or saved for, this device; with KM_UNKNOWN, any device. */
static void add_own_kernels(struct plan *plan, int device)
{
    const struct km_profile *profile = &plan->session->profile;
    struct km_index seen = {0};
    for (size_t i = 0; i < profile->kernel_count; i++) {
        struct km_kernel *kernel = &profile->kernels[i];
        if (device != KM_UNKNOWN && kernel->device != device)
            continue;
        if (changes_launch(plan->options))
            add_if_new(plan, &seen, kernel, kernel->device);
        else
            keep(plan, kernel);
    }
    km_index_free(&seen);
}

/* How well a kernel stands for its function on a device. 0 for code that the device cannot load. */
static int fitness(const struct km_profile *profile, const struct km_kernel *kernel, int device)
{
    if (kernel->device == device)
        return INT_MAX;
    if (!kernel->code)
        return 1;
    return kernel->code->architecture
               ? km_code_preference(kernel->code, profile->devices[device].compute_capability)
               : 0;
}

static size_t name_number(struct km_index *names, const struct km_kernel *kernel)
{
    const intptr_t key[] = {(intptr_t)kernel->name, kernel->source};
    return km_index_add(names, key, sizeof key);
}

/* What if the input's other kernels ran on this device? With `only_compiled`, those of binaries. */
static void add_moved_kernels(struct plan *plan, int device, bool only_compiled)
{
    const struct km_profile *profile = &plan->session->profile;
    struct km_index names = {0};
    struct km_index seen = {0};
    int *fittest = km_alloc(profile->kernel_count, sizeof *fittest);
    for (size_t i = 0; i < profile->kernel_count; i++) {
        int *best = &fittest[name_number(&names, &profile->kernels[i])];
        const int fit = fitness(profile, &profile->kernels[i], device);
        *best = fit > *best ? fit : *best;
    }
    for (size_t i = 0; i < profile->kernel_count; i++) {
        struct km_kernel kernel = profile->kernels[i];
        const int fit = fitness(profile, &kernel, device);
        if (fit != fittest[name_number(&names, &kernel)] || fit == INT_MAX ||
            (only_compiled && !kernel.code))
            continue;
        if (!fit) {
            kernel.code = NULL;
            kernel.launch = km_unknown_launch;
        }
        add_if_new(plan, &seen, &kernel, device);
    }
    free(fittest);
    km_index_free(&names);
    km_index_free(&seen);
}

static bool add_typed_launch(struct session *session)
{
    static const char *const current[] = {"sm_70", "sm_75",  "sm_80",  "sm_86", "sm_89",
                                          "sm_90", "sm_100", "sm_120", NULL};
    const struct launch_options *options = &session->options->launch;
    if (!changes_launch(options))
        return km_fail(&session->error, "give a launch or a file, as in `kmodel occupancy --block "
                                        "256 --regs 64` or `kmodel occupancy ./a.out`");
    struct km_record record = km_blank_record();
    record.name = KM_TYPED_LAUNCH;
    record.launch.registers = ASSUMED_REGISTERS;
    record.launch.static_shared = record.launch.dynamic_shared = 0;
    record.launch.barriers = 1;
    record.device = KM_UNKNOWN;
    km_profile_add_source(&session->profile, "the command line", "typed in");
    km_profile_add_kernel(&session->profile, &record);
    return session_default_devices(session, current);
}

static bool has_several_functions(const struct km_profile *profile)
{
    const char *first = profile->kernel_count ? profile->kernels[0].mangled : NULL;
    for (size_t i = 0; i < profile->kernel_count + profile->function_count; i++) {
        const char *name = i < profile->kernel_count
                               ? profile->kernels[i].mangled
                               : profile->functions[i - profile->kernel_count].mangled;
        if (first && name && name != first)
            return true;
        first = first ? first : name;
    }
    return false;
}

static void add_for_asked_devices(struct plan *plan)
{
    struct session *session = plan->session;
    for (size_t i = 0; i < session->asked_count; i++) {
        const int device = session_device_index(session, i);
        size_t twin = 0;
        while (session_device_index(session, twin) != device)
            twin++;
        if (twin < i)
            continue;
        add_own_kernels(plan, device);
        add_moved_kernels(plan, device, session->asked[i].own != KM_UNKNOWN);
        add_functions_for(plan, device);
    }
}

bool plan_launches(struct session *session)
{
    struct km_profile *profile = &session->profile;
    const struct launch_options *options = &session->options->launch;
    const double swept = swept_launches(options);
    if (options->shared.given && options->dynamic_shared.given)
        return km_fail(&session->error,
                       "--smem is the total and --dynamic-smem a part of it; give one of them");
    if (swept > MOST_SWEPT_LAUNCHES)
        return km_fail(&session->error,
                       "the sweep has %.0f launches, and the limit is %d; give it a larger step, "
                       "as in 0..48K:1K",
                       swept, MOST_SWEPT_LAUNCHES);
    if (!session_has_input(session) && !add_typed_launch(session))
        return false;

    struct plan plan = {session, options, .several = has_several_functions(profile)};
    add_for_asked_devices(&plan);
    if (!session->asked_count)
        add_own_kernels(&plan, KM_UNKNOWN);
    const bool placed = session->asked_count || add_functions_as_compiled(&plan);
    if (swept > 1 && plan.count > MOST_SWEPT_LAUNCHES) {
        free(plan.kernels); /* a sweep's launches own nothing */
        return km_fail(&session->error,
                       "the sweep has over %d launches in all; narrow it with --kernel, --device "
                       "or a larger step",
                       MOST_SWEPT_LAUNCHES);
    }
    for (size_t i = 0; i < profile->kernel_count; i++)
        km_kernel_free(&profile->kernels[i]);
    free(profile->kernels);
    profile->kernels = plan.kernels;
    profile->kernel_count = plan.count;
    if (!placed)
        return false;
    return plan.count ||
           km_fail(&session->error, "%s holds no kernels to check", profile->sources[0].file);
}
