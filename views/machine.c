#include "views/machine.h"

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

struct table *machine_table(struct document *document)
{
    static const struct column columns[] = {
        {"Check", "check", KM_UNIT_TEXT}, {"State", "state", KM_UNIT_TEXT},
        {NULL, "found", KM_UNIT_TEXT},    {NULL, "lost", KM_UNIT_TEXT},
        {NULL, "who", KM_UNIT_TEXT},      {"Details", NULL, KM_UNIT_TEXT, COLUMN_PROSE}};
    return document_table(document, "checks", columns, KM_COUNT(columns));
}

void machine_add(struct document *document, struct table *table, enum machine_part part,
                 bool present, const char *found)
{
    const char *text = document_text(document, "%s", found);
    const char *lost = present ? NULL : parts[part].lost;
    const char *who = present ? NULL : parts[part].who;
    table_add(
        table,
        (struct cell[]){
            text_cell(parts[part].name),
            marked(text_cell(present ? "ok" : "missing"), present ? MARK_GOOD : MARK_BAD),
            text_cell(text), text_cell(lost), text_cell(who),
            text_cell(present ? text
                              : document_text(document, "%s. You lose %s. Who can mend it: %s.",
                                              text, lost, who))});
}

struct table *ways_table(struct document *document)
{
    static const struct column columns[] = {{"Way", "way", KM_UNIT_TEXT},
                                            {"Self-check", "state", KM_UNIT_TEXT},
                                            {"Details", "details", KM_UNIT_TEXT, COLUMN_PROSE}};
    return document_table(document, "ways", columns, KM_COUNT(columns));
}

void ways_add(struct document *document, struct table *table, const char *way, const char *state,
              bool passed, const char *details)
{
    table_add(table, (struct cell[]){text_cell(way),
                                     marked(text_cell(state), passed ? MARK_GOOD : MARK_BAD),
                                     text_cell(document_text(document, "%s", details))});
}
