#include "cli/message.h"

#include "support/text.h"

void tell(const char *format, ...)
{
    struct km_arena arena = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *text = km_text_vformat(&arena, format, arguments);
    va_end(arguments);
    fflush(stdout);
    fprintf(stderr, "kmodel: %s\n", text);
    km_arena_free(&arena);
}
