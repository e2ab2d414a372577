#include "config/host.h"

static void test_tables_are_zeroed_and_aligned(void)
{
    for (size_t bytes = 1; bytes < 8 * MIB; bytes *= 5) {
        uint8_t *table = host_table_new(bytes);
        g_assert_cmpuint((uintptr_t)table % HOST_LINE_BYTES, ==, 0);
        g_assert_cmpuint(table[0] | table[bytes / 2] | table[bytes - 1], ==, 0);
        memset(table, 0xff, bytes);
        host_table_free(table);
    }
}

/* Some are larger than the pool expects in all. */
static void test_a_pools_tables_do_not_overlap(void)
{
    g_autoptr(HostPool) pool = host_pool_new(4 * KIB);
    for (size_t bytes = 1; bytes < 8 * KIB; bytes += 97) {
        uint8_t *table = host_pool_take(pool, bytes);
        g_assert_cmpuint((uintptr_t)table % HOST_LINE_BYTES, ==, 0);
        g_assert_null(memchr(table, 0xff, bytes));
        memset(table, 0xff, bytes);
    }
}

static void test_the_first_of_eight_ignores_low_bits(void)
{
    const uint32_t words[8] = { 0x1ff, 0x200, 0x301, 0x2aa, 0, 0xffffff00, 0x400, 0x501 };
    const uint32_t first[8] = { 0, 1, 2, 1, 4, 5, 6, 7 };
    for (uint32_t i = 0; i < 8; i++)
        g_assert_cmpuint(first_of_eight(words, 8, words[i] >> 8), ==, first[i]);
    g_assert_cmpuint(first_of_eight(words, 8, 6), ==, 8);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/host/tables", test_tables_are_zeroed_and_aligned);
    g_test_add_func("/host/pool", test_a_pools_tables_do_not_overlap);
    g_test_add_func("/host/first-of-eight", test_the_first_of_eight_ignores_low_bits);
    return g_test_run();
}
