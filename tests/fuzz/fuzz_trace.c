/* The trace reader, the kernel that is built of it, and the first steps of that kernel's last warp. */
#include "isa/stepper.h"
#include "tests/fuzz/harness.h"

enum { STEPS = 2000, LARGEST_CLUSTER = 16 };

static void step_last_warp(const LaunchFile *file, const Program *program, const Gpu *gpu)
{
    const Launch *launch = &g_array_index(file->launches, Launch, 0);
    g_auto(GlobalMemory) memory = global_memory_for(file);
    g_autoptr(Machine) machine = machine_new(program, launch, &memory, gpu);
    g_autofree Request *request = g_new0(Request, 1);
    BlockState blocks[LARGEST_CLUSTER];
    machine_place_cluster(machine, 0, blocks);
    Stepper *stepper = stepper_new(machine, 0);
    const Operation *operation = stepper_start(stepper, blocks, launch_warps_per_block(launch) - 1);
    for (uint32_t step = 0; step < STEPS && operation->action != ACTION_exit; step++) {
        if (operation->action >= FIRST_REQUESTING_ACTION)
            stepper_issue(stepper, operation, request);
        if (operation->action == ACTION_mbarrier_test)
            stepper_answer(stepper, operation, true);
        operation = stepper_next(stepper, operation);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = input_text(data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(LaunchFile) file = launch_of("[kernel]\ntrace = kernel", text, &error);
    g_autoptr(Program) program =
        file ? program_new(&g_array_index(file->launches, Launch, 0), gpu_for(text), false, &error) : NULL;
    assert_outcome(program, error);
    if (program && program->cluster.x <= LARGEST_CLUSTER)
        step_last_warp(file, program, gpu_for(text));
    return 0;
}
