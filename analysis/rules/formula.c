/* A formula is written out again token by token, so SQLite sees nothing but arithmetic. */
#include "analysis/rules/formula.h"

#include <ctype.h>
#include <math.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *const functions[] = {"min",  "max",   "abs",  "round", "coalesce", "iif",
                                        "sqrt", "floor", "ceil", "pow",   "log2",     NULL};
static const char *const keywords[] = {"and", "or", "not", NULL};

struct translation {
    FILE *sql;
    struct km_index names;
    int depth;
};

static bool among(const char *const *words, const char *word, size_t length)
{
    while (*words && (strlen(*words) != length || strncasecmp(*words, word, length) != 0))
        words++;
    return *words != NULL;
}

static bool put_word(struct translation *to, const char **at, struct km_error *error)
{
    const char *word = *at;
    while (isalnum((unsigned char)**at) || **at == '_' || **at == '.')
        ++*at;
    const size_t length = (size_t)(*at - word);
    const bool called = (*at)[strspn(*at, " \t")] == '(';
    if (among(keywords, word, length) || (called && among(functions, word, length)))
        fprintf(to->sql, " %.*s", (int)length, word);
    else if (called)
        return km_fail(error,
                       "there is no function %.*s; there are min, max, abs, round, floor, "
                       "ceil, sqrt, pow, log2, coalesce and iif",
                       (int)length, word);
    else
        fprintf(to->sql, " ?%zu", km_index_add(&to->names, word, length) + 1);
    return true;
}

static bool put_token(struct translation *to, const char **at, struct km_error *error)
{
    const char first = **at;
    if (isalpha((unsigned char)first) || first == '_')
        return put_word(to, at, error);
    char *end;
    const double number = strtod(*at, &end);
    if ((isdigit((unsigned char)first) || first == '.') && end > *at && isfinite(number)) {
        fprintf(to->sql, " %.17e", number); /* as a real, or 1/2 would be 0 */
        *at = end;
        return true;
    }
    to->depth += (first == '(') - (first == ')');
    if (!strchr("+-*/(),<>=!", first) || to->depth < 0 || (first == ',' && !to->depth))
        return km_fail(error, "it cannot be read from \"%.20s\" on", *at);
    const int length = strchr("<>=!", first) && (*at)[1] == '=' ? 2 : 1;
    fprintf(to->sql, " %.*s", length, *at);
    *at += length;
    return true;
}

static bool prepare(struct km_evaluator *evaluator, const char *sql, struct km_formula *formula,
                    struct km_error *error)
{
    if (!evaluator->database)
        sqlite3_open_v2(":memory:", &evaluator->database,
                        SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL);
    return sqlite3_prepare_v2(evaluator->database, sql, -1, &formula->statement, NULL) ==
               SQLITE_OK ||
           km_fail(error, "it is not a whole formula; check its brackets, that an operator stands "
                          "between any two values, and the number of each function's arguments");
}

bool km_formula_compile(struct km_evaluator *evaluator, const char *text,
                        struct km_formula *formula, struct km_error *error)
{
    char *sql = NULL;
    size_t size;
    struct translation to = {km_checked(open_memstream(&sql, &size))};
    bool ok = true;
    fputs("SELECT (", to.sql);
    while (ok && *(text += strspn(text, " \t")))
        ok = put_token(&to, &text, error);
    fputs(")", to.sql);
    fclose(to.sql);
    *formula = (struct km_formula){
        .names = km_arena_alloc(&evaluator->arena, to.names.count, sizeof *formula->names),
        .name_count = to.names.count};
    for (size_t i = 0; i < to.names.count; i++)
        formula->names[i] = km_arena_format(&evaluator->arena, "%s", km_index_key(&to.names, i));
    ok = ok && prepare(evaluator, sql, formula, error);
    free(sql);
    km_index_free(&to.names);
    return ok;
}

double km_formula_value(const struct km_formula *formula,
                        double (*value_of)(const char *name, const void *context),
                        const void *context)
{
    sqlite3_stmt *statement = formula->statement;
    if (!statement)
        return NAN;
    for (size_t i = 0; i < formula->name_count; i++) /* NaN binds as NULL */
        sqlite3_bind_double(statement, (int)i + 1, value_of(formula->names[i], context));
    const bool known =
        sqlite3_step(statement) == SQLITE_ROW && sqlite3_column_type(statement, 0) != SQLITE_NULL;
    const double value = known ? sqlite3_column_double(statement, 0) : NAN;
    sqlite3_reset(statement);
    return isfinite(value) ? value : NAN;
}

void km_evaluator_free(struct km_evaluator *evaluator)
{
    for (sqlite3_stmt *statement;
         evaluator->database && (statement = sqlite3_next_stmt(evaluator->database, NULL));)
        sqlite3_finalize(statement);
    sqlite3_close(evaluator->database);
    km_arena_free(&evaluator->arena);
}
