/* The columns that are not metrics: their titles, and what their cells say of a launch. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "formats/ncu/export/columns.h"
#include "support/memory.h"
#include "support/text.h"

/* Where a role has several titles, the best comes first. A title may go on after a colon. */
static const struct {
    const char *text;
    enum role role;
} known[] = {
    {"ID", ID},
    {"Process ID", PROCESS_ID},
    {"Process Name", PROCESS_NAME},
    {"Host Name", HOST},
    {"Process", GUI_PROCESS},
    {"Domain", DOMAIN},
    {"Id:Domain:Start/Stop_Range", STARTED_RANGES},
    {"thread Domain:Push/Pop_Range", PUSHED_RANGES},
    {"Range:PL_Type", SUMMARY_RANGES},
    {"Kernel Name", KERNEL},
    {"Original Demangled Name", KERNEL},
    {"Demangled Name", KERNEL},
    {"Function Name", KERNEL},
    {"Mangled Name", MANGLED},
    {"Block Size", BLOCK},
    {"Grid Size", GRID},
    {"Device", DEVICE},
    {"Device Name", GPU_NAME},
    {"Invocations", INVOCATIONS},
    {"CC", CAPABILITY},
    {"Section Name", SECTION},
    {"Body Item Label", ITEM},
    {"Metric Name", METRIC},
    {"Metric Unit", UNIT},
    {"Metric Value", VALUE},
    {"Minimum", MINIMUM},
    {"Maximum", MAXIMUM},
    {"Average", AVERAGE},
    {"Rule Description", REMARK},
};

char *km_header_start(char *line)
{
    char *start = strstr(line, "\"Process ID\",");
    if (start && start - line >= 5 && km_text_starts(start - 5, "\"ID\","))
        start -= 5;
    /* A column of the table's own may come first. */
    const bool follows_cell =
        start && start > line && start[-1] == ',' && (start == line + 1 || start[-2] == '"');
    return start && !follows_cell ? start : line;
}

char km_header_delimiter(const char *line, bool *sideways)
{
    static const char *const names[] = {"Kernel Name", "Function Name", "Demangled Name"};
    static const char delimiters[] = ",;\t|";
    const char *start = line + strspn(line, "\" ");
    const char *after = km_text_starts(start, "ID") ? start + 2 + strspn(start + 2, "\" ") : "";
    *sideways = *after && strchr(delimiters, *after) &&
                isdigit((unsigned char)after[1 + strspn(after + 1, "\" ")]);
    if (*sideways)
        return *after;
    const bool may_be_titles = !isdigit((unsigned char)*start) && strpbrk(line, delimiters);
    for (size_t i = 0; i < KM_COUNT(names) && may_be_titles; i++) {
        const char *name = strcasestr(line, names[i]);
        after = name ? name + strlen(names[i]) + strspn(name + strlen(names[i]), "\" ") : "";
        if (*after && strchr(delimiters, *after) &&
            (strcasestr(line, "Metric Name") || strstr(line, "__")) &&
            (!i || memchr(line, *after, (size_t)(name - line))))
            return *after;
    }
    return 0;
}

static bool is_titled(const char *title, const char *text)
{
    const size_t length = strlen(text);
    return strncasecmp(title, text, length) == 0 &&
           (!title[length] || (title[length] == ':' && strchr(text, ':')));
}

bool km_columns_find(const char *const *titles, size_t count, size_t where[ROLES],
                     struct km_error *error)
{
    for (int role = 0; role < ROLES; role++)
        where[role] = KM_NOT_FOUND;
    for (size_t k = 0; k < KM_COUNT(known); k++)
        for (size_t i = 0; i < count && where[known[k].role] == KM_NOT_FOUND; i++)
            if (is_titled(titles[i], known[k].text))
                where[known[k].role] = i;
    const bool is_long = where[METRIC] != KM_NOT_FOUND;
    const bool summary = where[INVOCATIONS] != KM_NOT_FOUND;
    const bool needed[ROLES] = {[KERNEL] = true,
                                [UNIT] = is_long,
                                [AVERAGE] = summary,
                                [ID] = is_long && !summary,
                                [VALUE] = is_long && !summary};
    for (size_t k = 0; k < KM_COUNT(known); k++)
        if (needed[known[k].role] && where[known[k].role] == KM_NOT_FOUND)
            return km_fail(error,
                           "its table has no \"%s\"; export the report again, and keep every "
                           "column",
                           known[k].text);
    return true;
}

/* Launches */

/* A count from 1 to `most`, or 0. */
static size_t read_count(const char *text, double most)
{
    struct km_printed number;
    const char *rest = km_printed_read(text, &number);
    return rest && !*rest && number.value >= 1 && number.value <= most ? (size_t)number.value : 0;
}

/* Reads "(256, 1, 1)", or the "256" of old summaries. */
static void read_dimensions(const char *text, int dimensions[3])
{
    int read[3] = {(int)read_count(text, INT32_MAX), 1, 1};
    for (int axis = read[0] ? 3 : 0; axis < 3; axis++) {
        char *end;
        const long value = strtol(text + strspn(text, "(,"), &end, 10);
        if (value < 1 || value > INT32_MAX || (axis < 2 ? *end != ',' : *end && *end != ')'))
            return;
        read[axis] = (int)value;
        text = end;
    }
    memcpy(dimensions, read, sizeof read);
}

/* A spreadsheet turns 8.6 into 8,6 and 12.0 into 12. */
static int read_capability(const char *text)
{
    struct km_printed number;
    const char *rest = km_printed_read(text, &number);
    return rest && !*rest && number.value > 0 && number.value < 100 ? (int)round(10 * number.value)
                                                                    : 0;
}

/*
 * A range is some fields, its name, five fields on its payload and colour, and its message. Colons
 * part them, but may be in the name too, which the message repeats unless it is "none".
 */
static void append_range(const char *text, size_t size, int fields_before, FILE *path)
{
    static const char no_message[] = ":none:none";
    const size_t tail = sizeof no_message - 1;
    long inside = -6 - fields_before;
    for (size_t i = 0; i < size; i++)
        inside += text[i] == ':';
    if (size < tail || memcmp(text + size - tail, no_message, tail) != 0)
        inside /= 2;
    fputc('/', path);
    for (size_t i = 0, colons = 0; i < size; i++) {
        const bool in_name = colons >= (size_t)fields_before;
        colons += text[i] == ':';
        if ((long)colons > fields_before + (inside > 0 ? inside : 0))
            break;
        if (in_name)
            fputc(text[i], path);
    }
}

/* Each range is in quotes. */
static void append_ranges(const char *text, int fields_before, FILE *path)
{
    for (const char *end; (text = strchr(text, '"')) && (end = strchr(text + 1, '"'));
         text = end + 1)
        append_range(text + 1, (size_t)(end - text) - 1, fields_before, path);
}

static const char *read_ranges(const char *const cells[ROLES], struct km_profile *profile)
{
    char *text = NULL;
    size_t size;
    FILE *path = km_checked(open_memstream(&text, &size));
    append_ranges(cells[STARTED_RANGES], 2, path);
    append_ranges(cells[PUSHED_RANGES], 1, path);
    append_ranges(cells[SUMMARY_RANGES], 0, path);
    fclose(path);
    const char *ranges = size ? km_profile_text(profile, text + 1) : NULL;
    free(text);
    return ranges;
}

/* "app [1234]", as for a report. The GUI writes "[1234] /path/app". */
static const char *read_process(const char *const cells[ROLES], struct km_profile *profile)
{
    const char *name = cells[PROCESS_NAME];
    const char *id = cells[PROCESS_ID];
    const char *device = cells[DEVICE];
    if (*cells[GUI_PROCESS] == '[') {
        id = cells[GUI_PROCESS] + 1;
        name = id + strcspn(id, " ");
    }
    for (const char *at = name; *at; at++)
        name = *at == '/' || *at == '\\' || (at == name && *at == ' ') ? at + 1 : name;
    const bool numbered = strtol(device, NULL, 10) != 0;
    char *text = km_format("%s%s[%.*s]%s%s", name, *name ? " " : "", (int)strcspn(id, "]."), id,
                           numbered ? " GPU " : "", numbered ? device : "");
    const char *process = *id ? km_profile_text(profile, text) : NULL;
    free(text);
    return process;
}

/* When ncu drops namespaces it leaves "unnamed>::" of "<unnamed>::", which unbalances a name. */
static const char *read_name(const char *cell, struct km_profile *profile)
{
    static const char remnant[] = "unnamed>::";
    char *name = km_alloc(strlen(cell) + 1, 1);
    char *end = name;
    for (const char *found; (found = strstr(cell, remnant)); cell = found + strlen(remnant)) {
        end = mempcpy(end, cell, (size_t)(found - cell));
        const bool whole =
            end > name && end[-1] == '<' && (end == name + 1 || strchr(" :<(", end[-2]));
        end = whole ? stpcpy(end, remnant) : end;
    }
    stpcpy(end, cell);
    const char *kept = km_profile_text(profile, *name ? name : NULL);
    free(name);
    return kept;
}

struct km_held *km_columns_describe(const char *const cells[ROLES], struct km_launches *launches,
                                    struct km_error *error)
{
    struct km_profile *profile = launches->profile;
    struct km_held *held = km_launches_start(launches);
    struct km_record *record = &held->record;
    record->name = read_name(cells[KERNEL], profile);
    if (km_text_starts(cells[MANGLED], "_Z"))
        record->mangled = km_profile_text(profile, cells[MANGLED]);
    record->process = read_process(cells, profile);
    record->range = read_ranges(cells, profile);
    read_dimensions(cells[GRID], record->launch.grid);
    read_dimensions(cells[BLOCK], record->launch.block);
    held->gpu.compute_capability = read_capability(cells[CAPABILITY]);
    if (*cells[CAPABILITY] && !held->gpu.compute_capability && !launches->odd_capability)
        launches->odd_capability = km_profile_text(profile, cells[CAPABILITY]);
    km_text_copy(held->gpu.name, sizeof held->gpu.name, cells[GPU_NAME]);
    record->summary.launches = read_count(cells[INVOCATIONS], 1e12);
    if (!*cells[INVOCATIONS] || record->summary.launches)
        return held;
    km_fail(error, "Invocations is \"%.40s\"; expected a whole number", cells[INVOCATIONS]);
    return NULL;
}
