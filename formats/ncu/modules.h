/* The modules that a report embeds: cubins, where their functions were loaded, and source files. */
#pragma once

#include "formats/binary/routines.h"
#include "formats/input.h"
#include "formats/ncu/protobuf.h"

struct km_module {
    struct pb_message cubin;
    struct pb_message *address_lists; /* those not yet in `addresses` */
    size_t address_list_count;
    bool opened;
    struct km_routines routines;
    struct km_index addresses;
    const struct km_routine **loaded; /* by number in `addresses` */
};

/* Zeroed but for its first two members, it is empty. A module is parsed only when a launch needs
 * it. */
struct km_modules {
    struct km_profile *profile;
    size_t first_file; /* how many source files the profile had before */
    struct km_index references, paths;
    struct km_module **items; /* by number in `references` */
    struct pb_message *texts; /* by number in `paths` */
    unsigned char *mapping;   /* of a plain file */
    size_t mapped, held;
    struct km_arena arena; /* holds the entries of any other input */
};

/* Takes the entry of `size` bytes that comes next in the input. False if that ends first. */
bool km_modules_read(struct km_modules *modules, struct km_input *input, uint32_t size,
                     uint64_t process);

/* The module, ready for use, or NULL if the report does not hold it. */
struct km_module *km_modules_open(struct km_modules *modules, uint64_t process, uint64_t reference);

/* The routine that was loaded at an address, or NULL. */
const struct km_routine *km_module_routine_at(const struct km_module *module, uint64_t address);

/* Gives the source files their embedded text, and frees the rest. */
void km_modules_close(struct km_modules *modules);
