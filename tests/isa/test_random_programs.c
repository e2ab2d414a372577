/* Random integer programs with branches and loops must give what a plain interpreter gives thread by thread.
 * That checks every pass of lowering, divergence, and the arithmetic on shapes. `-m slow` tries many more. */
#include "tests/support/snippet.h"

enum { REGISTERS = 6, THREADS = 40, BLOCKS = 2, DEEPEST = 3, MAX_STEPS = 512 };

/* name, PTX with D for the result and A, B and C for the sources, and the same in C */
#define OPERATIONS(X)                                                                                        \
    X(mov, "mov.u32 D, A;", a)                                                                               \
    X(add, "add.u32 D, A, B;", a + b)                                                                        \
    X(sub, "sub.u32 D, A, B;", a - b)                                                                        \
    X(mad, "mad.lo.s32 D, A, B, C;", a *b + c)                                                               \
    X(high, "mul.hi.u32 D, A, B;", (uint64_t)a *b >> 32)                                                     \
    X(and, "and.b32 D, A, B;", a &b)                                                                         \
    X(or, "or.b32 D, A, B;", a | b)                                                                          \
    X(xor, "xor.b32 D, A, B;", a ^ b)                                                                        \
    X(shl, "shl.b32 D, A, B;", b < 32 ? a << b : 0)                                                          \
    X(shr, "shr.s32 D, A, B;", (int32_t)a >> MIN(b, 31))                                                     \
    X(min, "min.s32 D, A, B;", MIN((int32_t)a, (int32_t)b))                                                  \
    X(rem, "rem.u32 D, A, 7;", a % 7)                                                                        \
    X(select, "setp.lt.u32 %p1, A, B; selp.u32 D, C, 1, %p1;", a < b ? c : 1)                                \
    X(flag, "setp.le.s32 %p1, A, B; not.pred %p2, %p1; selp.u32 D, 1, 0, %p2;", (int32_t)a > (int32_t)b)     \
    X(guarded, "setp.ne.u32 %p1, A, B; @!%p1 mov.u32 D, C;", a == b ? c : old)                               \
    X(narrow, "cvt.u16.u32 %h1, A; add.u16 %h1, %h1, 0x7ff0; cvt.s32.s16 D, %h1;", (int16_t)(a + 0x7ff0))    \
    X(wide, "mul.wide.s32 %d1, A, B; cvt.u64.u32 %d2, C; add.s64 %d1, %d1, %d2; mov.b64 {_, D}, %d1;",       \
      (uint64_t)((int64_t)(int32_t)a * (int32_t)b + c) >> 32)                                                \
    X(carry, "add.cc.u32 %r20, A, B; addc.u32 D, C, 0;", c + (a + b < a))                                    \
    X(load, "and.b32 %r20, A, 255; mad.wide.u32 %d1, %r20, 4, %data; ld.global.u32 D, [%d1+8];",             \
      a % 256 + 2)                                                                                           \
    X(spill,                                                                                                 \
      "mov.u32 %r20, tile; mad.lo.u32 %r20, %t, 4, %r20; st.shared.u32 [%r20], A; ld.shared.u32 D, [%r20];", \
      a)

typedef enum {
#define X(name, ...) DO_##name,
    OPERATIONS(X)
#undef X
        DO_IF, /* a < b: the steps up to `middle`, otherwise those from there to `end` */
    DO_LOOP,   /* the steps up to `end`, 1 + a % 8 times */
    DO_BREAK,  /* out of the innermost loop if a < b */
} Kind;

typedef struct {
    uint32_t value;
    bool is_register;
} Source;

typedef struct {
    Kind kind;
    uint32_t result;
    Source sources[3];
    uint32_t middle, end;
} Step;

typedef struct {
    GRand *random;
    GString *ptx;
    Step steps[MAX_STEPS];
    uint32_t count;
} Writer;

static uint32_t below(const Writer *writer, uint32_t limit)
{
    return g_rand_int(writer->random) % limit;
}

static Source random_source(const Writer *writer)
{
    static const uint32_t edges[] = { 0,  0,  1,          2,          3,          4,         16,
                                      31, 33, 0x7ffffff0, 0x80000000, 0xfffffff0, 0xffffffff };
    return below(writer, 3) ? (Source){ below(writer, REGISTERS), true }
                            : (Source){ edges[below(writer, G_N_ELEMENTS(edges))], false };
}

static void write_text(const Writer *writer, const Step *step, const char *pattern)
{
    for (const char *c = pattern; *c; c++) {
        const Source source =
            *c >= 'A' && *c <= 'C' ? step->sources[*c - 'A'] : (Source){ step->result, true };
        if (*c >= 'A' && *c <= 'D')
            g_string_append_printf(writer->ptx, source.is_register ? "%%r%u" : "%u", source.value);
        else
            g_string_append_c(writer->ptx, *c);
    }
    g_string_append_c(writer->ptx, '\n');
}

static void write_steps(Writer *writer, uint32_t count, uint32_t depth, bool in_loop);

/* Braces keep each construct's labels and counter to itself. */
static void write_step(Writer *writer, uint32_t depth, bool in_loop)
{
    static const char *const patterns[] = {
#define X(name, pattern, ...) pattern,
        OPERATIONS(X)
#undef X
    };
    const bool steers = depth < DEEPEST && below(writer, 4) == 0;
    Step *step = &writer->steps[writer->count++];
    step->kind =
        steers ? DO_IF + below(writer, 2 + in_loop) : below(writer, below(writer, 3) ? DO_IF : DO_high);
    step->result = below(writer, REGISTERS);
    for (uint32_t i = 0; i < G_N_ELEMENTS(step->sources); i++)
        step->sources[i] = random_source(writer);
    if (step->kind == DO_IF) {
        write_text(writer, step, "{ setp.lt.s32 %p1, A, B; @!%p1 bra otherwise;");
        write_steps(writer, below(writer, 4), depth + 1, in_loop);
        step->middle = writer->count;
        write_text(writer, step, "bra join; otherwise:");
        write_steps(writer, below(writer, 3), depth + 1, in_loop);
        write_text(writer, step, "join: }");
    } else if (step->kind == DO_LOOP) {
        write_text(writer, step, "{ .reg .s32 left; and.b32 left, A, 7; again:");
        write_steps(writer, 1 + below(writer, 4), depth + 1, true);
        write_text(writer, step, "sub.s32 left, left, 1; setp.ge.s32 %p1, left, 0; @%p1 bra again; done: }");
    } else {
        write_text(writer, step,
                   step->kind == DO_BREAK ? "setp.lt.s32 %p1, A, B; @%p1 bra done;" : patterns[step->kind]);
    }
    step->end = writer->count;
}

static void write_steps(Writer *writer, uint32_t count, uint32_t depth, bool in_loop)
{
    while (count-- && writer->count < MAX_STEPS)
        write_step(writer, depth, in_loop);
}

static uint32_t value_of(Source source, const uint32_t *registers)
{
    return source.is_register ? registers[source.value] : source.value;
}

/* False after a break. */
static bool interpret(const Step *steps, uint32_t first, uint32_t end, uint32_t *registers)
{
    for (uint32_t i = first; i < end; i = steps[i].end) {
        const Step *step = &steps[i];
        const uint32_t a = value_of(step->sources[0], registers), b = value_of(step->sources[1], registers),
                       c = value_of(step->sources[2], registers), old = registers[step->result];
        const bool is_less = (int32_t)a < (int32_t)b;
        switch (step->kind) {
#define X(name, pattern, value)                                                                              \
    case DO_##name: registers[step->result] = (uint32_t)(value); break;
            OPERATIONS(X)
#undef X
        case DO_IF:
            if (!interpret(steps, is_less ? i + 1 : step->middle, is_less ? step->middle : step->end,
                           registers))
                return false;
            break;
        case DO_LOOP:
            for (uint32_t turn = 0; turn <= a % 8 && interpret(steps, i + 1, step->end, registers);)
                turn++;
            break;
        case DO_BREAK:
            if (is_less)
                return false;
        }
    }
    return true;
}

static void check_program(uint32_t seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GString) ptx = g_string_new(
        "mov.u32 %r1, %t; mov.u32 %r2, %b; mov.u32 %r3, %i; mov.u32 %r4, 5; sub.u32 %r5, 20, %t;\n");
    Writer writer = { random, ptx, .count = 0 };
    write_steps(&writer, 4 + below(&writer, 20), 0, false);
    for (uint32_t i = 1; i < REGISTERS; i++)
        g_string_append_printf(ptx, "mad.lo.u32 %%r0, %%r0, 1000003, %%r%u;", i);

    g_autoptr(Result) result =
        snippet_run(SNIPPET(ptx->str, text_of("kernel.block=%d kernel.grid=%d", THREADS, BLOCKS)));
    const uint32_t *stored = g_bytes_get_data(result->read_back, NULL);
    for (uint32_t thread = 0; thread < THREADS * BLOCKS; thread++) {
        uint32_t registers[REGISTERS] = { 0, thread % THREADS,     thread / THREADS, thread,
                                          5, 20 - thread % THREADS };
        interpret(writer.steps, 0, writer.count, registers);
        for (uint32_t i = 1; i < REGISTERS; i++)
            registers[0] = registers[0] * 1000003 + registers[i];
        if (stored[thread] != registers[0])
            g_error("seed %u: thread %u stored %#x, not %#x, in:\n%s", seed, thread, stored[thread],
                    registers[0], ptx->str);
    }
}

static void test_programs_match_the_interpreter(void)
{
    for (uint32_t seed = 0; seed < (g_test_slow() ? 5000 : 300); seed++)
        check_program(seed);
}

int main(int argc, char **argv)
{
    tests_init(&argc, &argv);
    g_test_add_func("/random-programs/match-the-interpreter", test_programs_match_the_interpreter);
    return g_test_run();
}
