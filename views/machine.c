#include "views/machine.h"

#include <stdlib.h>
#include <string.h>

#include "collector/run/ncu.h"
#include "support/process.h"

enum machine_part {
    PART_BUILD,
    PART_DRIVER,
    PART_GPU,
    PART_CUPTI,
    PART_COUNTERS,
    PART_NCU,
    PART_GNUPLOT,
    PARTS
};

static const struct {
    const char *name, *lost, *who;
} parts[PARTS] = {
    [PART_BUILD] = {"build", "measuring with CUPTI, and describing or calibrating the GPUs", "you"},
    [PART_DRIVER] = {"driver", "all measuring, but can still open files", "an administrator"},
    [PART_GPU] = {"GPU", "all measuring, but can still open files", "you or an administrator"},
    [PART_CUPTI] = {"CUPTI",
                    "the time of every launch and transfer, unless the program brings its own",
                    "you"},
    [PART_COUNTERS] =
        {"counters",
         "FLOPs, bytes and achieved occupancy from CUPTI; declared counts still place "
         "a timed kernel on the roofline",
         "you or an administrator"},
    [PART_NCU] = {"ncu", "only the counts on Volta, with old toolkits, and by source line", "you"},
    [PART_GNUPLOT] = {"gnuplot", "charts, but not the tables or the .occ file", "you"},
};

struct visit {
    struct document *document;
    struct table *table;
    struct km_ladder *ladder;
    explainer *explained;
};

static struct table *machine_table(struct document *document)
{
    static const struct column columns[] = {
        {"Check", "check", KM_UNIT_TEXT}, {"State", "state", KM_UNIT_TEXT},
        {NULL, "found", KM_UNIT_TEXT},    {NULL, "lost", KM_UNIT_TEXT},
        {NULL, "who", KM_UNIT_TEXT},      {"Details", NULL, KM_UNIT_TEXT, COLUMN_PROSE}};
    return document_table(document, "checks", columns, KM_COUNT(columns));
}

static struct table *ways_table(struct document *document)
{
    static const struct column columns[] = {{"Way", "way", KM_UNIT_TEXT},
                                            {"Self-check", "state", KM_UNIT_TEXT},
                                            {"Details", "details", KM_UNIT_TEXT, COLUMN_PROSE}};
    return document_table(document, "ways", columns, KM_COUNT(columns));
}

/* For a part that is missing, `found` says what is wrong and how to mend it. */
static void add(struct visit *visit, enum machine_part part, bool present, const char *found)
{
    struct document *document = visit->document;
    const char *text = document_text(document, "%s", visit->explained(&document->arena, found));
    const char *lost = present ? NULL : parts[part].lost;
    const char *who = present ? NULL : parts[part].who;
    table_add(
        visit->table,
        (struct cell[]){
            text_cell(parts[part].name),
            marked(text_cell(present ? "ok" : "missing"), present ? MARK_GOOD : MARK_BAD),
            text_cell(text), text_cell(lost), text_cell(who),
            text_cell(present ? text
                              : document_text(document, "%s. You lose %s. Who can mend it: %s.",
                                              text, lost, who))});
}

static void check_machine(struct visit *visit)
{
    const struct km_machine *machine = &visit->ladder->machine;
    struct document *document = visit->document;
    const int driver = machine->driver_version;
    if (!machine->asked)
        add(visit, PART_BUILD, false, KM_NO_HELPERS);
    if (driver > 0)
        add(visit, PART_DRIVER, true,
            document_text(document, "supports CUDA %d.%d", driver / 1000, driver % 1000 / 10));
    if (machine->failure)
        add(visit, driver > 0 ? PART_GPU : PART_DRIVER, false, machine->failure);
    for (size_t i = 0; i < machine->gpu_count; i++)
        add(visit, PART_GPU, true,
            document_text(document, "%zu: %s (sm_%d)", i, machine->gpus[i].name,
                          machine->gpus[i].compute_capability));
    if (machine->cupti)
        add(visit, PART_CUPTI, true,
            document_text(document, "%s at %s",
                          *machine->cupti_release ? machine->cupti_release : "untried,",
                          machine->cupti));
    else if (machine->asked && machine->no_cupti)
        add(visit, PART_CUPTI, false, machine->no_cupti);
    const struct km_way *way = visit->ladder->way;
    const char *against = km_ladder_against_cupti(visit->ladder);
    if (way && way->backend == KM_BACKEND_CUPTI)
        add(visit, PART_COUNTERS, true, "allowed");
    else if (against && machine->cupti)
        add(visit, PART_COUNTERS, false, against);
}

/* Reports the line of `program --version` that has `word`. */
static void check_program(struct visit *visit, enum machine_part part, const char *program,
                          const char *word, const char *cure)
{
    struct km_error error;
    struct km_process process = {0};
    const bool ran =
        km_process_run((const char *[]){program, "--version", NULL}, "", 0, &process, &error);
    const char *version = ran && process.status == 0 ? strstr(process.output.bytes, word) : NULL;
    add(visit, part, version,
        version ? document_text(visit->document, "%.*s, run as %s", (int)strcspn(version, "\n"),
                                version, program)
                : document_text(visit->document, "%s %s; %s", program,
                                ran ? "does not work" : "is not installed", cure));
    km_process_free(&process);
}

static void check_programs(struct visit *visit)
{
    struct km_error error;
    char *ncu = km_ncu_find(visit->ladder->wish.ncu, km_machine_capability(&visit->ladder->machine),
                            false, &error);
    if (ncu)
        check_program(visit, PART_NCU, ncu, "Version", "install Nsight Compute again");
    else
        add(visit, PART_NCU, false, error.message);
    free(ncu);
    check_program(visit, PART_GNUPLOT, "gnuplot", "gnuplot",
                  "install gnuplot-nox with apt, or gnuplot from conda-forge");
}

static void list_ways(struct visit *visit)
{
    struct table *table = NULL;
    for (size_t i = 0; i < KM_WAYS; i++) {
        const struct km_step_taken step = km_ladder_step(visit->ladder, &km_ways[i]);
        if (!step.state)
            continue;
        table = table ? table : ways_table(visit->document);
        const char *details = visit->explained(&visit->document->arena, step.details);
        table_add(table,
                  (struct cell[]){text_cell(km_ways[i].name),
                                  marked(text_cell(step.state), step.passed ? MARK_GOOD : MARK_BAD),
                                  text_cell(document_text(visit->document, "%s", details))});
    }
}

void describe_machine(struct document *document, struct km_ladder *ladder, explainer *explained)
{
    struct visit visit = {document, machine_table(document), ladder, explained};
    check_machine(&visit);
    check_programs(&visit);
    list_ways(&visit);
}
