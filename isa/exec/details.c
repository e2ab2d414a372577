/* Works out an issue's Details, and holds it to bounds that the hardware is lax about. */
#include "isa/exec/addresses.h"
#include "isa/exec/matrix_descriptor.h"

enum { BULK_ALIGNMENT = 16 };

/* Returns null for a descriptor that is not known, of which a plain run has no need either. */
static Box *add_operand(Stepper *stepper, const Instr *instr, const Operand *descriptor, MatrixSize size,
                        Request *request)
{
    const uint32_t lane = lowest_bit(request->lanes);
    if (read_operand(stepper, descriptor).unknown >> lane & 1)
        return NULL;
    Box *box = &request->details.operands[request->details.operand_count++];
    *box = matrix_in_shared(operand_in_lane(stepper, descriptor, lane), size);
    locate(stepper, instr, SPACE_SHARED, box->address, box_span(box), lane);
    return box;
}

/* A warp multiplies its own quarter of A's rows by all of B. */
static void keep_quarter(Box *a, bool is_turned, uint32_t warp)
{
    const uint32_t count = a->counts[is_turned];
    a->counts[is_turned] = MAX(count / WARPGROUP_WARPS, 1U);
    a->address += warp % WARPGROUP_WARPS * count / WARPGROUP_WARPS * a->strides[is_turned];
}

/* Only 16-bit types have the last operands, which say what is transposed. */
static void describe_wgmma(Stepper *stepper, const Instr *instr, Request *request)
{
    const Form *form = &instr->form;
    const uint32_t bits = type_bits(form->types[1]), row_bytes = form->k * bits / 8;
    const Operand *b = instr->src + (instr->a_in_registers ? A_REGISTERS : 1), *last = guard_of(instr) - 1;
    if (b >= last)
        return;
    const MatrixSize a_size = { form->m, row_bytes >> has(instr, MOD_sp), bits, bits == 16 && last[-1].bits };
    Box *a = instr->a_in_registers ? NULL : add_operand(stepper, instr, instr->src, a_size, request);
    if (a)
        keep_quarter(a, a_size.is_turned, stepper->warp);
    add_operand(stepper, instr, b, (MatrixSize){ form->n, row_bytes, bits, bits == 16 && last->bits },
                request);
}

/* Buffers are padded, so the hardware lets an access run a little past the end of one. */
static void check_buffer_end(Stepper *stepper, const Instr *instr, const WarpAccess *access)
{
    FOR_EACH_BIT (lane, access->lanes) {
        const uint64_t address = access->base + (uint64_t)access->offsets[lane];
        const Region *region = machine_global_region(stepper->machine, address, access->bytes);
        if (!region || !region->buffer || region->size == buffer_bytes(region->buffer))
            return;
        if (address + access->bytes > region->start + buffer_bytes(region->buffer))
            halt_outside(stepper, instr, SPACE_GLOBAL, address, access->bytes, lane);
    }
}

/* An index just below a shared array lands in the driver's part, which only a kernel that names it may use.
 */
static void check_shared_start(Stepper *stepper, const Instr *instr, const WarpAccess *access)
{
    const Machine *machine = stepper->machine;
    FOR_EACH_BIT (lane, access->lanes) {
        const uint64_t address = (access->base + (uint64_t)access->offsets[lane]) & low_bits(RANK_SHIFT);
        if (address >= machine->gpu->shared.reserved_bytes)
            continue;
        if (!strstr(machine->launch->ptx, "%reserved_smem_offset"))
            halt_outside(stepper, instr, SPACE_SHARED, address, access->bytes, lane);
        return;
    }
}

static void check_alignment(Stepper *stepper, const Instr *instr, uint64_t value, uint32_t unit,
                            const char *what)
{
    if (value % unit)
        halt(stepper, HALT_OUT_OF_BOUNDS, instr->line,
             "gives 0x%" PRIx64 " as %s, which is misaligned; make it a multiple of %u", value, what, unit);
}

static void check_copies(Stepper *stepper, const Instr *instr, const Request *request)
{
    for (const BulkCopy *copy = request->copies; copy < request->copies + request->copy_count; copy++) {
        check_alignment(stepper, instr, copy->bytes, BULK_ALIGNMENT, "a copy's size");
        check_alignment(stepper, instr, copy->shared_source | copy->shared_target,
                        instr->form.rank ? LINE_BYTES : BULK_ALIGNMENT, "a copy's shared address");
        if (!instr->form.rank)
            check_alignment(stepper, instr, copy->box.address, BULK_ALIGNMENT, "a copy's address");
    }
}

static void check_bounds(Stepper *stepper, const Instr *instr, const Request *request)
{
    const Action action = instr->action;
    const bool accesses = action == ACTION_load || action == ACTION_store || action == ACTION_atomic;
    for (uint32_t i = 0; i < request->mbarrier_count; i++)
        check_alignment(stepper, instr, request->mbarriers[i].address, sizeof(uint64_t),
                        "an mbarrier's address");
    if (action == ACTION_bulk_copy)
        check_copies(stepper, instr, request);
    else if (action == ACTION_async_copy)
        check_shared_start(stepper, instr, &request->shared_side);
    else if (accesses && request->space == SPACE_GLOBAL)
        check_buffer_end(stepper, instr, &request->access);
    else if (accesses && (request->space == SPACE_SHARED || request->space == SPACE_CLUSTER))
        check_shared_start(stepper, instr, &request->access);
}

static bool stores_constant(const Instr *instr)
{
    bool is_constant = opcode_of(instr) == OP_st;
    for (uint32_t i = 1; i <= stored_count(instr); i++)
        is_constant &= !instr->src[i].reg;
    return is_constant;
}

/* A try_wait that is not in a polling loop has other code to fall back on, which would never be checked if it
 * always passed. So it gives up half of the time. */
static bool gives_up(const Stepper *stepper, const Instr *instr)
{
    if (opcode_of(instr) != OP_mbar_try || !instr->is_needed)
        return false;
    while (!is_branch(instr))
        instr++;
    return !instr->polls && mix_bits(stepper->machine->now.cycle) & 1;
}

RARE void describe_details(Stepper *stepper, const Instr *instr, Request *request)
{
    const Action action = instr->action;
    request->details = (Details){
        .is_strong = action == ACTION_atomic || is_coherent(instr) || has(instr, MOD_release) ||
                     opcode_of(instr) == OP_bulk_reduce,
        .steers = instr->is_needed,
        .stores_constant = stores_constant(instr),
        .stays_in_block = instr->form.space == SPACE_SHARED,
        .fences_proxy = has(instr, MOD_proxy) && (has(instr, MOD_async) || has(instr, MOD_sync_restrict)) &&
                        instr->form.space != SPACE_GLOBAL,
        .gains_registers = has(instr, MOD_inc),
        .reduces = opcode_of(instr) == OP_bar_red,
        .has_wide_parity = has(instr, MOD_parity) &&
                           (uint32_t)operand_in_lane(stepper, &instr->src[1], lowest_bit(request->lanes)) > 1,
    };
    if (action == ACTION_wgmma)
        describe_wgmma(stepper, instr, request);
    /* A kernel that is only being written as a trace runs as it always does. */
    if (stepper->machine->launch->wants_listing)
        return;
    check_bounds(stepper, instr, request);
    if (gives_up(stepper, instr)) {
        write_result(stepper, instr->dst, uniform(false), request->lanes);
        request->lanes = 0;
    }
}
