#include "formats/binary/sass.h"

/* The low nine bits name the operation. The next three say what kinds of operand it has. */
enum {
    OPCODES = 0x200,
    DMUL = 0x28,
    DFMA = 0x2b,
    HFMA2 = 0x31,
    HFMA2_MMA = 0x35,
    LDL = 0x183,
    STL = 0x187
};

enum { FIRST_OPERAND_BYTE = 3, ZERO_REGISTER = 0xff };

/* From here on, the code of HFMA2.MMA stands for an integer add. */
enum { BLACKWELL = 100 };

/* clang-format off */
static const char *const mnemonics[OPCODES] = {
    [0x02] = "MOV", [0x05] = "CS2R", [0x06] = "VOTE", [0x07] = "SEL", [0x08] = "FSEL",
    [0x09] = "FMNMX", [0x0b] = "FSETP", [0x0c] = "ISETP", [0x10] = "IADD3", [0x11] = "LEA",
    [0x12] = "LOP3", [0x13] = "IABS", [0x16] = "PRMT", [0x17] = "IMNMX", [0x19] = "SHF",
    [0x1c] = "PLOP3", [0x20] = "FMUL", [0x21] = "FADD", [0x23] = "FFMA", [0x24] = "IMAD",
    [0x25] = "IMAD", [0x26] = "IDP", [0x27] = "IMAD", [DMUL] = "DMUL", [0x29] = "DADD",
    [0x2a] = "DSETP", [DFMA] = "DFMA", [0x30] = "HADD2", [HFMA2] = "HFMA2", [0x32] = "HMUL2",
    [HFMA2_MMA] = "HFMA2", [0x36] = "VIADD", [0x37] = "IMMA", [0x3b] = "LDSM", [0x3c] = "HMMA",
    [0x3e] = "F2FP", [0x3f] = "DMMA", [0x45] = "I2FP", [0x48] = "VIMNMX", [0x82] = "UMOV",
    [0x8c] = "UISETP", [0x90] = "UIADD3", [0x91] = "ULEA", [0x92] = "ULOP3", [0xb9] = "ULDC",
    [0x100] = "FLO", [0x101] = "BREV", [0x102] = "FCHK", [0x105] = "F2I", [0x106] = "I2F",
    [0x107] = "FRND", [0x108] = "MUFU", [0x109] = "POPC", [0x110] = "F2F", [0x112] = "I2F",
    [0x113] = "FRND", [0x118] = "NOP", [0x119] = "S2R", [0x11a] = "DEPBAR", [0x11d] = "BAR",
    [0x141] = "BSYNC", [0x143] = "CALL", [0x144] = "CALL", [0x145] = "BSSY", [0x147] = "BRA",
    [0x14d] = "EXIT", [0x150] = "RET", [0x15d] = "NANOSLEEP", [0x160] = "TEX", [0x166] = "TLD",
    [0x180] = "LD", [0x181] = "LDG", [0x182] = "LDC", [LDL] = "LDL", [0x184] = "LDS",
    [0x185] = "ST", [0x186] = "STG", [STL] = "STL", [0x188] = "STS", [0x189] = "SHFL",
    [0x18a] = "ATOM", [0x18c] = "ATOMS", [0x18e] = "RED", [0x192] = "MEMBAR", [0x1a1] = "MATCH",
    [0x1a8] = "ATOMG", [0x1ac] = "LDCU", [0x1ae] = "LDGSTS", [0x1c3] = "S2UR", [0x1c4] = "REDUX",
};
/* clang-format on */

static int opcode_of(const unsigned char *bytes)
{
    return (bytes[0] | bytes[1] << 8) % OPCODES;
}

const char *km_sass_mnemonic(const unsigned char bytes[KM_INSTRUCTION_BYTES], int architecture)
{
    const int opcode = opcode_of(bytes);
    return opcode == HFMA2_MMA && architecture >= BLACKWELL ? "IADD" : mnemonics[opcode];
}

unsigned km_sass_marks(const unsigned char bytes[KM_INSTRUCTION_BYTES])
{
    const int opcode = opcode_of(bytes);
    if (opcode >= DMUL && opcode <= DFMA)
        return KM_IS_FP64;
    return opcode == LDL || opcode == STL ? KM_IS_LOCAL : 0;
}

enum km_hfma2 km_sass_hfma2(const unsigned char bytes[KM_INSTRUCTION_BYTES], int architecture)
{
    const int opcode = opcode_of(bytes);
    if (opcode != HFMA2 && (opcode != HFMA2_MMA || architecture >= BLACKWELL))
        return KM_NOT_HFMA2;
    return bytes[FIRST_OPERAND_BYTE] == ZERO_REGISTER ? KM_HFMA2_OF_ZERO : KM_HFMA2_OF_DATA;
}
