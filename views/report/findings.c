#include "views/report/findings.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analysis/findings/findings.h"
#include "model/profile/names.h"
#include "support/memory.h"
#include "views/describe.h"

/* What fits the first screen, unless the audience asks for a number of rows. */
enum { FIRST_FINDINGS = 3 };

/* The command that profiles a kernel */

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

/*
 * Each profiler spells template arguments in its own way: 256u, (unsigned int)256. So the pattern
 * has only the words and numbers, in their order. Nothing in it means anything inside '...'.
 */
static void put_pattern(FILE *stream, const char *name)
{
    const struct km_substring base = km_base_name(name);
    int depth = 0;
    for (const char *at = base.text; *at && (depth || at <= base.text + base.length); at++) {
        const size_t length = word_length(at);
        depth += (*at == '<') - (*at == '>');
        if (!length)
            continue;
        const int kept = (int)(isdigit((unsigned char)*at) ? strspn(at, "0123456789") : length);
        fputs(at == base.text ? "\\b" : ".*\\b", stream);
        if (length == 4 && strncmp(at, "true", length) == 0)
            fputs("(true|1)\\b", stream);
        else if (length == 5 && strncmp(at, "false", length) == 0)
            fputs("(false|0)\\b", stream);
        else
            fprintf(stream, "%.*s%s\\b", kept, at, isdigit((unsigned char)*at) ? "[ul]*" : "");
        at += length - 1;
    }
}

static bool has_other_shapes(const struct km_profile *profile, const struct km_kernel *facts)
{
    for (size_t i = 0; i < profile->kernel_count; i++)
        if (profile->kernels[i].name == facts->name &&
            memcmp(&profile->kernels[i].launch, &facts->launch, sizeof facts->launch) != 0)
            return true;
    return false;
}

static const char *profiling_command(struct document *document, const struct km_profile *profile,
                                     const struct km_finding *finding)
{
    const struct km_kernel *facts = finding->kernel->facts;
    char *text = NULL;
    size_t size;
    FILE *stream = km_checked(open_memstream(&text, &size));
    fprintf(stream, "ncu --set full%s", finding->needs_source ? " --import-source on" : "");
    if (facts->mangled && !facts->mangled[word_length(facts->mangled)]) {
        fprintf(stream, " --kernel-name-base mangled -k %s", facts->mangled);
    } else {
        fputs(" --kernel-name-base demangled -k 'regex:", stream);
        put_pattern(stream, facts->name);
        fputs("'", stream);
    }
    /* Counting launches would depend on every one having been recorded. */
    fprintf(stream, "%s -c 1 -o out PROGRAM",
            has_other_shapes(profile, facts) ? " --filter-mode per-launch-config" : "");
    fclose(stream);
    const char *command = document_text(document, "%s", text);
    free(text);
    return command;
}

static bool needs_profile(const struct km_finding *finding)
{
    return finding->kernel &&
           (finding->needs_counters || (finding->needs_source && !finding->place));
}

const char *next_step(struct document *document, const struct km_profile *profile,
                      const struct km_finding *finding)
{
    /* Programs get the command even where the line is known. */
    const bool wanted = needs_profile(finding) ||
                        (!document->audience.people && finding->needs_source && finding->kernel);
    return wanted ? profiling_command(document, profile, finding) : NULL;
}

/* For people */

const char *describe_next_step(const struct km_finding *finding)
{
    return finding->needs_source ? "To find the line, build with -lineinfo and run:"
                                 : "With Nsight Compute, run this and give kmodel out.ncu-rep:";
}

const char *describe_saving(struct document *document, const struct km_finding *finding,
                            double run_seconds)
{
    const struct km_figure saving = finding->saving;
    const struct km_figure shown = km_first_known(finding->gain, saving);
    const char *bound = shown.side == KM_AT_MOST ? "up to" : "about";
    const double share = km_positive(saving.value / run_seconds);
    const char *time =
        km_known(saving.value) ? document_text(document, "%s", KM_SECONDS(saving.value)) : NULL;
    if (km_known(share) && !(fabs(share - finding->gain.value) < 0.005))
        time = document_text(document, "%s, %s of the run", time, KM_PERCENT(share));
    if (!km_known(finding->gain.value))
        return time ? document_text(document, "Could save %s %s.", bound, time) : "";
    return document_text(document, "Could save %s %.0f%% of its time%s%s%s.", bound,
                         100 * finding->gain.value, time ? " (" : "", time ? time : "",
                         time ? ")" : "");
}

static void say_finding(struct document *document, const struct km_analysis *analysis,
                        const struct km_findings *findings, size_t index)
{
    const struct km_finding *finding = &findings->items[index];
    const char *subject =
        finding->kernel ? describe_kernel(document, analysis, finding->kernel) : finding->subject;
    const char *title = finding->place
                            ? document_text(document, "%s, at %s", finding->title, finding->place)
                            : finding->title;
    const char *saving = describe_saving(document, finding, findings->run_seconds);
    document_say(document, BLOCK_LINE, "%zu. %s", index + 1,
                 document_join(document, subject, ": ", title));
    document_say(document, BLOCK_DETAIL, "%c%s.%s%s", toupper((unsigned char)*finding->evidence),
                 finding->evidence + 1, *saving ? " " : "", saving);
    const char *hint = document_hint(document, finding->code);
    document_say(document, BLOCK_DETAIL, "%s%s%s", finding->advice, *hint ? " " : "", hint);

    const char *command = next_step(document, analysis->profile, finding);
    for (const struct km_finding *earlier = findings->items; command && earlier < finding;
         earlier++)
        if (needs_profile(earlier) && earlier->kernel->facts->name == finding->kernel->facts->name)
            command = NULL;
    if (!command)
        return;
    document_say(document, BLOCK_DETAIL, "%s", describe_next_step(finding));
    document_command(document, command);
}

static void say_findings(struct document *document, const struct km_analysis *analysis,
                         const struct km_findings *findings)
{
    const size_t most = document->audience.top ? document->audience.top : FIRST_FINDINGS;
    if (findings->count)
        document_say(document, BLOCK_HEADING, "Findings");
    for (size_t i = 0; i < findings->count && i < most; i++)
        say_finding(document, analysis, findings, i);
    if (findings->count > most)
        document_say(document, BLOCK_LINE, "%zu smaller finding%s left out%s",
                     findings->count - most, findings->count - most == 1 ? " is" : "s are",
                     document_hint(document, "more_findings"));
}

/* For programs */

static void list_findings(struct document *document, const struct km_analysis *analysis,
                          const struct km_findings *findings)
{
    static const struct column columns[] = {
        KERNEL_COLUMNS,         {NULL, "finding"},
        {NULL, "code"},         {NULL, "title"},
        {NULL, "subject"},      {NULL, "place"},
        {NULL, "evidence"},     {NULL, "figures", .flags = COLUMN_MEMBERS | COLUMN_NOT_CSV},
        {NULL, "gain"},         {NULL, "saving_seconds"},
        {NULL, "share_of_run"}, {NULL, "advice"},
        {NULL, "next_step"}};
    struct table *table = document_table(document, "findings", columns, KM_COUNT(columns));
    for (size_t i = 0; i < findings->count; i++) {
        const struct km_finding *finding = &findings->items[i];
        const char *texts[] = {finding->code,  finding->title,    finding->subject,
                               finding->place, finding->evidence, finding->advice};
        for (size_t j = 0; j < KM_COUNT(texts); j++)
            texts[j] = texts[j] ? document_text(document, "%s", texts[j]) : NULL;
        struct cell row[] = {
            [KERNEL_COLUMN_COUNT] = text_cell(texts[0]),
            text_cell(texts[0]),
            text_cell(texts[1]),
            text_cell(texts[2]),
            text_cell(texts[3]),
            text_cell(texts[4]),
            members_cell(document, finding->figures, KM_MOST_EVIDENCE),
            figure_cell(finding->gain),
            figure_cell(finding->saving),
            figure_cell(km_over(finding->saving, km_constant(findings->run_seconds))),
            text_cell(texts[5]),
            text_cell(next_step(document, analysis->profile, finding))};
        for (size_t j = 0; j < KERNEL_COLUMN_COUNT; j++)
            row[j] = text_cell(NULL);
        if (finding->kernel)
            add_kernel_row(table, analysis, finding->kernel, row + KERNEL_COLUMN_COUNT);
        else
            table_add(table, row);
    }
}

size_t add_findings(struct document *document, const struct km_view *view)
{
    struct km_findings findings = km_findings_of(view);
    (document->audience.people ? say_findings : list_findings)(document, view->analysis, &findings);
    const size_t count = findings.count;
    km_findings_free(&findings);
    return count;
}
