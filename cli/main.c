#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/help.h"
#include "cli/hints.h"
#include "cli/message.h"
#include "cli/parse.h"
#include "support/text.h"
#include "views/render/render.h"

const struct command *const commands[] = {
    &occupancy_command, &roofline_command, &report_command,  &source_command, &predict_command,
    &validate_command,  &diff_command,     &devices_command, &doctor_command, NULL};

static void print_version(void)
{
    printf("kmodel %s\n", KM_VERSION);
}

static const struct {
    const char *word;
    void (*print)(void);
} texts[] = {{"--help", print_overview}, {"-h", print_overview},
             {"help", print_overview},   {"--version", print_version},
             {"--manual", print_manual}, {"--completion", print_completion}};

static struct audience audience_of(const struct options *options)
{
    const int format = options->output.format;
    const bool whole = format == FORMAT_JSON || format == FORMAT_HTML;
    const struct km_style style = km_style_at(options->chart.style);
    const int table_width = style.paper ? (int)(style.width / (0.5 * style.font)) : 0;
    return (struct audience){format != FORMAT_CSV && format != FORMAT_JSON,
                             whole ? 0 : (size_t)options->chart.choices.top, hint_for, table_width};
}

static int run(const struct command *command, int count, char **words)
{
    struct options options = {0};
    struct session session = {.options = &options};
    int status = STATUS_DONE;
    if (!parse_options(command, count, words, &options, &session.error)) {
        status = session_fail(&session);
    } else if (options.help) {
        print_help(command);
    } else {
        names_add_rank(&options, &session.chosen);
        session.document.audience = audience_of(&options);
        options.chart.words = options.output.format == FORMAT_TEXT ? stdout : stderr;
        status = command->run(&session);
        session_rescue(&session);
    }
    session_free(&session);
    free(options.files);
    if (session.interrupted) { /* a shell leaves a loop only if its command dies of the signal */
        fflush(stdout);
        raise(SIGINT);
    }
    return status;
}

static int dispatch(int count, char **words)
{
    const bool asks_help = count > 1 && strcmp(words[0], "help") == 0;
    const char *name = words[asks_help];
    const struct command *nearest = &report_command;
    for (const struct command *const *command = commands; *command; command++)
        if (km_text_distance(name, (*command)->name) < km_text_distance(name, nearest->name))
            nearest = *command;
    if (strcmp(name, nearest->name) == 0 && asks_help) {
        print_help(nearest);
        return STATUS_DONE;
    }
    if (strcmp(name, nearest->name) == 0)
        return run(nearest, count, words);
    for (size_t i = 0; i < KM_COUNT(texts); i++)
        if (strcmp(name, texts[i].word) == 0) {
            texts[i].print();
            return STATUS_DONE;
        }
    if (km_text_distance(name, nearest->name) <= 3 || km_text_starts(nearest->name, name))
        tell("there is no command \"%s\"; did you mean %s?", name, nearest->name);
    else
        tell("\"%s\" is not a command; start with one, as in `kmodel report FILE`, or see `kmodel "
             "--help`",
             name);
    return STATUS_BAD_INPUT;
}

/* Makes a write past `ulimit -f` fail like any other. Unlike SIG_IGN, children do not inherit it.
 */
static void carry_on(int signal_number)
{
    (void)signal_number;
}

/* It allocates nothing, and drops results that are only partly printed. */
static void give_up(void)
{
    fputs("kmodel: out of memory; allow it more (see `ulimit -v`), or give it a smaller input\n",
          stderr);
    _exit(STATUS_UNAVAILABLE);
}

int main(int count, char **words)
{
    static char buffer[1 << 16];
    setvbuf(stdout, buffer, isatty(STDOUT_FILENO) ? _IOLBF : _IOFBF, sizeof buffer);
    km_on_out_of_memory(give_up);
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = carry_on}, NULL);
    const int status = count > 1 ? dispatch(count - 1, words + 1)
                                 : dispatch(1, (char *[]){(char[]){"help"}, NULL});
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    tell("cannot write the results: %s", strerror(errno));
    return STATUS_UNAVAILABLE;
}
