#include "analysis/rules/rules.h"

#include <stdlib.h>
#include <string.h>

#include "devices/catalogue.h"
#include "support/embedded.h"
#include "support/text.h"

extern const struct km_embedded km_rule_files[];

/* `name` is NULL unless the entry is the first of its section. */
static bool add_to_operator(struct km_rules *rules, const char *name,
                            const struct km_ini_entry *entry, struct km_error *error)
{
    if (name)
        *KM_APPEND(rules->operators, rules->operator_count) = (struct km_operator_rule){
            km_arena_format(&rules->evaluator.arena, "%s", name), .precision = KM_UNKNOWN};
    return km_operator_rule_set(&rules->operators[rules->operator_count - 1], &rules->evaluator,
                                entry->name, entry->value, error);
}

static bool add_to_metric(struct km_rules *rules, const char *name,
                          const struct km_ini_entry *entry, struct km_error *error)
{
    return km_user_metric_set(&rules->kernels, &rules->evaluator, name, entry, error);
}

/* In a sentence, a ";" or "#" that is joined to a word starts no comment. */
static bool is_cut_sentence(const struct km_ini_entry *entry)
{
    const size_t length = strlen(entry->value);
    return entry->written && strstr("title evidence advice", entry->name) &&
           km_text_starts(entry->written, entry->value) && strspn(entry->written + length, ";#");
}

static bool add_to_rule(struct km_rules *rules, const char *name, const struct km_ini_entry *entry,
                        struct km_error *error)
{
    struct km_ini_entry whole = *entry;
    whole.value = is_cut_sentence(entry) ? entry->written : entry->value;
    return km_user_rule_set(&rules->kernels, &rules->evaluator, name, &whole, error);
}

static const struct {
    const char *kind;
    bool (*add)(struct km_rules *rules, const char *name, const struct km_ini_entry *entry,
                struct km_error *error);
} sections[] = {{"operator ", add_to_operator}, {"metric ", add_to_metric}, {"rule ", add_to_rule}};

static bool add_entry(struct km_rules *rules, const struct km_ini_entry *entry, bool first,
                      struct km_error *error)
{
    for (size_t i = 0; i < KM_COUNT(sections); i++)
        if (km_text_starts(entry->section, sections[i].kind)) {
            const char *name = entry->section + strlen(sections[i].kind);
            return sections[i].add(rules, first ? name + strspn(name, " ") : NULL, entry, error);
        }
    return km_fail(error,
                   "it is not in a section such as [metric NAME], [rule NAME] or [operator NAME]");
}

bool km_rules_read(struct km_rules *rules, const char *path, struct km_error *error)
{
    struct km_ini ini = {0};
    bool ok = km_ini_read(path, &ini, error);
    for (size_t i = 0; ok && i < ini.count; i++) {
        const struct km_ini_entry *entry = &ini.entries[i];
        ok = add_entry(rules, entry, !i || !km_text_equal(entry->section, entry[-1].section),
                       error) ||
             km_fail_at(error, "%s: line %d: %s", path, entry->line, entry->name);
    }
    if (ok && !ini.count) /* or its gates would pass */
        ok = km_fail(error, "%s has no settings, so it defines no metric, rule or operator", path);
    km_ini_free(&ini);
    return ok && (km_kernel_rules_check(&rules->kernels, error) || km_fail_at(error, "%s", path));
}

/* It is "rules", beside the folder of devices. */
static bool read_folder(const char *devices, struct km_rules *rules, struct km_error *error)
{
    char *folder = km_format("%.*s/rules", (int)(strrchr(devices, '/') - devices), devices);
    struct dirent **entries = NULL;
    const int count = km_ini_list(folder, &entries);
    bool ok = true;
    for (int i = 0; i < count; i++) {
        char *path = km_format("%s/%s", folder, entries[i]->d_name);
        ok = ok && km_rules_read(rules, path, error);
        free(path);
        free(entries[i]);
    }
    free(entries);
    free(folder);
    return ok;
}

bool km_rules_read_all(struct km_rules *rules, const struct texts *paths, struct km_error *error)
{
    char *devices = km_catalogue_user_folder();
    bool ok = !devices || read_folder(devices, rules, error);
    free(devices);
    for (size_t i = 0; ok && i < paths->count; i++)
        ok = km_rules_read(rules, paths->items[i], error);
    return ok;
}

/* iniparser reads only files, and these plain lines of our own need none of its care. */
void km_rules_add_built_in(struct km_rules *rules)
{
    char *text = km_arena_format(&rules->evaluator.arena, "%s", km_rule_files->text);
    struct km_ini_entry entry = {.section = "", .line = 1};
    struct km_error none;
    bool first = false;
    for (char *line; (line = strsep(&text, "\n"));) {
        if (*line == '[') {
            entry.section = strsep(&line, "]") + 1;
            first = true;
        } else if (*line && *line != ';') {
            entry.name = km_text_trim(strsep(&line, "="));
            line += strspn(line, " \"");
            entry.value = strsep(&line, "\"");
            add_entry(rules, &entry, first, &none);
            first = false;
        }
    }
    km_kernel_rules_check(&rules->kernels, &none);
    for (size_t i = 0; i < rules->kernels.metric_count; i++)
        rules->kernels.metrics[i].built_in = true;
}

const struct km_kernel_rules *km_rules_for_kernels(const struct km_rules *rules)
{
    static const struct km_kernel_rules none;
    return rules ? &rules->kernels : &none;
}

const struct km_operator_rule *km_rules_operator(const struct km_rules *rules, const char *name)
{
    for (size_t i = rules && name ? rules->operator_count : 0; i-- > 0;)
        if (strcasecmp(rules->operators[i].name, name) == 0)
            return &rules->operators[i];
    return NULL;
}

void km_rules_free(struct km_rules *rules)
{
    free(rules->operators);
    free(rules->kernels.metrics);
    free(rules->kernels.rules);
    km_evaluator_free(&rules->evaluator);
}
