#include "devices/names.h"

#include <ctype.h>
#include <string.h>

#include "support/memory.h"

/* A name in lower case, without punctuation or a leading brand such as "NVIDIA". */
static void squash(const char *name, char squashed[KM_NAME_BYTES])
{
    static const char *const brands[] = {"nvidia", "geforce", "tesla"};
    size_t length = 0;
    for (; *name && length < KM_NAME_BYTES - 1; name++) {
        if (isalnum((unsigned char)*name) || *name & 0x80)
            squashed[length++] = (char)tolower((unsigned char)*name);
        for (size_t i = 0; i < KM_COUNT(brands); i++)
            if (length == strlen(brands[i]) && memcmp(squashed, brands[i], length) == 0)
                length = 0;
    }
    squashed[length] = '\0';
}

bool km_same_name(const char *a, const char *b)
{
    char ours[KM_NAME_BYTES];
    char theirs[KM_NAME_BYTES];
    squash(a, ours);
    squash(b, theirs);
    return *ours && strcmp(ours, theirs) == 0;
}

bool km_device_answers_to(const struct km_device *device, const char *name)
{
    char aliases[sizeof device->aliases];
    memcpy(aliases, device->aliases, sizeof aliases);
    bool answers = km_same_name(device->name, name);
    for (char *rest = aliases; rest && !answers;)
        answers = km_same_name(strsep(&rest, ","), name);
    return answers;
}
