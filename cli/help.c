#include "cli/help.h"

#include <string.h>

enum { WIDTH = 80, TERM_WIDTH = 26 };

const char help_purpose[] =
    "occupancy and roofline models of CUDA kernels, checked against counters";

const struct topic help_files[] = {
    {"profiles",
     "reports, CSV and text of ncu; reports, exports and statistics of nsys; PyTorch traces"},
    {"compiled code", "executables, libraries, objects, fat binaries, cubins, folders, wheels or "
                      "archives of them, ptxas -v logs"},
    {"saved results", ".occ, and Nsight's .ncu-occ"},
    {0}};

const struct topic help_statuses[] = {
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
        const struct option_group *group = option_groups[i].group;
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
