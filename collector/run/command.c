#include "collector/run/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "collector/run/witness.h"
#include "support/text.h"

static const int passed_on[] = {SIGINT,  SIGQUIT, SIGTERM, SIGHUP,
                                SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};

static sigset_t usual_mask;
static bool holds_signals;

void km_command_add(struct km_command *command, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *word = km_arena_vformat(&command->arena, format, arguments);
    va_end(arguments);
    command->words = km_resize(command->words, command->word_count + 2, sizeof *command->words);
    command->words[command->word_count++] = word;
    command->words[command->word_count] = NULL;
}

void km_command_add_all(struct km_command *command, const char *const *words)
{
    for (; *words; words++)
        km_command_add(command, "%s", *words);
}

void km_command_set(struct km_command *command, const char *name, const char *value)
{
    *KM_APPEND(command->variables, command->variable_count) =
        km_arena_format(&command->arena, "%s=%s", name, value);
}

static void put_word(FILE *stream, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";
    if (*word && !word[strspn(word, plain)]) {
        fputs(word, stream);
        return;
    }
    const bool clean = km_text_is_clean(word, strlen(word));
    fputs(clean ? "'" : "$'", stream);
    for (const unsigned char *at = (const unsigned char *)word; *at; at++) {
        if (!clean && (*at < ' ' || *at > '~' || *at == '\'' || *at == '\\'))
            fprintf(stream, "\\%03o", *at);
        else if (*at == '\'')
            fputs("'\\''", stream);
        else
            fputc(*at, stream);
    }
    fputc('\'', stream);
}

char *km_command_line(const char *const *words)
{
    char *line;
    size_t size;
    FILE *stream = open_memstream(&line, &size);
    for (; *words; words++) {
        put_word(stream, *words);
        fputs(words[1] ? " " : "", stream);
    }
    fclose(stream);
    return line;
}

static bool is_program(const char *path)
{
    struct stat file;
    errno = EACCES;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode) && access(path, X_OK) == 0;
}

char *km_command_find(const char *program, struct km_error *error)
{
    if (strchr(program, '/')) {
        if (is_program(program))
            return km_format("%s", program);
        km_fail(error, "cannot run %s: %s", program, strerror(errno));
        return NULL;
    }
    const char *folders = getenv("PATH");
    for (const char *at = folders ? folders : "/bin:/usr/bin"; at; at = *at ? at + 1 : NULL) {
        const int length = (int)strcspn(at, ":");
        char *path = km_format("%.*s/%s", length ? length : 1, length ? at : ".", program);
        if (is_program(path))
            return path;
        free(path);
        at += length;
    }
    if (is_program(program))
        km_fail(error, "%s is not on PATH; write ./%s for the one in this folder", program,
                program);
    else
        km_fail(error, "%s is not on PATH; give the program's path", program);
    return NULL;
}

void km_command_add_program(struct km_command *command, const char *const *words)
{
    struct km_error ignored;
    char start[128];
    char *path = km_command_find(words[0], &ignored);
    FILE *stream = path ? fopen(path, "re") : NULL;
    const size_t size = stream ? fread(start, 1, sizeof start, stream) : 0;
    const bool bare = size >= 2 && memcmp(start, "#!", 2) != 0 && !memchr(start, '\0', size);
    if (bare)
        km_command_add_all(command, (const char *[]){"/bin/sh", path, NULL});
    km_command_add_all(command, words + bare);
    if (stream)
        fclose(stream);
    free(path);
}

static bool is_replaced(const struct km_command *command, const char *variable)
{
    for (size_t i = 0; i < command->variable_count; i++)
        if (strncmp(variable, command->variables[i], strcspn(command->variables[i], "=") + 1) == 0)
            return true;
    return false;
}

static const char **environment_of(const struct km_command *command)
{
    const char **variables = NULL;
    size_t count = 0;
    for (char **inherited = environ; *inherited; inherited++)
        if (!is_replaced(command, *inherited))
            *KM_APPEND(variables, count) = *inherited;
    for (size_t i = 0; i < command->variable_count; i++)
        *KM_APPEND(variables, count) = command->variables[i];
    *KM_APPEND(variables, count) = NULL;
    return variables;
}

static int spawn(const struct km_command *command, const sigset_t *mask, const char *output,
                 pid_t *child)
{
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (output) {
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
        posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, output, O_WRONLY | O_CREAT, 0600);
    }
    if (output || command->output_to_stderr)
        posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    const char **variables = environment_of(command);
    fflush(NULL);
    const int cause = posix_spawnp(child, command->words[0], &actions, &attributes,
                                   (char *const *)command->words, (char *const *)variables);
    free(variables);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return cause;
}

static void discard(const sigset_t *signals)
{
    while (sigtimedwait(signals, NULL, &(struct timespec){0}) > 0)
        continue;
}

static void pass_on(pid_t child, const struct km_witness *witness, int number)
{
    sigset_t same;
    sigemptyset(&same);
    sigaddset(&same, number);
    if (km_witness_has_seen(witness, number) && getpgid(child) == getpgrp())
        discard(&same); /* the witness cannot tell one such signal from several */
    else
        kill(child, number);
}

static void await(pid_t child, const struct km_witness *witness, const sigset_t *signals,
                  void (*tick)(void *), void *context, int *wait_status)
{
    while (waitpid(child, wait_status, WNOHANG) == 0) {
        const int number = sigtimedwait(signals, NULL, &(struct timespec){.tv_nsec = 250000000});
        if (number < 0)
            tick(context);
        else if (number != SIGCHLD)
            pass_on(child, witness, number);
    }
    discard(signals);
}

bool km_command_run(const struct km_command *command, void (*tick)(void *), void *context,
                    int *wait_status, struct km_error *error)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    for (size_t i = 0; i < KM_COUNT(passed_on); i++)
        sigaddset(&signals, passed_on[i]);
    signal(SIGCHLD, SIG_DFL);
    sigset_t held = signals;
    sigaddset(&held, SIGPIPE); /* Ctrl-C also ends the `tee` that reads our messages */
    sigprocmask(SIG_BLOCK, &held, &usual_mask);
    holds_signals = true;
    pid_t child;
    const struct km_witness witness = km_witness_start();
    const int cause = spawn(command, &usual_mask, NULL, &child);
    if (!cause)
        await(child, &witness, &signals, tick, context, wait_status);
    km_witness_stop(&witness);
    return !cause || km_fail(error, "cannot run %s: %s", command->words[0], strerror(cause));
}

bool km_command_try(const struct km_command *command, const char *output, int seconds,
                    int *wait_status, struct km_error *error)
{
    const int pauses_per_second = 200;
    sigset_t none;
    sigemptyset(&none);
    signal(SIGCHLD, SIG_DFL);
    pid_t child;
    const int cause = spawn(command, &none, output, &child);
    if (cause)
        return km_lack(error, "cannot run %s: %s", command->words[0], strerror(cause));
    for (int pauses = 0; pauses < seconds * pauses_per_second; pauses++) {
        if (waitpid(child, wait_status, WNOHANG) != 0)
            return true;
        nanosleep(&(struct timespec){.tv_nsec = 1000000000 / pauses_per_second}, NULL);
    }
    kill(child, SIGKILL); /* one that is stuck in the driver may not die, so it is not waited for */
    return km_lack(error, "the test program had not ended after %d s", seconds);
}

void km_command_release_signals(void)
{
    if (holds_signals)
        sigprocmask(SIG_SETMASK, &usual_mask, NULL);
    holds_signals = false;
}

void km_command_free(struct km_command *command)
{
    free(command->words);
    free(command->variables);
    km_arena_free(&command->arena);
    *command = (struct km_command){0};
}
