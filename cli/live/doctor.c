/* What can be measured on this machine, what each gap costs, and who can close it. */
#include <stdlib.h>
#include <string.h>

#include "cli/live/options.h"
#include "cli/message.h"
#include "collector/run/ncu.h"
#include "support/process.h"

enum check { HELPERS, DRIVER, GPUS, CUPTI, COUNTERS, NCU, GNUPLOT, CHECKS };

static const struct {
    const char *name, *lost, *who;
} checks[CHECKS] = {
    [HELPERS] = {"build", "measuring with CUPTI, and devices query and calibrate", "you"},
    [DRIVER] = {"driver", "all measuring; files can still be read and modelled",
                "an administrator"},
    [GPUS] = {"GPU", "all measuring; files can still be read and modelled",
              "you or an administrator"},
    [CUPTI] = {"CUPTI", "the time of every launch and transfer, unless the program brings its own",
               "you"},
    [COUNTERS] = {"counters",
                  "FLOPs, bytes and achieved occupancy from CUPTI; --expect still places "
                  "a timed kernel on the roofline",
                  "an administrator"},
    [NCU] = {"ncu", "only the second back end, for Volta, old toolkits and cold caches", "you"},
    [GNUPLOT] = {"gnuplot", "charts; the numbers and the .occ file still come", "you"},
};

static const struct column columns[] = {
    {"Check", "check", KM_UNIT_TEXT}, {"State", "state", KM_UNIT_TEXT},
    {NULL, "found", KM_UNIT_TEXT},    {NULL, "lost", KM_UNIT_TEXT},
    {NULL, "who", KM_UNIT_TEXT},      {"Details", NULL, KM_UNIT_TEXT, COLUMN_PROSE}};

struct report {
    struct document *document;
    struct table *table;
};

static void add_good(const struct report *report, enum check check, const char *found)
{
    const struct cell text = text_cell(document_text(report->document, "%s", found));
    table_add(report->table,
              (struct cell[]){text_cell(checks[check].name), marked(text_cell("ok"), MARK_GOOD),
                              text, text_cell(NULL), text_cell(NULL), text});
}

/* `found` says what is wrong and how to mend it. `who` may be NULL for the usual one. */
static void add_gap(const struct report *report, enum check check, const char *found,
                    const char *who)
{
    struct document *document = report->document;
    const char *mender = who ? who : checks[check].who;
    table_add(
        report->table,
        (struct cell[]){text_cell(checks[check].name), marked(text_cell("missing"), MARK_BAD),
                        text_cell(document_text(document, "%s", found)),
                        text_cell(checks[check].lost), text_cell(mender),
                        text_cell(document_text(document, "%s. Lost: %s. Who can mend it: %s.",
                                                found, checks[check].lost, mender))});
}

static void check_gpus(const struct report *report, const struct km_machine *machine)
{
    struct document *document = report->document;
    const int driver = machine->driver_version;
    if (!machine->asked)
        add_gap(report, HELPERS, KM_NO_HELPERS, NULL);
    if (driver > 0)
        add_good(report, DRIVER,
                 document_text(document, "supports CUDA %d.%d", driver / 1000, driver % 1000 / 10));
    if (machine->failure)
        add_gap(report, driver > 0 ? GPUS : DRIVER, machine->failure, NULL);
    for (size_t i = 0; i < machine->gpu_count; i++)
        add_good(report, GPUS,
                 document_text(document, "%zu: %s (sm_%d)", i, machine->gpus[i].name,
                               machine->gpus[i].compute_capability));
}

static void check_cupti(const struct report *report, const struct km_machine *machine)
{
    struct document *document = report->document;
    if (machine->cupti)
        add_good(report, CUPTI,
                 document_text(document, "%s at %s", machine->cupti_release, machine->cupti));
    else if (machine->asked && machine->no_cupti)
        add_gap(report, CUPTI, machine->no_cupti, NULL);
    if (machine->chip)
        add_good(report, COUNTERS,
                 document_text(document, "allowed; a counted launch takes %d passes on this %s",
                               machine->passes, machine->chip));
    else if (machine->forbidden)
        add_gap(report, COUNTERS, machine->forbidden, NULL);
    else if (machine->cupti && machine->outdated)
        add_gap(report, COUNTERS, machine->outdated, "you, with ncu or a newer CUPTI");
}

/* Reports the line of `program --version` that has `word`. */
static void check_program(const struct report *report, enum check check, const char *program,
                          const char *word, const char *cure)
{
    struct km_error error;
    struct km_process process = {0};
    const bool ran =
        km_process_run((const char *[]){program, "--version", NULL}, "", 0, &process, &error);
    const char *version = ran && process.status == 0 ? strstr(process.output.bytes, word) : NULL;
    if (version)
        add_good(report, check,
                 document_text(report->document, "%.*s, run as %s", (int)strcspn(version, "\n"),
                               version, program));
    else
        add_gap(report, check,
                document_text(report->document, "%s %s; %s", program,
                              ran ? "does not work" : "is not installed", cure),
                NULL);
    km_process_free(&process);
}

static void check_programs(const struct report *report, const struct measure_options *options,
                           const struct km_machine *machine)
{
    struct km_error error;
    char *ncu = km_ncu_find(options->ncu, km_machine_capability(machine), &error);
    if (ncu)
        check_program(report, NCU, ncu, "Version", "install Nsight Compute again");
    else
        add_gap(report, NCU, error.message, NULL);
    free(ncu);
    check_program(report, GNUPLOT, "gnuplot", "gnuplot",
                  "install gnuplot-nox with apt, or gnuplot from conda-forge");
}

static int conclude(const struct measure_options *options, const struct km_machine *machine,
                    struct document *document)
{
    struct km_error error;
    struct km_choice choice = {0};
    const struct km_wish wish = wish_from_options(options);
    const bool ok = km_choose(&wish, machine, &choice, &error);
    if (ok)
        document_say(document, BLOCK_LINE, "--measure would be %.*s",
                     (int)strcspn(choice.line, ":"), choice.line);
    else
        document_say(document, BLOCK_LINE, "--measure cannot work here: %s", error.message);
    free(choice.ncu);
    return ok ? STATUS_DONE : STATUS_UNAVAILABLE;
}

int diagnose_machine(const struct measure_options *options, struct document *document)
{
    struct km_error error;
    struct km_plan plan;
    if (!plan_from_options(options, &(struct measure_request){0}, &plan, &error)) {
        km_plan_free(&plan);
        return tell_error(&error);
    }
    struct km_machine machine = {0};
    plan.counting = KM_COUNT_EVERYWHERE;
    km_machine_probe(&plan, NULL, &machine);
    const struct report report = {document,
                                  document_table(document, "checks", columns, KM_COUNT(columns))};
    check_gpus(&report, &machine);
    check_cupti(&report, &machine);
    check_programs(&report, options, &machine);
    const int status = conclude(options, &machine, document);
    km_machine_free(&machine);
    km_plan_free(&plan);
    return status;
}
