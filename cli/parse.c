#include "cli/parse.h"

#include <getopt.h>
#include <string.h>
#include <unistd.h>

#include "cli/message.h"
#include "support/text.h"

enum { MOST_OPTIONS = 128, FILE_WORD = 1, FIRST_OPTION = 256 };

/* The options of one command. */
struct menu {
    struct option longs[MOST_OPTIONS + 2];
    const struct option_spec *specs[MOST_OPTIONS];
    size_t offsets[MOST_OPTIONS];
    int count;
};

static int argument_kind(const struct option_spec *spec)
{
    if (!spec->argument)
        return no_argument;
    return !spec->parse || *spec->argument == '[' ? optional_argument : required_argument;
}

static void build_menu(const struct command *command, struct menu *menu)
{
    memset(menu, 0, sizeof *menu);
    for (int group = 0; group < GROUPS; group++) {
        const struct option_spec *spec = option_groups[group].specs;
        for (; command->groups & 1U << group && spec->name; spec++, menu->count++) {
            menu->longs[menu->count] =
                (struct option){spec->name, argument_kind(spec), NULL, FIRST_OPTION + menu->count};
            menu->specs[menu->count] = spec;
            menu->offsets[menu->count] = option_groups[group].offset + spec->offset;
        }
    }
    menu->longs[menu->count] = (struct option){"help", no_argument, NULL, 'h'};
}

/* The option that "--name" or "--name=value" is nearest to, and how far that is. */
static const char *nearest_option(const struct menu *menu, const char *word, int *distance)
{
    char name[64];
    word += strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(word, "="), word);
    const char *nearest = "help";
    *distance = km_text_distance(name, nearest);
    for (int i = 0; i < menu->count; i++) {
        int edits = km_text_distance(name, menu->specs[i]->name);
        if (edits > 2 && strncmp(name, menu->specs[i]->name, 3) == 0) /* "registers" for "regs" */
            edits = 2;
        if (edits < *distance) {
            *distance = edits;
            nearest = menu->specs[i]->name;
        }
    }
    return nearest;
}

static bool reject(const struct command *command, const struct menu *menu, const char *word,
                   struct km_error *error)
{
    static const char *const guesses[][2] = {
        {"--gpu", "device"}, {"--arch", "device"}, {"--shared", "smem"}, {"--threads", "block"},
        {"-o", "save"},      {"--output", "save"}, {"--json", "format"}, {"--csv", "format"}};
    int distance;
    const char *meant = word;
    for (size_t i = 0; i < KM_COUNT(guesses); i++)
        meant = km_text_starts(word, guesses[i][0]) ? guesses[i][1] : meant;
    const char *nearest = nearest_option(menu, meant, &distance);
    if (optopt >= FIRST_OPTION)
        return km_fail(error, "--%s takes no value", menu->specs[optopt - FIRST_OPTION]->name);
    if (distance <= (meant == word ? 2 : 0))
        return km_fail(error, "%s has no option %s; did you mean --%s?", command->name, word,
                       nearest);
    return km_fail(error, "%s has no option %s; `kmodel %s --help` lists its options",
                   command->name, word, command->name);
}

static bool take_program(const struct menu *menu, char **words, struct options *options,
                         struct km_error *error)
{
    if (optarg)
        words[--optind] = optarg;
    else if (km_text_equal(words[optind], "--"))
        optind++;
    char **program = options->measure.program = words + optind;
    if (!*program || **program == '-')
        return km_fail(
            error,
            "--measure needs a program right after it; put kmodel's options before --measure");
    for (char **word = program + 1; *word; word++) {
        int distance = 1;
        if (km_text_starts(*word, "--"))
            nearest_option(menu, *word, &distance);
        if (distance == 0)
            tell(
                "%s goes to %s, like all that follows --measure; if it is for kmodel, put it first",
                *word, *program);
    }
    return true;
}

bool parse_options(const struct command *command, int count, char **words, struct options *options,
                   struct km_error *error)
{
    struct menu menu;
    build_menu(command, &menu);
    opterr = optind = 0;
    for (int code; (code = getopt_long_only(count, words, "-:h", menu.longs, NULL)) != -1;) {
        if (code == 'h') {
            options->help = true;
            return true;
        }
        if (code == FILE_WORD) {
            *KM_APPEND(options->files, options->file_count) = optarg;
            continue;
        }
        if (code == '?' || (!optarg && strcmp(words[optind - 1], "-o") == 0)) /* not --overlay */
            return reject(command, &menu, words[optind - 1], error);
        const int index = (code == ':' ? optopt : code) - FIRST_OPTION;
        const struct option_spec *spec = menu.specs[index];
        if (code == ':')
            return km_fail(error, "--%s needs a value: %s", spec->name, spec->argument);
        if (!spec->parse)
            return take_program(&menu, words, options, error);
        /* An optional value may stand apart, where it cannot be a file or an option. */
        const char *value = optarg;
        const char *next = words[optind];
        if (!value && spec->argument && next && *next != '-' && options->file_count &&
            access(next, F_OK) != 0)
            value = words[optind++];
        if (!spec->parse(spec, value, (char *)options + menu.offsets[index], error))
            return km_fail_at(error, "--%s", spec->name);
    }
    for (; optind < count; optind++)
        *KM_APPEND(options->files, options->file_count) = words[optind];
    return true;
}
