#include "collector/run/ncu.h"

#include <ctype.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "collector/run/cures.h"
#include "collector/run/metrics.h"
#include "support/process.h"
#include "support/text.h"

enum { VOLTA = 70, TURING = 75 };

static const char usual_places[] = "{/opt/nvidia/nsight-compute/*,/usr/local/cuda*/bin}/ncu";

/* The filter by launch shape came with 2022.4. */
static bool is_recent(const char *ncu, struct km_error *error)
{
    struct km_process said;
    if (!km_process_run((const char *[]){ncu, "--version", NULL}, "", 0, &said, error))
        return false;
    const char *version = strstr(said.output.bytes, "Version 20");
    const bool old = version && strverscmp(version, "Version 2022.4") < 0;
    km_process_free(&said);
    return !old ||
           km_lack(error,
                   "%s is older than Nsight Compute 2022.4; install a newer one and " KM_CURE_NCU,
                   ncu);
}

static bool knows_gpu(const char *ncu, int capability, struct km_error *error)
{
    struct km_process chips;
    if (capability == 0 || capability >= TURING)
        return true;
    if (!km_process_run((const char *[]){ncu, "--list-chips", NULL}, "", 0, &chips, error))
        return false;
    const bool listed = strstr(chips.output.bytes, "gv100");
    km_process_free(&chips);
    return listed ||
           km_lack(
               error,
               "%s is too new for Volta; install Nsight Compute 2025.2 or older and " KM_CURE_NCU,
               ncu);
}

static char *checked(char *path, int capability, bool proven, struct km_error *error)
{
    if (path && knows_gpu(path, capability, error) && (proven || is_recent(path, error)))
        return path;
    free(path);
    return NULL;
}

char *km_ncu_find(const char *chosen, int capability, bool proven, struct km_error *error)
{
    struct km_error ignored;
    if (capability > 0 && capability < VOLTA) {
        km_lack(error, "Nsight Compute needs a GPU from Volta on");
        return NULL;
    }
    if (chosen)
        return checked(km_command_find(chosen, error), capability, proven, error);
    km_lack(error, "ncu is not on PATH; install Nsight Compute, or " KM_CURE_NCU);
    char *path = checked(km_command_find("ncu", &ignored), capability, proven, error);
    glob_t others = {0};
    if (!path && glob(usual_places, GLOB_BRACE, NULL, &others) == 0)
        for (size_t i = others.gl_pathc; i-- > 0 && !path;)
            path =
                checked(km_command_find(others.gl_pathv[i], &ignored), capability, proven, error);
    globfree(&others);
    return path;
}

/*
 * ncu writes "f<(int)256, (bool)1>" where kmodel writes "f<256, true>". Writes an expression for
 * both if `at` is such an argument, and returns its length.
 */
static size_t put_argument(FILE *stream, const char *at)
{
    const bool truth = km_text_starts(at, "true");
    const size_t sign = *at == '-';
    const size_t digits = sign + strspn(at + sign, "0123456789");
    const size_t length = truth                         ? 4
                          : km_text_starts(at, "false") ? 5
                          : digits > sign               ? digits + strspn(at + digits, "ul")
                                                        : 0;
    if (length && digits > sign)
        fprintf(stream, "(\\([a-z ]+\\))?%.*s[ul]*", (int)digits, at);
    else if (length)
        fprintf(stream, "(%.*s|\\(bool\\)%d)", (int)length, at, truth);
    return length;
}

/* A colon would end the field of --kernel-id that holds the expression. */
static bool put_pattern(FILE *stream, const char *pattern, struct km_error *error)
{
    const bool is_regex = km_text_starts(pattern, "regex:");
    if (is_regex && strstr(pattern, "[:"))
        return km_fail(error,
                       "%s: ncu cannot take a class such as [:digit:]; write a range such as "
                       "[0-9]",
                       pattern);
    for (const char *at = pattern + (is_regex ? strlen("regex:") : 0); *at; at++) {
        const size_t argument =
            !is_regex && at > pattern && strchr("< ", at[-1]) ? put_argument(stream, at) : 0;
        if (argument)
            at += argument - 1;
        else if (*at == ':' || (!is_regex && ispunct((unsigned char)*at) && *at != '_'))
            fprintf(stream, "\\x%02x", (unsigned)*at);
        else
            fputc(*at, stream);
    }
    return true;
}

/* ncu counts the invocations of each name and launch shape apart. */
static bool put_kernel_id(FILE *stream, const struct km_plan *plan, struct km_error *error)
{
    bool ok = true;
    fputs("::regex:^(?!.*(", stream);
    for (const char *const *part = km_waiting_kernels; *part; part++)
        fprintf(stream, "%s%s", part == km_waiting_kernels ? "" : "|", *part);
    for (size_t i = 0; i < plan->excluded_count && ok; i++) {
        fputc('|', stream);
        ok = put_pattern(stream, plan->excluded[i], error);
    }
    fputs(")).*", stream);
    for (size_t i = 0; i < plan->kernel_count && ok; i++) {
        fputc(i == 0 ? '(' : '|', stream);
        ok = put_pattern(stream, plan->kernels[i], error);
    }
    fputs(plan->kernel_count ? ").*:" : ":", stream);
    for (int i = 1; i <= plan->samples; i++)
        fprintf(stream, "%s%d", i == 1 ? "" : "|", plan->skip + i);
    return ok;
}

static void put_metrics(FILE *stream, const struct km_plan *plan, int capability)
{
    struct km_plan launch = {0};
    km_plan_add_launch_metrics(&launch);
    const struct km_plan *const plans[] = {plan, &launch};
    const char *separator = "";
    for (size_t p = 0; p < KM_COUNT(plans); p++) {
        size_t count;
        /* An unknown GPU may have no clusters. */
        const char **names =
            km_plan_metrics_for(plans[p], p && !capability ? TURING : capability, &count);
        for (size_t i = 0; i < count; i++, separator = ",")
            fprintf(stream, "%s%s", separator, names[i]);
        free(names);
    }
    km_plan_free(&launch);
}

/* ncu reads a percent sign in the name of a report as a macro. */
static void put_report(FILE *stream, const char *report)
{
    for (; *report; report++)
        fprintf(stream, "%s%c", *report == '%' ? "%" : "", *report);
}

static bool names_are_mangled(const struct km_plan *plan)
{
    bool mangled = true;
    for (size_t i = 0; i < plan->kernel_count; i++)
        mangled &= km_text_starts(plan->kernels[i], "_Z");
    for (size_t i = 0; i < plan->excluded_count; i++)
        mangled &= km_text_starts(plan->excluded[i], "_Z");
    return mangled;
}

bool km_ncu_command(const char *ncu, const struct km_plan *plan, int capability, const char *report,
                    struct km_command *command, struct km_error *error)
{
    char *values; /* three, each ending with a NUL */
    size_t size;
    FILE *stream = open_memstream(&values, &size);
    const bool ok = put_kernel_id(stream, plan, error);
    fputc('\0', stream);
    const long metrics = ftell(stream);
    put_metrics(stream, plan, capability);
    fputc('\0', stream);
    const long export = ftell(stream);
    put_report(stream, report);
    fclose(stream);
    /* clang-format off */
    km_command_add_all(command, (const char *[]){
        ncu, "--log-file", "stderr", "--target-processes", "all", "--nvtx",
        "--clock-control", "none",
        "--cache-control", plan->cold ? "all" : "none",
        "--filter-mode", "per-launch-config",
        "--kernel-name-base", names_are_mangled(plan) ? "mangled" : "demangled",
        "--kernel-id", values, "--metrics", values + metrics, "--export", values + export, NULL});
    /* clang-format on */
    km_command_add(command,
                   plan->start_stop ? "--profile-from-start=off" : "--disable-profiler-start-stop");
    free(values);
    return ok;
}
