/* PTX gives a kernel's name and the limits on its shape. Its resources are decided later. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "formats/binary/ptx.h"
#include "formats/binary/tensor_memory.h"

enum { LARGEST_DIMENSION = 1 << 10, TENSOR_MEMORY_RESOURCES = 128 };

static const char spaces[] = " \t\r\n";

/* Reads ".maxntid 16, 16" and its like. Without the directive, `dimensions` stay as they are. */
static bool read_directive(const char *header, const char *directive, int dimensions[3])
{
    const char *at = strstr(header, directive);
    if (!at)
        return false;
    at += strlen(directive);
    for (int axis = 0; axis < 3; axis++) {
        char *end;
        const long value = strtol(at, &end, 10);
        dimensions[axis] = (int)fmin(fmax((double)value, 1), LARGEST_DIMENSION);
        at = end + (*end == ',');
    }
    return true;
}

/* `header` runs from the kernel's name to its body. */
static struct km_function function_of(char *header)
{
    struct km_function function = {
        header, .launch = km_unknown_launch,
        .code = {.ptx_only = true, .stack_bytes = KM_UNKNOWN, .spill_bytes = KM_UNKNOWN}};
    int dimensions[3];
    if (read_directive(header, ".maxntid", dimensions))
        function.code.max_threads = (int)km_volume(dimensions);
    if (read_directive(header, ".reqnctapercluster", dimensions) && km_volume(dimensions) > 1)
        memcpy(function.launch.cluster, dimensions, sizeof dimensions);
    function.code.fixed_block = read_directive(header, ".reqntid", function.launch.block);
    header[strcspn(header, "( \t\r\n")] = '\0';
    return function;
}

/* Inline assembly has braces of its own, which may start a line. */
static char *end_of_body(char *at)
{
    for (size_t depth = 1; *(at += strcspn(at, "{}")); at++)
        if (!(depth = *at == '{' ? depth + 1 : depth - 1))
            break;
    return at;
}

/* Returns what follows the body. ptxas gives virtual resources to a kernel that allocates. */
static char *read_body(char *body, struct km_launch *launch)
{
    char *end = end_of_body(body);
    const char brace = *end;
    *end = '\0';
    launch->tmem_columns = km_ptx_tmem_columns(body);
    launch->virtual_resources = launch->tmem_columns ? TENSOR_MEMORY_RESOURCES : 0;
    *end = brace;
    return end;
}

/* Whether only directives, such as ".visible", come before `at` on its line. */
static bool starts_statement(const char *text, const char *at)
{
    while (at > text && (islower((unsigned char)at[-1]) || strchr(". \t", at[-1])))
        at--;
    return at == text || at[-1] == '\n' || at[-1] == '}' || at[-1] == ';';
}

bool km_parse_ptx(char *text, struct km_functions *functions)
{
    static const char entry[] = ".entry";
    if (!strstr(text, ".target"))
        return false;
    const bool allocates = strstr(text, "tcgen05.alloc");
    for (char *at; (at = strstr(text, entry)) && functions->count <= KM_MOST_FUNCTIONS;) {
        const bool counts = starts_statement(text, at) && isspace((unsigned char)at[strlen(entry)]);
        text = at + strlen(entry);
        if (!counts)
            continue;
        char *header = text + strspn(text, spaces);
        char *end = header + strcspn(header, "{;");
        if (!*end)
            return false;
        text = end + 1;
        if (*end == '{') { /* and not a declaration */
            *end = '\0';
            struct km_function *function = KM_APPEND(functions->items, functions->count);
            *function = function_of(header);
            text = allocates ? read_body(text, &function->launch) : text;
        }
    }
    return true;
}
