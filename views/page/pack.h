/* Parts of the page that are kept compressed, and that the script unpacks when they are opened. */
#pragma once

#include <stdio.h>

struct pack {
    FILE *page;
    FILE *stream; /* takes the text of the part that was started last */
    char *text, *names;
    size_t size;
};

/* The pack must stay where it is until it is closed. */
void pack_open(struct pack *pack, FILE *page);

/* Starts the part that the script knows as "k12", for instance. Its text must have no NUL. */
void pack_start(struct pack *pack, char kind, size_t number);

void pack_close(struct pack *pack);
