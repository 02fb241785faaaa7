/* NVIDIA documents no encoding: this was observed in the code of ptxas 13. */
#include "formats/binary/tensor_memory.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "model/profile/kernel.h"
#include "model/profile/listing.h"

enum { COLUMNS_PER_UNIT = 32, ALL_COLUMNS = 512, FURTHEST_MOVE = 64 };
enum { OPCODE_MASK = 0xfff, IS_UNIFORM = 0x80, MOVE_CONSTANT = 0x882, ALLOCATE = 0x5e3 };

struct instruction {
    uint16_t opcode;
    uint8_t destination, unused;
    uint32_t operand; /* a constant, or a register in its low byte */
};

/* Several allocations may be held together or in turn, which matters unless one takes it all. */
static int columns_of(size_t allocations, long largest)
{
    if (allocations > 1 && largest < ALL_COLUMNS)
        return KM_UNKNOWN;
    return !allocations ? 0 : largest > 0 && largest <= 1 << 20 ? (int)largest : KM_UNKNOWN;
}

static struct instruction instruction_at(const unsigned char *code, size_t number)
{
    struct instruction instruction;
    memcpy(&instruction, code + number * KM_INSTRUCTION_BYTES, sizeof instruction);
    instruction.opcode &= OPCODE_MASK;
    return instruction;
}

/* The constant that an allocation's register was last set to, or 0. */
static long units_asked(const unsigned char *code, size_t number)
{
    const uint8_t source = (uint8_t)instruction_at(code, number).operand;
    for (size_t back = 1; back <= number && back <= FURTHEST_MOVE; back++) {
        const struct instruction before = instruction_at(code, number - back);
        if (before.opcode & IS_UNIFORM && before.destination == source)
            return before.opcode == MOVE_CONSTANT ? (long)before.operand : 0;
    }
    return 0;
}

/* An allocation is two instructions: a first try, and one in a loop that waits. */
int km_sass_tmem_columns(const unsigned char *code, size_t size)
{
    size_t tries = 0;
    long largest = 0;
    for (size_t i = 0; i < size / KM_INSTRUCTION_BYTES; i++) {
        if (instruction_at(code, i).opcode != ALLOCATE)
            continue;
        const long columns = COLUMNS_PER_UNIT * units_asked(code, i);
        largest = columns > largest ? columns : largest;
        tries++;
    }
    return columns_of((tries + 1) / 2, largest);
}

/* "tcgen05.alloc.cta_group::1.sync.aligned.b32 [address], 128;" */
int km_ptx_tmem_columns(const char *body)
{
    size_t allocations = 0;
    long largest = 0;
    for (const char *at = body; (at = strstr(at, "tcgen05.alloc")); allocations++) {
        at += strcspn(at, ",;");
        const long columns = *at == ',' ? strtol(at + 1, NULL, 0) : 0;
        largest = columns > largest ? columns : largest;
    }
    return columns_of(allocations, largest);
}
