/*
 * iniparser reads the values. It keeps no line numbers, lets a repeated key win in silence, and
 * cuts or joins some lines, so the lines are vetted first.
 */
#include "support/ini.h"

#include <errno.h>
#include <fcntl.h>
#include <iniparser.h>
#include <limits.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/text.h"

struct scan {
    struct km_ini *ini;
    const char *section;
    int line;
    bool plain; /* iniparser would read the file rightly as it is */
};

static bool vet_value(const char *value, struct km_error *error)
{
    const bool quoted = *value == '"' || *value == '\'';
    const char *end = quoted ? strchr(value + 1, *value) : value + strcspn(value, ";#");
    if (!end)
        return km_fail(error, "a quote is not closed");
    if (quoted && !strchr(";#", end[1 + strspn(end + 1, " \t")]))
        return km_fail(error, "text follows the closing quote; put the whole value in one pair");
    if (!quoted && *end && end > value && !strchr(" \t", end[-1]) && !strchr(" \t", end[1]))
        return km_fail(
            error,
            "\"%c\" would start a comment; put the value in quotes, or a space before the comment",
            *end);
    return true;
}

static const char *lower_word(char *text)
{
    for (char *at = text; *at; at++)
        *at = (char)(*at >= 'A' && *at <= 'Z' ? *at - 'A' + 'a' : *at);
    return km_text_trim(text);
}

static bool scan_section(struct scan *scan, char *line, struct km_error *error)
{
    scan->plain &= !strpbrk(line, ";#");
    line[strcspn(line, ";#")] = '\0';
    if (!km_text_ends(km_text_trim(line), "]") || !line[strspn(line, "[] \t")] || line[1] == ']')
        return km_fail(error, "\"%s\" is not a section; write a name in square brackets", line);
    *strchr(line, ']') = '\0';
    scan->section = lower_word(line + 1);
    return true;
}

static bool scan_setting(struct scan *scan, char *line, struct km_error *error)
{
    struct km_ini *ini = scan->ini;
    char *equals = strchr(line, '=');
    if (!equals || equals == line)
        return km_fail(error, "\"%.60s\" is not a setting; write it as name = value", line);
    if (ini->count == KM_INI_MOST_ENTRIES)
        return km_fail(error, "a file may have at most %d settings", KM_INI_MOST_ENTRIES);
    *equals = '\0';
    const char *value = km_text_trim(equals + 1);
    const struct km_ini_entry entry = {scan->section, lower_word(line), value, scan->line, value};
    for (const struct km_ini_entry *other = ini->entries; other < ini->entries + ini->count;
         other++)
        if (strcmp(other->name, entry.name) == 0 && strcmp(other->section, entry.section) == 0)
            return km_fail(error, "%s: was set on line %d already; keep one", entry.name,
                           other->line);
    ini->entries[ini->count++] = entry;
    return vet_value(entry.value, error);
}

static bool scan_line(struct scan *scan, char *line, struct km_error *error)
{
    scan->plain &= strlen(line) <= KM_INI_LONGEST_LINE;
    line = km_text_trim(line);
    scan->plain &= !km_text_ends(line, "\\");
    if (!*line || *line == ';' || *line == '#')
        return true;
    if (strlen(line) > KM_INI_LONGEST_LINE)
        return km_fail(error, "is longer than %d bytes; shorten it", KM_INI_LONGEST_LINE);
    return *line == '[' ? scan_section(scan, line, error) : scan_setting(scan, line, error);
}

/* Whether the path can be opened again, and holds this very text, with LF or CRLF. */
static bool holds(const char *path, const char *text)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return false;
    for (int byte; *text; text++)
        if ((byte = getc(file)) != (unsigned char)*text && (byte != '\r' || getc(file) != '\n'))
            break;
    fclose(file);
    return !*text;
}

/* iniparser opens files by name only, so one that it would misread reaches it as a tidy copy. */
static bool load_copy(struct km_ini *ini, struct km_error *error)
{
    char path[PATH_MAX];
    const char *folder = getenv("TMPDIR");
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
        limit.rlim_cur < 2 * ini->count * KM_INI_LONGEST_LINE)
        return km_lack(error,
                       "needs a tidied copy, which `ulimit -f` forbids; save it as plain UTF-8");
    snprintf(path, sizeof path, "%s/kmodel-XXXXXX", folder && *folder ? folder : P_tmpdir);
    const int copy = mkostemp(path, O_CLOEXEC);
    bool written = copy >= 0;
    for (const struct km_ini_entry *entry = ini->entries;
         written && entry < ini->entries + ini->count; entry++)
        written = (!*entry->section || dprintf(copy, "[%s]\n", entry->section) > 0) &&
                  dprintf(copy, "%s = %s ;\n", entry->name, entry->value) > 0;
    if (written)
        ini->dictionary = iniparser_load(path);
    else
        km_lack(error, "needs a tidied copy, but %s: %s; set TMPDIR, or save it as plain UTF-8",
                path, strerror(errno));
    if (copy >= 0) {
        close(copy);
        unlink(path);
    }
    return written;
}

static bool take_values(struct km_ini *ini, struct km_error *error)
{
    for (struct km_ini_entry *entry = ini->entries; entry < ini->entries + ini->count; entry++) {
        char key[2 * KM_INI_LONGEST_LINE];
        snprintf(key, sizeof key, "%s:%s", entry->section, entry->name);
        entry->value = iniparser_getstring(ini->dictionary, key, NULL);
        if (!entry->value)
            return km_lack(error, "line %d: could not be read; memory may have run out",
                           entry->line);
        if (!*entry->value)
            return km_fail(error, "line %d: %s: has no value; give one, or remove the line",
                           entry->line, entry->name);
    }
    return true;
}

static bool parse(const char *path, struct km_ini *ini, struct km_error *error)
{
    struct scan scan = {ini, "", 0, holds(path, ini->text)};
    for (char *rest = ini->text; rest;) {
        scan.line++;
        if (!scan_line(&scan, strsep(&rest, "\n"), error))
            return km_fail_at(error, "line %d", scan.line);
    }
    if (scan.plain)
        ini->dictionary = iniparser_load(path);
    return (scan.plain || load_copy(ini, error)) && take_values(ini, error);
}

bool km_ini_read(const char *path, struct km_ini *ini, struct km_error *error)
{
    *ini = (struct km_ini){calloc(KM_INI_MOST_ENTRIES, sizeof *ini->entries)};
    if (!ini->entries)
        return km_lack_memory(error);
    return km_text_load(path, KM_INI_LARGEST_FILE, &ini->text, error) &&
           (parse(path, ini, error) || km_fail_at(error, "%s", path));
}

void km_ini_free(struct km_ini *ini)
{
    iniparser_freedict(ini->dictionary);
    free(ini->entries);
    free(ini->text);
}

static int is_ini_file(const struct dirent *entry)
{
    return *entry->d_name != '.' && km_text_ends(entry->d_name, ".ini");
}

int km_ini_list(const char *folder, struct dirent ***entries)
{
    return scandir(folder, entries, is_ini_file, alphasort);
}
