#include "analysis/rename.h"

#include <string.h>

#include "analysis/operators.h"
#include "model/operators/work.h"
#include "model/profile/names.h"
#include "support/pattern.h"
#include "support/text.h"

/* "v1" of "runs/v1.ncu-rep" and of "v1.json.gz". */
static struct km_substring stem(const char *path)
{
    const char *name = basename(path);
    size_t length = strlen(name) - (km_text_ends(name, ".gz") ? 3 : 0);
    const char *dot = memrchr(name, '.', length);
    return (struct km_substring){name, dot && dot > name ? (size_t)(dot - name) : length};
}

static bool names_source(const char *word, const struct km_source *source)
{
    return km_text_equal(word, source->file) || km_text_equal(word, source->name) ||
           strcmp(word, basename(source->file)) == 0 || km_substring_is(stem(source->file), word);
}

const char *km_run_rename(const struct km_analysis *analysis, int source)
{
    const struct km_query *query = &analysis->parts->query;
    for (size_t i = query->rename_count; i-- > 0;)
        if (names_source(query->renames[i].old, &analysis->profile->sources[source]))
            return query->renames[i].new;
    return NULL;
}

const char *km_run_name(const struct km_analysis *analysis, int source, struct km_arena *arena)
{
    const struct km_profile *profile = analysis->profile;
    const struct km_source *own = &profile->sources[source];
    const struct km_substring name = stem(own->file);
    const char *renamed = km_run_rename(analysis, source);
    if (renamed)
        return renamed;
    for (const struct km_source *other = profile->sources;
         other < profile->sources + profile->source_count; other++)
        if (other != own && km_substring_equal(stem(other->file), name))
            return other->file == own->file ? own->name : own->file;
    return km_arena_format(arena, "%.*s", (int)name.length, name.text);
}

static bool is_called(const struct km_result *kernel, const char *word)
{
    return strcmp(kernel->label, word) == 0 || strcmp(kernel->facts->name, word) == 0 ||
           km_substring_is(km_base_name(kernel->facts->name), word);
}

/* A whole name goes first, so that "gemm" is not also "gemm_tiled". Returns whether any matched. */
static bool rename_one(const struct km_analysis *analysis, const struct km_rename *rename,
                       const char **labels)
{
    bool found = false;
    for (size_t i = 0; i < analysis->count; i++)
        if (is_called(&analysis->results[i], rename->old)) {
            labels[i] = rename->new;
            found = true;
        }
    for (size_t i = 0; i < analysis->profile->source_count; i++)
        found |= names_source(rename->old, &analysis->profile->sources[i]);
    struct km_pattern pattern;
    struct km_error ignored; /* a whole name need not be a sound pattern */
    if (found || !km_pattern_init(&pattern, rename->old, &ignored))
        return found;
    for (size_t i = 0; i < analysis->count; i++)
        if (km_pattern_matches(&pattern, analysis->results[i].facts->name)) {
            labels[i] = rename->new;
            found = true;
        }
    km_pattern_free(&pattern);
    return found;
}

/* An operator's name alone is replaced in front of its shapes, which tell its rows apart. */
static bool rename_operators(struct km_analysis *analysis, const struct km_rename *rename,
                             const char **labels)
{
    bool found = false;
    for (size_t i = 0; i < analysis->operator_count; i++) {
        const struct km_result *op = &analysis->operators[i];
        const char *shapes = op->op->brief_shapes ? strstr(op->label, op->op->brief_shapes) : NULL;
        const size_t length =
            shapes && shapes > op->label ? (size_t)(shapes - 1 - op->label) : strlen(op->label);
        const bool whole =
            km_text_equal(op->label, rename->old) || km_text_equal(op->facts->name, rename->old);
        if (!whole && !km_text_equal(op->op->name, rename->old) &&
            !km_substring_is((struct km_substring){op->label, length}, rename->old))
            continue;
        labels[i] =
            km_arena_format(&analysis->arena, "%s%s", rename->new, whole ? "" : op->label + length);
        found = true;
    }
    return found;
}

void km_rename_results(struct km_analysis *analysis, const struct km_query *query)
{
    if (!query->rename_count)
        return;
    size_t operators;
    km_operator_results(analysis, &operators);
    const char **labels =
        km_arena_alloc(&analysis->arena, analysis->count + operators, sizeof *labels);
    const char **operator_labels = labels + analysis->count;
    /* Of two runs that are compared, each knows only its own names. */
    for (size_t i = 0; i < query->rename_count; i++) {
        const bool found = rename_operators(analysis, &query->renames[i], operator_labels);
        if (!rename_one(analysis, &query->renames[i], labels) && !found &&
            query->use != KM_CHECK_CODE)
            km_analysis_add_caveat(
                analysis, "nothing_to_rename",
                "no kernel or file is called \"%s\", so nothing is renamed to \"%s\"",
                query->renames[i].old, query->renames[i].new);
    }
    for (size_t i = 0; i < operators; i++)
        analysis->operators[i].label =
            operator_labels[i] ? operator_labels[i] : analysis->operators[i].label;
    for (size_t i = 0; i < analysis->count; i++)
        analysis->results[i].label = labels[i] ? labels[i] : analysis->results[i].label;
}
