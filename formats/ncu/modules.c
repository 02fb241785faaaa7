/* Modules are often most of a report, so they are mapped, and only what is used is ever read. */
#include "formats/ncu/modules.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "formats/source_files.h"

enum { ENTRY_REFERENCE = 1, ENTRY_CUBIN = 4, ENTRY_FILES = 8, ENTRY_ADDRESSES = 9 };
enum { FILE_PATH = 1, FILE_TEXT };
enum { ADDRESSES_OF_FUNCTIONS = 1, FUNCTION_NAME = 1, FUNCTION_ADDRESS };

/* Of a piped or compressed report, whose modules must be kept in memory. */
enum { MOST_HELD_BYTES = 1 << 30 };

static void add_files(struct km_modules *modules, struct pb_message files)
{
    for (struct pb_field file; pb_next(&files, &file);) {
        const struct pb_message path = pb_find(file.inner, FILE_PATH).inner;
        const struct pb_message content = pb_find(file.inner, FILE_TEXT).inner;
        const struct km_file_path tidy = km_tidy_path((const char *)path.at, pb_size(path));
        size_t count = modules->paths.count;
        if (pb_size(content) &&
            km_index_add(&modules->paths, tidy.text, strlen(tidy.text)) == count)
            *KM_APPEND(modules->texts, count) = content;
    }
}

/* A reference recurs, with the addresses of functions that were loaded later. */
static void add_entry(struct km_modules *modules, struct pb_message entry, uint64_t process)
{
    const uint64_t key[] = {process, pb_find(entry, ENTRY_REFERENCE).value};
    size_t count = modules->references.count;
    const size_t number = km_index_add(&modules->references, key, sizeof key);
    if (number == count)
        *KM_APPEND(modules->items, count) =
            km_arena_alloc(&modules->arena, 1, sizeof(struct km_module));
    struct km_module *module = modules->items[number];
    for (struct pb_field field; pb_next(&entry, &field);) {
        if (field.number == ENTRY_CUBIN && !pb_size(module->cubin))
            module->cubin = field.inner;
        else if (field.number == ENTRY_ADDRESSES)
            *KM_APPEND(module->address_lists, module->address_list_count) = field.inner;
        else if (field.number == ENTRY_FILES && modules->profile->depth >= KM_DEPTH_LINES)
            add_files(modules, field.inner);
    }
}

/* Privately and for writing, since libelf asks for that. */
static void map(struct km_modules *modules, int file)
{
    struct stat status;
    void *mapping = fstat(file, &status) == 0
                        ? mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_NORESERVE, file, 0)
                        : MAP_FAILED;
    if (mapping != MAP_FAILED) {
        modules->mapping = mapping;
        modules->mapped = (size_t)status.st_size;
    }
}

bool km_modules_read(struct km_modules *modules, struct km_input *input, uint32_t size,
                     uint64_t process)
{
    if (modules->profile->depth == KM_DEPTH_NONE)
        return km_input_skip(input, size);
    if (input->path && !modules->mapping)
        map(modules, fileno(input->stream));
    unsigned char *bytes;
    if (modules->mapping) {
        const size_t start = (size_t)ftello(input->stream);
        if (start > modules->mapped || size > modules->mapped - start ||
            !km_input_skip(input, size))
            return false;
        bytes = modules->mapping + start;
    } else if (size > MOST_HELD_BYTES - modules->held) {
        km_profile_add_note(modules->profile,
                            "%s: only the first 1 GiB of code is read from a piped or compressed "
                            "report. Give it as a plain file to see every kernel's lines",
                            input->name);
        return km_input_skip(input, size);
    } else {
        modules->held += size;
        bytes = km_arena_alloc(&modules->arena, size, 1);
        if (fread(bytes, 1, size, input->stream) != size)
            return false;
    }
    add_entry(modules, (struct pb_message){bytes, bytes + size, false}, process);
    return true;
}

static void add_address(struct km_module *module, uint64_t address,
                        const struct km_routine *routine)
{
    size_t count = module->addresses.count;
    if (!address || !routine)
        return;
    const size_t number = km_index_add(&module->addresses, &address, sizeof address);
    if (number == count)
        (void)KM_APPEND(module->loaded, count);
    module->loaded[number] = routine;
}

static void add_addresses(struct km_module *module, struct pb_message list)
{
    for (struct pb_field function; pb_next(&list, &function);) {
        const struct pb_message name = pb_find(function.inner, FUNCTION_NAME).inner;
        if (function.number == ADDRESSES_OF_FUNCTIONS)
            add_address(module, pb_find(function.inner, FUNCTION_ADDRESS).value,
                        km_routine_named(&module->routines, (const char *)name.at, pb_size(name)));
    }
}

struct km_module *km_modules_open(struct km_modules *modules, uint64_t process, uint64_t reference)
{
    const uint64_t key[] = {process, reference};
    const size_t number = km_index_find(&modules->references, key, sizeof key);
    if (number == KM_NOT_FOUND || !pb_size(modules->items[number]->cubin))
        return NULL;
    struct km_module *module = modules->items[number];
    if (!module->opened) {
        km_routines_open(&module->routines, (char *)module->cubin.at, pb_size(module->cubin),
                         modules->profile);
        for (size_t i = 0; i < module->routines.count; i++)
            add_address(module, module->routines.items[i].address, &module->routines.items[i]);
        module->opened = true;
    }
    for (size_t i = 0; i < module->address_list_count; i++)
        add_addresses(module, module->address_lists[i]);
    module->address_list_count = 0;
    return module;
}

const struct km_routine *km_module_routine_at(const struct km_module *module, uint64_t address)
{
    const size_t number = km_index_find(&module->addresses, &address, sizeof address);
    return number == KM_NOT_FOUND ? NULL : module->loaded[number];
}

/* The files that this report's line tables named are the profile's newest. */
static void give_texts(const struct km_modules *modules)
{
    struct km_profile *profile = modules->profile;
    for (size_t i = modules->first_file; i < profile->file_keys.count; i++) {
        struct km_file *file = profile->files[i];
        const struct km_file_path tidy = km_tidy_path(file->path, strlen(file->path));
        const size_t number = km_index_find(&modules->paths, tidy.text, strlen(tidy.text));
        if (number != KM_NOT_FOUND)
            km_file_set_text(file, (const char *)modules->texts[number].at,
                             pb_size(modules->texts[number]), &profile->arena);
    }
}

void km_modules_close(struct km_modules *modules)
{
    give_texts(modules);
    for (size_t i = 0; i < modules->references.count; i++) {
        struct km_module *module = modules->items[i];
        km_routines_close(&module->routines);
        km_index_free(&module->addresses);
        free(module->address_lists);
        free(module->loaded);
    }
    if (modules->mapping)
        munmap(modules->mapping, modules->mapped);
    free(modules->items);
    free(modules->texts);
    km_index_free(&modules->references);
    km_index_free(&modules->paths);
    km_arena_free(&modules->arena);
}
