#include "collector/run/machine.h"
#include "collector/run/cures.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "collector/run/fields.h"
#include "collector/run/folder.h"
#include "collector/run/gpu.h"
#include "collector/run/memo.h"
#include "support/process.h"
#include "support/text.h"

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
TAKE_TEXT(unknown_metric)

static void take_driver(void *context, char *fields)
{
    struct km_machine *machine = context;
    machine->driver_version = km_field_int(&fields);
    machine->driver = next_text(machine, &fields);
}

static void take_gpu(void *context, char *fields)
{
    struct km_machine *machine = context;
    km_gpu_parse(fields, KM_APPEND(machine->gpus, machine->gpu_count));
}

static void take_cupti(void *context, char *fields)
{
    struct km_machine *machine = context;
    machine->cupti_version = km_field_int(&fields);
    machine->cupti_release = next_text(machine, &fields);
    machine->cupti = next_text(machine, &fields);
}

static void read_rates(struct km_timings *trials, char *fields)
{
    while (*fields && trials->count < KM_MOST_TRIALS)
        trials->rates[trials->count++] = km_field_number(&fields);
}

static void take_ceiling(void *context, char *fields)
{
    struct km_machine *machine = context;
    struct km_timings *trials =
        KM_APPEND(machine->benchmarks.ceilings, machine->benchmarks.ceiling_count);
    trials->name = next_text(machine, &fields);
    trials->of = next_text(machine, &fields);
    read_rates(trials, fields);
}

static void take_warps(void *context, char *fields)
{
    struct km_machine *machine = context;
    struct km_timings *trials =
        KM_APPEND(machine->benchmarks.sweep, machine->benchmarks.sweep_count);
    trials->warps = km_field_int(&fields);
    read_rates(trials, fields);
}

static void take_launches(void *context, char *fields)
{
    struct km_machine *machine = context;
    read_rates(&machine->benchmarks.launches, fields);
}

static const struct km_line_kind answers[] = {
    {"failure", take_failure},   {"driver", take_driver},
    {"gpu", take_gpu},           {"cupti", take_cupti},
    {"no_cupti", take_no_cupti}, {"unknown", take_unknown_metric},
    {"ceiling", take_ceiling},   {"warps", take_warps},
    {"launches", take_launches}, {0}};

static void take_answer(const char *answer, struct km_machine *machine)
{
    char *copy = km_arena_format(&machine->arena, "%s", answer);
    FILE *stream = fmemopen(copy, strlen(copy) + 1, "r");
    machine->answer = copy;
    km_lines_read(stream, answers, machine);
    fclose(stream);
}

static void ask(const char *command, const char *first, const char *second, const char *question,
                struct km_machine *machine)
{
    struct km_error error;
    struct km_process process;
    char *helper = km_helper_path(KM_HELPER);
    const char *const arguments[] = {helper, command, first, second, NULL};
    machine->asked = access(helper, F_OK) == 0;
    if (!machine->asked) {
        machine->failure = KM_NO_HELPERS;
    } else if (!km_process_run(arguments, question, strlen(question), &process, &error)) {
        machine->failure = km_arena_format(&machine->arena, "%s", error.message);
    } else {
        take_answer(process.output.bytes, machine);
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
    machine->no_cupti = KM_NO_HELPERS;
    if (!has_driver_file())
        machine->failure = "no NVIDIA driver: /dev/nvidiactl is missing; use a machine with a GPU, "
                           "or " KM_CURE_CONTAINER;
    else
        machine->failure = NULL;
}

/* All that decides which GPUs, driver and CUPTI the helper finds. The caller frees. */
static char *circumstances(const char *cupti)
{
    static const char *const variables[] = {
        "CUDA_", "NVIDIA_", "LD_", "PATH=", "VIRTUAL_ENV=", "CONDA_PREFIX=", "SLURM_JOB_ID="};
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    fprintf(stream, "%s\n", cupti ? cupti : "");
    km_put_file(stream, "/proc/sys/kernel/random/boot_id");
    for (char **variable = environ; *variable; variable++)
        for (size_t i = 0; i < KM_COUNT(variables); i++)
            if (km_text_starts(*variable, variables[i]))
                fprintf(stream, "%s\n", *variable);
    fclose(stream);
    return text;
}

static void identify(struct km_machine *machine)
{
    char *text;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    const char *stamps = strstr(machine->answer, "\nstamp\t");
    fprintf(stream, "%.*s",
            (int)(stamps ? stamps + 1 - machine->answer : (long)strlen(machine->answer)),
            machine->answer);
    km_put_stamp(stream, machine->driver);
    km_put_stamp(stream, machine->cupti);
    fclose(stream);
    machine->identity = km_arena_format(&machine->arena, "%s", text);
    free(text);
}

/* The memo is the identity, so it holds while the files that it names are unchanged. */
static bool recall(const char *key, struct km_machine *machine)
{
    struct km_error ignored;
    char *text = NULL;
    size_t size;
    FILE *stream = km_memo_open("machine", key);
    if (stream && km_text_read(stream, 1 << 20, &text, &size, &ignored)) {
        take_answer(text, machine);
        identify(machine);
        machine->asked =
            machine->cupti && machine->gpu_count > 0 && strcmp(text, machine->identity) == 0;
    }
    if (stream)
        fclose(stream);
    free(text);
    if (!machine->asked)
        km_machine_free(machine);
    return machine->asked;
}

void km_machine_describe(const char *cupti, bool afresh, struct km_machine *machine)
{
    char *key = circumstances(cupti);
    if (afresh || !recall(key, machine)) {
        ask("describe", cupti, NULL, "", machine);
        if (!machine->asked) {
            guess(machine);
        } else if (machine->failure && machine->gpu_count > 0) { /* CUPTI crashed */
            machine->no_cupti = machine->failure;
            machine->failure = machine->cupti = NULL;
        }
        if (machine->answer)
            identify(machine);
        km_memo_write("machine", key,
                      machine->cupti && !machine->failure ? machine->identity : NULL);
    }
    free(key);
}

const char *km_machine_unknown_metric(struct km_machine *machine, const struct km_plan *plan,
                                      const char *chip)
{
    int newest = 0;
    bool named = false;
    for (size_t i = 0; i < machine->gpu_count; i++)
        newest = newest > machine->gpus[i].compute_capability ? newest
                                                              : machine->gpus[i].compute_capability;
    for (size_t i = 0; i < plan->metric_count; i++)
        named |= plan->metrics[i].named;
    char *question = km_plan_text(plan);
    if (named)
        ask("metrics", chip, km_arena_format(&machine->arena, "%d", newest), question, machine);
    free(question);
    return machine->unknown_metric;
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
    free(machine->benchmarks.ceilings);
    free(machine->benchmarks.sweep);
    km_arena_free(&machine->arena);
    *machine = (struct km_machine){0};
}
