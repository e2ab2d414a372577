/* Values are worked out lazily: an operation that needs one first runs every instruction up to itself. */
#include "isa/exec/warp_state.h"

static Executor *const executors[OPCODE_COUNT] = {
#define COMPUTE(...)
#define EFFECT(name, mnemonic, operands, types, first_sm, order, action, executor) [OP_##name] = executor,
#include "isa/opcodes.def"
};

static size_t stepper_size(const Program *program)
{
    return round_up(offsetof(Stepper, values) + program->slots * sizeof(Value), HOST_LINE_BYTES);
}

void stepper_warm_host(Warmer *warmer, const Stepper *stepper, const Program *program)
{
    enum { MOST_WARMED_SLOTS = 96 };
    warm_soon(warmer, &stepper->machine, HOST_LINE_BYTES);
    warm_soon(warmer, &stepper->values[program->first_busy_slot],
              MIN(program->busy_slots, MOST_WARMED_SLOTS) * sizeof(Value));
}

Stepper *stepper_new(Machine *machine, uint32_t slot)
{
    const size_t size = stepper_size(machine->program);
    if (!machine->pool)
        machine->pool = host_pool_new(size * machine->gpu->sm.warps * machine->gpu->chip.sms);
    Stepper *stepper = host_pool_take(machine->pool, size);
    stepper->machine = machine;
    stepper->slot = slot;
    stepper->local.size = (uint64_t)machine->program->kernel->local_bytes * WARP_SIZE;
    stepper->local.zeroed = stepper->local.size; /* compilers fill in bit fields by reading the word first */
    g_ptr_array_add(machine->steppers, stepper);
    return stepper;
}

Stepper *stepper_shallow_copy(const Stepper *stepper)
{
    const size_t size = stepper_size(stepper->machine->program);
    return memcpy(g_aligned_alloc(1, size, HOST_LINE_BYTES), stepper, size);
}

void stepper_clear(Stepper *stepper)
{
    region_reset(&stepper->local);
    g_free(stepper->paths);
}

uint32_t stepper_live_lanes(const Stepper *stepper)
{
    return stepper->live;
}

bool stepper_leads(const Stepper *stepper)
{
    return stepper->active & stepper->live & ~(stepper->live - 1);
}

RARE void halt(Stepper *stepper, HaltKind kind, uint32_t line, const char *format, ...)
{
    if (stepper->machine->halt.kind)
        return;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const Dim3 block = stepper->block->id;
    stepper->machine->halt =
        (Halt){ kind, line,
                kind == HALT_CANNOT_TELL ? g_strdup(text)
                                         : g_strdup_printf("warp %u of block (%u,%u,%u) %s", stepper->warp,
                                                           block.x, block.y, block.z, text) };
}

bool require_known(Stepper *stepper, const Instr *instr, const Operand *operand, uint32_t lanes)
{
    if (G_LIKELY(!(stepper->values[operand->reg].unknown & lanes)))
        return true;
    halt(stepper, HALT_CANNOT_TELL, instr->line,
         "an address or count of this %s depends on data that is not known (random floats, a matrix product, "
         "or "
         "memory never written); give the buffer it comes from a 'file' or a 'fill' number",
         opcode_info[opcode_of(instr)].mnemonic);
    return false;
}

bool is_the_same_in_all_lanes(const Stepper *stepper, const Instr *instr)
{
    FOR_EACH_READ (source, instr)
        if (source != guard_of(instr) &&
            (stepper->values[source->reg].shape != UNIFORM || stepper->values[source->reg].unknown))
            return false;
    return true;
}

/* Spreads the taken branches evenly over all the times that any warp gets here. */
RARE static bool decide_by_share(Stepper *stepper, uint32_t line)
{
    double *credit = stepper->machine->branch_credits;
    FOR_EACH_ITEM (const BranchShare, branch, stepper->machine->launch->branches) {
        if (branch->line == line) {
            const bool taken = (*credit += branch->share) >= 0.5;
            *credit -= taken;
            return taken;
        }
        credit++;
    }
    halt(stepper, HALT_CANNOT_TELL, line,
         "this branch depends on data that is not known (random floats, a matrix product, or memory never "
         "written); "
         "give the buffer it comes from a 'file' or a 'fill' number, or add '%u = SHARE' under [branches]",
         line);
    return false;
}

uint32_t guarded_lanes(Stepper *stepper, const Instr *instr)
{
    if (instr->quick.is_unguarded)
        return stepper->active;
    const Value guard = read_operand(stepper, guard_of(instr));
    const uint32_t lanes = value_mask(shapes_of(stepper), guard) & ~guard.unknown & stepper->active;
    const uint32_t in_doubt = guard.unknown & stepper->active;
    return G_UNLIKELY(in_doubt) && decide_by_share(stepper, instr->guard_line) ? lanes | in_doubt : lanes;
}

RARE void run_quietly(Stepper *stepper, const Instr *instr)
{
    if (order_of(instr) == ORDER_PURE) {
        evaluate(stepper, instr);
        return;
    }
    Request unheard;
    unheard.lanes = guarded_lanes(stepper, instr);
    if (unheard.lanes)
        executors[opcode_of(instr)](stepper, instr, &unheard);
}

HOT_PATH static void run_up_to(Stepper *stepper, const Instr *end)
{
    for (const Instr *instr = stepper->pc; instr < end; instr++)
        if (!evaluate_quickly(stepper, instr))
            run_quietly(stepper, instr);
    stepper->pc = end;
}

static const Operation *exit_operation(const Stepper *stepper)
{
    const Program *program = stepper->machine->program;
    return &program->operations[program->operation_count - 1];
}

/* Goes from block to block until one has something to issue. */
HOT_PATH static const Operation *run_to_operation(Stepper *stepper, const Operation *operation)
{
    if (G_UNLIKELY(shapes_of(stepper)->count > stepper->machine->shape_limit))
        machine_sweep_shapes(stepper->machine);
    while (!operation && stepper->live && !stepper->machine->halt.kind) {
        if (stepper->pc->quick.to_branch)
            run_up_to(stepper, stepper->pc + stepper->pc->quick.to_branch);
        operation = follow_branch(stepper, stepper->pc);
    }
    return operation && !stepper->machine->halt.kind ? operation : exit_operation(stepper);
}

const Operation *stepper_start(Stepper *stepper, BlockState *block, uint32_t warp)
{
    const Program *program = stepper->machine->program;
    const uint64_t threads = dim3_volume(stepper->machine->launch->block) - (uint64_t)warp * WARP_SIZE;
    stepper->pc = program->targets[0].code;
    stepper->active = stepper->live = (uint32_t)low_bits((uint32_t)threads);
    stepper->block = block;
    stepper->warp = warp;
    for (uint32_t slot = UNKNOWN_SLOT; slot < program->lasting_slots; slot++)
        stepper->values[slot] = unknown_value();
    region_reset(&stepper->local);
    return run_to_operation(stepper, program->targets[0].operation);
}

/* The lanes that must all be here before the instruction can run. */
static uint32_t lanes_to_meet(const Stepper *stepper, const Instr *instr)
{
    switch (opcode_of(instr)) {
    case OP_elect:
    case OP_vote:
    case OP_match:
    case OP_redux:
    case OP_shfl:
    case OP_warp_sync: {
        const Operand *members = &instr->src[instr->src_count - 1];
        const uint32_t lane = lowest_bit(stepper->active);
        return members->reg == UNKNOWN_SLOT ? 0 : (uint32_t)operand_in_lane(stepper, members, lane);
    }
    default:
        return instr->action >= ACTION_barrier_arrive && instr->action <= ACTION_cluster_wait ? ALL_LANES : 0;
    }
}

RARE static bool waits_for_other_lanes(Stepper *stepper, const Operation *operation, const Instr *instr)
{
    return park_until_converged(stepper, operation, lanes_to_meet(stepper, instr));
}

const Instr *catch_up(Stepper *stepper, const Operation *operation)
{
    const Instr *instr = operation->instr;
    if (stepper->pc < instr)
        run_up_to(stepper, instr);
    return instr;
}

void stepper_issue(Stepper *stepper, const Operation *operation, Request *request)
{
    Machine *machine = stepper->machine;
    const Instr *instr = catch_up(stepper, operation);
    if (G_UNLIKELY(stepper->path_count) && waits_for_other_lanes(stepper, operation, instr)) {
        request->lanes = 0;
        return;
    }
    stepper->pc = instr + 1;
    request->lanes = guarded_lanes(stepper, instr);
    request->mbarrier_count = 0;
    if (request->lanes)
        executors[opcode_of(instr)](stepper, instr, request);
    if (G_UNLIKELY(machine->wants_details) && request->lanes && !machine->halt.kind)
        describe_details(stepper, instr, request);
    if (G_UNLIKELY(machine->halt.kind))
        request->lanes = 0;
}

bool stepper_goes_straight_on(const Stepper *stepper, const Operation *operation)
{
    return !stepper->just_parked && !operation->ends_run;
}

void stepper_answer(Stepper *stepper, const Operation *operation, uint64_t answer)
{
    const Instr *instr = operation->instr;
    if (instr->action == ACTION_tcgen05_allocate || instr->action == ACTION_cancel_launch)
        write_reply(stepper, instr, answer);
    else
        write_result(stepper, instr->dst, uniform(answer),
                     stepper->asking_lanes[instr->action != ACTION_mbarrier_test]);
}

const Operation *stepper_next(Stepper *stepper, const Operation *operation)
{
    if (stepper->just_parked)
        return run_to_operation(stepper, resume_path(stepper));
    return operation->ends_run ? run_to_operation(stepper, NULL) : operation + 1;
}

void execute_nothing(Stepper *stepper, const Instr *instr, Request *request)
{
    (void)stepper, (void)instr, (void)request;
}

RARE void execute_opaque(Stepper *stepper, const Instr *instr, Request *request)
{
    if (instr->is_needed)
        FOR_EACH_WRITE (result, instr)
            write_result(stepper, result, unknown_value(), request->lanes);
}

void execute_trap(Stepper *stepper, const Instr *instr, Request *request)
{
    (void)request;
    halt(stepper, HALT_TRAP, instr->line,
         "traps; check the condition that leads here against the launch's parameters");
}

void execute_unresolved_call(Stepper *stepper, const Instr *instr, Request *request)
{
    (void)request;
    const char *name = stepper->machine->program->kernel->missing_functions->pdata[instr->src[0].bits];
    if (g_str_equal(name, "__assertfail"))
        halt(stepper, HALT_TRAP, instr->line, "fails an assertion; check it against the launch's parameters");
    else
        halt(stepper, HALT_CANNOT_TELL, instr->line,
             "the kernel calls '%s', which this file does not define or which recurses too deeply; define it "
             "or remove the call",
             name);
}
