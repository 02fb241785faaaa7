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

enum { DEEPEST = 32 };

struct translation {
    FILE *sql;
    struct km_index names;
    int depth;
    bool compared[DEEPEST + 1]; /* by depth: the present clause has a comparison */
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
    to->compared[to->depth] &= !among(keywords, word, length);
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

static bool put_sign(struct translation *to, const char **at, struct km_error *error)
{
    const char first = **at;
    const bool compares = strchr("<>=!", first);
    to->depth += (first == '(') - (first == ')');
    if (!strchr("+-*/(),<>=!", first) || to->depth < 0 || to->depth > DEEPEST ||
        (first == ',' && !to->depth))
        return km_fail(error,
                       "it cannot be read from \"%.20s\" on; a formula has numbers, names, "
                       "brackets, + - * /, comparisons, and, or, not, and functions such as pow",
                       *at);
    if (compares && to->compared[to->depth]) /* SQL would compare the first answer, 0 or 1 */
        return km_fail(error, "two comparisons follow each other; join them with \"and\", as in "
                              "1 < a and a < 5, and write \"not equal\" as !=");
    to->compared[to->depth] = compares || (to->compared[to->depth] && !strchr("(,", first));
    const int length = compares && (*at)[1] == '=' ? 2 : 1;
    /* Answers are whole numbers, and their quotient would be rounded down. */
    fprintf(to->sql, "%s %.*s", first == '/' ? " * 1.0" : "", length, *at);
    *at += length;
    return true;
}

static bool put_token(struct translation *to, const char **at, struct km_error *error)
{
    const char first = **at;
    if (isalpha((unsigned char)first) || first == '_')
        return put_word(to, at, error);
    char *end;
    const double number = strtod(*at, &end);
    if (!(isdigit((unsigned char)first) || first == '.') || end == *at || !isfinite(number))
        return put_sign(to, at, error);
    fprintf(to->sql, " %.17e", *end == '%' ? number / 100 : number);
    *at = end + (*end == '%');
    return true;
}

/* SQLite's own iif takes an unknown condition for a false one. */
static void choose(sqlite3_context *context, int count, sqlite3_value **values)
{
    if (count == 3 && sqlite3_value_type(values[0]) != SQLITE_NULL)
        sqlite3_result_value(context, values[sqlite3_value_double(values[0]) != 0 ? 1 : 2]);
}

static bool prepare(struct km_evaluator *evaluator, const char *sql, struct km_formula *formula,
                    struct km_error *error)
{
    if (!evaluator->database) {
        sqlite3_open_v2(":memory:", &evaluator->database,
                        SQLITE_OPEN_READONLY | SQLITE_OPEN_NOMUTEX, NULL);
        sqlite3_create_function(evaluator->database, "iif", 3, SQLITE_UTF8, NULL, choose, NULL,
                                NULL);
    }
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
