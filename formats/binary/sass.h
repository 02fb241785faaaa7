/* What an instruction of sm_70 or later does. NVIDIA documents no encoding: this was observed. */
#pragma once

#include "model/profile/listing.h"

enum { KM_FIRST_DECODED_ARCHITECTURE = 70 };

/* "FFMA", or NULL for a rare instruction. */
const char *km_sass_mnemonic(const unsigned char bytes[KM_INSTRUCTION_BYTES], int architecture);

/* The marks that an opcode shows. Only the compiler's notes tell a spill. */
unsigned km_sass_marks(const unsigned char bytes[KM_INSTRUCTION_BYTES]);

enum km_hfma2 { KM_NOT_HFMA2, KM_HFMA2_OF_DATA, KM_HFMA2_OF_ZERO };

/* Compilers load a constant as -0 x 0 + the constant, which is no arithmetic. */
enum km_hfma2 km_sass_hfma2(const unsigned char bytes[KM_INSTRUCTION_BYTES], int architecture);
