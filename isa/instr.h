/* One PTX instruction, as the reader makes it, lowering rewrites it and the stepper runs it. */
#pragma once

#include "isa/operation.h"
#include "isa/types.h"

typedef enum {
#define COMPUTE(name, ...) OP_##name,
#define EFFECT(name, ...) OP_##name,
#include "isa/opcodes.def"
    OPCODE_COUNT
} Opcode;

typedef enum {
#define MODIFIER(name) MOD_##name,
#include "isa/modifiers.def"
    MODIFIER_COUNT
} Modifier;

typedef enum {
#define SPECIAL(name, ...) SPECIAL_##name,
#include "isa/specials.def"
    SPECIAL_COUNT
} Special;

extern const bool special_is_uniform[SPECIAL_COUNT];

/* The operand of OP__special and OP__clock is a constant: the register times AXES, plus the axis. */
enum { AXES = 3 };

typedef enum { ORDER_PURE, ORDER_FREE, ORDER_READS, ORDER_ORDERED } Order;

typedef enum { TYPES_NONE, TYPES_INTS, TYPES_FLOATS, TYPES_NUMBERS, TYPES_LOGICAL, TYPES_ANY } LegalTypes;

typedef struct {
    const char *mnemonic, *operands;
    LegalTypes types;
    uint32_t first_sm;
    Order order;
    Action action;
} OpcodeInfo;

extern const OpcodeInfo opcode_info[OPCODE_COUNT];

/* The outcomes of a comparison for which it holds. */
enum { IF_LESS = 1, IF_EQUAL = 2, IF_GREATER = 4, IF_UNORDERED = 8 };

/* Registers are numbered from 1. */
typedef uint32_t Reg;

/* The value reg + bits: a constant has no register, and only an address has both.
 * A result with no register is thrown away. */
typedef struct {
    uint64_t bits;
    Reg reg;
    bool negated;           /* a predicate read as its opposite */
    bool in_dynamic_shared; /* while reading: the start of dynamic shared memory is yet to be added */
    uint8_t width;          /* of the register, in bits */
} Operand;

/* Those that a wgmma takes A from, if not from shared memory. */
enum { A_REGISTERS = 4 };

enum { MAX_TYPES = 4, MAX_COMPUTE_SOURCES = 4 };

typedef struct {
    Opcode opcode;
    Type types[MAX_TYPES]; /* in the order written */
    Space space, source_space;
    uint64_t modifiers[(MODIFIER_COUNT + 63) / 64];
    uint8_t relation; /* IF_ flags */
    uint8_t vector;   /* elements, or matrices of ldmatrix */
    uint8_t rank;     /* dimensions of a tensor copy */
    uint16_t m, n, k; /* for a move to or from tensor memory: lanes, bits in each, and repeats */
} Form;

/* The ways to a result that need no look at an instruction's form. */
typedef enum { QUICK_NONE, QUICK_MOVE, QUICK_ADD, QUICK_SELECT, QUICK_OF_TWO, QUICK_OF_THREE } QuickWay;

/* What the stepper would otherwise work out each time that it runs an instruction. */
typedef struct {
    uint8_t way; /* QuickWay */
    bool is_unguarded;
    bool bypasses_l1;
    uint8_t access_bytes;
    uint16_t prefetch_bytes;
    uint32_t to_branch; /* instructions from this one to its block's last */
} Quick;

struct Instr {
    Form form;
    Operand *dst, *src; /* one array: results, sources, and last the guard */
    uint32_t dst_count, src_count;
    uint32_t line;
    uint32_t guard_line; /* of the branch that the guard stands for */
    Quick quick;         /* only in a finished program */

    Action action;
    uint32_t counter; /* and below, as in its Operation */
    uint64_t waits;
    bool is_needed;      /* its results, or what it stores, can reach a branch or an address */
    bool a_in_registers; /* of a wgmma */
    bool is_scalar;      /* it runs on the scalar core */
    bool absorbed;       /* another instruction was folded into it */
    bool multiplies;     /* and that one was a product */
    bool polls;          /* in a finished program: its block does */
    /* For the last of a block in a finished program: where its targets stand in the program's list. */
    uint32_t first_target, target_count;
};

static inline bool form_has(const Form *form, Modifier modifier)
{
    return form->modifiers[modifier / 64] >> modifier % 64 & 1;
}

static inline bool has(const Instr *instr, Modifier modifier)
{
    return form_has(&instr->form, modifier);
}

static inline void form_add(Form *form, Modifier modifier)
{
    form->modifiers[modifier / 64] |= UINT64_C(1) << modifier % 64;
}

static inline Opcode opcode_of(const Instr *instr)
{
    return instr->form.opcode;
}

static inline Type type_of(const Instr *instr)
{
    return instr->form.types[0];
}

static inline Order order_of(const Instr *instr)
{
    return opcode_info[instr->form.opcode].order;
}

static inline Operand constant(uint64_t bits)
{
    return (Operand){ .bits = bits };
}

static inline bool is_constant(Operand operand, uint64_t bits)
{
    return !operand.reg && operand.bits == bits;
}

static inline Operand *guard_of(const Instr *instr)
{
    return instr->src + instr->src_count;
}

static inline bool is_guarded(const Instr *instr)
{
    return !is_constant(*guard_of(instr), 1);
}

static inline bool is_integer_add(const Instr *instr)
{
    return opcode_of(instr) == OP_add && type_is_integer(type_of(instr)) && !has(instr, MOD_sat);
}

/* Of an instruction in the integer multiplier. The later steps of a sequence are moves. */
static inline bool makes_long_product(const Instr *instr)
{
    const Opcode opcode = opcode_of(instr);
    return has(instr, MOD_hi) || has(instr, MOD_wide) || opcode == OP_div || opcode == OP_rem ||
           (opcode != OP_mov && type_bits(type_of(instr)) == 64);
}

static inline bool is_branch(const Instr *instr)
{
    return opcode_of(instr) == OP_bra || opcode_of(instr) == OP_brx;
}

/* A wgmma reads its results too, unless its scale-d, after A, B and any metadata, is plainly false. */
static inline bool reads_its_results(const Instr *instr)
{
    const uint32_t scale = (instr->a_in_registers ? A_REGISTERS : 1U) + 1 + (has(instr, MOD_sp) ? 2 : 0);
    return opcode_of(instr) == OP_wgmma && (scale >= instr->src_count || !is_constant(instr->src[scale], 0));
}

/* Its results' old values may outlive it. */
static inline bool keeps_old_values(const Instr *instr)
{
    return is_guarded(instr) || opcode_of(instr) == OP_wgmma;
}

/* Visit the operands that name a register: the sources and the guard, or the results. */
#define FOR_EACH_READ(operand, instr)                                                                        \
    for (Operand *operand = (instr)->src; operand <= guard_of(instr); operand++)                             \
        if (operand->reg)
#define FOR_EACH_WRITE(operand, instr)                                                                       \
    for (Operand *operand = (instr)->dst; operand < (instr)->src; operand++)                                 \
        if (operand->reg)

bool form_equal(const Form *a, const Form *b);

NumberFormat number_format(Type type);

/* The bytes that one lane of a load, store or atomic touches. */
uint32_t access_bytes(const Instr *instr);

/* How many sources, after the address in source 0, are data to be stored. */
uint32_t stored_count(const Instr *instr);

/* Where a tcgen05.mma has its instruction descriptor: after D, A, B, and a sparse A's metadata. */
static inline uint32_t shape_source(const Instr *instr)
{
    return 3U + has(instr, MOD_sp);
}

/* A load that another thread's store must be able to reach. */
bool is_coherent(const Instr *instr);
