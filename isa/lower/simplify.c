/* Value numbering: one walk over the kernel that rewrites each instruction by what is known of its sources.
 */
#include "isa/exec/compute.h"
#include "isa/lower/passes.h"

typedef struct {
    const Instr *instr; /* the latest to write the register */
    uint32_t time;      /* its place in the walk */
} Writer;

typedef struct {
    Kernel *kernel;
    Facts facts;
    Writer *writers;
    uint32_t time, block_start, entry_end;
    GHashTable *computed; /* instructions, by what they compute */
} Walk;

bool is_repeatable(const Instr *instr)
{
    const bool reads_parameter = opcode_of(instr) == OP_ld && instr->form.space == SPACE_PARAMETER;
    return (order_of(instr) == ORDER_PURE || opcode_of(instr) == OP__special || reads_parameter) &&
           !is_guarded(instr);
}

bool is_broadcast(const Instr *instr)
{
    return opcode_of(instr) == OP_shfl && has(instr, MOD_idx) && !instr->src[1].reg &&
           is_constant(instr->src[2], WARP_SIZE - 1) && !instr->src[3].reg &&
           (uint32_t)instr->src[3].bits == UINT32_MAX;
}

/* The instruction that gave the operand its value, if running it again here would give the same. */
static const Instr *origin(const Walk *walk, Operand operand, Opcode opcode)
{
    const Writer writer = walk->writers[operand.reg];
    if (!operand.reg || !writer.instr || opcode_of(writer.instr) != opcode || is_guarded(writer.instr))
        return NULL;
    const bool in_this_block = writer.time >= walk->block_start;
    FOR_EACH_READ (source, writer.instr)
        if (in_this_block ? walk->writers[source->reg].time >= writer.time
                          : !walk->facts.of[source->reg].is_stable)
            return NULL;
    return in_this_block || walk->facts.of[operand.reg].is_stable ? writer.instr : NULL;
}

static Operand opposite(Operand predicate)
{
    if (!predicate.reg)
        return constant(!(predicate.bits & 1));
    predicate.negated ^= true;
    return predicate;
}

/* The addition of a constant that made the operand, or null. */
static const Instr *offset_origin(const Walk *walk, Operand operand)
{
    const Instr *add = origin(walk, operand, OP_add);
    return add && is_integer_add(add) && add->src[0].reg && !add->src[1].reg &&
                   add->src[0].width == operand.width
               ? add
               : NULL;
}

static void propagate(const Walk *walk, Operand *operand, bool is_address)
{
    const Instr *move = origin(walk, *operand, OP_mov);
    if (move && (!move->src[0].reg || move->src[0].width == operand->width)) {
        Operand source = operand->negated ? opposite(move->src[0]) : move->src[0];
        source.bits = (source.bits & low_bits(operand->width)) + operand->bits;
        *operand = source;
    }
    const Instr *add = is_address ? offset_origin(walk, *operand) : NULL;
    if (add) {
        operand->reg = add->src[0].reg;
        operand->bits += (uint64_t)sign_extend(add->src[1].bits, operand->width);
    }
}

static bool is_address(const Instr *instr, uint32_t source)
{
    const char *kinds = opcode_info[opcode_of(instr)].operands;
    return (source == 0 && kinds[*kinds == 'd'] == 'm' && instr->action != ACTION_bulk_copy) ||
           (source == 1 && opcode_of(instr) == OP_cp_async);
}

static Instr *replacement(const Walk *walk, const Instr *old, Form form, const Operand *sources,
                          uint32_t count)
{
    Instr *instr = kernel_compose(walk->kernel, form, old->line, old->dst[0], sources, count);
    *guard_of(instr) = *guard_of(old);
    instr->guard_line = old->guard_line;
    instr->action = old->action == ACTION_none ? ACTION_none : instr->action;
    return instr;
}

static Instr *as_move(const Walk *walk, const Instr *old, Operand source)
{
    const uint32_t width = old->dst[0].width;
    return replacement(walk, old,
                       form_of(OP_mov, width == 1    ? TYPE_pred
                                       : width == 64 ? TYPE_b64
                                                     : TYPE_b32),
                       &source, 1);
}

static Instr *fold_constants(const Walk *walk, const Instr *instr)
{
    uint64_t values[MAX_COMPUTE_SOURCES] = { 0 };
    for (uint32_t i = 0; i < instr->src_count; i++) {
        if (instr->src[i].reg)
            return NULL;
        values[i] = instr->src[i].bits;
    }
    return as_move(walk, instr, constant(compute(instr, values)));
}

/* For a binary integer or logical instruction whose second source is a constant. */
static Instr *apply_identities(const Walk *walk, Instr *instr)
{
    const Operand x = instr->src[0];
    const uint64_t all = low_bits(type_bits(type_of(instr))), c = instr->src[1].bits & all;
    const Instr *inner = offset_origin(walk, x);
    switch (opcode_of(instr)) {
    case OP_sub:
    case OP_add:
        instr->src[1].bits = (opcode_of(instr) == OP_sub ? 0 - c : c) + (inner ? inner->src[1].bits : 0);
        instr->src[0] = inner ? inner->src[0] : x;
        instr->form.opcode = OP_add;
        return instr->src[1].bits & all ? NULL : as_move(walk, instr, instr->src[0]);
    case OP_and: return c == all || c == 0 ? as_move(walk, instr, c ? x : constant(0)) : NULL;
    case OP_or: return c == all || c == 0 ? as_move(walk, instr, c ? constant(all) : x) : NULL;
    case OP_xor: return c == 0 || all == 1 ? as_move(walk, instr, c ? opposite(x) : x) : NULL;
    default: return NULL;
    }
}

/* setp.ne (selp c, 0, p), 0 is p: inline assembly passes predicates around as integers. */
static Instr *recover_predicate(const Walk *walk, const Instr *instr)
{
    const Instr *select = origin(walk, instr->src[0], OP_selp);
    if (!select || instr->src_count != 2 || instr->src[1].reg || select->src[0].reg || select->src[1].reg)
        return NULL;
    const uint64_t if_true =
        compute(instr, (uint64_t[MAX_COMPUTE_SOURCES]){ select->src[0].bits, instr->src[1].bits });
    const uint64_t if_false =
        compute(instr, (uint64_t[MAX_COMPUTE_SOURCES]){ select->src[1].bits, instr->src[1].bits });
    return as_move(walk, instr,
                   if_true == if_false ? constant(if_true)
                   : if_true           ? select->src[2]
                                       : opposite(select->src[2]));
}

/* mov r, c; @p mov r, x is a selection. */
static Instr *merge_moves(const Walk *walk, const Instr *instr)
{
    const Instr *earlier = origin(walk, instr->dst[0], OP_mov);
    if (!guard_of(instr)->reg || !earlier || earlier->src[0].reg || instr->dst[0].width == 1)
        return NULL;
    Instr *select = replacement(walk, instr, form_of(OP_selp, type_of(instr)),
                                (Operand[]){ instr->src[0], earlier->src[0], *guard_of(instr) }, 3);
    *guard_of(select) = constant(1);
    return select;
}

/* Half of what was just packed. */
static Instr *undo_pack(const Walk *walk, const Instr *instr)
{
    const Instr *pack = origin(walk, instr->src[0], OP__pack);
    const uint32_t half = type_bits(type_of(instr)) / 2;
    if (!pack || type_of(pack) != type_of(instr) || instr->dst[0].width != half ||
        !is_constant(instr->src[2], half))
        return NULL;
    const bool is_high = is_constant(instr->src[1], half);
    return is_high || is_constant(instr->src[1], 0) ? as_move(walk, instr, pack->src[is_high]) : NULL;
}

/* Something simpler that computes the same, or null. */
static Instr *rewrite(const Walk *walk, Instr *instr)
{
    const Opcode opcode = opcode_of(instr);
    if (opcode == OP_mov)
        return merge_moves(walk, instr);
    Instr *folded = fold_constants(walk, instr);
    if (folded)
        return folded;
    if (opcode == OP_setp)
        return recover_predicate(walk, instr);
    if (opcode == OP_bfe)
        return undo_pack(walk, instr);
    if (opcode == OP_not && type_of(instr) == TYPE_pred)
        return as_move(walk, instr, opposite(instr->src[0]));
    if (instr->src_count != 2 || !(type_is_integer(type_of(instr)) || type_of(instr) == TYPE_pred) ||
        has(instr, MOD_sat))
        return NULL;
    if (!instr->src[0].reg && (opcode == OP_add || opcode == OP_and || opcode == OP_or || opcode == OP_xor)) {
        const Operand first = instr->src[0];
        instr->src[0] = instr->src[1];
        instr->src[1] = first;
    }
    return instr->src[1].reg ? NULL : apply_identities(walk, instr);
}

static guint hash_computation(gconstpointer key)
{
    const Instr *instr = key;
    uint64_t hash = opcode_of(instr);
    for (uint32_t i = 0; i < instr->src_count; i++)
        hash = mix_bits(hash + instr->src[i].reg) + instr->src[i].bits;
    return (guint)mix_bits(hash);
}

static gboolean same_computation(gconstpointer first, gconstpointer second)
{
    const Instr *a = first, *b = second;
    bool same =
        form_equal(&a->form, &b->form) && a->src_count == b->src_count && a->dst[0].width == b->dst[0].width;
    for (uint32_t i = 0; same && i < a->src_count; i++)
        same = a->src[i].reg == b->src[i].reg && a->src[i].bits == b->src[i].bits &&
               a->src[i].negated == b->src[i].negated;
    return same;
}

/* Without dominators, a value is known to be at hand only in its own block, or if the entry block made it. */
static const Instr *at_hand(const Walk *walk, const Instr *instr)
{
    const Instr *earlier = g_hash_table_lookup(walk->computed, instr);
    if (!earlier || origin(walk, earlier->dst[0], opcode_of(earlier)) != earlier)
        return NULL;
    const uint32_t time = walk->writers[earlier->dst[0].reg].time;
    return time >= walk->block_start || time < walk->entry_end ? earlier : NULL;
}

static Instr *reuse_earlier(const Walk *walk, Instr *instr)
{
    if (!is_repeatable(instr) || instr->dst_count != 1 || opcode_of(instr) == OP_mov)
        return instr;
    const Instr *earlier = at_hand(walk, instr);
    if (earlier)
        return as_move(walk, instr, earlier->dst[0]);
    g_hash_table_add(walk->computed, instr);
    return instr;
}

/* (x + c) + y is (x + y) + c, which pays where x + y is at hand: c can then become an address's offset. */
static Instr *reassociate(const Walk *walk, Instr *instr)
{
    for (uint32_t side = 0; side < 2 && is_integer_add(instr) && instr->src[1].reg && !is_guarded(instr);
         side++) {
        const Instr *offset = offset_origin(walk, instr->src[side]);
        if (!offset)
            continue;
        Instr *inner = kernel_copy_instr(walk->kernel, instr);
        inner->src[side] = offset->src[0];
        const Instr *sum = at_hand(walk, inner);
        if (sum)
            return replacement(walk, instr, instr->form, (Operand[]){ sum->dst[0], offset->src[1] }, 2);
    }
    return instr;
}

static Instr *simplified(Walk *walk, Instr *instr)
{
    FOR_EACH_READ (source, instr)
        propagate(walk, source, is_address(instr, (uint32_t)(source - instr->src)));
    Instr *simpler = order_of(instr) == ORDER_PURE && instr->dst[0].reg ? rewrite(walk, instr) : NULL;
    instr = reuse_earlier(walk, reassociate(walk, simpler ? simpler : instr));
    FOR_EACH_WRITE (result, instr)
        walk->writers[result->reg] = (Writer){ instr, walk->time };
    walk->time++;
    return instr;
}

void simplify(Kernel *kernel)
{
    Walk walk = { kernel,
                  facts_of(kernel),
                  g_new0(Writer, register_count(kernel)),
                  .time = 1,
                  .entry_end = 1 + block_at(kernel, 0)->instrs->len,
                  .computed = g_hash_table_new(hash_computation, same_computation) };
    FOR_EACH_POINTER (const Block, block, kernel->blocks) {
        walk.block_start = walk.time;
        for (uint32_t i = 0; i < block->instrs->len; i++)
            block->instrs->pdata[i] = simplified(&walk, instr_at(block, i));
    }
    g_hash_table_unref(walk.computed);
    g_free(walk.writers);
    facts_clear(&walk.facts);
}
