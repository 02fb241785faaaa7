#include "cli/help.h"

#include <string.h>

#include "views/render/layout.h"

enum { WIDTH = 80, TERM_WIDTH = 26 };

/* The text that the overview and the man page share. Each list ends with a NULL term. */
struct topic {
    const char *term, *text;
};

static const char help_purpose[] =
    "occupancy and roofline models of CUDA kernels, checked against counters";

static const struct topic help_files[] = {
    {"profiles",
     "reports, CSV and text of ncu; reports, exports and statistics of nsys; PyTorch traces"},
    {"compiled code", "executables, libraries, objects, fat binaries, cubins, folders, wheels or "
                      "archives of them, ptxas -v logs"},
    {"saved results", ".occ, and Nsight's .ncu-occ"},
    {0}};

static const struct topic help_statuses[] = {
    {"0", "done"},
    {"1", "a check failed: a kernel cannot launch, a gate was missed, or there is a contradiction "
          "or a regression"},
    {"2", "an option or an input is wrong"},
    {"3", "the machine lacks something, such as a GPU or gnuplot"},
    {0}};

static void print_term(const char *term, const char *text, int indent)
{
    int at = printf("  %s", term);
    if (at >= indent)
        at = printf("\n") - 1;
    while (*text) {
        const int word = (int)strcspn(text, " ");
        if (at > indent && at + word >= WIDTH)
            at = printf("\n") - 1;
        at += printf("%*s%.*s", at < indent ? indent - at : 1, "", word, text);
        text += word + (text[word] == ' ');
    }
    printf("\n");
}

static void print_topics(const char *title, const struct topic *topic, int indent)
{
    printf("\n%s\n", title);
    for (; topic->term; topic++)
        print_term(topic->term, topic->text, indent);
}

void print_overview(void)
{
    printf("kmodel: %s\n\nUsage: kmodel COMMAND [FILE...] [OPTION...]\n\nCommands:\n",
           help_purpose);
    for (const struct command *const *command = commands; *command; command++)
        print_term((*command)->name, (*command)->summary, 13);
    print_topics("A FILE is recognised by its content, and - is standard input:", help_files, 17);
    print_topics("Exit status:", help_statuses, 5);
    printf("\nExamples:\n");
    for (const struct command *const *command = commands; *command; command++)
        printf("  kmodel %s%s%s\n", (*command)->name, *(*command)->examples[0] ? " " : "",
               (*command)->examples[0]);
    printf("\n`kmodel COMMAND --help` lists a command's options.\n");
}

void print_help(const struct command *command)
{
    printf("Usage: kmodel %s %s\n%s\n\nExamples:\n", command->name, command->arguments,
           command->summary);
    for (const char *const *example = command->examples; *example; example++)
        printf("  kmodel %s%s%s\n", command->name, **example ? " " : "", *example);
    for (int i = 0; i < GROUPS; i++) {
        const struct option_group *group = &option_groups[i];
        if (!(command->groups & 1U << i))
            continue;
        if (group->title)
            printf("\n%s:\n", group->title);
        for (const struct option_spec *spec = group->specs; spec->name; spec++) {
            char term[96];
            snprintf(term, sizeof term, "--%s%s%s", spec->name, spec->argument ? " " : "",
                     spec->argument ? spec->argument : "");
            print_term(term, spec->help, TERM_WIDTH);
        }
    }
}

/* The man page and the completion script, which the build installs */

static void roff(const char *before, const char *text, const char *after)
{
    static const char *const escapes[] = {"\\e", "\\-", "\\(ga", "\\(aq", "\\(dq"};
    printf("%s\\&", before);
    write_escaped(stdout, text, "\\-`'\"", escapes);
    printf("%s", after);
}

static void roff_topics(const char *title, const struct topic *topic)
{
    printf(".SH %s\n", title);
    for (; topic->term; topic++) {
        roff(".TP\n", topic->term, "\n");
        roff("", topic->text, "\n");
    }
}

static void roff_group(int index)
{
    const struct option_group *group = &option_groups[index];
    const char *separator = "For ";
    if (group->title)
        roff(".SS ", group->title, "\n");
    printf(".PP\n");
    for (const struct command *const *command = commands; *command; command++)
        if ((*command)->groups & 1U << index) {
            printf("%s%s", separator, (*command)->name);
            separator = ", ";
        }
    printf(":\n");
    for (const struct option_spec *spec = group->specs; spec->name; spec++) {
        roff(".TP\n\\fB\\-\\-", spec->name, "\\fR");
        roff(" \\fI", spec->argument ? spec->argument : "", "\\fR\n");
        roff("", spec->help, "\n");
    }
}

void print_manual(void)
{
    printf(".TH KMODEL 1 \"\" \"kmodel %s\"\n.SH NAME\nkmodel \\- %s\n", KM_VERSION, help_purpose);
    printf(".SH SYNOPSIS\n.B kmodel\n.I command\n[\\fIfile\\fR...] [\\fIoption\\fR...]\n.SH "
           "COMMANDS\n");
    for (const struct command *const *command = commands; *command; command++) {
        printf(".TP\n\\fBkmodel %s\\fR", (*command)->name);
        roff(" ", (*command)->arguments, "\n");
        roff("", (*command)->summary, "\n.IP\n.nf\n");
        for (const char *const *example = (*command)->examples; *example; example++) {
            printf("kmodel %s", (*command)->name);
            roff(" ", *example, "\n");
        }
        printf(".fi\n");
    }
    printf(".SH OPTIONS\n");
    for (int group = 0; group < GROUPS; group++)
        roff_group(group);
    roff_topics("FILES", help_files);
    roff_topics("EXIT STATUS", help_statuses);
}

/* The arms of a `case` on "COMMAND PREVIOUS-WORD". */
static void complete_values(const struct command *command)
{
    for (int group = 0; group < GROUPS; group++) {
        const struct option_spec *spec = option_groups[group].specs;
        for (; command->groups & 1U << group && spec->name; spec++) {
            if (!spec->choices)
                continue;
            printf("    '%s --%s') words='", command->name, spec->name);
            for (const char *const *choice = spec->choices; *choice; choice++)
                printf("%s ", *choice);
            printf("' ;;\n");
        }
    }
}

static void complete_options(const struct command *command)
{
    printf("    '%s '*) [[ $2 == -* ]] && words='--help", command->name);
    for (int group = 0; group < GROUPS; group++) {
        const struct option_spec *spec = option_groups[group].specs;
        for (; command->groups & 1U << group && spec->name; spec++)
            printf(" --%s", spec->name);
    }
    printf("' ;;\n");
}

void print_completion(void)
{
    printf("# shellcheck shell=bash\n_kmodel() {\n    local words=''\n    case \"${COMP_WORDS[1]} "
           "$3\" in\n");
    printf("    *' --device' | 'devices show') words=$(\"$1\" devices --format csv | tail -n +2 | "
           "cut -d, -f1) ;;\n");
    printf("    'devices devices') words='show query calibrate' ;;\n");
    for (const struct command *const *command = commands; *command; command++) {
        complete_values(*command);
        complete_options(*command);
    }
    printf("    esac\n    ((COMP_CWORD == 1)) && words='");
    for (const struct command *const *command = commands; *command; command++)
        printf("%s ", (*command)->name);
    printf("--help --version'\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$2\")\n}\n");
    printf("complete -o default -F _kmodel kmodel\n");
}
