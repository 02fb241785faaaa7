#include "views/source/words.h"

#include <stdlib.h>
#include <string.h>

#include "model/profile/names.h"
#include "support/demangle.h"

enum { LONGEST_TEXT = 400, TAB = 4 };

const char *describe_place(struct document *document, struct km_place place,
                           const struct km_file *usual)
{
    if (usual && place.file->path == usual->path)
        return document_text(document, "%d", place.line);
    return document_text(document, "%s:%d", km_file_name(place.file), place.line);
}

const char *describe_text(struct document *document, struct km_place place)
{
    if (!place.file || place.line < 1 || (size_t)place.line > place.file->line_count)
        return NULL;
    char text[LONGEST_TEXT + TAB];
    size_t length = 0;
    for (const char *at = place.file->lines[place.line - 1]; *at && length < LONGEST_TEXT; at++) {
        const size_t width = *at == '\t' ? TAB - length % TAB : 1;
        memset(text + length, *at == '\t' || *at == '\r' ? ' ' : *at, width);
        length += width;
    }
    while (length && text[length - 1] == ' ')
        length--;
    return document_text(document, "%.*s", (int)length, text);
}

const char *describe_function(struct document *document, const struct km_kernel *kernel,
                              const struct km_instruction *instruction)
{
    if (!instruction->function || instruction->function == kernel->mangled)
        return instruction->function ? kernel->name : NULL;
    char *name = km_demangle(instruction->function);
    const char *text = name ? document_text(document, "%s", name) : instruction->function;
    free(name);
    return text;
}

const char *describe_function_briefly(struct document *document, const struct km_kernel *kernel,
                                      const struct km_instruction *instruction)
{
    const char *name = describe_function(document, kernel, instruction);
    if (!name || name == instruction->function)
        return name ? name : "outside";
    const struct km_substring base = km_base_name(name);
    return document_text(document, "%.*s", (int)base.length, base.text);
}

const char *describe_offset(struct document *document, const struct km_kernel *kernel,
                            const struct km_instruction *instruction)
{
    const char *name = describe_function_briefly(document, kernel, instruction);
    if (!instruction->function)
        return name;
    return document_text(document, "%s+0x%x", instruction->function == kernel->mangled ? "" : name,
                         instruction->offset);
}
