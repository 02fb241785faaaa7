#include "analysis/launches/compiled.h"

#include <stdio.h>
#include <stdlib.h>

#include "devices/catalogue.h"
#include "model/profile/code.h"
#include "support/text.h"

enum { ANY_ARCHITECTURE = 0 };

/* Numbers a function's name within its file or, where it came from one, its folder. */
static size_t number_of(struct km_index *index, const struct km_profile *profile,
                        const struct km_function *function, int architecture)
{
    const char *folder = km_source_folder(&profile->sources[function->source]);
    const intptr_t key[] = {(intptr_t)function->mangled,
                            folder ? (intptr_t)folder : function->source, architecture};
    return km_index_add(index, key, sizeof key);
}

static size_t module_number_of(struct km_index *index, const struct km_function *function)
{
    return km_index_add(index, (int[]){function->source, function->module}, sizeof(int[2]));
}

static void add_launch(const struct km_launch_plan *plan, const struct km_function *function,
                       struct km_launch launch, const struct km_code *code, int device)
{
    if (launch.dynamic_shared == KM_UNKNOWN && launch.static_shared != KM_UNKNOWN)
        launch.dynamic_shared = 0;
    km_add_what_if(plan,
                   &(struct km_kernel){.name = function->name,
                                       .mangled = function->mangled,
                                       .source = function->source,
                                       .launch = launch,
                                       .code = code},
                   device);
}

/* Each on its own architecture */

/* One that the catalogue lacks is a device with no limits. */
static int add_architecture(struct km_analysis *analysis, int architecture)
{
    struct km_device device = {.compute_capability = architecture};
    snprintf(device.id, sizeof device.id, "sm_%d", architecture);
    km_catalogue_architecture(architecture, &device);
    return km_analysis_add_device(analysis, &device);
}

/* PTX is not listed beside any cubin of its function, nor relocatable code beside its linked form.
 */
static bool is_superseded(struct km_index *cubins, size_t cubin_count,
                          const struct km_profile *profile, const struct km_function *function)
{
    const struct km_code *code = &function->code;
    return (code->ptx_only || code->provisional) &&
           number_of(cubins, profile, function,
                     code->ptx_only ? ANY_ARCHITECTURE : code->architecture) < cubin_count;
}

bool km_add_functions_as_compiled(const struct km_launch_plan *plan, struct km_error *error)
{
    const struct km_profile *profile = plan->analysis->profile;
    struct km_index cubins = {0};
    for (size_t i = 0; i < plan->function_count; i++) {
        const struct km_function *function = plan->functions[i];
        if (function->code.architecture == KM_UNKNOWN) {
            km_index_free(&cubins);
            return km_refuse(plan->analysis, "linked_for_what", error,
                             "%s: nvlink does not say which architecture it linked for",
                             profile->sources[function->source].name);
        }
        if (!function->code.ptx_only)
            number_of(&cubins, profile, function, ANY_ARCHITECTURE);
        if (!function->code.ptx_only && !function->code.provisional)
            number_of(&cubins, profile, function, function->code.architecture);
    }
    const size_t cubin_count = cubins.count;
    int devices[KM_ARCHITECTURES] = {0}; /* their indices, plus one */
    for (size_t i = 0; i < plan->function_count; i++) {
        const struct km_function *function = plan->functions[i];
        int *device = &devices[function->code.architecture];
        if (!function->mangled || is_superseded(&cubins, cubin_count, profile, function))
            continue;
        if (!*device)
            *device = add_architecture(plan->analysis, function->code.architecture) + 1;
        add_launch(plan, function, function->launch, &function->code, *device - 1);
    }
    km_index_free(&cubins);
    return true;
}

/* For one device */

/* The best code that there is for a function, or in a module's PTX. */
struct choice {
    int preference;
    const struct km_function *function;
    bool added;
};

static void offer(struct choice *choice, const struct km_function *function, int capability)
{
    const int preference = function ? km_code_preference(&function->code, capability) : 0;
    if (preference > choice->preference)
        *choice = (struct choice){preference, function};
}

/* A log does not show PTX, so it cannot tell that a launch would fail. */
static void add_without_cubin(const struct km_launch_plan *plan, const struct km_function *function,
                              const struct choice *choice, int device)
{
    const struct km_source *source = &plan->analysis->profile->sources[function->source];
    struct km_code *none = km_arena_copy(&plan->analysis->arena, &km_unknown_code, 1, sizeof *none);
    none->triton = function->code.triton;
    none->suffix = function->code.suffix;
    const struct km_code *absent = km_text_equal(source->format, KM_LOG_FORMAT) ? NULL : none;
    absent = function->code.refusal ? &function->code : absent; /* so nothing was built */
    add_launch(plan, function, km_unknown_launch,
               choice->function ? &choice->function->code : absent, device);
}

/* Only the user knows which architecture a linker's log is about. */
static void add_unplaced(const struct km_launch_plan *plan, const struct km_function *function,
                         int device)
{
    struct km_code *code = km_arena_copy(&plan->analysis->arena, &function->code, 1, sizeof *code);
    struct km_launch launch = function->launch;
    code->architecture = plan->analysis->devices[device].compute_capability;
    launch.static_shared = km_shared_from_linker(launch.static_shared, code->architecture);
    add_launch(plan, function, launch, code, device);
}

void km_add_functions_for(const struct km_launch_plan *plan, int device)
{
    const struct km_profile *profile = plan->analysis->profile;
    const struct km_function *const *functions = plan->functions;
    const size_t count = plan->function_count;
    const int capability = plan->analysis->devices[device].compute_capability;
    struct choice *choices = km_alloc(2 * count, sizeof *choices);
    struct km_index index = {0};
    for (size_t i = 0; i < count; i++)
        if (!functions[i]->mangled)
            offer(&choices[module_number_of(&index, functions[i])], functions[i], capability);
    for (size_t i = 0; i < count; i++) {
        if (!functions[i]->mangled)
            continue;
        struct choice *choice =
            &choices[number_of(&index, profile, functions[i], ANY_ARCHITECTURE)];
        offer(choice, functions[i], capability);
        offer(choice, choices[module_number_of(&index, functions[i])].function, capability);
    }
    bool unplaced = false;
    for (size_t i = 0; i < count; i++) {
        const struct km_function *function = functions[i];
        if (!function->mangled)
            continue;
        struct choice *choice = &choices[number_of(&index, profile, function, ANY_ARCHITECTURE)];
        if (function->code.architecture == KM_UNKNOWN) {
            add_unplaced(plan, function, device);
            unplaced = true;
        } else if (choice->function && choice->function->mangled) {
            if (km_code_preference(&function->code, capability) == choice->preference)
                add_launch(plan, function, function->launch, &function->code, device);
        } else if (!choice->added) {
            add_without_cubin(plan, function, choice, device);
            choice->added = true;
        }
    }
    if (unplaced)
        km_analysis_add_caveat(
            plan->analysis, "linked_for_device",
            "nvlink names no architecture, so its figures are taken to be for sm_%d", capability);
    km_index_free(&index);
    free(choices);
}
