/* Parsing a module can take longer than compiling a kernel, so kernels with one cap share a run. */
#include "formats/binary/ptxas.h"

#include <ctype.h>
#include <libelf.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "formats/binary/cubin.h"
#include "formats/binary/images.h"
#include "formats/binary/tools.h"
#include "support/text.h"
#include "support/threads.h"

enum { MOST_THREADS = 16, MOST_ARGUMENTS = 64, LONGEST_ENTRY_LIST = 100000 };

struct work {
    pthread_mutex_t lock; /* over all the rest */
    struct km_build **next, **end;
    struct km_arena *arena;
    struct km_error *error;
    bool failed;
};

/* Builds that differ only in their kernel. */
struct batch {
    struct km_build **builds;
    size_t count;
};

/* The command line */

/* A binary is not trusted to name files, so only options that shape the code are passed on. */
static bool shapes_code(const char *word)
{
    static const char known[] =
        " O opt-level Ofc Ofast-compile maxrregcount maxntid minnctapersm g "
        "device-debug lineinfo generate-line-info c compile-only ewp fmad "
        "extensible-whole-program dlcm def-load-cache dscm def-store-cache "
        "flcm force-load-cache fscm force-store-cache register-usage-level "
        "regUsageLevel allow-expensive-optimizations return-at-end "
        "dont-merge-basicblocks disable-optimizer-constants pic "
        "position-independent-code override-directive-values ";
    char name[64];
    word += strspn(word, "-");
    snprintf(name, sizeof name, " %.*s ", (int)strcspn(word, "=0123456789"), word);
    return strstr(known, name);
}

static bool is_plain_value(const char *word)
{
    return isdigit((unsigned char)*word) ? !word[strspn(word, "0123456789,")]
                                         : !word[strspn(word, "abcdefghijklmnopqrstuvwxyz")];
}

/* Returns the new count. A cap of our own takes the place of the stored one. */
static size_t add_stored_options(const char **arguments, size_t count, char *options, bool capped)
{
    bool takes_value = false;
    for (char *word; (word = strsep(&options, " ")) && count < MOST_ARGUMENTS / 2;) {
        if (!*word)
            continue;
        const bool is_option = *word == '-';
        const bool passes = is_option ? shapes_code(word) && !(capped && strstr(word, "maxrreg"))
                                      : takes_value && is_plain_value(word);
        if (passes)
            arguments[count++] = word;
        takes_value = passes && is_option && !strchr(word, '=');
    }
    return count;
}

static void add_own_options(const char **arguments, size_t count, struct batch batch,
                            struct km_arena *scratch)
{
    const struct km_build *first = batch.builds[0];
    char *entries = km_arena_alloc(scratch, LONGEST_ENTRY_LIST, 1);
    size_t length = 0;
    for (size_t i = 0; i < batch.count && length < LONGEST_ENTRY_LIST; i++)
        if (!i || batch.builds[i]->mangled != batch.builds[i - 1]->mangled)
            length += (size_t)snprintf(entries + length, LONGEST_ENTRY_LIST - length, "%s%s",
                                       i ? "," : "--entry=", batch.builds[i]->mangled);
    if (length < LONGEST_ENTRY_LIST) /* or else it compiles them all */
        arguments[count++] = entries;
    arguments[count++] =
        km_arena_format(scratch, "-arch=sm_%d%.1s", first->architecture, &first->ptx->suffix);
    if (first->cap) { /* without the override, __launch_bounds__ wins in silence */
        arguments[count++] = km_arena_format(scratch, "-maxrregcount=%d", first->cap);
        arguments[count] = "--override-directive-values";
    }
}

/* Outcomes */

/* The lines after a kernel's own, up to the next kernel's, are those of its callees. */
static int spills_in(const char *log, const char *mangled)
{
    char *heading = km_format("Compiling entry function '%s'", mangled);
    const char *at = strstr(log, heading);
    const char *end = at ? strstr(at + 1, "Compiling entry function") : NULL;
    long bytes = at ? 0 : KM_UNKNOWN;
    free(heading);
    for (; at && (at = strstr(at, " bytes spill ")) && (!end || at < end); at++) {
        const char *digits = at;
        while (isdigit((unsigned char)digits[-1]))
            digits--;
        bytes += strtol(digits, NULL, 10);
    }
    return (int)bytes;
}

static void read_outcomes(struct batch batch, int cubin, const char *log)
{
    struct km_functions functions = {0};
    const off_t size = lseek(cubin, 0, SEEK_END);
    char *bytes = km_alloc(size > 0 ? (size_t)size : 0, 1);
    const bool parsed = size > 0 && pread(cubin, bytes, (size_t)size, 0) == size &&
                        km_parse_cubin(bytes, (size_t)size, &functions);
    for (size_t i = 0; i < batch.count; i++) {
        struct km_build *build = batch.builds[i];
        build->complaint = "ptxas made no code for it that kmodel can read";
        for (size_t j = 0; parsed && build->complaint && j < functions.count; j++) {
            if (strcmp(functions.items[j].mangled, build->mangled) != 0)
                continue;
            build->complaint = NULL;
            build->launch = functions.items[j].launch;
            build->code = functions.items[j].code;
            build->code.suffix = build->ptx->suffix;
            build->code.spill_bytes = spills_in(log, build->mangled);
        }
    }
    free(functions.items);
    free(bytes);
}

/* Running */

/* The PTX of a batch, ready for ptxas. */
struct module {
    struct km_ptx_text text;
    struct km_memory_file file;
};

static void complain(struct work *work, struct batch batch, char *errors)
{
    pthread_mutex_lock(&work->lock);
    const char *said = km_arena_format(work->arena, "%s", km_tool_complaint(errors));
    pthread_mutex_unlock(&work->lock);
    for (size_t i = 0; i < batch.count; i++)
        batch.builds[i]->complaint = said;
}

static bool compile(struct work *work, struct batch batch, const struct module *module,
                    struct km_error *error)
{
    struct km_memory_file output;
    if (!km_memory_file_open(&output, "", 0, error))
        return false;
    struct km_arena scratch = {0};
    struct km_process process = {0};
    const char *arguments[MOST_ARGUMENTS] = {"ptxas", module->file.path, "-v", "-o", output.path};
    const size_t count = add_stored_options(
        arguments, 5, km_arena_format(&scratch, "%s", module->text.options), batch.builds[0]->cap);
    add_own_options(arguments, count, batch, &scratch);
    const bool ran = km_process_run(arguments, NULL, 0, &process, error);
    if (ran && process.status)
        complain(work, batch, process.errors.bytes);
    else if (ran)
        read_outcomes(batch, output.descriptor, process.errors.bytes);
    km_process_free(&process);
    close(output.descriptor);
    km_arena_free(&scratch);
    return ran;
}

/* One kernel that cannot meet a cap fails a whole run, so each is then tried alone. */
static bool run_batch(struct work *work, struct batch batch, struct km_error *error)
{
    const struct km_build *first = batch.builds[0];
    struct module module;
    if (!km_read_ptx(first->ptx, &module.text, error))
        return false;
    bool ran = km_memory_file_open(&module.file, module.text.text, strlen(module.text.text), error);
    free(module.text.text);
    ran = ran && compile(work, batch, &module, error);
    const bool retries = first->complaint && first->cap && batch.count > 1;
    for (size_t i = 0; ran && retries && i < batch.count; i++)
        ran = compile(work, (struct batch){&batch.builds[i], 1}, &module, error);
    close(module.file.descriptor);
    return ran;
}

static int compare_runs(const struct km_build *ours, const struct km_build *theirs)
{
    if (ours->ptx != theirs->ptx)
        return (uintptr_t)ours->ptx < (uintptr_t)theirs->ptx ? -1 : 1;
    return ours->architecture != theirs->architecture ? ours->architecture - theirs->architecture
                                                      : ours->cap - theirs->cap;
}

static int by_run_and_kernel(const void *a, const void *b)
{
    const struct km_build *ours = *(struct km_build *const *)a;
    const struct km_build *theirs = *(struct km_build *const *)b;
    const int order = compare_runs(ours, theirs);
    return order ? order : strcmp(ours->mangled, theirs->mangled);
}

static void *run_worker(void *shared)
{
    struct work *work = shared;
    pthread_mutex_lock(&work->lock);
    while (work->next < work->end && !work->failed) {
        struct batch batch = {work->next};
        while (work->next < work->end && compare_runs(*work->next, *batch.builds) == 0)
            work->next++, batch.count++;
        pthread_mutex_unlock(&work->lock);
        struct km_error error;
        const bool ran = run_batch(work, batch, &error);
        pthread_mutex_lock(&work->lock);
        if (!ran)
            *work->error = error;
        work->failed |= !ran;
    }
    pthread_mutex_unlock(&work->lock);
    return NULL;
}

bool km_ptxas_build(struct km_build *builds, size_t count, struct km_arena *arena,
                    struct km_error *error)
{
    struct km_build **order = km_alloc(count, sizeof *order);
    size_t due = 0;
    for (size_t i = 0; i < count; i++)
        if (!builds[i].done)
            order[due++] = &builds[i];
    qsort(order, due, sizeof *order, by_run_and_kernel);
    elf_version(EV_CURRENT);
    struct work work = {PTHREAD_MUTEX_INITIALIZER, order, order + due, arena, error};
    km_run_in_threads(run_worker, &work, due < MOST_THREADS ? due : MOST_THREADS);
    free(order);
    if (work.failed && error->fault == KM_UNAVAILABLE)
        km_error_append(error, "; it comes with the CUDA toolkit, and must be on the PATH");
    return !work.failed;
}
