/* Instruction selection. What ptxas spells as several machine instructions gets a tail of moves, one for each
 * further instruction and on that one's pipe, which hand the value along. */
#include "isa/lower/passes.h"

static bool reads_constant_bank(const Instr *instr)
{
    return opcode_of(instr) == OP_ld &&
           (instr->form.space == SPACE_PARAMETER || instr->form.space == SPACE_CONSTANT);
}

/* The uniform datapath has no floats and no division. */
static bool makes_lanes_differ(const Instr *instr)
{
    if (opcode_of(instr) == OP__special)
        return !special_is_uniform[instr->src[0].bits / AXES];
    if (order_of(instr) != ORDER_PURE)
        return !reads_constant_bank(instr);
    return type_is_float(type_of(instr)) || type_is_float(instr->form.types[1]);
}

bool *find_varying(const Kernel *kernel)
{
    return spread_forwards(kernel, makes_lanes_differ, is_broadcast);
}

/* Marks a local access's address, or the sources of something marked. Returns whether any of them is new. */
static bool mark_stack_offsets(const Instr *instr, bool *offsets)
{
    const bool is_pure = order_of(instr) == ORDER_PURE;
    if (is_pure ? !offsets[instr->dst[0].reg] : instr->form.space != SPACE_LOCAL)
        return false;
    bool grew = false;
    for (const Operand *source = instr->src; source < instr->src + (is_pure ? instr->src_count : 1);
         source++) {
        grew |= source->reg && !offsets[source->reg];
        offsets[source->reg] = source->reg != 0;
    }
    return grew;
}

/* The stack pointer is an ordinary register, so ptxas works out no local address in uniform ones. */
static bool *find_stack_offsets(const Kernel *kernel)
{
    bool *offsets = g_new0(bool, register_count(kernel));
    for (bool grew = true; grew;) {
        grew = false;
        for (uint32_t block = kernel->blocks->len; block--;)
            for (uint32_t i = block_at(kernel, block)->instrs->len; i--;)
                grew |= mark_stack_offsets(instr_at(block_at(kernel, block), i), offsets);
    }
    return offsets;
}

/* An approximate a / b is a * (1 / b), so that quotients by one divisor share the reciprocal. */
void split_fast_divisions(Kernel *kernel)
{
    FOR_EACH_POINTER (Block, block, kernel->blocks) {
        GPtrArray *instrs = g_ptr_array_new();
        FOR_EACH_POINTER (Instr, instr, block->instrs) {
            if (opcode_of(instr) == OP_div && (has(instr, MOD_full) || has(instr, MOD_approx))) {
                Form reciprocal = form_of(OP_rcp, TYPE_f32);
                form_add(&reciprocal, MOD_approx);
                const Operand inverse = kernel_new_register(kernel, 32);
                g_ptr_array_add(instrs, COMPOSE(kernel, reciprocal, instr->line, inverse, instr->src[1]));
                instr->src[1] = inverse;
                instr->form.opcode = OP_mul;
                form_add(&instr->form, MOD_rn);
            }
            g_ptr_array_add(instrs, instr);
        }
        block_replace_instrs(block, instrs);
    }
}

/* A recipe has a letter for each machine instruction. The empty one is free. */
static Action action_lettered(char letter)
{
    static const char letters[] = "afihds";
    static const Action actions[] = { ACTION_alu,  ACTION_fma, ACTION_imad,
                                      ACTION_half, ACTION_f64, ACTION_special };
    return letter ? actions[strchr(letters, letter) - letters] : ACTION_none;
}

static const char *conversion_recipe(const Instr *instr)
{
    const Type to = type_of(instr), from = instr->form.types[1];
    if (!type_is_float(to) && !type_is_float(from)) {
        const bool keeps_bits =
            type_bits(to) <= type_bits(from) || (type_bits(from) == 32 && !type_is_signed(from));
        return keeps_bits && !has(instr, MOD_sat) ? "" : "a";
    }
    if (to == TYPE_f64 || from == TYPE_f64 || !type_is_float(to) || (to == from && !has(instr, MOD_sat)))
        return "s";
    if (!type_is_float(from))
        return to == TYPE_f32 && type_bits(from) == 32 ? "a" : "s";
    return from == TYPE_f16 ? "h" : to == TYPE_tf32 ? "aaa" : "a";
}

static const char *special_function_recipe(const Instr *instr)
{
    if (type_of(instr) == TYPE_f64)
        return has(instr, MOD_approx) ? "s" : "saddddddddda";
    if (type_info[type_of(instr)].kind == KIND_PAIR)
        return "ssa";
    if (!has(instr, MOD_approx))
        return "asffffa";
    if (opcode_of(instr) == OP_sin || opcode_of(instr) == OP_cos)
        return "fs";
    /* Subnormal numbers are scaled into range and back, unless they may be flushed. */
    return has(instr, MOD_ftz) || opcode_of(instr) == OP_tanh || type_of(instr) != TYPE_f32 ? "s" : "afsf";
}

static const char *float_recipe(const Instr *instr)
{
    const Type type = type_of(instr);
    if (instr->action == ACTION_special || opcode_of(instr) == OP_div)
        return special_function_recipe(instr);
    switch (opcode_of(instr)) {
    case OP_neg:
    case OP_abs: return ""; /* any reader can do it on the way in */
    case OP_add:
    case OP_sub:
    case OP_mul:
    case OP_mad:
    case OP_fma:
        return has(instr, MOD_full)             ? "fff"
               : type_of_half(type) == TYPE_f32 ? "f"
               : type == TYPE_f64               ? "d"
                                                : "h";
    default: return type == TYPE_f64 ? "d" : "a";
    }
}

static const char *integer_recipe(const Instr *instr, bool is_uniform)
{
    const bool is_wide = type_bits(type_of(instr)) == 64;
    switch (opcode_of(instr)) {
    case OP_div:
    case OP_rem:
        if (!instr->src[1].reg)
            return is_wide ? "iiiiaaaa" : "iaa";
        return is_wide ? "aaassasiiiiiaiaaaiaaa" : "assasiiiiiaiaaaia";
    case OP_mul:
    case OP_mad: return !is_wide ? "i" : has(instr, MOD_hi) ? "iiiiaa" : "iii";
    case OP_bfe: {
        const bool takes_register = is_wide && instr->dst[0].width == 32 && is_constant(instr->src[2], 32);
        return takes_register ? "" : "aa";
    }
    case OP_add:
    case OP_sub: return instr->multiplies ? "i" : is_wide && !is_uniform ? "ai" : "a";
    default:
        return instr->action == ACTION_special ? "s"
               : instr->action == ACTION_imad  ? "i"
               : is_wide && !is_uniform        ? "aa"
                                               : "a";
    }
}

/* A multiply-add takes its 64 bits from a pair of registers, and ptxas steps a pointer's halves apart. So it
 * first moves them together. */
static bool adds_product_to_carried_pointer(const Instr *instr, const Facts *facts)
{
    if (!instr->multiplies || !is_integer_add(instr) || type_bits(type_of(instr)) != 64)
        return false;
    FOR_EACH_READ (source, instr)
        if (source != guard_of(instr) && !facts->of[source->reg].is_stable)
            return true;
    return false;
}

static const char *recipe_for(const Instr *instr, const Block *block, const Facts *facts, bool is_uniform)
{
    if (opcode_of(instr) == OP_mov) {
        /* The register allocator gives both one register, unless both must live on. */
        const bool coalesces =
            instr->src[0].reg && !is_guarded(instr) && !is_live_out(facts, block, instr->src[0].reg);
        return coalesces ? "" : "f";
    }
    if (opcode_of(instr) == OP_cvt)
        return conversion_recipe(instr);
    if (!is_uniform && adds_product_to_carried_pointer(instr, facts))
        return "iii";
    return type_is_float(type_of(instr)) ? float_recipe(instr) : integer_recipe(instr, is_uniform);
}

static void follow_recipe(Kernel *kernel, Instr *instr, const char *recipe, bool is_uniform, GPtrArray *out)
{
    const Operand result = instr->dst[0], guard = *guard_of(instr);
    while (true) {
        instr->action = *recipe && is_uniform ? ACTION_uniform : action_lettered(*recipe);
        g_ptr_array_add(out, instr);
        if (!*recipe || !*++recipe)
            break;
        instr->dst[0] = kernel_new_register(kernel, result.width);
        *guard_of(instr) = constant(1);
        instr = COMPOSE(kernel, form_of(OP_mov, TYPE_b64), instr->line, result, instr->dst[0]);
    }
    *guard_of(instr) = guard;
}

static Action effect_action(const Instr *instr, const bool *varying)
{
    if (reads_constant_bank(instr))
        return varying[instr->src[0].reg] ? ACTION_constant : ACTION_parameter;
    if (opcode_of(instr) == OP__special) {
        const Special special = (Special)(instr->src[0].bits / AXES);
        return special == SPECIAL_ntid || special == SPECIAL_nctaid ? ACTION_uniform : instr->action;
    }
    if (opcode_of(instr) == OP_prefetch && has(instr, MOD_tensormap))
        return ACTION_control;
    return is_broadcast(instr) ? ACTION_collective : instr->action;
}

static void add_helper(Kernel *kernel, const Instr *instr, Action action, Operand *operand, GPtrArray *out)
{
    const Operand copy = kernel_new_register(kernel, operand->reg ? operand->width : 64);
    Instr *move =
        COMPOSE(kernel, form_of(OP_mov, TYPE_b64), instr->line, copy,
                (Operand){ operand->reg ? 0 : operand->bits, operand->reg, .width = operand->width });
    move->action = action;
    g_ptr_array_add(out, move);
    *operand = (Operand){ operand->reg ? operand->bits : 0, copy.reg, operand->negated, .width = copy.width };
}

/* The asynchronous units take their operands from consecutive uniform registers, which have to be filled
 * first. */
static void stage_operands(Kernel *kernel, Instr *instr, const bool *varying, GPtrArray *out)
{
    const uint32_t first = instr->a_in_registers ? A_REGISTERS : 0;
    switch (instr->action) {
    case ACTION_bulk_copy:
    case ACTION_tcgen05_mma:
        for (uint32_t i = 0; i < (instr->action == ACTION_bulk_copy ? instr->src_count : 3); i++)
            add_helper(kernel, instr, ACTION_uniform, &instr->src[i], out);
        if (varying[guard_of(instr)->reg])
            add_helper(kernel, instr, ACTION_alu, guard_of(instr), out);
        break;
    case ACTION_wgmma:
        add_helper(kernel, instr, ACTION_uniform, &instr->src[MIN(first, instr->src_count - 1)], out);
        break;
    case ACTION_mbarrier_test: add_helper(kernel, instr, ACTION_alu, &instr->src[1], out); break;
    default: break;
    }
}

/* A tensor map is edited by reading a word and writing it back, and copied by an exchange that is waited for.
 */
static Instr *with_awaited_result(Kernel *kernel, const Instr *instr, GPtrArray *out)
{
    Instr *access = kernel_compose(kernel, instr->form, instr->line, kernel_new_register(kernel, 32),
                                   instr->src, instr->src_count);
    Instr *wait = kernel_new_instr(kernel, form_of(OP__resume, TYPE_none), 0, 1, instr->line);
    *guard_of(access) = *guard_of(instr);
    wait->src[0] = access->dst[0];
    g_ptr_array_add(out, access);
    return wait;
}

/* Additions and shifts can also go through the multiplier, and ptxas sends them to whichever has less to do.
 */
static void balance_pipes(const Block *block)
{
    int32_t alu_excess = 0;
    FOR_EACH_POINTER (const Instr, instr, block->instrs)
        alu_excess += 2 * (instr->action == ACTION_alu) - 2 * (instr->action == ACTION_imad);
    bool its_turn = false;
    FOR_EACH_POINTER (Instr, instr, block->instrs) {
        const bool can_move =
            instr->action == ACTION_alu && (opcode_of(instr) == OP_add || opcode_of(instr) == OP_shl);
        its_turn ^= can_move;
        if (can_move && its_turn && alu_excess > 2) {
            instr->action = ACTION_imad;
            alu_excess -= 4;
        }
    }
}

void select_actions(Kernel *kernel)
{
    g_auto(Facts) facts = facts_of(kernel);
    g_autofree bool *varying = find_varying(kernel), *stack_offsets = find_stack_offsets(kernel);
    FOR_EACH_POINTER (Block, block, kernel->blocks) {
        GPtrArray *instrs = g_ptr_array_new();
        FOR_EACH_POINTER (Instr, instr, block->instrs) {
            if (order_of(instr) == ORDER_PURE && instr->action != ACTION_none) {
                const bool is_uniform = !varying[instr->dst[0].reg] && !stack_offsets[instr->dst[0].reg] &&
                                        opcode_of(instr) != OP_div && opcode_of(instr) != OP_rem;
                follow_recipe(kernel, instr, recipe_for(instr, block, &facts, is_uniform), is_uniform,
                              instrs);
            } else {
                instr->action = instr->action == ACTION_none ? ACTION_none : effect_action(instr, varying);
                stage_operands(kernel, instr, varying, instrs);
                const bool edits_map = opcode_of(instr) == OP_map_replace || opcode_of(instr) == OP_map_copy;
                g_ptr_array_add(instrs, edits_map ? with_awaited_result(kernel, instr, instrs) : instr);
            }
        }
        block_replace_instrs(block, instrs);
        balance_pipes(block);
    }
}
