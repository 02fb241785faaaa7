/* Numbers as profilers and spreadsheets print them, in any locale. */
#pragma once

struct km_printed {
    double value; /* with `doubt`, as if that separated thousands */
    double step;  /* one unit of the last digit */
    char mark;    /* the decimal mark that this number proves the file to use, or 0 */
    char doubt;   /* the only separator of a number such as 31.872, which reads two ways; or 0 */
};

/* Reads the number at the start of a text. Returns what follows it, or NULL if there is none. */
const char *km_printed_read(const char *text, struct km_printed *number);
