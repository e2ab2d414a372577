/* What the compiler knows of an instruction's timing. The numbers belong to models/. */
#include "isa/lower/passes.h"

enum { FIXED, COUNTED };

static const struct {
    Pipe pipe;
    bool is_counted;
} action_info[ACTION_COUNT] = {
#define ACTION(name, pipe, result) { pipe, result },
#include "isa/actions.def"
};

static MatrixWork matrix_work(const Instr *instr)
{
    const Form *form = &instr->form;
    /* wmma on f16 names only the types of its result and its accumulator. */
    const Type input = form->opcode == OP_wmma && !form->types[2] ? TYPE_f16 : form->types[1];
    MatrixWork work = { form->m,
                        form->n,
                        form->k,
                        type_bits(input),
                        number_format(input),
                        has(instr, MOD_sp),
                        .a_in_registers = true,
                        .sums_in_f32 = form->types[0] == TYPE_f32 };
    if (form->opcode == OP_wgmma) {
        work.m /= WARPGROUP_WARPS;
        work.a_in_registers = instr->a_in_registers;
    } else if (form->m == 8 && form->k == 4 && input == TYPE_f16) {
        work.m *= 4; /* Volta's shape: each quad pair multiplies its own matrices */
    }
    return work;
}

static uint32_t arithmetic_flops(const Instr *instr)
{
    if (!type_is_float(type_of(instr)))
        return 0;
    const Opcode opcode = opcode_of(instr);
    const uint32_t per_element = opcode == OP_fma || opcode == OP_mad || instr->multiplies  ? 2
                                 : opcode == OP_add || opcode == OP_sub || opcode == OP_mul ? 1
                                                                                            : 0;
    return WARP_SIZE * per_element * (type_info[type_of(instr)].kind == KIND_PAIR ? 2 : 1);
}

static bool touches_only_shared(const Instr *instr)
{
    return instr->action != ACTION_async_copy &&
           (instr->form.space == SPACE_SHARED || instr->form.space == SPACE_CLUSTER ||
            opcode_of(instr) == OP_ldmatrix || opcode_of(instr) == OP_stmatrix);
}

Cost cost_of(const Instr *instr, const Gpu *gpu)
{
    Cost cost = { action_info[instr->action].pipe, .is_counted = action_info[instr->action].is_counted };
    if (cost.pipe == PIPE_GLOBAL && touches_only_shared(instr))
        cost.pipe = PIPE_SHARED;
    cost.timing = pipe_timing(gpu, cost.pipe);
    switch (instr->action) {
    case ACTION_none: return (Cost){ 0 };
    case ACTION_branch: cost.timing.interval = gpu->pipes.branch_latency; break;
    case ACTION_special_register: cost.timing.latency = gpu->pipes.special_register_latency; break;
    case ACTION_constant: cost.timing.latency = gpu->fetch.constant_latency; break;
    case ACTION_mbarrier_update: cost.timing.latency = gpu->barriers.arrive_latency; break;
    case ACTION_mbarrier_test: cost.timing.latency = gpu->barriers.test_latency; break;
    case ACTION_tcgen05_load: cost.timing.latency = gpu->tcgen05.access_latency; break;
    case ACTION_fma: /* a pair of f32 issues once, and passes through the pipe twice */
        cost.timing.interval *= type_of(instr) == TYPE_f32x2 ? 2 : 1;
        break;
    case ACTION_imad: /* a 64-bit product passes twice too, even if only its top half is wanted */
        cost.timing.interval *= makes_long_product(instr) ? 2 : 1;
        break;
    case ACTION_mma:
        cost.timing.interval = cost.tensor_cycles = mma_cycles(gpu, matrix_work(instr));
        cost.timing.latency = cost.tensor_cycles + gpu->tensor.mma_latency;
        break;
    case ACTION_wgmma:
        cost.tensor_cycles = wgmma_cycles(gpu, matrix_work(instr));
        cost.timing = wgmma_timing(gpu, matrix_work(instr));
        cost.shared_bytes = wgmma_shared_bytes(matrix_work(instr));
        break;
    default: break;
    }
    if (instr->is_scalar && instr->action >= ACTION_branch && instr->action <= ACTION_parameter &&
        !cost.is_counted)
        cost.timing =
            (PipeTiming){ gpu->scalar.latency, instr->action == ACTION_branch ? gpu->scalar.latency : 1 };
    cost.flops = order_of(instr) == ORDER_PURE ? arithmetic_flops(instr) : 0;
    if (cost.tensor_cycles) {
        cost.flops = matrix_flops(matrix_work(instr));
        cost.tensor_load = (float)matrix_load(gpu, matrix_work(instr));
    }
    return cost;
}

uint32_t latency_between(Cost writer, const Instr *reader, const Operand *operand, const Gpu *gpu)
{
    if (writer.pipe == PIPE_WGMMA) /* its wait_group covers it */
        return 0;
    /* A guard is read at issue, several stages before an operand is. */
    const bool guards =
        operand == guard_of(reader) && !reader->is_scalar && !writer.is_counted && writer.timing.latency;
    return guards ? MAX(writer.timing.latency, gpu->pipes.predicate_latency) : writer.timing.latency;
}
