/* The check of a result passes what a plain loop computes from the buffers, and fails the usual mistakes. */
#include "tests/workloads/configs.h"
#include "workloads/verify.h"

#include <math.h>

enum { MAX_BUFFERS = 5 };

/* A scenario's buffers as `measure` would fill them. */
typedef struct {
    Scenario *scenario;
    uint8_t *contents[MAX_BUFFERS];
} Memory;

static Memory memory_for(const char *config)
{
    Memory memory = { load_config(config), { 0 } };
    const GArray *buffers = memory.scenario->launch_file->buffers;
    for (uint32_t i = 0; i < buffers->len; i++) {
        const Buffer *buffer = &g_array_index(buffers, Buffer, i);
        memory.contents[i] = g_malloc(buffer_bytes(buffer));
        if (!scenario_fill_buffer(memory.scenario, i, memory.contents[i]))
            buffer_copy_contents(buffer, 0, buffer_bytes(buffer), memory.contents[i]);
    }
    return memory;
}

static void memory_clear(Memory *memory)
{
    scenario_free(memory->scenario);
    for (uint32_t i = 0; i < MAX_BUFFERS; i++)
        g_free(memory->contents[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Memory, memory_clear)

static uint8_t *element(const Memory *memory, const char *name, uint32_t index, Type *type)
{
    const GArray *buffers = memory->scenario->launch_file->buffers;
    uint32_t buffer = 0;
    g_assert_true(buffer_find(buffers, name, location_in("test", 0), &buffer, NULL));
    g_assert_cmpuint(index, <, g_array_index(buffers, Buffer, buffer).count);
    *type = g_array_index(buffers, Buffer, buffer).type;
    return memory->contents[buffer] + (size_t)index * type_bytes(*type);
}

static double get(const Memory *memory, const char *name, uint32_t index)
{
    Type type = TYPE_none;
    uint64_t bits = 0;
    const uint8_t *at = element(memory, name, index, &type);
    memcpy(&bits, at, type_bytes(type));
    return type_decode(type, bits);
}

static void set(const Memory *memory, const char *name, uint32_t index, double value)
{
    Type type = TYPE_none;
    uint8_t *at = element(memory, name, index, &type);
    const uint64_t bits = type_encode(type, value);
    memcpy(at, &bits, type_bytes(type));
}

static bool is_right(const Memory *memory)
{
    g_autoptr(GError) error = NULL;
    const bool right = scenario_verify(memory->scenario, (const uint8_t *const *)memory->contents, &error);
    if (!right)
        g_assert_error(error, WARPSIM_ERROR, ERROR_KERNEL);
    return right;
}

enum { M = 20, N = 24, K = 61, PADDED_K = 64 };
#define SMALL_GEMM "[gemm], m = 20, n = 24, k = 61"

static void multiply(const Memory *memory, uint32_t terms, bool with_gelu)
{
    for (uint32_t row = 0; row < M; row++) {
        for (uint32_t column = 0; column < N; column++) {
            double x = with_gelu ? get(memory, "bias", column) : 0;
            for (uint32_t k = 0; k < terms; k++)
                x += get(memory, "a", row * PADDED_K + k) * get(memory, "b", column * PADDED_K + k);
            set(memory, "c", row * N + column,
                with_gelu ? x / (1 + exp(-sqrt(8 / G_PI) * (x + 0.044715 * pow(x, 3)))) : x);
        }
    }
}

static void test_a_dense_product_needs_every_term_and_the_padding_adds_none(const void *type)
{
    g_autofree char *config = g_strconcat(SMALL_GEMM ", dtype = ", type, NULL);
    g_auto(Memory) memory = memory_for(config);
    g_assert_true(scenario_is_verifiable(memory.scenario));
    g_assert_false(is_right(&memory));
    multiply(&memory, K - 1, false);
    g_assert_false(is_right(&memory));
    multiply(&memory, PADDED_K, false);
    g_assert_true(is_right(&memory));
    set(&memory, "c", M * N - 1, get(&memory, "c", M * N - 1) + 1);
    g_assert_false(is_right(&memory));
}

static void test_a_fused_product_needs_its_bias_and_gelu(void)
{
    g_auto(Memory) memory = memory_for(SMALL_GEMM ", epilogue = bias_gelu");
    multiply(&memory, K, false);
    g_assert_false(is_right(&memory));
    multiply(&memory, K, true);
    g_assert_true(is_right(&memory));
}

/* In a step of 32 columns, lane 4g + t of 2 has columns from 16t on: row g below bit 16, and row g + 8 above.
 */
static uint32_t position_in_group(const Memory *memory, uint32_t row, uint32_t stored)
{
    const uint32_t step = row / 16 * 2 + stored / 16, lane = row % 8 * 2 + stored / 8 % 2;
    return (uint32_t)get(memory, "metadata", step * 16 + lane) >> (row / 8 % 2 * 16 + stored % 8 * 2) & 3;
}

static void multiply_sparse(const Memory *memory, bool heeds_metadata)
{
    for (uint32_t row = 0; row < M; row++) {
        for (uint32_t column = 0; column < N; column++) {
            double sum = 0;
            for (uint32_t stored = 0; stored < PADDED_K / 2; stored++) {
                const uint32_t position =
                    heeds_metadata ? position_in_group(memory, row, stored) : stored % 2;
                sum += get(memory, "a", row * PADDED_K / 2 + stored) *
                       get(memory, "b", column * PADDED_K + stored / 2 * 4 + position);
            }
            set(memory, "c", row * N + column, sum);
        }
    }
}

static void test_a_compressed_matrix_and_its_metadata_give_the_dense_product(void)
{
    g_auto(Memory) memory = memory_for(SMALL_GEMM ", sparsity = 2:4");
    multiply_sparse(&memory, false);
    g_assert_false(is_right(&memory));
    multiply_sparse(&memory, true);
    g_assert_true(is_right(&memory));
}

enum { HEADS = 2, LENGTH = 19, DIM = 64 };

static void attend(const Memory *memory, bool causal)
{
    for (uint32_t query = 0; query < HEADS * LENGTH; query++) {
        const uint32_t first = query / LENGTH * LENGTH, end = causal ? query + 1 : first + LENGTH;
        double total = 0, output[DIM] = { 0 };
        for (uint32_t key = first; key < end; key++) {
            double score = 0;
            for (uint32_t i = 0; i < DIM; i++)
                score += get(memory, "q", query * DIM + i) * get(memory, "k", key * DIM + i);
            total += exp(score / 8);
            for (uint32_t i = 0; i < DIM; i++)
                output[i] += exp(score / 8) * get(memory, "v", key * DIM + i);
        }
        for (uint32_t i = 0; i < DIM; i++)
            set(memory, "o", query * DIM + i, output[i] / total);
    }
}

static void test_attention_needs_the_right_mask(void)
{
    for (int causal = 0; causal < 2; causal++) {
        g_autofree char *config =
            g_strdup_printf("[attention], heads = 2, length = 19, head_dim = 64, causal = %d", causal);
        g_auto(Memory) memory = memory_for(config);
        attend(&memory, !causal);
        g_assert_false(is_right(&memory));
        attend(&memory, causal);
        g_assert_true(is_right(&memory));
    }
}

static void test_nobody_knows_the_result_of_given_ptx(void)
{
    g_autoptr(Scenario) scenario = load_path(EXAMPLES_FOLDER "/lessons/banks-padded.ini");
    g_assert_false(scenario_is_verifiable(scenario));
    g_assert_false(scenario_fill_buffer(scenario, 0, NULL));
}

int main(int argc, char **argv)
{
    static const char *const types[] = { "f16", "bf16", "tf32", "e4m3", "s8", "f32" };
    tests_init(&argc, &argv);
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        g_autofree char *name = g_strconcat("/verify/dense/", types[i], NULL);
        g_test_add_data_func(name, types[i], test_a_dense_product_needs_every_term_and_the_padding_adds_none);
    }
    g_test_add_func("/verify/fused", test_a_fused_product_needs_its_bias_and_gelu);
    g_test_add_func("/verify/sparse", test_a_compressed_matrix_and_its_metadata_give_the_dense_product);
    g_test_add_func("/verify/attention", test_attention_needs_the_right_mask);
    g_test_add_func("/verify/given", test_nobody_knows_the_result_of_given_ptx);
    return g_test_run();
}
