/* Passes over loops. A loop is the stretch of blocks from its header to the last that branches back to it. */
#include "isa/exec/compute.h"
#include "isa/lower/passes.h"

enum { UNROLL_FACTOR = 4, LONGEST_UNROLLED_BODY = 32, LONGEST_FLATTENED_LOOP = 512 };

GPtrArray *instrs_in_loop(const Kernel *kernel, const Block *header)
{
    GPtrArray *instrs = g_ptr_array_new();
    for (uint32_t i = header->index; i < header->loop_end; i++)
        g_ptr_array_extend(instrs, block_at(kernel, i)->instrs, NULL, NULL);
    return instrs;
}

bool *written_by(const Kernel *kernel, const GPtrArray *instrs)
{
    bool *written = g_new0(bool, register_count(kernel));
    FOR_EACH_POINTER (const Instr, instr, instrs)
        FOR_EACH_WRITE (result, instr)
            written[result->reg] = true;
    return written;
}

/* The loop's branches, and its instructions that they depend on in this or an earlier iteration, in order. */
static GPtrArray *steering_instrs(const Kernel *kernel, const GPtrArray *body)
{
    g_autofree bool *matters = g_new0(bool, register_count(kernel));
    g_autofree bool *steers = g_new0(bool, body->len + 1);
    for (bool grew = true; grew;) {
        grew = false;
        for (uint32_t i = body->len; i--;) {
            const Instr *instr = body->pdata[i];
            bool is_in = is_branch(instr);
            FOR_EACH_WRITE (result, instr)
                is_in |= matters[result->reg];
            if (!is_in || steers[i])
                continue;
            grew = steers[i] = true;
            FOR_EACH_READ (source, instr)
                matters[source->reg] = true;
        }
    }
    GPtrArray *steering = g_ptr_array_new();
    for (uint32_t i = 0; i < body->len; i++)
        if (steers[i])
            g_ptr_array_add(steering, body->pdata[i]);
    return steering;
}

/* It goes round again only for what it reads from memory or a barrier, and changes nothing meanwhile. */
static bool is_polling(const Kernel *kernel, const Facts *facts, const Block *header)
{
    g_autoptr(GPtrArray) body = instrs_in_loop(kernel, header);
    FOR_EACH_POINTER (const Instr, instr, body) {
        const Action action = instr->action;
        if (order_of(instr) == ORDER_ORDERED && !is_branch(instr) && action != ACTION_mbarrier_test &&
            action != ACTION_sleep && action != ACTION_fence && action != ACTION_barrier_sync &&
            opcode_of(instr) != OP_atom)
            return false;
    }
    g_autoptr(GPtrArray) steering = steering_instrs(kernel, body);
    FOR_EACH_POINTER (const Instr, instr, steering) {
        const bool reads_outside = order_of(instr) >= ORDER_READS;
        FOR_EACH_WRITE (result, instr)
            if (is_live_in(facts, header, result->reg) && !(reads_outside && is_guarded(instr)))
                return false;
    }
    return true;
}

void mark_polling_loops(Kernel *kernel)
{
    g_auto(Facts) facts = facts_of(kernel);
    FOR_EACH_POINTER (Block, header, kernel->blocks)
        if (header->loop_end && is_polling(kernel, &facts, header))
            for (uint32_t i = header->index; i < header->loop_end; i++)
                block_at(kernel, i)->polls = true;
}

const Block *innermost_working_loop(const Kernel *kernel, const Block *block)
{
    for (uint32_t i = block->index + 1; i--;)
        if (block_at(kernel, i)->loop_end > block->index && !block_at(kernel, i)->polls)
            return block_at(kernel, i);
    return NULL;
}

/* The one block outside that leads into the loop, or null. */
static Block *only_entrance(const Kernel *kernel, const Block *header)
{
    Block *entrance = NULL;
    for (uint32_t i = 0; i < header->index; i++) {
        FOR_EACH_POINTER (const Block, target, block_at(kernel, i)->targets) {
            if (target->index < header->index || target->index >= header->loop_end)
                continue;
            if (entrance || target != header)
                return NULL;
            entrance = block_at(kernel, i);
        }
    }
    return entrance;
}

bool holds_working_loop(const Kernel *kernel, const Block *header)
{
    for (uint32_t i = header->index + 1; i < header->loop_end; i++)
        if (block_at(kernel, i)->loop_end && !block_at(kernel, i)->polls)
            return true;
    return false;
}

static bool is_invariant(const Instr *instr, const Facts *facts, const bool *written)
{
    bool invariant = is_repeatable(instr) || (is_broadcast(instr) && !is_guarded(instr));
    FOR_EACH_READ (source, instr)
        invariant &= !written[source->reg];
    FOR_EACH_WRITE (result, instr)
        invariant &= facts->of[result->reg].is_stable;
    return invariant;
}

/* Only out of innermost loops: further out, ptxas would rather recompute than hold a register. */
void hoist_invariants(Kernel *kernel)
{
    mark_polling_loops(kernel);
    g_auto(Facts) facts = facts_of(kernel);
    for (uint32_t h = kernel->blocks->len; h--;) {
        const Block *header = block_at(kernel, h);
        Block *entrance =
            header->loop_end && !holds_working_loop(kernel, header) ? only_entrance(kernel, header) : NULL;
        if (!entrance)
            continue;
        g_autoptr(GPtrArray) body = instrs_in_loop(kernel, header);
        g_autofree bool *written = written_by(kernel, body);
        for (uint32_t b = h; b < header->loop_end; b++) {
            GPtrArray *kept = g_ptr_array_new();
            FOR_EACH_POINTER (Instr, instr, block_at(kernel, b)->instrs) {
                /* A shuffle needs all its lanes, so it may move only to where they surely are. */
                if (!is_invariant(instr, &facts, written) ||
                    (is_broadcast(instr) && entrance->targets->len > 1)) {
                    g_ptr_array_add(kept, instr);
                    continue;
                }
                block_append(entrance, instr);
                FOR_EACH_WRITE (result, instr)
                    written[result->reg] = false;
            }
            block_replace_instrs(block_at(kernel, b), kept);
        }
    }
}

static bool can_unroll(const Block *loop, const GPtrArray *steering)
{
    bool worth = !loop->no_unroll && !loop->polls;
    FOR_EACH_POINTER (const Instr, instr, loop->instrs)
        worth &= order_of(instr) == ORDER_PURE || is_branch(instr) || opcode_of(instr) == OP_st ||
                 opcode_of(instr) == OP_ld;
    FOR_EACH_POINTER (const Instr, instr, steering)
        worth &= (order_of(instr) == ORDER_PURE && !is_guarded(instr) && !type_is_float(type_of(instr))) ||
                 is_branch(instr);
    return worth;
}

/* Fills `probe` with free instructions that run the loop's count ahead; the result says that it goes on that
 * long. */
static Operand look_ahead(Kernel *kernel, Block *probe, const GPtrArray *steering, bool repeats_when_taken)
{
    g_autofree Reg *ahead = g_new0(Reg, register_count(kernel));
    Operand goes_on = constant(1);
    for (uint32_t iteration = 1; iteration < UNROLL_FACTOR; iteration++) {
        FOR_EACH_POINTER (const Instr, original, steering) {
            Instr *instr = kernel_copy_instr(kernel, original);
            FOR_EACH_READ (source, instr)
                source->reg = ahead[source->reg] ? ahead[source->reg] : source->reg;
            FOR_EACH_WRITE (result, instr)
                result->reg = ahead[result->reg] = kernel_new_register(kernel, result->width).reg;
            if (is_branch(instr)) {
                Operand repeats = *guard_of(instr);
                repeats.negated ^= !repeats_when_taken;
                instr = COMPOSE(kernel, form_of(OP_and, TYPE_pred), instr->line,
                                kernel_new_register(kernel, 1), goes_on, repeats);
                goes_on = instr->dst[0];
            }
            instr->action = ACTION_none;
            g_ptr_array_add(probe->instrs, instr);
        }
    }
    return goes_on;
}

static Block *repeated_body(Kernel *kernel, const Block *loop, uint32_t times, Block *again)
{
    Block *body = kernel_new_block(kernel);
    for (uint32_t copy = 1; copy <= times; copy++)
        FOR_EACH_POINTER (const Instr, instr, loop->instrs)
            if (!is_branch(instr) || copy == times)
                g_ptr_array_add(body->instrs, kernel_copy_instr(kernel, instr));
    FOR_EACH_POINTER (Block, target, loop->targets)
        g_ptr_array_add(body->targets, target != loop ? target : again ? again : body);
    g_ptr_array_add(kernel->blocks, body);
    return body;
}

/* The loop's own block becomes a free test that picks the unrolled body, or the plain one for what is left.
 */
static void unroll(Kernel *kernel, Block *loop, const GPtrArray *steering)
{
    Block *unrolled = repeated_body(kernel, loop, UNROLL_FACTOR, loop),
          *rest = repeated_body(kernel, loop, 1, NULL);
    Instr *test = kernel_copy_instr(kernel, branch_of(loop));
    g_ptr_array_set_size(loop->instrs, 0);
    *guard_of(test) = look_ahead(kernel, loop, steering, target_of(loop, 0) == loop);
    test->action = ACTION_none;
    g_ptr_array_add(loop->instrs, test);
    loop->targets->pdata[0] = unrolled;
    loop->targets->pdata[1] = rest;
}

/* How often the loop runs, if constants settle that and it is at most `most`; otherwise 0. */
static uint32_t count_trips(const Kernel *kernel, const Block *loop, const GPtrArray *steering, uint32_t most)
{
    const Block *entrance = only_entrance(kernel, loop);
    g_autofree Operand *values = g_new0(Operand, register_count(kernel)); /* a width says that it is known */
    if (!entrance)
        return 0;
    FOR_EACH_POINTER (const Instr, instr, entrance->instrs)
        FOR_EACH_WRITE (result, instr)
            values[result->reg] = opcode_of(instr) == OP_mov && !instr->src[0].reg && !is_guarded(instr)
                                      ? (Operand){ instr->src[0].bits, .width = 1 }
                                      : constant(0);
    for (uint32_t trips = 1; trips <= most; trips++) {
        FOR_EACH_POINTER (const Instr, instr, steering) {
            uint64_t in[MAX_COMPUTE_SOURCES + 1] = { 0 };
            for (uint32_t i = 0; i <= instr->src_count; i++) {
                if (instr->src[i].reg && !values[instr->src[i].reg].width)
                    return 0;
                in[i] = values[instr->src[i].reg].bits + instr->src[i].bits + instr->src[i].negated;
            }
            if (!is_branch(instr))
                values[instr->dst[0].reg] = (Operand){ compute(instr, in), .width = 1 };
            else if (target_of(loop, !(in[0] & 1)) != loop)
                return trips;
        }
    }
    return 0;
}

static void flatten(Kernel *kernel, Block *loop, uint32_t trips)
{
    Block *body = repeated_body(kernel, loop, trips, NULL);
    *guard_of(branch_of(body)) = constant(target_of(loop, 0) != loop);
    g_ptr_array_set_size(loop->instrs, 0);
    g_ptr_array_set_size(loop->targets, 0);
    g_ptr_array_add(loop->targets, body);
}

void unroll_small_loops(Kernel *kernel)
{
    for (uint32_t i = 0, count = kernel->blocks->len; i < count; i++) {
        Block *block = block_at(kernel, i);
        if (block->loop_end != i + 1 || !branch_of(block) || opcode_of(branch_of(block)) != OP_bra)
            continue;
        g_autoptr(GPtrArray) steering = steering_instrs(kernel, block->instrs);
        if (!can_unroll(block, steering))
            continue;
        const uint32_t trips =
            count_trips(kernel, block, steering, LONGEST_FLATTENED_LOOP / block->instrs->len);
        if (trips)
            flatten(kernel, block, trips);
        else if (block->instrs->len <= LONGEST_UNROLLED_BODY)
            unroll(kernel, block, steering);
    }
}
