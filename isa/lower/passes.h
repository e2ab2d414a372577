/* The passes that turn PTX into something close to what ptxas emits. isa/program.c runs them in order.
 * Each keeps what the kernel computes; an instruction that ptxas would fold away stays, with ACTION_none. */
#pragma once

#include "isa/launch/ptxas_log.h"
#include "isa/lower/facts.h"
#include "isa/program.h"

/* graph.c: drops dead blocks, joins chains, and orders blocks so that each loop is one stretch. */
void tidy_graph(Kernel *kernel);

/* Gives each block that goes on to anything but the next a branch of its own. The graph is final afterwards.
 */
void add_jumps(Kernel *kernel);

/* predicate.c: turns short branches into guards, except those on the lines of `branches` (of BranchShare). */
void predicate_short_branches(Kernel *kernel, const GArray *branches);

/* rename.c */
void rename_locals(Kernel *kernel);
void remove_dead_code(Kernel *kernel);

/* simplify.c: propagates copies and constants, folds address offsets, and shares common subexpressions. */
void simplify(Kernel *kernel);

/* Its result depends on nothing but its sources and the thread. */
bool is_repeatable(const Instr *instr);

/* A shuffle that hands one lane's value to all, which is how kernels tell ptxas that a value is uniform. */
bool is_broadcast(const Instr *instr);

/* loops.c */
GPtrArray *instrs_in_loop(const Kernel *kernel, const Block *header);
/* A flag for each register. Free with g_free. */
bool *written_by(const Kernel *kernel, const GPtrArray *instrs);
void hoist_invariants(Kernel *kernel);
void unroll_small_loops(Kernel *kernel);
void mark_polling_loops(Kernel *kernel);
bool holds_working_loop(const Kernel *kernel, const Block *header);

/* Its header, or null. A loop that only polls does not count. */
const Block *innermost_working_loop(const Kernel *kernel, const Block *block);

/* select.c: picks each instruction's pipe, and spells out those that take several. */
void split_fast_divisions(Kernel *kernel);
void select_actions(Kernel *kernel);

/* Which registers differ between lanes, and so live in the register file. Free with g_free. */
bool *find_varying(const Kernel *kernel);

/* scalar.c: hands the loops that only direct the asynchronous units to the scalar core, if there is one. */
void use_scalar_core(Kernel *kernel, const Gpu *gpu);

/* widen.c */
void widen_fp8_mmas(Kernel *kernel);

/* vectorize.c */
void vectorize_shared_accesses(Kernel *kernel);

/* fuse.c: folds an instruction into its reader where one machine instruction does both. */
void fuse_instructions(Kernel *kernel);

/* registers.c. ptxas keeps a few registers for itself, the stack pointer among them. */
enum { RESERVED_REGISTERS = 3 };
uint32_t registers_taken(const bool *varying, Operand operand);
uint32_t registers_live_in(const Kernel *kernel, const Facts *facts, const bool *varying, const Block *block);
/* The most registers that are live at once in the block, as it is ordered now. */
uint32_t peak_pressure(const Kernel *kernel, const Facts *facts, const bool *varying, const Block *block);
uint32_t estimate_registers(const Kernel *kernel, const Gpu *gpu, uint32_t block_threads);
uint32_t registers_after_setmaxnreg(const Kernel *kernel);
void serialize_wgmma(Kernel *kernel);

/* spills.c: polling loops must have been marked. */
void add_spills(Kernel *kernel, const PtxasReport *report);

/* cost.c */
typedef struct {
    Pipe pipe;
    PipeTiming timing;
    bool is_counted;
    uint32_t tensor_cycles, shared_bytes, flops;
    float tensor_load;
} Cost;
Cost cost_of(const Instr *instr, const Gpu *gpu);

/* Issue of `writer` to the earliest issue of a reader of `operand` in `reader`. */
uint32_t latency_between(Cost writer, const Instr *reader, const Operand *operand, const Gpu *gpu);

/* schedule.c: reorders each block to hide latency, within `registers` for each thread. */
void schedule_blocks(Kernel *kernel, const Gpu *gpu, uint32_t registers);

/* slice.c: marks the instructions whose values matter. `read_spaces` has a bit for each Space that something
 * outside the kernel reads, and gains those that the kernel reads. Returns a flag for each register. */
bool *mark_needed(Kernel *kernel, uint32_t *read_spaces);

/* details.c: first, has the GPU issue every instruction that touches a wgmma's registers, folded or not. */
void unfold_wgmma_register_uses(Kernel *kernel);
ProgramDetails *details_of(const Kernel *kernel, const bool *needed);
void details_free(ProgramDetails *details);

/* counters.c */
void assign_counters(Kernel *kernel, const Gpu *gpu);

/* control.c: an Operation for every issued instruction, in order, with its stall count. */
GArray *make_operations(const Kernel *kernel, const Gpu *gpu);

/* slots.c: renumbers the registers, so that no other pass can follow but the next. */
void assign_slots(Program *program, const bool *needed);

/* encode.c: lays out the code that the stepper runs. The kernel's graph is of no use afterwards. */
void encode_program(Program *program, GArray *operations, const bool *needed, const Gpu *gpu);

/* It is in a loop that holds no other. Polling loops do not count. */
bool is_in_innermost_loop(const Kernel *kernel, const Block *block);

/* hints.c: the last step, on the finished program. */
void add_hints(Program *program, uint32_t instr_count);
