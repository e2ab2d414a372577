/* Each computed instruction, against values worked out from the PTX specification. */
#include "tests/support/snippet.h"

/* The result is whichever of %p0, %h0, %r0 and %d0 the statements write. */
typedef struct {
    const char *statements;
    uint64_t expected;
} Case;

/* clang-format off */
static const Case integers[] = {
    { "add.u32 %r0, 0xffffffff, 2;", 1 },
    { "add.sat.s32 %r0, 0x7fffffff, 1;", 0x7fffffff },
    { "sub.sat.s32 %r0, -2147483647, 5;", 0x80000000 },
    { "sub.u16 %h0, 1, 2;", 0xffff },
    { "mov.b32 %r1, 0x0001ffff; mov.b32 %r2, 0x00010002; add.u16x2 %r0, %r1, %r2;", 0x00020001 },
    { "mul.lo.s32 %r0, -3, 5;", 0xfffffff1 },
    { "mul.hi.s32 %r0, -3, 5;", 0xffffffff },
    { "mul.hi.u32 %r0, -3, 5;", 4 },
    { "mul.hi.u64 %d0, -1, -1;", 0xfffffffffffffffe },
    { "mul.hi.s64 %d0, -1, -1;", 0 },
    { "mul.wide.s32 %d0, -3, 5;", 0xfffffffffffffff1 },
    { "mul.wide.u32 %d0, -3, 5;", 0x4fffffff1 },
    { "mul.wide.u16 %r0, 0xffff, 2;", 0x1fffe },
    { "mad.lo.s32 %r0, 6, 7, -2;", 40 },
    { "mad.wide.s32 %d0, -1, 2, 0x100000000;", 0xfffffffe },
    { "mad.hi.sat.s32 %r0, 0x40000000, 16, 0x7ffffffe;", 0x7fffffff },
    { "mul24.lo.s32 %r0, 0x12ffffff, 3;", 0xfffffffd },
    { "mul24.hi.u32 %r0, 0xffffff, 0x100;", 0xffff },
    { "mad24.lo.u32 %r0, 0x1000002, 3, 4;", 10 },
    { "sad.s32 %r0, -3, 4, 10;", 17 },
    { "sad.u32 %r0, -3, 4, 0;", 0xfffffff9 },
    { "div.s32 %r0, -7, 2;", 0xfffffffd },
    { "div.u32 %r0, -7, 2;", 0x7ffffffc },
    { "div.s64 %d0, 0x8000000000000000, -1;", 0x8000000000000000 },
    { "rem.s32 %r0, -7, 2;", 0xffffffff },
    { "rem.u64 %d0, 0x100000001, 0x10;", 1 },
    { "abs.s16 %h0, -5;", 5 },
    { "abs.s32 %r0, 0x80000000;", 0x80000000 },
    { "neg.s64 %d0, 1;", UINT64_MAX },
    { "min.s32 %r0, -1, 1;", 0xffffffff },
    { "min.u32 %r0, -1, 1;", 1 },
    { "max.relu.s32 %r0, -4, -2;", 0 },
    { "mov.b32 %r1, 0x8000fffe; mov.b32 %r2, 0x0003ffff; max.s16x2 %r0, %r1, %r2;", 0x0003ffff },
    { "dp4a.s32.u32 %r0, 0xff020304, 0xff010101, 1000;", 1000 - 255 + 9 },
    { "dp2a.hi.s32.s32 %r0, 0xffff0002, 0x03040000, 0;", 2 * 4 - 3 },
    { "add.cc.u32 %r1, -1, 1; addc.u32 %r0, 5, 0;", 6 },
    { "add.cc.u32 %r1, -2, 1; addc.u32 %r0, 5, 0;", 5 },
    { "add.cc.u64 %d1, -1, 1; addc.cc.u64 %d1, -1, 0; addc.u64 %d0, 0, 0;", 1 },
    { "sub.cc.u32 %r1, 0, 1; subc.cc.u32 %r1, 0, 0; subc.u32 %r0, 9, 2;", 6 },
    { "sub.cc.u32 %r1, 5, 3; addc.u32 %r0, 0, 0;", 1 }, /* as nvcc's 128-bit division expects */
    { "mad.lo.cc.u32 %r1, -1, -1, -1; madc.hi.u32 %r0, -1, -1, 0;", 0xffffffff },
    { "mov.u32 %r0, (1 << 4 | 3) * 2 - 010 + 0b11 % 2 + WARP_SZ;", 38 - 8 + 1 + 32 },
    { 0 },
};

static const Case bits[] = {
    { "and.b32 %r0, 0xff0, 0x0ff;", 0x0f0 },
    { "or.b64 %d0, 0x100000000, 1;", 0x100000001 },
    { "xor.b16 %h0, 0xff0, 0x0ff;", 0xf0f },
    { "not.b16 %h0, 1;", 0xfffe },
    { "cnot.b32 %r0, 0;", 1 },
    { "lop3.b32 %r0, 0xf0, 0xcc, 0xaa, 0x1a;", 0x1a },
    { "mov.pred %p1, 0; lop3.or.b32 _|%p0, 1, 3, 5, 0x80, %p1;", 1 },
    { "mov.pred %p1, 1; lop3.and.b32 %r1|%p0, 1, 2, 4, 0x80, %p1;", 0 },
    { "shl.b32 %r0, 1, 32;", 0 },
    { "shl.b64 %d0, 1, 32;", 0x100000000 },
    { "shr.s32 %r0, -8, 40;", 0xffffffff },
    { "shr.u32 %r0, -8, 1;", 0x7ffffffc },
    { "shr.s16 %h0, 0x8000, 3;", 0xf000 },
    { "shf.l.wrap.b32 %r0, 0xa0000000, 1, 36;", 0x1a },
    { "shf.l.clamp.b32 %r0, 0xa0000000, 1, 36;", 0xa0000000 },
    { "shf.r.clamp.b32 %r0, 0x10, 0xb, 4;", 0xb0000001 },
    { "popc.b64 %r0, 0xf00000001;", 5 },
    { "clz.b32 %r0, 0;", 32 },
    { "clz.b64 %r0, 0x100;", 55 },
    { "bfind.u32 %r0, 0;", 0xffffffff },
    { "bfind.s32 %r0, -5;", 2 },
    { "bfind.shiftamt.u64 %r0, 0x100;", 55 },
    { "fns.b32 %r0, 0xaaaaaaaa, 3, 1;", 3 },
    { "fns.b32 %r0, 0xaaaaaaaa, 2, -1;", 1 },
    { "fns.b32 %r0, 0xaaaaaaaa, 2, 0;", 0xffffffff },
    { "brev.b32 %r0, 6;", 0x60000000 },
    { "bfe.u32 %r0, 0xabcd, 4, 8;", 0xbc },
    { "bfe.s32 %r0, 0xabcd, 4, 8;", 0xffffffbc },
    { "bfe.s32 %r0, 0x80000000, 28, 8;", 0xfffffff8 },
    { "bfe.s32 %r0, -1, 4, 0;", 0 },
    { "bfi.b32 %r0, 0x12, 0xffff, 4, 8;", 0xf12f },
    { "bfi.b32 %r0, 0x12, 0xffff, 32, 8;", 0xffff },
    { "szext.wrap.s32 %r0, 0x80, 40;", 0xffffff80 },
    { "szext.clamp.u32 %r0, -1, 40;", 0xffffffff },
    { "bmsk.clamp.b32 %r0, 28, 8;", 0xf0000000 },
    { "bmsk.wrap.b32 %r0, 33, 2;", 6 },
    { "prmt.b32 %r0, 0x83828180, 0x07060504, 0x7c90;", 0x0700ff80 },
    { "prmt.b32.f4e %r0, 0x03020100, 0x07060504, 1;", 0x04030201 },
    { "prmt.b32.b4e %r0, 0x03020100, 0x07060504, 1;", 0x06070001 },
    { "prmt.b32.rc8 %r0, 0x03020100, 0, 2;", 0x02020202 },
    { "prmt.b32.ecl %r0, 0x03020100, 0, 1;", 0x03020101 },
    { "prmt.b32.ecr %r0, 0x03020100, 0, 1;", 0x01010100 },
    { "prmt.b32.rc16 %r0, 0x03020100, 0, 1;", 0x03020302 },
    { "mov.b16 %h1, 1; mov.b16 %h2, -2; mov.b64 %d0, {%h1, %h2, %h2, %h1};", 0x0001fffefffe0001 },
    { "mov.b64 %d1, 0x1122334455667788; mov.b64 {_, %r0}, %d1;", 0x11223344 },
    { "{ .reg .b128 q; mov.b64 %d1, 1; mov.b64 %d2, 2; mov.b128 q, {%d1, %d2}; mov.b128 {%d3, %d0}, q; }", 2 },
    { "{ .reg .v2 .b32 v; mov.b32 v.x, 1; mov.b32 v.y, 2; mov.b64 %d0, {v.y, v.x}; }", 0x100000002 },
    { 0 },
};

static const Case comparisons[] = {
    { "setp.lt.s32 %p0, -1, 0;", 1 },
    { "setp.lo.u32 %p0, -1, 0;", 0 },
    { "setp.eq.b16 %p0, 0xffff, -1;", 1 },
    { "setp.gt.s64 %p1|%p0, 1, 2;", 1 },
    { "mov.pred %p1, 1; setp.eq.and.u32 %p0, 1, 1, !%p1;", 0 },
    { "mov.pred %p1, 1; setp.eq.xor.u32 %p2|%p0, 1, 1, %p1;", 1 },
    { "setp.ne.f32 %p0, 0f7fc00000, 1.0;", 0 },
    { "setp.neu.f32 %p0, 0f7fc00000, 1.0;", 1 },
    { "setp.nan.f64 %p0, 1.0, 0d7ff8000000000000;", 1 },
    { "setp.eq.f32 %p0, 0f80000000, 0.0;", 1 },
    { "setp.gt.f32 %p0, 0f00000001, 0.0;", 1 },
    { "setp.gt.ftz.f32 %p0, 0f00000001, 0.0;", 0 },
    { "mov.b32 %r1, 0x40003c00; mov.b32 %r2, 0x3c004000; setp.gt.f16x2 %p1|%p0, %r1, %r2;", 1 },
    { "set.lt.u32.s32 %r0, -1, 0;", 0xffffffff },
    { "set.lt.f32.f32 %r0, 1.0, 2.0;", 0x3f800000 },
    { "mov.b32 %r1, 0x40003c00; mov.b32 %r2, 0x3c004000; set.gt.f16x2.f16x2 %r0, %r1, %r2;", 0x3c000000 },
    { "mov.pred %p1, 0; selp.b64 %d0, 1, 2, %p1;", 2 },
    { "slct.u32.s32 %r0, 1, 2, -1;", 2 },
    { "slct.u32.f32 %r0, 1, 2, 0f80000000;", 1 },
    { "testp.subnormal.f32 %p0, 0f00000001;", 1 },
    { "testp.normal.f32 %p0, 0f7f800000;", 0 },
    { "testp.infinite.f64 %p0, 0dfff0000000000000;", 1 },
    { "testp.notanumber.f32 %p0, 0f7f800001;", 1 },
    { 0 },
};

static const Case reals[] = {
    { "add.f32 %r0, 1.5, 0f3f000000;", 0x40000000 },
    { "add.rp.f32 %r0, 1.0, 0f00800000;", 0x3f800001 },
    { "sub.rz.f32 %r0, 1.0, 0f00800000;", 0x3f7fffff },
    { "add.rm.f64 %d0, -1.0, -1e-300;", 0xbff0000000000001 },
    { "add.sat.f32 %r0, 0.75, 0.75;", 0x3f800000 },
    { "mul.f32 %r0, 0f00800000, 0.5;", 0x00400000 },
    { "mul.ftz.f32 %r0, 0f00800000, -0.5;", 0x80000000 },
    { "mul.rz.f32 %r0, 0f7f000000, 4.0;", 0x7f7fffff },
    { "fma.rn.f32 %r0, 0f3f800001, 0f3f7ffffe, -1.0;", 0xa8800000 }, /* -2^-46: the product is not rounded */
    { "div.rn.f32 %r0, 1.0, 3.0;", 0x3eaaaaab },
    { "div.rm.f32 %r0, 1.0, 3.0;", 0x3eaaaaaa },
    { "div.rn.f32 %r0, 0.0, 0.0;", 0x7fffffff },
    { "div.approx.f32 %r0, 3.0, 4.0;", 0x3f400000 },
    { "min.f32 %r0, 0f7fc00000, 2.0;", 0x40000000 },
    { "min.NaN.f32 %r0, 0f7fc00000, 2.0;", 0x7fffffff },
    { "min.f32 %r0, 0.0, 0f80000000;", 0x80000000 },
    { "max.f32 %r0, 0f80000000, 0.0;", 0 },
    { "min.xorsign.abs.f32 %r0, -4.0, 2.0;", 0xc0000000 },
    { "abs.f64 %d0, -2.0;", 0x4000000000000000 },
    { "neg.f32 %r0, 0.0;", 0x80000000 },
    { "copysign.f32 %r0, -1.0, 2.0;", 0xc0000000 },
    { "rcp.rn.f64 %d0, 4.0;", 0x3fd0000000000000 },
    { "sqrt.rn.f32 %r0, 2.0;", 0x3fb504f3 },
    { "rsqrt.approx.f32 %r0, 4.0;", 0x3f000000 },
    { "sin.approx.f32 %r0, 0f3fc90fdb;", 0x3f800000 },
    { "cos.approx.f32 %r0, 0.0;", 0x3f800000 },
    { "lg2.approx.f32 %r0, 8.0;", 0x40400000 },
    { "ex2.approx.f32 %r0, -1.0;", 0x3f000000 },
    { "tanh.approx.f32 %r0, 0fff800000;", 0xbf800000 },
    { "mov.b32 %r1, 0x4000c200; fma.rn.f16x2 %r0, %r1, %r1, %r1;", 0x46004600 }, /* 2 and -3 both give 6 */
    { "mov.b16 %h1, 0xbf00; fma.rn.relu.bf16 %h0, %h1, %h1, %h1;", 0 },
    { "mov.b16 %h1, 0x7bff; add.f16 %h0, %h1, %h1;", 0x7c00 },
    { 0 },
};

static const Case conversions[] = {
    { "mov.b32 %r1, 0x180; cvt.s32.s8 %r0, %r1;", 0xffffff80 },
    { "mov.b32 %r1, 0x180; cvt.s8.u32 %r0, %r1;", 0xffffff80 },
    { "cvt.u64.s32 %d0, -1;", UINT64_MAX },
    { "cvt.s64.u32 %d0, -1;", 0xffffffff },
    { "cvt.sat.u8.s32 %r0, -5;", 0 },
    { "cvt.sat.s8.s32 %r0, -500;", 0xffffff80 },
    { "cvt.sat.s64.u64 %d0, 0x7000000000000001;", 0x7000000000000001 },
    { "cvt.sat.s32.u32 %r0, -1;", 0x7fffffff },
    { "cvt.pack.sat.u8.s32.b32 %r0, 300, -1, 0x1234;", 0x1234ff00 },
    { "cvt.pack.sat.s16.s32 %r0, -1, 40000;", 0xffff7fff },
    { "cvt.rni.s32.f32 %r0, 2.5;", 2 },
    { "cvt.rzi.s32.f32 %r0, -2.5;", 0xfffffffe },
    { "cvt.rmi.s64.f64 %d0, -2.5;", 0xfffffffffffffffd },
    { "cvt.rpi.f32.f32 %r0, 2.5;", 0x40400000 },
    { "cvt.rzi.u32.f32 %r0, -1.0;", 0 },
    { "cvt.rzi.s32.f32 %r0, 1e20;", 0x7fffffff },
    { "cvt.rzi.s32.f32 %r0, 0f7fc00000;", 0 },
    { "cvt.rn.f32.u32 %r0, 0xffffffff;", 0x4f800000 },
    { "cvt.rz.f32.u32 %r0, 0xffffffff;", 0x4f7fffff },
    { "cvt.rp.f64.u64 %d0, 0x8000000000000001;", 0x43e0000000000001 },
    { "cvt.rn.f16.f32 %h0, 65520.0;", 0x7c00 },
    { "cvt.rn.satfinite.f16.f32 %h0, -1e9;", 0xfbff },
    { "cvt.rn.f16.f32 %h0, 0f33800000;", 1 },
    { "cvt.rz.bf16.f32 %h0, 0f3f80ffff;", 0x3f80 },
    { "cvt.rn.relu.f16x2.f32 %r0, 1.0, -1.0;", 0x3c000000 },
    { "cvt.rna.tf32.f32 %r0, 0f3f801000;", 0x3f802000 },
    { "cvt.rn.tf32.f32 %r0, 0f3f801000;", 0x3f800000 },
    { "cvt.rn.satfinite.e4m3x2.f32 %h0, 1000.0, -1.0;", 0x7eb8 },
    { "cvt.rn.satfinite.e5m2x2.f32 %h0, 1e9, 1.0;", 0x7b3c },
    { "mov.b16 %h1, 0x7eb8; cvt.rn.f16x2.e4m3x2 %r0, %h1;", 0x5f00bc00 },
    { "mov.b16 %h1, 0xc000; cvt.f64.f16 %d0, %h1;", 0xc000000000000000 },
    { 0 },
};

#define VIDEO "mov.b32 %r1, 0x01ff7f80; mov.b32 %r2, 0x02020202; mov.b32 %r3, 0x10203040; "
static const Case videos[] = {
    { VIDEO "vadd4.u32.u32.u32 %r0, %r1, %r2, %r3;", 0x03018182 },
    { VIDEO "vadd4.s32.s32.s32.sat %r0, %r1, %r2, %r3;", 0x03017f82 },
    { VIDEO "vsub4.u32.u32.u32.sat %r0.b31, %r1, %r2, %r3;", 0x00207d40 },
    { VIDEO "vabsdiff4.u32.u32.u32.add %r0, %r1, %r2, %r3;", 0x10203040 + 1 + 253 + 125 + 126 },
    { VIDEO "vavrg4.s32.s32.s32 %r0, %r1, %r2, %r3;", 0x020141c1 },
    { VIDEO "vmin2.s32.s32.s32 %r0, %r1.h01, %r2.h33, %r3;", 0x020201ff },
    { VIDEO "vset4.u32.u32.gt %r0, %r1, %r2, %r3;", 0x00010101 },
    { VIDEO "vmax.s32.s32.u32 %r0, %r1.b0, %r2.h1;", 0x202 },
    { VIDEO "vsub.s32.s32.s32.sat %r0.b1, %r1.b0, %r2.b0, %r3;", 0x10208040 },
    { VIDEO "vshl.u32.u32.u32.clamp.add %r0, %r1.b1, %r2.b0, %r3;", 0x10203040 + 0x7f * 4 },
    { VIDEO "vshr.s32.s32.u32.wrap %r0, %r1.b0, %r2;", 0xffffffe0 },
    { VIDEO "vset.s32.s32.lt.add %r0, %r1.b2, %r2, %r3;", 0x10203041 },
    { 0 },
};
/* clang-format on */

static void test_cases(const void *table)
{
    const Case *cases = table;
    g_autoptr(GString) body = g_string_new("setp.ne.u32 %p15, %t, 0; @%p15 exit;");
    for (uint32_t i = 0; cases[i].statements; i++)
        g_string_append_printf(
            body,
            "mov.pred %%p0, 0; mov.b16 %%h0, 0; mov.b32 %%r0, 0; mov.b64 %%d0, 0; %s"
            "@%%p0 mov.b32 %%r0, 1; cvt.u64.u16 %%d14, %%h0; cvt.u64.u32 %%d15, %%r0;"
            "or.b64 %%d0, %%d0, %%d14; or.b64 %%d0, %%d0, %%d15; st.global.b64 [%%mine+%u], %%d0;\n",
            cases[i].statements, 8 * (i + 1));
    const uint32_t *words = snippet_words(SNIPPET(body->str));
    for (const Case *one = cases; one->statements; one++) {
        words += 2;
        const uint64_t found = words[0] | (uint64_t)words[1] << 32;
        if (found != one->expected) {
            g_test_message("%s gave %#" PRIx64 ", not %#" PRIx64, one->statements, found, one->expected);
            g_test_fail();
        }
    }
}

/* Lanes that differ by a stride are kept as one value, which must still wrap in each lane on its own. */
static void test_lanes_wrap_separately(void)
{
    assert_threads(32, t < 16 ? 0 : 1,
                   "add.u32 %r1, %t, 0xfffffff0; setp.lt.u32 %p1, %r1, 100; selp.u32 %r0, 1, 0, %p1;");
    assert_threads(32, t < 16 ? 0 : -1,
                   "add.u32 %r1, %t, 0x7ffffff0; cvt.s64.s32 %d1, %r1; mov.b64 {_, %r0}, %d1;");
    assert_threads(32, t < 16 ? 3 : 0,
                   "add.u32 %r1, %t, 0xfffffff0; mul.wide.u32 %d1, %r1, 4; mov.b64 {_, %r0}, %d1;");
    assert_threads(32, (int8_t)(t * 9), "mul.lo.u32 %r1, %t, 9; cvt.s32.s8 %r0, %r1;");
}

int main(int argc, char **argv)
{
    tests_init(&argc, &argv);
    g_test_add_data_func("/arithmetic/integers", integers, test_cases);
    g_test_add_data_func("/arithmetic/bits", bits, test_cases);
    g_test_add_data_func("/arithmetic/comparisons", comparisons, test_cases);
    g_test_add_data_func("/arithmetic/reals", reals, test_cases);
    g_test_add_data_func("/arithmetic/conversions", conversions, test_cases);
    g_test_add_data_func("/arithmetic/video", videos, test_cases);
    g_test_add_func("/arithmetic/lanes-wrap-separately", test_lanes_wrap_separately);
    return g_test_run();
}
