/* Where CUDA code lies in ELF files and archives of them. */
#include <ar.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

#include "formats/binary/containers.h"
#include "formats/binary/fatbin.h"

#define THIN_ARCHIVE_MAGIC "!<thin>\n"

static bool starts(const char *head, size_t size, const char *magic)
{
    return size >= strlen(magic) && memcmp(head, magic, strlen(magic)) == 0;
}

bool km_is_binary(const char *head, size_t size)
{
    return starts(head, size, ELFMAG) || starts(head, size, KM_FATBIN_MAGIC) ||
           starts(head, size, ARMAG) || starts(head, size, THIN_ARCHIVE_MAGIC);
}

/* The part of a range, counted from the start of `whole`, that lies inside it. */
static struct km_extent inside(struct km_binary *binary, struct km_extent whole, uint64_t start,
                               uint64_t size)
{
    if (start > whole.size || size > whole.size - start) {
        binary->fault = KM_BINARY_CUT;
        start = start < whole.size ? start : whole.size;
        size = whole.size - start;
    }
    return (struct km_extent){whole.start + start, size};
}

/* False if the table of sections is missing, as it is from a cut file. */
static bool find_in_sections(struct km_binary *binary, Elf *elf, struct km_extent whole)
{
    struct km_extent linked = {0};
    struct km_extent relocatable = {0};
    size_t names;
    if (elf_getshdrstrndx(elf, &names) != 0 || !elf_nextscn(elf, NULL))
        return false;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        const char *name =
            gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (!name)
            return false;
        if (header.sh_type != SHT_NOBITS && strcmp(name, ".nv_fatbin") == 0)
            linked = inside(binary, whole, header.sh_offset, header.sh_size);
        if (header.sh_type != SHT_NOBITS && strcmp(name, "__nv_relfatbin") == 0)
            relocatable = inside(binary, whole, header.sh_offset, header.sh_size);
    }
    km_find_fatbins(binary, linked, KM_FATBINS_ALONE);
    km_find_fatbins(binary, relocatable, linked.size ? KM_FATBINS_LINKED : KM_FATBINS_ALONE);
    return true;
}

static void find_in_elf(struct km_binary *binary, Elf *elf, struct km_extent whole)
{
    GElf_Ehdr header;
    if (!gelf_getehdr(elf, &header)) {
        binary->fault = KM_BINARY_CUT;
    } else if (header.e_machine == EM_CUDA) {
        *KM_APPEND(binary->images, binary->image_count) =
            (struct km_code_image){whole, KM_PLAIN, whole.size, .fatbin = SIZE_MAX};
    } else if (!find_in_sections(binary, elf, whole)) {
        km_find_fatbins(binary, whole, KM_FATBINS_AMONG_OTHERS);
        if (header.e_shoff)
            binary->fault = KM_BINARY_CUT;
    }
}

static void find_in_archive(struct km_binary *binary, Elf *archive)
{
    const struct km_extent whole = {0, binary->size};
    uint64_t end = SARMAG;
    Elf_Cmd command = ELF_C_READ;
    for (Elf *member; (member = elf_begin(binary->file, command, archive)); elf_end(member)) {
        const Elf_Arhdr *header = elf_getarhdr(member);
        const struct km_extent extent = inside(binary, whole, (uint64_t)elf_getbase(member),
                                               header ? (uint64_t)header->ar_size : 0);
        if (extent.start >= end && elf_kind(member) == ELF_K_ELF)
            find_in_elf(binary, member, extent);
        command = extent.start >= end ? elf_next(member) : ELF_C_NULL;
        end = extent.start + (extent.size ? extent.size : 1);
    }
    if (end + 1 < binary->size) /* members are padded to an even size */
        binary->fault = KM_BINARY_CUT;
}

void km_find_images(struct km_binary *binary)
{
    const struct km_extent whole = {0, binary->size};
    char head[SARMAG] = "";
    elf_version(EV_CURRENT);
    if (pread(binary->file, head, sizeof head, 0) != sizeof head) {
        binary->fault = KM_BINARY_CUT;
    } else if (starts(head, sizeof head, KM_FATBIN_MAGIC)) {
        km_find_fatbins(binary, whole, KM_FATBINS_ALONE);
    } else if (starts(head, sizeof head, THIN_ARCHIVE_MAGIC)) {
        binary->fault = "is a thin archive, which only names its objects; give those";
    } else {
        Elf *elf = elf_begin(binary->file, ELF_C_READ, NULL);
        if (elf_kind(elf) == ELF_K_AR)
            find_in_archive(binary, elf);
        else
            find_in_elf(binary, elf, whole);
        elf_end(elf);
    }
}
