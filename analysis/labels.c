#include "analysis/labels.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "model/profile/names.h"

enum { MOST_HINT_BYTES = 72, MOST_WORD_BYTES = 28 };

/* A function, or one of Triton's variants of it. */
struct function {
    const char *name, *label;
    const char *hints; /* words of its name that others of its label do not have there */
    const struct km_kernel *first;
};

static bool is_word(char letter)
{
    return isalnum((unsigned char)letter) || letter == '_' || letter == ':' || letter & 0x80;
}

static int by_label_and_name(const void *a, const void *b)
{
    const struct function *ours = *(const struct function *const *)a;
    const struct function *theirs = *(const struct function *const *)b;
    const int order = strcmp(ours->label, theirs->label);
    return order ? order : strcmp(ours->name, theirs->name);
}

/* The word that holds that place of a name, or ends there. It may be empty. */
static struct km_substring word_at(const char *name, size_t at)
{
    while (at > 0 && is_word(name[at - 1]))
        at--;
    struct km_substring word = {name + at, 0};
    while (is_word(word.text[word.length]))
        word.length++;
    return word;
}

static void add_hint(struct km_arena *arena, struct function *function, struct km_substring word)
{
    const char *hints = function->hints ? function->hints : "";
    const char *colon = memrchr(word.text, ':', word.length); /* a namespace says little */
    if (colon && colon + 1 < word.text + word.length)
        word = (struct km_substring){colon + 1, word.length - (size_t)(colon + 1 - word.text)};
    while (word.length > MOST_WORD_BYTES || (word.length && (*word.text & 0xc0) == 0x80)) {
        word.text++;
        word.length--;
    }
    if (word.length && strlen(hints) + word.length <= MOST_HINT_BYTES)
        function->hints = km_arena_format(arena, "%s%s%.*s", hints, *hints ? ", " : "",
                                          (int)word.length, word.text);
}

/* Sorted functions whose names agree up to `at`. */
struct run {
    struct function **functions;
    size_t count, at;
};

/* Gives each the word at which their names first differ, and adds those still alike to `runs`. */
static void split(struct km_arena *arena, struct run run, struct run **runs, size_t *run_count)
{
    const char *first = run.functions[0]->name;
    const char *last = run.functions[run.count - 1]->name;
    while (first[run.at] && first[run.at] == last[run.at])
        run.at++;
    if (first[run.at] == last[run.at])
        return;
    for (size_t i = 0, end; i < run.count; i = end) {
        const char *name = run.functions[i]->name;
        const struct km_substring word = word_at(name, run.at);
        const size_t shared = (size_t)(word.text - name) + word.length + 1;
        for (end = i; end < run.count && strncmp(name, run.functions[end]->name, shared) == 0;
             end++)
            add_hint(arena, run.functions[end], word);
        if (end - i > 1 && name[shared - 1])
            *KM_APPEND(*runs, *run_count) = (struct run){run.functions + i, end - i, shared};
    }
}

static void tell_apart(struct km_arena *arena, struct function *functions, size_t count)
{
    struct function **sorted = km_alloc(count, sizeof *sorted);
    struct run *runs = NULL;
    size_t run_count = 0;
    for (size_t i = 0; i < count; i++)
        sorted[i] = &functions[i];
    qsort(sorted, count, sizeof *sorted, by_label_and_name);
    for (size_t i = 0, end = 0; i < count; i = end) {
        while (end < count && strcmp(sorted[i]->label, sorted[end]->label) == 0)
            end++;
        if (end - i > 1)
            *KM_APPEND(runs, run_count) = (struct run){sorted + i, end - i};
    }
    for (size_t i = 0; i < run_count; i++)
        split(arena, runs[i], &runs, &run_count);
    free(runs);
    free(sorted);
}

/* What the hints leave alike is numbered. */
static void finish_labels(struct km_arena *arena, struct function *functions, size_t count)
{
    struct km_index labels = {0};
    int *uses = km_alloc(count, sizeof *uses);
    for (struct function *function = functions; function < functions + count; function++) {
        if (function->hints)
            function->label = km_arena_format(arena, "%s [%s]", function->label, function->hints);
        const int use = ++uses[km_index_add(&labels, function->label, strlen(function->label))];
        if (use > 1)
            function->label = km_arena_format(arena, "%s #%d", function->label, use);
    }
    free(uses);
    km_index_free(&labels);
}

static struct function function_of(struct km_arena *arena, const struct km_kernel *facts,
                                   const char *variant)
{
    char text[KM_SHORT_NAME_BYTES];
    km_short_name(facts->name, text);
    return (struct function){facts->name,
                             km_arena_format(arena, variant ? "%s (%s)" : "%s", text, variant),
                             .first = facts};
}

void km_label_results(struct km_analysis *analysis)
{
    struct km_index keys = {0};
    struct function *functions = km_alloc(analysis->count, sizeof *functions);
    size_t *numbers = km_alloc(analysis->count, sizeof *numbers);
    for (size_t i = 0; i < analysis->count; i++) {
        const struct km_kernel *facts = analysis->results[i].facts;
        const char *key[] = {facts->name, facts->code ? facts->code->variant : NULL};
        numbers[i] = km_index_add(&keys, key, sizeof key);
        struct function *function = &functions[numbers[i]];
        if (!function->first)
            *function = function_of(&analysis->arena, facts, key[1]);
        analysis->names_recur |=
            facts->source != function->first->source || facts->process != function->first->process;
    }
    tell_apart(&analysis->arena, functions, keys.count);
    finish_labels(&analysis->arena, functions, keys.count);
    for (size_t i = 0; i < analysis->count; i++)
        analysis->results[i].label = functions[numbers[i]].label;
    free(numbers);
    free(functions);
    km_index_free(&keys);
}
