#include "devices/typed.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "devices/builtin.h"
#include "devices/merge.h"
#include "devices/mig.h"
#include "model/device.h"
#include "support/text.h"

enum { SUGGESTIONS = 3 };

/* Words that are no part of a model's name. */
static const struct {
    const char *word;
    const char *means;  /* for a word that is part of it after all */
    bool narrows;       /* to the products that have the word, */
    const char *unless; /* or rather to those that lack this one */
} vocabulary[] = {
    {"nvidia"},
    {"geforce"},
    {"tesla"},
    {"rtx"},
    {"gtx"},
    {"jetson"},
    {"gpu"},
    {"generation"},
    {"edition"},
    {"hbm"},
    {"mobile", "laptop"},
    {"notebook", "laptop"},
    {"quadro", NULL, true},
    {"pro", NULL, true},
    {"ada", NULL, true},
    {"blackwell", NULL, true},
    {"workstation", NULL, true},
    {"sxm", NULL, true, "pcie"},
    {"pcie", NULL, true, "sxm"},
};

/* "RTX 4060 Ti 16GB" is the model "4060ti", with 16 gigabytes. */
struct words {
    char model[KM_NAME_BYTES];
    unsigned narrowing; /* a bit for each row of the vocabulary */
    int gigabytes;
};

static void add_to_model(struct words *words, const char *text, size_t size)
{
    for (size_t length = strlen(words->model); size-- && length < KM_NAME_BYTES - 1;)
        words->model[length++] = (char)tolower((unsigned char)*text++);
}

/* Each of these reads the start of the text, and returns how many bytes it took, if any. */

static size_t take_known_word(const char *text, struct words *words)
{
    for (size_t i = 0; i < KM_COUNT(vocabulary); i++) {
        const char *word = vocabulary[i].word;
        if ((*text | ' ') != *word || strncasecmp(text, word, strlen(word)) != 0)
            continue;
        words->narrowing |= (unsigned)vocabulary[i].narrows << i;
        if (vocabulary[i].means)
            add_to_model(words, vocabulary[i].means, strlen(vocabulary[i].means));
        /* "SXM4" and "HBM3e" end in a version, whereas in "RTX4090" the model follows. */
        const char *end = text + strlen(word);
        const bool versioned = isdigit((unsigned char)*end) && !isdigit((unsigned char)end[1]);
        return strlen(word) + (versioned ? 1 + strspn(end + 1, "eE") : 0);
    }
    return 0;
}

static size_t take_size(const char *text, struct words *words)
{
    const size_t digits = strspn(text, "0123456789");
    const char *unit = text + digits + strspn(text + digits, " ");
    if (!digits || digits > 3 || !*words->model || (*unit | ' ') != 'g')
        return 0;
    words->gigabytes = (int)strtol(text, NULL, 10);
    return (size_t)(unit - text) + strspn(unit, "gibGIB");
}

/* Letters and then digits, as in "A100"; or one character of punctuation. */
static size_t take_model(const char *text, struct words *words)
{
    size_t size = 0;
    while (isalpha((unsigned char)text[size]) || text[size] & 0x80)
        size++;
    size += strspn(text + size, "0123456789");
    add_to_model(words, text, size);
    return size ? size : 1;
}

static struct words words_of(const char *name)
{
    struct words words = {0};
    while (*name) {
        size_t size = take_known_word(name, &words);
        size = size ? size : take_size(name, &words);
        name += size ? size : take_model(name, &words);
    }
    return words;
}

/* Ranking */

enum likeness { UNLIKE, POSSIBLE, USUAL, NAMED, IDENTIFIED };

struct search {
    const char *name; /* of the product */
    struct words words;
    const struct km_mig_name *slice; /* or NULL */
    enum likeness best;
    int count;     /* of devices that are so like it, */
    char ids[512]; /* and their ids */
};

static bool says(const struct km_device *device, const char *word)
{
    return strstr(device->id, word) || strcasestr(device->name, word);
}

static bool suits(const struct km_device *device, const struct words *words)
{
    for (size_t i = 0; i < KM_COUNT(vocabulary); i++)
        if (words->narrowing & 1U << i &&
            (vocabulary[i].unless ? says(device, vocabulary[i].unless)
                                  : !says(device, vocabulary[i].word)))
            return false;
    return !km_figures_differ(words->gigabytes * 0x1p30, device->memory_bytes, 0.07);
}

/* A device is the usual one of its model if its id, or an alias, says no more than was typed. */
static enum likeness likeness_of(const struct km_device *device, const struct search *search)
{
    if (km_same_name(device->id, search->name))
        return IDENTIFIED;
    if (!device->shared_name && km_device_answers_to(device, search->name))
        return NAMED;
    if (!*device->name || !suits(device, &search->words))
        return UNLIKE;
    char names[sizeof device->id + sizeof device->aliases];
    snprintf(names, sizeof names, "%s,%s", device->id, device->aliases);
    enum likeness likeness = UNLIKE;
    for (char *rest = names; rest && likeness != USUAL;) {
        const struct words words = words_of(strsep(&rest, ","));
        const bool says_more = words.narrowing & ~search->words.narrowing ||
                               (words.gigabytes && !search->words.gigabytes && !search->slice);
        if (*words.model && strcmp(words.model, search->words.model) == 0)
            likeness = says_more ? POSSIBLE : USUAL;
    }
    return likeness;
}

static void rank(struct search *search, const char *among, struct km_device *best)
{
    struct km_device device;
    for (size_t at = 0; search->best != IDENTIFIED && km_builtin_next(among, &at, &device);) {
        const enum likeness likeness = likeness_of(&device, search);
        if (!likeness || likeness < search->best ||
            (search->slice && !km_mig_offered(&device, search->slice)))
            continue;
        if (likeness > search->best) {
            *best = device;
            search->best = likeness;
            search->count = 0;
        }
        const size_t length = search->count++ ? strlen(search->ids) : 0;
        snprintf(search->ids + length, sizeof search->ids - length, "%s%s", length ? ", " : "",
                 device.id);
    }
}

static struct search search_for(const char *name, const struct km_mig_name *slice,
                                struct km_device *best)
{
    struct search search = {name, words_of(name), slice};
    rank(&search, name, best);
    if (!search.count) /* in "h2096gb", the model's digits cannot be told */
        rank(&search, "", best);
    return search;
}

/* Failing */

/* Ids that hold the model come first, then those that need the fewest edits. */
static int remoteness(const char *model, const char *id)
{
    struct words theirs = words_of(id);
    const int edits = km_text_distance(model, theirs.model);
    if (strstr(theirs.model, model))
        return edits;
    theirs.model[strnlen(theirs.model, strlen(model))] = '\0';
    return KM_NAME_BYTES * (1 + km_text_distance(model, theirs.model)) + edits;
}

static bool suggest(const char *name, const char *wanted, struct km_error *error)
{
    const struct words words = words_of(wanted);
    struct suggestion {
        const char *id;
        int remoteness;
    } nearest[SUGGESTIONS + 1] = {0};
    for (size_t i = 0; km_device_builtin(i); i++) {
        const struct suggestion next = {km_device_builtin(i),
                                        remoteness(words.model, km_device_builtin(i))};
        int at = SUGGESTIONS;
        for (; at > 0 && (!nearest[at - 1].id || next.remoteness < nearest[at - 1].remoteness);
             at--)
            nearest[at] = nearest[at - 1];
        nearest[at] = next;
    }
    return km_fail(error,
                   "no device is called \"%s\"; the nearest are %s, %s and %s. "
                   "Any other GPU goes by its architecture, such as sm_86, or an INI file",
                   name, nearest[0].id, nearest[1].id, nearest[2].id);
}

static bool refuse_slice(const struct km_mig_name *slice, struct km_error *error)
{
    struct km_device product;
    if (!search_for(slice->product, NULL, &product).count)
        return suggest(slice->product, slice->product, error);
    if (!*product.mig_profiles)
        return km_fail(error, "kmodel knows no MIG profile of the %s", product.name);
    return km_fail(error, "the %s has no MIG profile %s; its profiles, each with its SMs, are %s",
                   product.name, slice->profile, product.mig_profiles);
}

bool km_builtin_find(const char *name, struct km_device *device, struct km_error *error)
{
    const int capability = km_capability_parse(name);
    if (capability) {
        char id[16];
        snprintf(id, sizeof id, "sm_%d", capability);
        return km_catalogue_architecture(capability, device) || suggest(name, id, error);
    }
    struct km_mig_name slice;
    const bool sliced = km_mig_split(name, &slice);
    const struct search search =
        search_for(sliced ? slice.product : name, sliced ? &slice : NULL, device);
    if (!search.count)
        return sliced ? refuse_slice(&slice, error) : suggest(name, name, error);
    if (search.count > 1)
        return km_fail(error, "\"%s\" may be any of %s; name one of them", search.name, search.ids);
    if (*device->name)
        km_device_take_architecture(device);
    if (sliced)
        km_mig_slice(device, &slice);
    return true;
}
