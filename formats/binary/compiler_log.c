/*
 * What `ptxas -v` and `nvlink -v` print, among the other lines of a build. Lines are known by their
 * wording, whatever a build tool has put before it:
 *
 *     Compiling entry function 'NAME' for 'sm_90a'
 *     Function properties for NAME
 *         8 bytes stack frame, 8 bytes spill stores, 8 bytes spill loads
 *     Used 32 registers, used 1 barriers, 4096 bytes smem
 *
 *     Function properties for 'NAME': (target: sm_90)
 *     used 32 registers, used 1 barriers, 8 stack, 5120 bytes smem (target: sm_90)
 *
 * The figures do not name their kernel. Where a parallel build has mixed the lines so that they
 * could be either of two kernels', they go to neither.
 *
 * No line says that code is relocatable. But there a device function is compiled by itself, with a
 * "Compile time" of its own or before any kernel, and no kernel has a "cumulative stack size".
 * Debug code without a stack looks just the same, and only nvcc's command tells it apart.
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "formats/format.h"
#include "formats/lines.h"
#include "model/profile/code.h"
#include "support/text.h"

enum { LARGEST_FIGURE = 1 << 30, MOST_KERNELS = 1 << 21, MOST_OPEN = 256 };

/* A kernel that calls a function by the standard convention has at least so many. */
enum { CALLER_REGISTERS = 24 };

struct entry {
    struct km_function function;
    long job;       /* the "2" of MSBuild's "2>", or 0 */
    bool linked;    /* from nvlink */
    bool described; /* its "Function properties" have come, so its figures are next */
    bool doubtful;  /* figures came that may have been another kernel's */
    size_t unit;    /* the run of ptxas that it is from */
};

struct log {
    struct km_profile *profile;
    struct entry *entries;
    size_t count;
    size_t open[MOST_OPEN]; /* the entries that wait for their figures, oldest first */
    size_t open_count;
    size_t framed; /* the entry that the next line on stack and spills is about, if any */
    int frames_to_come;
    long job; /* of the present line */
    struct unit {
        bool has_kernel, has_function_apart, is_whole_program;
    } * units;
    size_t unit_count;
    bool in_function, is_relocatable;
    bool is_debug;           /* a command of nvcc has -G */
    struct km_index refused; /* numbers the `reasons`, by the kernel's name */
    const char **reasons;    /* each waits for its kernel's entry */
    const char *first_error;
};

/* The number that ends where `words` start, or `otherwise`. */
static int number_before(const char *line, const char *words, int otherwise)
{
    const char *end = strstr(line, words);
    const char *start = end;
    while (start && start > line && isdigit((unsigned char)start[-1]))
        start--;
    return start == end ? otherwise : (int)fmin((double)strtol(start, NULL, 10), LARGEST_FIGURE);
}

/* Reads the "sm_90a" after `words`. */
static bool read_target(const char *line, const char *words, struct km_code *code)
{
    const char *at = strstr(line, words);
    char *end = NULL;
    const long architecture = at ? strtol(at + strlen(words), &end, 10) : 0;
    if (architecture < 10 || architecture >= KM_ARCHITECTURES || !*end)
        return false;
    code->architecture = (int)architecture;
    code->suffix = *end == 'a' || *end == 'f' ? *end : '\0';
    return true;
}

/* The profile's copy of the symbol at `at`. */
static const char *read_name(struct log *log, char *at)
{
    char *end = at + strcspn(at, "'\" \t\x1b");
    const char after = *end;
    *end = '\0';
    const char *name = km_profile_text(log->profile, at);
    *end = after;
    return name;
}

static struct unit *newest_unit(struct log *log)
{
    return log->unit_count ? &log->units[log->unit_count - 1]
                           : KM_APPEND(log->units, log->unit_count);
}

static const char **reason_for(struct log *log, const char *name)
{
    size_t count = log->refused.count;
    const size_t number = km_index_add(&log->refused, &name, sizeof name);
    return number < count ? &log->reasons[number] : KM_APPEND(log->reasons, count);
}

static void close_entry(struct log *log, size_t place)
{
    memmove(&log->open[place], &log->open[place + 1],
            (--log->open_count - place) * sizeof *log->open);
}

static void open_entry(struct log *log, char *name, bool linked)
{
    struct km_code code = {KM_UNKNOWN, .stack_bytes = KM_UNKNOWN, .spill_bytes = KM_UNKNOWN};
    if (!read_target(name, linked ? "target: sm_" : "' for 'sm_", &code) && !linked)
        return;
    if (log->open_count == MOST_OPEN)
        close_entry(log, 0);
    log->open[log->open_count++] = log->count;
    const char *mangled = read_name(log, name);
    const char **reason = reason_for(log, mangled);
    code.refusal = *reason;
    *reason = NULL;
    newest_unit(log)->has_kernel = true;
    *KM_APPEND(log->entries, log->count) =
        (struct entry){{mangled, .launch = km_unknown_launch, .code = code},
                       log->job,
                       linked,
                       linked,
                       .unit = log->unit_count - 1};
}

/* An error that names a kernel comes before its entry. One that names none is the open entry's. */
static void read_error(struct log *log, char *text)
{
    text += strspn(text, " :");
    text[strcspn(text, "\x1b")] = '\0';
    char *name = strcasestr(text, "entry function '");
    if (!log->first_error)
        log->first_error = km_profile_text(log->profile, text);
    if (name) {
        name += strlen("entry function '");
        const char *rest = name + strcspn(name, "'");
        *reason_for(log, read_name(log, name)) =
            km_profile_text(log->profile, rest + strspn(rest, "' "));
    } else if (log->open_count == 1) {
        log->entries[log->open[0]].function.code.refusal = km_profile_text(log->profile, text);
    }
}

/* Device functions have properties too, but no entry. */
static void describe(struct log *log, const char *name)
{
    size_t matches = 0;
    for (size_t i = 0; i < log->open_count; i++) {
        struct entry *entry = &log->entries[log->open[i]];
        if (entry->function.mangled != name || entry->job != log->job || entry->linked)
            continue;
        entry->described = true;
        log->framed = log->open[i];
        matches++;
    }
    log->in_function = !matches;
    newest_unit(log)->has_function_apart |= !newest_unit(log)->has_kernel;
    if (++log->frames_to_come > 1 || matches != 1)
        log->framed = KM_NOT_FOUND;
}

static void read_frame(struct log *log, const char *line)
{
    const int stores = number_before(line, " bytes spill stores", KM_UNKNOWN);
    const int loads = number_before(line, " bytes spill loads", KM_UNKNOWN);
    if (log->framed != KM_NOT_FOUND && stores >= 0 && loads >= 0) {
        struct km_code *code = &log->entries[log->framed].function.code;
        code->stack_bytes = number_before(line, " bytes stack frame", KM_UNKNOWN);
        code->spill_bytes = (int)fmin((double)stores + loads, LARGEST_FIGURE);
    }
    log->framed = KM_NOT_FOUND;
    log->frames_to_come -= log->frames_to_come > 0;
}

/* Closes the entry that a line of figures is about. NULL if there is none, or no telling which. */
static struct entry *take_entry(struct log *log, bool linked)
{
    size_t places[MOST_OPEN];
    size_t count = 0;
    /* A filtered log may have no properties at all. */
    for (int pass = 0; pass < 2 && !count; pass++)
        for (size_t i = 0; i < log->open_count; i++) {
            const struct entry *entry = &log->entries[log->open[i]];
            if (entry->job == log->job && entry->linked == linked && (entry->described || pass))
                places[count++] = i;
        }
    if (!count)
        return NULL;
    for (size_t i = 0; i < count; i++)
        log->entries[log->open[places[i]]].doubtful |= count > 1;
    struct entry *entry = &log->entries[log->open[places[0]]];
    close_entry(log, places[0]);
    return entry->doubtful ? NULL : entry;
}

/* Whether the line stops inside a field, so that an absent one may not be taken as 0. */
static bool is_cut(const char *line)
{
    static const char *const fields[] = {"used ", "barriers", "stack", "bytes smem"};
    const char *last = strrchr(line, ',');
    if (!last)
        return false;
    last += 1 + strspn(last + 1, " ");
    last += km_text_starts(last, "used ") ? strlen("used ") : 0;
    last += strspn(last, "0123456789 ");
    for (size_t i = 0; i < KM_COUNT(fields); i++)
        if (strlen(last) < strlen(fields[i]) && km_text_starts(fields[i], last))
            return true;
    return false;
}

static void read_figures(struct log *log, const char *line, bool linked)
{
    struct entry *entry = take_entry(log, linked);
    const int registers = number_before(line, " registers", KM_UNKNOWN);
    if (!entry || is_cut(line) || registers > KM_MAX_THREAD_REGISTERS)
        return;
    struct km_function *function = &entry->function;
    log->units[entry->unit].is_whole_program |= strstr(line, "cumulative stack") != NULL;
    function->launch.registers = registers;
    function->launch.barriers =
        (int)fmin(number_before(line, " barriers", KM_UNKNOWN), KM_MAX_BLOCK_BARRIERS);
    function->launch.static_shared =
        number_before(line, " bytes smem", strstr(line, "smem") ? KM_UNKNOWN : 0);
    function->code.stack_bytes = number_before(line, linked ? " stack" : " bytes cumulative stack",
                                               function->code.stack_bytes);
}

/* What follows `words` in the line, or NULL. */
static char *after(char *line, const char *words)
{
    char *at = strstr(line, words);
    return at ? at + strlen(words) : NULL;
}

static bool has_figures(char *line, const char *verb)
{
    const char *at = after(line, verb);
    const size_t digits = at ? strspn(at, "0123456789") : 0;
    return digits && km_text_starts(at + digits, " registers");
}

static char *error_in(char *line)
{
    static const char *const starts[] = {"ptxas error ",  "ptxas fatal ", "nvlink error ",
                                         "nvlink fatal ", "; error ",     "; fatal "};
    for (size_t i = 0; i < KM_COUNT(starts); i++)
        if (after(line, starts[i]) && (*starts[i] != ';' || strstr(line, "ptxas ")))
            return after(line, starts[i]);
    return NULL;
}

static void read_command(struct log *log, char *line)
{
    static const char relocating[] = " -dc --device-c -rdc --relocatable-device-code ";
    const bool declines = strstr(line, "-rdc=false") || strstr(line, "-rdc false") ||
                          strstr(line, "-device-code=false") || strstr(line, "-device-code false");
    for (char *word; (word = strsep(&line, " \t="));) {
        char spaced[32];
        snprintf(spaced, sizeof spaced, " %s ", word);
        log->is_relocatable |= !declines && strstr(relocating, spaced);
        log->is_debug |= strcmp(word, "-G") == 0 || strcmp(word, "--device-debug") == 0;
    }
}

/* A file that fails before ptxas leaves no trace of its kernels. */
static bool is_compiler_error(const char *line)
{
    static const char *const signs[] = {
        "): error ",   ": error: ",   ": fatal error",
        "nvcc fatal ", "nvcc error ", " detected in the compilation of "};
    for (size_t i = 0; i < KM_COUNT(signs); i++)
        if (strstr(line, signs[i]))
            return true;
    return false;
}

static void read_other(struct log *log, char *line)
{
    char *error = error_in(line);
    if (error)
        read_error(log, error);
    else if (!log->first_error && is_compiler_error(line))
        log->first_error = km_profile_text(log->profile, line);
    else if (strstr(line, "Compile time = "))
        newest_unit(log)->has_function_apart |= log->in_function;
    else if (strstr(line, " bytes gmem"))
        (void)KM_APPEND(log->units, log->unit_count);
    else if (strstr(line, "nvcc"))
        read_command(log, line);
}

static void read_line(struct log *log, char *line)
{
    char *end;
    const long job = strtol(line, &end, 10);
    char *compiled = after(line, "Compiling entry function '");
    char *described = after(line, "Function properties for ");
    log->job = *end == '>' ? job : 0;
    if (compiled)
        open_entry(log, compiled, false);
    else if (described && *described == '\'')
        open_entry(log, described + 1, true);
    else if (described)
        describe(log, read_name(log, described));
    else if (strstr(line, " bytes stack frame"))
        read_frame(log, line);
    else if (has_figures(line, "Used ") || has_figures(line, "used "))
        read_figures(log, line, !has_figures(line, "Used "));
    else
        read_other(log, line);
}

/* The key of a kernel for an architecture, or with KM_UNKNOWN for any. */
static size_t number_of(struct km_index *index, const char *name, int architecture)
{
    const intptr_t key[] = {(intptr_t)name, architecture};
    return km_index_add(index, key, sizeof key);
}

/*
 * The linker's figures count callees in other files, and so replace the compiler's. It names the
 * architecture only if there are several, and it does not give spills.
 */
static void settle_linked(struct log *log)
{
    struct km_index index = {0};
    struct km_code **compiled = km_alloc(2 * log->count, sizeof *compiled);
    for (size_t i = 0; i < log->count; i++) {
        struct km_function *function = &log->entries[i].function;
        struct km_code *code = &function->code;
        struct km_code **same = &compiled[number_of(&index, function->mangled, code->architecture)];
        if (!log->entries[i].linked) {
            *same = compiled[number_of(&index, function->mangled, KM_UNKNOWN)] = code;
            continue;
        }
        if (*same) {
            (*same)->provisional = true;
            code->architecture = (*same)->architecture;
            code->suffix = (*same)->suffix;
            code->spill_bytes = (*same)->spill_bytes;
        }
        function->launch.static_shared =
            km_shared_from_linker(function->launch.static_shared, code->architecture);
    }
    free(compiled);
    km_index_free(&index);
}

/* A function that was compiled apart may be called from any other file of the build. */
static void settle_relocatable(struct log *log)
{
    for (size_t i = 0; !log->is_debug && i < log->unit_count; i++)
        log->is_relocatable |= log->units[i].has_function_apart && !log->units[i].is_whole_program;
    for (size_t i = 0; log->is_relocatable && i < log->count; i++) {
        struct entry *entry = &log->entries[i];
        entry->function.code.provisional |= !entry->linked &&
                                            !log->units[entry->unit].is_whole_program &&
                                            entry->function.launch.registers >= CALLER_REGISTERS;
    }
}

static bool add_functions(struct log *log, const char *name, struct km_error *error)
{
    size_t unknown = 0;
    for (size_t i = 0; i < log->count; i++) {
        struct km_function *function = &log->entries[i].function;
        if (!function->code
                 .refusal) /* a linker that is not verbose gives no entry after its error */
            function->code.refusal = *reason_for(log, function->mangled);
        unknown += function->launch.registers == KM_UNKNOWN && !function->code.refusal;
        /* A log does not show tensor memory, which code for sm_100a to sm_110f may use. */
        const int major = function->code.architecture / 10;
        if (function->code.suffix && (major == 10 || major == 11))
            function->launch.tmem_columns = KM_UNKNOWN;
        km_profile_add_function(log->profile, function);
    }
    if (!log->count && log->first_error)
        return km_fail(error, "is the log of a build that failed: %.300s", log->first_error);
    if (log->first_error)
        km_profile_add_gap(log->profile, "%s: the build failed, so kernels may be missing: %.300s",
                           name, log->first_error);
    if (unknown)
        km_profile_add_gap(log->profile,
                           "%s: the figures of %zu of %zu kernels are cut off, or mixed with "
                           "another's by a parallel build; give the binary, or build with -j1",
                           name, unknown, log->count);
    return log->count ||
           km_fail(error, "has no line that starts \"Compiling entry function\"; compile the "
                          "kernels with `-Xptxas -v`, and pass on standard error with 2>&1");
}

static bool read_log(struct km_input *input, struct km_profile *profile, struct km_error *error)
{
    if (!km_input_as_text(input, error))
        return false;
    struct km_line_reader lines = {input->stream};
    struct log log = {profile, .framed = KM_NOT_FOUND};
    while (km_next_line(&lines)) {
        read_line(&log, km_text_trim(lines.line));
        if (log.count > MOST_KERNELS || log.refused.count > MOST_KERNELS)
            lines.limit = "there are more than the limit of two million kernels";
    }
    km_line_reader_free(&lines);
    settle_linked(&log);
    settle_relocatable(&log);
    const bool read = lines.limit ? km_fail(error, "line %zu: %s", lines.number, lines.limit)
                                  : add_functions(&log, input->name, error);
    free(log.entries);
    free(log.units);
    free(log.reasons);
    km_index_free(&log.refused);
    return read;
}

/* A stream cannot be searched, and the figures of a long build may start past its head. */
static bool recognises(const struct km_input *input)
{
    static const char *const signs[] = {"Compiling entry function",
                                        "ptxas info",
                                        "ptxas error",
                                        "ptxas fatal",
                                        "nvlink info",
                                        "nvlink error"};
    if (strlen(input->head) < input->head_size && !km_text_is_utf16(input->head, input->head_size))
        return false;
    for (size_t i = 0; i < KM_COUNT(signs); i++)
        if (km_input_mentions(input, signs[i]))
            return true;
    return input->head_size == KM_HEAD_BYTES && !km_input_mentions(input, "NVPROF") &&
           (!input->path || km_text_is_utf16(input->head, input->head_size)) &&
           (km_input_mentions(input, "nvcc ") || km_input_mentions(input, "Building CUDA object"));
}

const struct km_format km_format_compiler_log = {KM_LOG_FORMAT, recognises, read_log};
