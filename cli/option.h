/* How an option is described. The same rows drive parsing, --help, the man page and completion. */
#pragma once

#include "support/error.h"
#include "support/texts.h"

struct option_spec {
    const char *name;
    const char *argument; /* as help shows it, or NULL for a switch */
    const char *help;
    /* Stores `text` in `field`. A failure says what is wrong; the caller adds the option's name. */
    bool (*parse)(const struct option_spec *spec, const char *text, void *field,
                  struct km_error *error);
    size_t offset;              /* of the field in its group's struct */
    int min, max;               /* for parse_int */
    const char *const *choices; /* for parse_choice and completion; ends with NULL */
};

/* Options that commands take together. Their struct starts zeroed, so 0 means "not given". */
struct option_group {
    const char *title;
    const struct option_spec *specs; /* ends with a NULL name */
    size_t offset;                   /* of their struct in `struct options` */
};

struct optional_int {
    bool given;
    int value;
};

struct optional_ratio {
    bool given;
    double value;
};

typedef bool option_parser(const struct option_spec *spec, const char *text, void *field,
                           struct km_error *error);

option_parser parse_switch;  /* bool */
option_parser parse_text;    /* const char * */
option_parser parse_texts;   /* struct texts */
option_parser parse_int;     /* struct optional_int */
option_parser parse_choice;  /* int: the index of the choice, so the first is the default */
option_parser parse_percent; /* struct optional_ratio */
