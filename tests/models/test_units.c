/* The units within an SM, each through its own interface. */
#include "models/async_groups.h"
#include "models/coalescer.h"
#include "models/l1.h"
#include "models/mbarrier.h"
#include "models/occupancy.h"
#include "models/register_file.h"
#include "models/shared_memory.h"
#include "models/tensor_core.h"
#include "tests/support/snippet.h"

static void test_a_halved_ring_of_groups_remembers_enough(void)
{
    for (uint32_t pending = 0; pending < REMEMBERED_GROUPS; pending++) {
        AsyncGroups groups;
        groups_reset(&groups, groups_halvings_for(pending));
        for (uint64_t mark = 1; mark <= 3 * REMEMBERED_GROUPS; mark++) {
            groups_add(&groups, mark);
            groups_commit(&groups);
            g_assert_cmpuint(groups_awaited(&groups, pending), ==, mark > pending ? mark - pending : 0);
        }
    }
}

static void test_a_wgmma_takes_the_register_file_in_bursts(void)
{
    enum { WGMMA_END = 1000, ALU_INTERVAL = 2, PERIODS = 10 };
    ReadPorts ports = { .per_cycle = 2 };
    uint32_t issued = 0;
    for (Cycle now = WGMMA_END - PERIODS * 2 * WGMMA_BURST_CYCLES; now < WGMMA_END; issued++) {
        const Cycle free_at = read_ports_book(&ports, now, 1, WGMMA_END);
        now = MAX(free_at, now + ALU_INTERVAL);
    }
    g_assert_cmpuint(issued, ==, PERIODS * WGMMA_BURST_CYCLES / ALU_INTERVAL);
    g_assert_cmpuint(read_ports_book(&ports, WGMMA_END - 20, 0, WGMMA_END), ==, WGMMA_END - 19);
}

static void test_an_mma_reads_what_others_leave(void)
{
    ReadPorts ports = { .per_cycle = 2 };
    g_assert_cmpuint(read_ports_book_mma(&ports, 100, 12), ==, 6);
    g_assert_cmpuint(read_ports_book(&ports, 101, 3, 0), ==, 102);
    g_assert_cmpuint(read_ports_book(&ports, 103, 3, 0), ==, 104);
    g_assert_cmpuint(read_ports_book_mma(&ports, 106, 12), ==, 6 + 3);
    g_assert_cmpuint(read_ports_book(&ports, 200, 3, 0), ==, 201);
    g_assert_cmpuint(read_ports_book_mma(&ports, 201, 12), ==, 6);
}

static void test_register_pool(void)
{
    RegisterPool pool = { 0 };
    uint32_t producer = 168, consumer = 168;
    g_assert_false(pool_trade(&pool, 4, &consumer, 232));
    g_assert_true(pool_trade(&pool, 0, &producer, 40));
    g_assert_false(pool_trade(&pool, 5, &consumer, 232)); /* another scheduler's file */
    g_assert_true(pool_trade(&pool, 4, &consumer, 232));
    g_assert_cmpuint(pool.spare[0], ==, (168 - 40) - (232 - 168));
}

static Footprint footprint_of(uint64_t base, int64_t stride, uint32_t bytes)
{
    g_autofree Coalescer *coalescer = g_new0(Coalescer, 1);
    int64_t offsets[WARP_SIZE];
    for (int64_t lane = 0; lane < WARP_SIZE; lane++)
        offsets[lane] = lane * stride;
    return *coalesce(coalescer, &(WarpAccess){ base, offsets, 1, UINT32_MAX, bytes }, true);
}

static void test_bank_conflicts(void)
{
    /* Words a stride apart fall into 32 / gcd(stride, 32) banks. */
    for (uint32_t words = 1; words <= 66; words++)
        g_assert_cmpuint(footprint_of(0, 4 * words, 4).wavefronts, ==, MIN(1U << lowest_bit(words), 32));
    g_assert_cmpuint(footprint_of(0, 0, 4).wavefronts, ==, 1);
    g_assert_cmpuint(footprint_of(0, 1, 1).wavefronts, ==, 1);
    g_assert_cmpuint(footprint_of(0, 16, 16).wavefronts, ==, 4);
    g_assert_cmpuint(footprint_of(0, 128, 16).wavefronts, ==, 32);
    g_assert_cmpuint(footprint_of(0, 144, 16).wavefronts, ==, 4);
}

static void test_coalescing(void)
{
    const Footprint aligned = footprint_of(1024, 4, 4), shifted = footprint_of(1028, 4, 4),
                    scattered = footprint_of(1024, 256, 4);
    g_assert_cmpuint(aligned.line_count, ==, 1);
    g_assert_cmpuint(aligned.lines[0].sectors, ==, 0xf);
    g_assert_cmpuint(aligned.lines[0].partial, ==, 0);
    g_assert_cmpuint(shifted.line_count, ==, 2);
    g_assert_cmpuint(shifted.lines[0].partial, ==, 1);
    g_assert_cmpuint(shifted.lines[1].sectors, ==, 0x1);
    g_assert_cmpuint(scattered.line_count, ==, 32);
    g_assert_cmpint(scattered.lines[31].line, ==, 62);
}

static void test_wgmma_takes_shared_bandwidth_first(void)
{
    const Gpu gpu = gpu_with("shared.bytes_per_cycle=64");
    SharedPort port = shared_port_for(&gpu);
    g_assert_cmpfloat(shared_port_serve(&port, 0, 5), ==, 10);
    g_assert_cmpfloat(shared_port_serve(&port, 3, 1), ==, 12);
    /* Four warps read 1200 bytes each in 100 cycles, of the 6400 that there is time for. */
    shared_port_feed_wgmma(&port, 200, 100, 1200);
    g_assert_cmpfloat(shared_port_serve(&port, 100, 5), ==, 100 + 10 * 4);
    g_assert_cmpfloat(shared_port_serve(&port, 200, 5), ==, 210);
}

static L1Line *claim(const L1 *l1, uint64_t line)
{
    return l1_claim(l1_set_of(l1, line), line);
}

static void test_sectors_widen_to_aligned_groups(void)
{
    for (uint32_t bytes = SECTOR_BYTES; bytes <= 2 * LINE_BYTES; bytes *= 2) {
        for (uint32_t sectors = 0; sectors < 1 << LINE_SECTORS; sectors++) {
            uint32_t wanted = 0;
            FOR_EACH_BIT (sector, sectors)
                for (uint32_t other = 0; other < LINE_SECTORS; other++)
                    wanted |= (uint32_t)(other * SECTOR_BYTES / bytes == sector * SECTOR_BYTES / bytes)
                              << other;
            g_assert_cmphex(widen_sectors(sectors, widening_to(bytes)), ==, wanted);
        }
    }
}

static void test_l1_evicts_the_least_recently_used(void)
{
    g_autoptr(HostPool) pool = host_pool_new(KIB);
    L1 l1 = l1_of_size(pool, L1_WAYS * LINE_BYTES);
    for (uint64_t line = 1; line <= L1_WAYS; line++)
        l1_fill(claim(&l1, line), 0x3, 50);
    g_assert_cmpuint(l1_filled_at(claim(&l1, 1), 20), ==, 50);
    g_assert_cmpuint(claim(&l1, 99)->sectors, ==, 0);
    g_assert_cmpuint(claim(&l1, 1)->sectors, ==, 0x3);
    g_assert_cmpuint(claim(&l1, 2)->sectors, ==, 0);
    const Gpu gpu = gpu_with("l1.bytes=256KiB shared.bytes_per_sm=228KiB");
    g_assert_cmpuint(l1_bytes_beside(&gpu, 65 * KIB), ==, (256 - 100) * KIB);
}

static void test_mbarrier_needs_arrivals_and_bytes(void)
{
    Mbarrier barrier = mbarrier_expecting(2);
    g_assert_false(mbarrier_apply(&barrier, (MbarrierChange){ .bytes = -64 }));
    g_assert_false(mbarrier_apply(&barrier, (MbarrierChange){ .arrivals = 2, .bytes = 96 }));
    g_assert_false(mbarrier_has_passed(&barrier, 0));
    g_assert_true(mbarrier_apply(&barrier, (MbarrierChange){ .bytes = -32 }));
    g_assert_true(mbarrier_has_passed(&barrier, 0));
    g_assert_cmpint(barrier.pending, ==, 2);
}

/* Each scheduler's core does 512 dense 16-bit FLOP a cycle. */
static const char toy_tensor[] =
    "sm.schedulers=4 tensor.flops_per_cycle=2048 tensor.f64_flops_per_cycle=64 tensor.mma_efficiency=0.5 "
    "tensor.sparse_mma_efficiency=0.25 tensor.wgmma_interval=19 shared.bytes_per_cycle=64";

static void test_mma_cycles(void)
{
    const Gpu gpu = gpu_with(toy_tensor);
    const uint32_t at_peak = 2 * 16 * 8 * 16 / 512;
    g_assert_cmpuint(mma_cycles(&gpu, (MatrixWork){ 16, 8, 16, .input_bits = 16 }), ==, 2 * at_peak);
    g_assert_cmpuint(mma_cycles(&gpu, (MatrixWork){ 16, 8, 16, .input_bits = 8 }), ==, at_peak);
    g_assert_cmpuint(mma_cycles(&gpu, (MatrixWork){ 16, 8, 8, .input_bits = 32 }), ==, 2 * at_peak);
    g_assert_cmpuint(mma_cycles(&gpu, (MatrixWork){ 16, 8, 32, 16, .is_sparse = true }), ==, 4 * at_peak);
    g_assert_cmpuint(mma_cycles(&gpu, (MatrixWork){ 8, 8, 4, .input_bits = 64 }), ==, 2 * 8 * 8 * 4 / 16);
}

static void test_wgmma_cycles(void)
{
    const Gpu gpu = gpu_with(toy_tensor);
    /* At the peak a column takes one cycle. Reading it takes half of one, and reading A takes 32. */
    for (uint32_t n = 8; n <= 256; n += 8) {
        g_assert_cmpuint(wgmma_cycles(&gpu, (MatrixWork){ 16, n, 16, 16, .a_in_registers = true }), ==,
                         MAX(n, 19));
        g_assert_cmpuint(wgmma_cycles(&gpu, (MatrixWork){ 16, n, 16, .input_bits = 16 }), ==,
                         MAX(n, 32 + n / 2));
        g_assert_cmpuint(wgmma_cycles(&gpu, (MatrixWork){ 16, n, 32, .input_bits = 8 }), ==,
                         MAX(n, 32 + n / 2));
        g_assert_cmpuint(wgmma_cycles(&gpu, (MatrixWork){ 16, n, 32, 16, .is_sparse = true }), ==, 32 + n);
    }
}

static void test_occupancy_limits(void)
{
    const Gpu gpu = gpu_with("sm.schedulers=4 sm.warps=48 sm.blocks=20 sm.barriers=64 registers.per_sm=65536 "
                             "registers.allocation_unit=256 "
                             "shared.bytes_per_sm=100000 shared.allocation_unit=1000");
    static const struct {
        BlockNeeds needs;
        Occupancy expected;
    } cases[] = {
        { { 1, 32, 1, 0 }, { 20, "block slots" } },      { { 5, 32, 1, 0 }, { 9, "warp slots" } },
        { { 1, 32, 1, 14001 }, { 6, "shared memory" } }, /* rounded up to 15,000 */
        { { 2, 97, 1, 0 }, { 8, "registers" } },         /* at 104 each, a scheduler holds 4 warps */
        { { 1, 32, 16, 0 }, { 4, "named barriers" } },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_assert_cmpuint(occupancy_of(&gpu, cases[i].needs).blocks, ==, cases[i].expected.blocks);
        g_assert_cmpstr(occupancy_of(&gpu, cases[i].needs).limit, ==, cases[i].expected.limit);
    }
}

int main(int argc, char **argv)
{
    tests_init(&argc, &argv);
    g_test_add_func("/units/halved-groups", test_a_halved_ring_of_groups_remembers_enough);
    g_test_add_func("/units/register-pool", test_register_pool);
    g_test_add_func("/units/bank-conflicts", test_bank_conflicts);
    g_test_add_func("/units/coalescing", test_coalescing);
    g_test_add_func("/units/shared-bandwidth", test_wgmma_takes_shared_bandwidth_first);
    g_test_add_func("/units/l1", test_l1_evicts_the_least_recently_used);
    g_test_add_func("/units/mbarrier", test_mbarrier_needs_arrivals_and_bytes);
    g_test_add_func("/units/mma", test_mma_cycles);
    g_test_add_func("/units/wgmma", test_wgmma_cycles);
    g_test_add_func("/units/occupancy", test_occupancy_limits);
    g_test_add_func("/units/widening", test_sectors_widen_to_aligned_groups);
    g_test_add_func("/units/wgmma-bursts", test_a_wgmma_takes_the_register_file_in_bursts);
    g_test_add_func("/units/mma-reads", test_an_mma_reads_what_others_leave);
    return g_test_run();
}
