/*
 * A cubin is an ELF file. Its symbols name the kernels, ".nv.info" holds their registers and stack,
 * and each has further sections that end in its name.
 */
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "formats/binary/cubin.h"
#include "formats/binary/tensor_memory.h"
#include "support/text.h"

enum { OLD_LAYOUT = 7, NEW_LAYOUT = 8 }; /* in e_ident[EI_ABIVERSION] */
enum { SYMBOL_IS_KERNEL = 0x10 };
enum { FORMAT_BYTE = 2, FORMAT_PAYLOAD = 4 };
enum {
    INFO_LAUNCH_BOUND = 0x05,
    INFO_REQUIRED_BLOCK = 0x10,
    INFO_STACK = 0x12, /* with callees */
    INFO_REGISTERS = 0x2f,
    INFO_CLUSTER = 0x3d,
    INFO_VIRTUAL_RESOURCES = 0x4a,
    INFO_BARRIERS = 0x4c,
    COMPATIBILITY_SUFFIX_A = 9
};

/* From this architecture on, a linked kernel's shared section starts with the driver's bytes. */
enum { RESERVING_ARCHITECTURE = 90, RESERVED_BYTES = 1024 };

enum { LARGEST_FIGURE = 1 << 30, LARGEST_DIMENSION = 1 << 10 };

struct cubin {
    Elf *elf;
    bool old_layout, has_tensor_memory;
    struct km_code code; /* what its kernels have in common */
    struct km_functions *kernels;
    struct km_index names, symbols; /* both number the kernels */
    size_t budget; /* the bytes left to look at; only parts that overlap can use it up */
    bool damaged;
};

/* A record of ".nv.info" and its like. A value that has no payload is the first word. */
struct record {
    int attribute;
    uint32_t words[3];
};

typedef void record_reader(struct cubin *cubin, struct km_function *kernel,
                           const struct record *record);

typedef void section_reader(struct cubin *cubin, Elf_Scn *section, const GElf_Shdr *header,
                            const char *name);

static bool spend(struct cubin *cubin, size_t bytes)
{
    cubin->damaged |= bytes > cubin->budget;
    cubin->budget -= cubin->damaged ? 0 : bytes;
    return !cubin->damaged;
}

static int checked(struct cubin *cubin, uint64_t value, int most)
{
    cubin->damaged |= value > (uint64_t)most;
    return cubin->damaged ? 0 : (int)value;
}

/* The name at `offset` of a table of strings, or NULL. */
static const char *name_at(struct cubin *cubin, size_t table, size_t offset)
{
    const char *name = elf_strptr(cubin->elf, table, offset);
    cubin->damaged |= !name;
    return name && spend(cubin, strlen(name)) ? name : NULL;
}

static void read_records(struct cubin *cubin, Elf_Scn *section, struct km_function *kernel,
                         record_reader *reader)
{
    const Elf_Data *data = elf_rawdata(section, NULL);
    cubin->damaged |= !data || (data->d_size && !data->d_buf);
    if (cubin->damaged || !spend(cubin, data->d_size))
        return;
    const unsigned char *bytes = data->d_buf;
    for (size_t at = 0; at + 4 <= data->d_size;) {
        const int format = bytes[at];
        const uint32_t value = bytes[at + 2] + (format == FORMAT_BYTE ? 0 : 256U * bytes[at + 3]);
        const size_t payload = format == FORMAT_PAYLOAD ? value : 0;
        struct record record = {bytes[at + 1], {payload ? 0 : value}};
        at += 4;
        if (payload > data->d_size - at) {
            cubin->damaged = true;
            return;
        }
        memcpy(record.words, bytes + at,
               payload < sizeof record.words ? payload : sizeof record.words);
        reader(cubin, kernel, &record);
        at += payload;
    }
}

static struct km_function *kernel_at(const struct cubin *cubin, size_t number)
{
    return number == KM_NOT_FOUND ? NULL : &cubin->kernels->items[number];
}

/* The first word is a symbol, which may also be a device function's. */
static void read_common_record(struct cubin *cubin, struct km_function *kernel,
                               const struct record *record)
{
    const uint32_t value = record->words[1];
    kernel = kernel_at(cubin, km_index_find(&cubin->symbols, record->words, sizeof(uint32_t)));
    if (kernel && record->attribute == INFO_REGISTERS)
        kernel->launch.registers = checked(cubin, value, KM_MAX_THREAD_REGISTERS);
    if (kernel && record->attribute == INFO_STACK) /* recursion makes it all ones */
        kernel->code.stack_bytes = value > LARGEST_FIGURE ? KM_UNKNOWN : (int)value;
}

static void read_dimensions(struct cubin *cubin, const struct record *record, int dimensions[3])
{
    for (int axis = 0; axis < 3; axis++) {
        cubin->damaged |= !record->words[axis];
        dimensions[axis] = checked(cubin, record->words[axis], LARGEST_DIMENSION);
    }
}

static void read_kernel_record(struct cubin *cubin, struct km_function *kernel,
                               const struct record *record)
{
    const uint32_t *words = record->words;
    switch (record->attribute) {
    case INFO_LAUNCH_BOUND:
        kernel->code.max_threads =
            (int)fmin((double)words[0] * words[1] * words[2], LARGEST_FIGURE);
        break;
    case INFO_REQUIRED_BLOCK:
        read_dimensions(cubin, record, kernel->launch.block);
        kernel->code.fixed_block = true;
        break;
    case INFO_CLUSTER:
        if (words[0] > 1 || words[1] > 1 || words[2] > 1)
            read_dimensions(cubin, record, kernel->launch.cluster);
        break;
    case INFO_VIRTUAL_RESOURCES:
        kernel->launch.virtual_resources = checked(cubin, words[0], LARGEST_DIMENSION);
        cubin->has_tensor_memory |= words[0] > 0;
        break;
    case INFO_BARRIERS:
        kernel->launch.barriers = checked(cubin, words[0], KM_MAX_BLOCK_BARRIERS);
        break;
    default:
        break;
    }
}

static void read_compatibility_record(struct cubin *cubin, struct km_function *kernel,
                                      const struct record *record)
{
    (void)kernel;
    if (record->attribute == COMPATIBILITY_SUFFIX_A && record->words[0] == 1)
        cubin->code.suffix = 'a';
}

/* The kernel whose name follows `prefix` in a section's, or NULL. */
static struct km_function *owner(const struct cubin *cubin, const char *section, const char *prefix)
{
    if (!km_text_starts(section, prefix))
        return NULL;
    const char *name = section + strlen(prefix);
    return kernel_at(cubin, km_index_find(&cubin->names, name, strlen(name)));
}

static int own_shared_bytes(struct cubin *cubin, uint64_t section_size)
{
    const int bytes = checked(cubin, section_size, LARGEST_FIGURE);
    const bool reserves =
        !cubin->code.provisional && cubin->code.architecture >= RESERVING_ARCHITECTURE;
    return reserves && bytes >= RESERVED_BYTES ? bytes - RESERVED_BYTES : bytes;
}

/* Kernels that were written in assembly have no record of their registers but this. */
static void read_text_header(struct cubin *cubin, const GElf_Shdr *header,
                             struct km_function *kernel)
{
    const uint64_t barriers = header->sh_flags >> 20 & 0x1f;
    const int registers = (int)(header->sh_info >> 24);
    if (cubin->old_layout && barriers)
        kernel->launch.barriers = checked(cubin, barriers, KM_MAX_BLOCK_BARRIERS);
    if (registers && kernel->launch.registers == KM_UNKNOWN)
        kernel->launch.registers = registers;
}

/* Only a kernel with virtual resources has tensor memory, which its callees may allocate. */
static void read_tensor_memory(struct cubin *cubin, Elf_Scn *section, const GElf_Shdr *header,
                               const char *name)
{
    struct km_function *kernel = owner(cubin, name, ".text.");
    if (!kernel || !kernel->launch.virtual_resources || !spend(cubin, header->sh_size))
        return;
    const Elf_Data *data = elf_rawdata(section, NULL);
    const int columns = data && data->d_buf ? km_sass_tmem_columns(data->d_buf, data->d_size) : 0;
    kernel->launch.tmem_columns = columns ? columns : KM_UNKNOWN;
}

/* An extern __shared__ array gives every kernel of its module an aligned section, even if empty. */
static void read_shared_header(struct cubin *cubin, const GElf_Shdr *header,
                               struct km_function *kernel)
{
    kernel->launch.static_shared = own_shared_bytes(cubin, header->sh_size);
    cubin->code.dynamic_shared |= !kernel->launch.static_shared && header->sh_addralign >= 16;
}

static void read_section(struct cubin *cubin, Elf_Scn *section, const GElf_Shdr *header,
                         const char *name)
{
    struct km_function *described = owner(cubin, name, ".nv.info.");
    struct km_function *sharing = owner(cubin, name, ".nv.shared.");
    struct km_function *coded = owner(cubin, name, ".text.");
    if (described)
        read_records(cubin, section, described, read_kernel_record);
    else if (sharing)
        read_shared_header(cubin, header, sharing);
    else if (coded)
        read_text_header(cubin, header, coded);
    else if (strcmp(name, ".nv.info") == 0)
        read_records(cubin, section, NULL, read_common_record);
    else if (strcmp(name, ".nv.compat") == 0)
        read_records(cubin, section, NULL, read_compatibility_record);
    else if (strcmp(name, ".nv_debug_info_reg_sass") == 0) /* -lineinfo adds only the others */
        cubin->code.debug = true;
}

static void add_kernel(struct cubin *cubin, uint32_t symbol, const char *name)
{
    const size_t count = cubin->kernels->count;
    if (!name || km_index_add(&cubin->names, name, strlen(name)) < count ||
        count == KM_MOST_FUNCTIONS) {
        cubin->damaged = true;
        return;
    }
    km_index_add(&cubin->symbols, &symbol, sizeof symbol);
    struct km_function *kernel = KM_APPEND(cubin->kernels->items, cubin->kernels->count);
    *kernel = (struct km_function){name, .launch = km_unknown_launch, .code = cubin->code};
    kernel->launch.static_shared = kernel->launch.barriers = 0;
}

static void read_symbols(struct cubin *cubin)
{
    GElf_Shdr header = {0};
    Elf_Scn *section = NULL;
    while (header.sh_type != SHT_SYMTAB && (section = elf_nextscn(cubin->elf, section)))
        gelf_getshdr(section, &header);
    Elf_Data *data = elf_getdata(section, NULL);
    cubin->damaged |= !data;
    GElf_Sym symbol;
    for (int i = 0; !cubin->damaged && gelf_getsym(data, i, &symbol); i++)
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_other & SYMBOL_IS_KERNEL &&
            symbol.st_shndx != SHN_UNDEF)
            add_kernel(cubin, (uint32_t)i, name_at(cubin, header.sh_link, symbol.st_name));
}

static void read_sections(struct cubin *cubin, section_reader *reader)
{
    size_t names = 0;
    elf_getshdrstrndx(cubin->elf, &names);
    for (Elf_Scn *section = NULL;
         !cubin->damaged && (section = elf_nextscn(cubin->elf, section));) {
        GElf_Shdr header = {0};
        cubin->damaged |= !gelf_getshdr(section, &header);
        const char *name = name_at(cubin, names, header.sh_name);
        if (name)
            reader(cubin, section, &header, name);
    }
}

bool km_cubin_code(const GElf_Ehdr *header, struct km_code *code)
{
    const bool old_layout = header->e_ident[EI_ABIVERSION] <= OLD_LAYOUT;
    *code = (struct km_code){.architecture = (int)(header->e_flags >> (old_layout ? 0 : 8) & 0xff),
                             .suffix = header->e_flags & (old_layout ? 0x800 : 0x8) ? 'a' : '\0',
                             .provisional = header->e_type == ET_REL,
                             .stack_bytes = KM_UNKNOWN,
                             .spill_bytes = KM_UNKNOWN};
    return header->e_machine == EM_CUDA && header->e_ident[EI_ABIVERSION] <= NEW_LAYOUT &&
           code->architecture > 0;
}

static bool read_header(struct cubin *cubin)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(cubin->elf, &header))
        return false;
    cubin->old_layout = header.e_ident[EI_ABIVERSION] <= OLD_LAYOUT;
    return km_cubin_code(&header, &cubin->code);
}

bool km_parse_cubin(char *bytes, size_t size, struct km_functions *functions)
{
    struct cubin cubin = {elf_memory(bytes, size), .kernels = functions, .budget = 8 * size};
    cubin.damaged = !read_header(&cubin);
    read_symbols(&cubin);
    read_sections(&cubin, read_section);
    if (cubin.has_tensor_memory)
        read_sections(&cubin, read_tensor_memory);
    for (size_t i = 0; i < functions->count; i++) {
        struct km_function *kernel = &functions->items[i];
        kernel->code.suffix = cubin.code.suffix;
        kernel->code.debug = cubin.code.debug;
        kernel->code.dynamic_shared = cubin.code.dynamic_shared && kernel->launch.barriers > 0;
        /* Assembled kernels are relocatable too. Only one with no callees to come knows its stack.
         */
        kernel->code.provisional &= kernel->code.stack_bytes == KM_UNKNOWN;
        cubin.damaged |= kernel->launch.registers == KM_UNKNOWN;
    }
    km_index_free(&cubin.names);
    km_index_free(&cubin.symbols);
    elf_end(cubin.elf);
    return !cubin.damaged;
}
