/* Spilled registers. ptxas's log gives only totals, so where they go follows what it does with GEMM and
 * attention kernels: each trip of the hottest loop reloads the whole frame, and stores again all of it that
 * is not invariant. */
#include "isa/lower/passes.h"

/* Invariants are reloaded a register at a time, and the others mostly in pairs. */
enum { REGISTER_BYTES = 4, PAIR_BYTES = 8 };

/* About as many as ptxas reloads in a row between mmas. */
enum { BATCH_SLOTS = 4 };

static uint32_t loop_depth(const Kernel *kernel, const Block *block)
{
    uint32_t depth = 0;
    for (uint32_t i = 0; i <= block->index; i++)
        depth += block_at(kernel, i)->loop_end > block->index && !block_at(kernel, i)->polls;
    return depth;
}

static bool has_wgmma(const Block *block)
{
    FOR_EACH_POINTER (const Instr, instr, block->instrs)
        if (instr->action == ACTION_wgmma)
            return true;
    return false;
}

/* Of the blocks that want more registers than there are, the longest in the most loops; failing any, the
 * fullest. Serialized wgmmas show that their block is one, though the count may just fit, and it goes before
 * an epilogue in the same loop. */
static Block *block_that_spills(const Kernel *kernel, const bool *varying, const PtxasReport *report)
{
    g_auto(Facts) facts = facts_of(kernel);
    const uint32_t registers = MAX(report->registers, registers_after_setmaxnreg(kernel));
    Block *chosen = NULL;
    uint64_t best = 0;
    FOR_EACH_POINTER (Block, block, kernel->blocks) {
        const uint32_t peak = block->polls ? 0 : peak_pressure(kernel, &facts, varying, block);
        const bool is_serialized = report->serializes_wgmma && has_wgmma(block);
        const uint64_t urgency = peak > registers || is_serialized
                                     ? registers + 1 + 2 * loop_depth(kernel, block) + is_serialized
                                     : peak;
        const uint64_t rank = urgency << 32 | block->instrs->len;
        if (!chosen || rank > best) {
            chosen = block;
            best = rank;
        }
    }
    return chosen;
}

/* Of the registers that the loop reads and never writes. */
static uint32_t invariant_bytes(const Kernel *kernel, const bool *varying, const Block *loop)
{
    g_autoptr(GPtrArray) body = instrs_in_loop(kernel, loop);
    g_autofree bool *is_settled = written_by(kernel, body);
    uint32_t registers = 0;
    FOR_EACH_POINTER (const Instr, instr, body) {
        FOR_EACH_READ (source, instr) {
            registers += is_settled[source->reg] ? 0 : registers_taken(varying, *source);
            is_settled[source->reg] = true;
        }
    }
    return registers * REGISTER_BYTES;
}

/* Places of one size, side by side in local memory. */
typedef struct {
    uint32_t offset, bytes, count;
} Slots;

typedef struct {
    Slots changing, invariant;
} Frame;

static Slots part_of(Slots slots, uint32_t part, uint32_t parts)
{
    const uint32_t first = (uint32_t)((uint64_t)slots.count * part / parts),
                   end = (uint32_t)((uint64_t)slots.count * (part + 1) / parts);
    return (Slots){ slots.offset + first * slots.bytes, slots.bytes, end - first };
}

/* A block's new instructions so far, and the line that spills are charged to. */
typedef struct {
    Kernel *kernel;
    GPtrArray *instrs;
    uint32_t line;
} Rewrite;

/* Returns the operand that is stored or loaded. */
static Operand *add_access(const Rewrite *rewrite, Opcode opcode, Slots slots, uint32_t nth)
{
    Form form = form_of(opcode, slots.bytes == PAIR_BYTES ? TYPE_b64 : TYPE_b32);
    form.space = SPACE_LOCAL;
    const bool loads = opcode == OP_ld;
    Instr *instr = kernel_new_instr(rewrite->kernel, form, loads, loads ? 1 : 2, rewrite->line);
    instr->src[0] = constant(slots.offset + nth * slots.bytes);
    g_ptr_array_add(rewrite->instrs, instr);
    return loads ? &instr->dst[0] : &instr->src[1];
}

static void add_stores(const Rewrite *rewrite, Slots slots)
{
    for (uint32_t nth = 0; nth < slots.count; nth++)
        *add_access(rewrite, OP_st, slots, nth) = constant(0);
}

static void add_loads(const Rewrite *rewrite, Slots slots, Operand *values)
{
    for (uint32_t nth = 0; nth < slots.count; nth++) {
        values[nth] = kernel_new_register(rewrite->kernel, CHAR_BIT * slots.bytes);
        *add_access(rewrite, OP_ld, slots, nth) = values[nth];
    }
}

/* A value comes back half a trip after it was stored, and the next instruction waits for it. */
static void add_batch(const Rewrite *rewrite, Frame frame, uint32_t batch, uint32_t batches)
{
    const Slots changed = part_of(frame.changing, (batch + batches / 2) % batches, batches),
                invariant = part_of(frame.invariant, batch, batches);
    Instr *wait = kernel_new_instr(rewrite->kernel, form_of(OP__resume, TYPE_none), 0,
                                   changed.count + invariant.count, rewrite->line);
    wait->action = ACTION_none;
    add_stores(rewrite, part_of(frame.changing, batch, batches));
    add_loads(rewrite, changed, wait->src);
    add_loads(rewrite, invariant, wait->src + changed.count);
    g_ptr_array_add(rewrite->instrs, wait);
}

/* The instructions that a batch may go before: each product that turns to another accumulator, or with no
 * products, any. */
static GPtrArray *find_sites(const Block *block)
{
    GPtrArray *sites = g_ptr_array_new();
    Reg accumulator = 0;
    FOR_EACH_POINTER (Instr, instr, block->instrs) {
        if ((instr->action == ACTION_mma || instr->action == ACTION_wgmma) &&
            instr->dst->reg != accumulator) {
            g_ptr_array_add(sites, instr);
            accumulator = instr->dst->reg;
        }
    }
    if (sites->len == 0)
        g_ptr_array_extend(sites, block->instrs, NULL, NULL);
    return sites;
}

static void spill_in(Kernel *kernel, Block *block, Frame frame)
{
    g_autoptr(GPtrArray) sites = find_sites(block);
    const uint32_t batches =
        (uint32_t)MIN(sites->len, divide_up(frame.changing.count + frame.invariant.count, BATCH_SLOTS));
    GPtrArray *instrs = g_ptr_array_new();
    uint32_t batch = 0;
    FOR_EACH_POINTER (Instr, instr, block->instrs) {
        if (batch < batches && instr == sites->pdata[(uint64_t)batch * sites->len / batches])
            add_batch(&(Rewrite){ kernel, instrs, instr->line }, frame, batch++, batches);
        g_ptr_array_add(instrs, instr);
    }
    block_replace_instrs(block, instrs);
}

static void store_at_start(Kernel *kernel, Frame frame)
{
    Block *block = block_at(kernel, 0);
    const Rewrite rewrite = { kernel, g_ptr_array_new(),
                              block->instrs->len ? instr_at(block, 0)->line : kernel->at.line };
    add_stores(&rewrite, frame.changing);
    add_stores(&rewrite, frame.invariant);
    g_ptr_array_extend(rewrite.instrs, block->instrs, NULL, NULL);
    block_replace_instrs(block, rewrite.instrs);
}

/* The log's totals also count what comes before and after the loop, so the frame says more, if it is given.
 */
static uint32_t spilled_bytes(const Kernel *kernel, const PtxasReport *report)
{
    const uint32_t paired = MIN(report->spill_store_bytes, report->spill_load_bytes);
    return report->frame_bytes > kernel->local_bytes ? MIN(report->frame_bytes - kernel->local_bytes, paired)
                                                     : paired;
}

static Frame take_frame(Kernel *kernel, uint32_t bytes, uint32_t invariants)
{
    const uint32_t start = (uint32_t)round_up(kernel->local_bytes, PAIR_BYTES),
                   pairs = (bytes - MIN(invariants, bytes)) / PAIR_BYTES, paired = pairs * PAIR_BYTES;
    kernel->local_bytes = start + (uint32_t)round_up(bytes, PAIR_BYTES);
    return (Frame){ { start, PAIR_BYTES, pairs },
                    { start + paired, REGISTER_BYTES, (bytes - paired) / REGISTER_BYTES } };
}

void add_spills(Kernel *kernel, const PtxasReport *report)
{
    g_autofree bool *varying = find_varying(kernel);
    Block *block = block_that_spills(kernel, varying, report);
    const Block *loop = innermost_working_loop(kernel, block);
    const uint32_t bytes = spilled_bytes(kernel, report);
    /* Invariants go first, unless whole accumulators must, for which ptxas serializes the wgmmas. */
    const uint32_t invariants = !loop                      ? bytes
                                : report->serializes_wgmma ? 0
                                                           : invariant_bytes(kernel, varying, loop);
    const Frame frame = take_frame(kernel, bytes, invariants);
    spill_in(kernel, block, frame);
    store_at_start(kernel, frame);
}
