/* A region against a plain array of bytes and flags, under seeded writes, promises, copies and forgetting. */
#include "isa/exec/region.h"
#include "tests/support/program.h"

enum { START = 1000, SIZE = 10000, LONGEST = 300, STEPS = 600 };

typedef struct {
    Region region;
    uint8_t bytes[SIZE];
    bool is_known[SIZE];
} Twin;

typedef struct {
    uint32_t to, size;
    uint8_t byte;
} Order;

static void fill_range(Region *region, void *what)
{
    const Order *order = what;
    uint8_t bytes[LONGEST];
    region_write(region, START + order->to, order->size, memset(bytes, order->byte, order->size));
}

static void forget_lanes_at_random(Twin *twin, GRand *random, uint32_t first, uint32_t size)
{
    int64_t offsets[WARP_SIZE];
    const uint32_t widest = 1U << g_rand_int(random) % 6;
    const WarpAccess access = { START + first, offsets, .lanes = g_rand_int(random),
                                .bytes = MIN(widest, size) };
    FOR_EACH_BIT (lane, access.lanes) {
        offsets[lane] = g_rand_int(random) % (size - access.bytes + 1);
        memset(&twin->is_known[first + offsets[lane]], false, access.bytes);
    }
    region_forget_lanes(&twin->region, START + first, size, &access);
}

static void change_at_random(Twin *twin, GRand *random)
{
    const uint32_t size = 1 + g_rand_int(random) % LONGEST, to = g_rand_int(random) % (SIZE - size + 1),
                   from = g_rand_int(random) % (SIZE - size + 1), kind = g_rand_int(random) % 5;
    if (kind == 0) {
        for (uint32_t i = to; i < to + size; i++)
            twin->bytes[i] = (uint8_t)g_rand_int(random);
        memset(&twin->is_known[to], true, size);
        region_write(&twin->region, START + to, size, &twin->bytes[to]);
    } else if (kind == 1 && (from + size <= to || to + size <= from)) {
        memcpy(&twin->bytes[to], &twin->bytes[from], size);
        memcpy(&twin->is_known[to], &twin->is_known[from], size);
        region_copy(&twin->region, START + to, &twin->region, START + from, size);
    } else if (kind == 2) {
        const Order order = { to, size, (uint8_t)from };
        memset(&twin->bytes[to], order.byte, size);
        memset(&twin->is_known[to], true, size);
        region_promise(&twin->region, START + to, size, fill_range, &order, sizeof order);
    } else if (kind == 3) {
        forget_lanes_at_random(twin, random, to, size);
    } else {
        memset(&twin->is_known[to], false, size);
        region_forget(&twin->region, START + to, size);
    }
}

static void assert_agree(Twin *twin, uint32_t first, uint32_t size)
{
    uint8_t read[LONGEST];
    const bool knows_all = !memchr(&twin->is_known[first], false, size),
               knows_any = memchr(&twin->is_known[first], true, size) != NULL;
    g_assert_true(!knows_any || region_may_know(&twin->region, START + first, size));
    g_assert_cmpint(region_read(&twin->region, START + first, size, read), ==, knows_all);
    g_assert_true(!knows_all || memcmp(read, &twin->bytes[first], size) == 0);
}

static void test_a_region_knows_what_an_array_does(void)
{
    for (uint32_t seed = 0; seed < 8; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autofree Twin *twin = g_new0(Twin, 1);
        twin->region = (Region){ START, SIZE, .zeroed = seed % 3 == 2 ? SIZE : seed % 3 * 1024 };
        memset(twin->is_known, true, twin->region.zeroed);
        for (uint32_t step = 0; step < STEPS; step++) {
            change_at_random(twin, random);
            for (uint32_t size = 1; size <= LONGEST; size *= 2)
                assert_agree(twin, g_rand_int(random) % (SIZE - size + 1), size);
        }
        region_reset(&twin->region);
    }
}

/* Or else a tile that lies beside a known word would be copied byte by byte. */
static void test_a_known_word_says_nothing_of_the_rest_of_its_page(void)
{
    Region region = { .size = SIZE };
    region_write(&region, 0, sizeof(uint64_t), &(uint64_t){ 1 });
    g_assert_true(region_may_know(&region, 0, SIZE));
    g_assert_false(region_may_know(&region, 64, SIZE - 64));
    region_forget(&region, 0, sizeof(uint64_t));
    g_assert_false(region_may_know(&region, 0, SIZE));
    region_reset(&region);
}

static void count_call(Region *region, void *what)
{
    (void)region;
    ++**(uint32_t **)what;
}

static void test_a_promise_is_kept_only_if_it_matters(void)
{
    Region region = { .size = SIZE };
    uint32_t calls = 0, *counter = &calls;
    region_promise(&region, 100, 100, count_call, &counter, sizeof counter);
    region_promise(&region, 100, 100, count_call, &counter, sizeof counter);
    region_read(&region, 200, 1, &(uint8_t){ 0 });
    region_forget(&region, 0, 200);
    region_promise(&region, 100, 100, count_call, &counter, sizeof counter);
    g_assert_cmpuint(calls, ==, 0);
    region_read(&region, 199, 1, &(uint8_t){ 0 });
    region_read(&region, 100, 1, &(uint8_t){ 0 });
    g_assert_cmpuint(calls, ==, 1);
    region_reset(&region);
}

int main(int argc, char **argv)
{
    tests_init(&argc, &argv);
    g_test_add_func("/region/as-an-array", test_a_region_knows_what_an_array_does);
    g_test_add_func("/region/chunks", test_a_known_word_says_nothing_of_the_rest_of_its_page);
    g_test_add_func("/region/promises", test_a_promise_is_kept_only_if_it_matters);
    return g_test_run();
}
