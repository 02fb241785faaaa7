#include "collector/run/machine.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collector/run/fields.h"
#include "collector/run/gpu.h"
#include "support/process.h"

/* Cuts "/bin/program" from a path. */
static char *prefix_of(const char *program)
{
    char *prefix = km_format("%s", program);
    for (int i = 0; i < 2; i++) {
        char *slash = strrchr(prefix, '/');
        *(slash ? slash : prefix) = '\0';
    }
    return prefix;
}

char *km_helper_path(const char *name)
{
    char *self = realpath("/proc/self/exe", NULL);
    char *prefix = prefix_of(self ? self : "");
    char *path = km_format("%s/lib/kmodel/%s", prefix, name);
    free(prefix);
    free(self);
    return path;
}

static const char *next_text(struct km_machine *machine, char **fields)
{
    return km_arena_format(&machine->arena, "%s", km_field_text(fields));
}

#define TAKE_TEXT(member)                                                                          \
    static void take_##member(void *context, char *fields)                                         \
    {                                                                                              \
        struct km_machine *machine = context;                                                      \
        machine->member = next_text(machine, &fields);                                             \
    }

TAKE_TEXT(failure)
TAKE_TEXT(no_cupti)
TAKE_TEXT(forbidden)
TAKE_TEXT(outdated)
TAKE_TEXT(unknown_metric)

static void take_driver(void *context, char *fields)
{
    struct km_machine *machine = context;
    machine->driver_version = km_field_int(&fields);
}

static void take_gpu(void *context, char *fields)
{
    struct km_machine *machine = context;
    km_gpu_parse(fields, KM_APPEND(machine->gpus, machine->gpu_count));
}

static void take_cupti(void *context, char *fields)
{
    struct km_machine *machine = context;
    machine->cupti_release = next_text(machine, &fields);
    machine->cupti = next_text(machine, &fields);
}

static void take_passes(void *context, char *fields)
{
    struct km_machine *machine = context;
    machine->chip = next_text(machine, &fields);
    machine->passes = km_field_int(&fields);
}

static void read_rates(struct km_trials *trials, char *fields)
{
    while (*fields && trials->count < KM_MOST_TRIALS)
        trials->rates[trials->count++] = km_field_number(&fields);
}

static void take_ceiling(void *context, char *fields)
{
    struct km_machine *machine = context;
    struct km_trials *trials = KM_APPEND(machine->ceilings, machine->ceiling_count);
    trials->name = next_text(machine, &fields);
    trials->of = next_text(machine, &fields);
    read_rates(trials, fields);
}

static void take_warps(void *context, char *fields)
{
    struct km_machine *machine = context;
    struct km_trials *trials = KM_APPEND(machine->sweep, machine->sweep_count);
    trials->warps = km_field_int(&fields);
    read_rates(trials, fields);
}

static void take_launches(void *context, char *fields)
{
    struct km_machine *machine = context;
    read_rates(&machine->launches, fields);
}

static const struct km_line_kind answers[] = {{"failure", take_failure},
                                              {"driver", take_driver},
                                              {"gpu", take_gpu},
                                              {"cupti", take_cupti},
                                              {"no_cupti", take_no_cupti},
                                              {"forbidden", take_forbidden},
                                              {"outdated", take_outdated},
                                              {"unknown", take_unknown_metric},
                                              {"passes", take_passes},
                                              {"ceiling", take_ceiling},
                                              {"warps", take_warps},
                                              {"launches", take_launches},
                                              {0}};

static void ask(const char *command, const char *first, const char *second, const char *question,
                struct km_machine *machine)
{
    struct km_error error;
    struct km_process process;
    char *helper = km_helper_path("kmodel-cuda");
    const char *const arguments[] = {helper, command, first, second, NULL};
    machine->asked = access(helper, F_OK) == 0;
    if (!machine->asked) {
        machine->failure = KM_NO_HELPERS;
    } else if (!km_process_run(arguments, question, strlen(question), &process, &error)) {
        machine->failure = km_arena_format(&machine->arena, "%s", error.message);
    } else {
        FILE *stream = fmemopen(process.output.bytes, process.output.size + 1, "r");
        km_lines_read(stream, answers, machine);
        fclose(stream);
        if (process.status != 0 && !machine->failure)
            machine->failure = km_arena_format(
                &machine->arena, "kmodel-cuda %s ended with status %d%s%.300s", command,
                process.status, process.errors.size ? ": " : "", process.errors.bytes);
        km_process_free(&process);
    }
    free(helper);
}

void km_machine_query(struct km_machine *machine)
{
    ask("query", NULL, NULL, "", machine);
}

void km_machine_calibrate(int index, struct km_machine *machine)
{
    char *kernels = km_helper_path("kernels.fatbin");
    ask("calibrate", km_arena_format(&machine->arena, "%d", index), kernels, "", machine);
    free(kernels);
}

static bool has_driver_file(void)
{
    static const char *const files[] = {"/dev/nvidiactl", "/proc/driver/nvidia", "/dev/dxg",
                                        "/dev/nvmap"};
    bool found = false;
    for (size_t i = 0; i < KM_COUNT(files) && !found; i++)
        found = access(files[i], F_OK) == 0;
    return found;
}

/* A driver that reaches a GPU elsewhere has no device file, and comes through the library path. */
bool km_machine_may_have_driver(void)
{
    bool found = has_driver_file();
    for (const char *rest = getenv("LD_LIBRARY_PATH"); rest && *rest && !found;) {
        const size_t length = strcspn(rest, ":");
        char *path = km_format("%.*s/libcuda.so.1", (int)length, rest);
        found = access(path, F_OK) == 0;
        rest += length + (rest[length] == ':');
        free(path);
    }
    return found;
}

/* Without the helper, only the driver's device files can say whether ncu is worth starting. */
static void guess(struct km_machine *machine)
{
    machine->no_cupti = machine->outdated = KM_NO_HELPERS;
    machine->failure = "no NVIDIA driver: /dev/nvidiactl is missing; use a machine with a GPU, or "
                       "start the container with --gpus all";
    if (has_driver_file())
        machine->failure = NULL;
}

void km_machine_probe(const struct km_plan *plan, const char *program, struct km_machine *machine)
{
    char *question = km_plan_text(plan);
    char *prefix = prefix_of(program ? program : "");
    ask("probe", *prefix ? prefix : NULL, NULL, question, machine);
    free(prefix);
    free(question);
    if (!machine->asked) {
        guess(machine);
    } else if (machine->failure && machine->gpu_count > 0) { /* CUPTI crashed */
        *(machine->cupti ? &machine->forbidden : &machine->outdated) = machine->failure;
        machine->no_cupti = machine->cupti ? NULL : machine->failure;
        machine->failure = machine->chip = NULL;
    }
}

int km_machine_capability(const struct km_machine *machine)
{
    for (size_t i = 1; i < machine->gpu_count; i++)
        if (machine->gpus[i].compute_capability != machine->gpus[0].compute_capability)
            return 0;
    return machine->gpu_count ? machine->gpus[0].compute_capability : 0;
}

void km_machine_free(struct km_machine *machine)
{
    free(machine->gpus);
    free(machine->ceilings);
    free(machine->sweep);
    km_arena_free(&machine->arena);
    *machine = (struct km_machine){0};
}
