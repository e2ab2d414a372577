/* INI files, their values, GPU files, and the parts of a launch file. */
#include "isa/launch/ptxas_log.h"
#include "tests/support/snippet.h"

static const char *value_in(const Ini *ini, const char *kind, const char *name, const char *key)
{
    return ini_entry(ini_section(ini, kind, name), key)->value;
}

static void test_ini_syntax(void)
{
    const char *path = scratch_file("a.ini", "\xef\xbb\xbf# comment\r\n[ Buffer  Big ] ; too\r\n\r\n  "
                                             "Count=4 # four\r\nfile = \"a #b\"\nname = x#y\n");
    g_autoptr(Ini) ini = ini_read(path, location_in(path, 0), NULL);
    g_assert_cmpstr(value_in(ini, "buffer", "Big", "count"), ==, "4");
    g_assert_cmpstr(value_in(ini, "buffer", "Big", "file"), ==, "a #b");
    g_assert_cmpstr(value_in(ini, "buffer", "Big", "name"), ==, "x#y");
    g_assert_cmpuint(ini_entry(ini_section(ini, "buffer", "Big"), "count")->at.line, ==, 4);
    g_autofree char *beside = ini_resolve_path(ini, "b.ptx");
    g_assert_cmpstr(beside, ==, scratch_file("b.ptx", NULL));

    g_assert_true(ini_override(ini, "buffer.Big.count=9", NULL) &&
                  ini_override(ini, "l2.bytes = 1MiB", NULL));
    g_assert_cmpstr(value_in(ini, "buffer", "Big", "count"), ==, "9");
    g_assert_cmpstr(value_in(ini, "l2", "", "bytes"), ==, "1MiB");
    g_assert_false(ini_override(ini, "bytes=1", NULL) || ini_override(ini, "l2.bytes", NULL) ||
                   ini_override(ini, "", NULL));
}

static void test_ini_errors(void)
{
    static const char *const cases[][2] = {
        { "\n[a", "x.ini:2: the section header does not end in ']'; write it as [section]" },
        { "k = 1", "x.ini:1: 'k' is outside any section; put a [section] line above it" },
        { "[a]\nk", "x.ini:2: cannot read 'k'; write 'key = value' or '[section]'" },
        { "[a]\nk = 1\nK = 2", "x.ini:3: 'K' was already given on line 2; keep one" },
        { "[a]\n[b]\n[A]", "x.ini:3: this section already began on line 1; join the two" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(ini_parse(cases[i][0], "x.ini", &error));
        g_assert_cmpstr(error->message, ==, cases[i][1]);
    }
}

static void test_values_and_units(void)
{
    /* What a text reads back as, or null if it is refused. */
    static const struct {
        FieldKind kind;
        const char *text, *read_back;
    } cases[] = {
        { FIELD_U64, "010", "10" },
        { FIELD_U64, "0x1F", "31" },
        { FIELD_U64, "3 KiB", "3072" },
        { FIELD_U64, "2gib", "2147483648" },
        { FIELD_U64, "0", NULL },
        { FIELD_U64, "5GiB", NULL },
        { FIELD_U64, "-1", NULL },
        { FIELD_U64, "1.5", NULL },
        { FIELD_U64, "4kB", NULL },
        { FIELD_U64, "18446744073709551617", NULL },
        { FIELD_U64, "17179869185GiB", NULL },
        { FIELD_REAL, "1.5e3", "1500" },
        { FIELD_REAL, "nan", NULL },
        { FIELD_REAL, "", NULL },
        { FIELD_FLAG, "Yes", "true" },
        { FIELD_FLAG, "off", "false" },
        { FIELD_FLAG, "2", NULL },
        { FIELD_LIST, "128x256 x 64", "128,256,64" },
        { FIELD_LIST, "0x10, 2", "16,2" },
        { FIELD_LIST, "0x10", "16" },
        { FIELD_LIST, "1,,2", NULL },
        { FIELD_LIST, "1,2,3,4,5,6", NULL },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const Field field = { "key", cases[i].kind, .min = 1, .max = UINT32_MAX };
        NumberList slot = { 0 };
        g_autofree char *text = field_parse(&field, cases[i].text, location_in("x.ini", 1), &slot, NULL)
                                    ? field_format(&field, &slot)
                                    : NULL;
        g_assert_cmpstr(text, ==, cases[i].read_back);
    }
}

static Gpu load(const char *name_or_path)
{
    Gpu gpu;
    g_autoptr(GError) error = NULL;
    gpu_load(&gpu, name_or_path, location_in("test", 0), &error);
    g_assert_no_error(error);
    return gpu;
}

static void test_builtin_gpus_give_sources_and_read_back(void)
{
    g_auto(GStrv) names = gpu_builtin_names();
    g_assert_true(g_strv_contains((const char *const *)names, "h200"));
    for (char **name = names; *name; name++) {
        const Gpu gpu = load(*name);
        g_autofree char *text = gpu_format(&gpu);
        const Gpu copy = load(scratch_file("copy.ini", text));
        for (size_t i = 0; i < PARAMETER_COUNT; i++) {
            const Field *field = &gpu_parameters[i].field;
            if (!gpu.sources[i] ||
                !g_regex_match_simple("^(measured|published|assumed): .", gpu.sources[i], 0, 0))
                g_error("%s gives no source for %s.%s", *name, gpu_parameters[i].section, field->name);
            const size_t size = field->kind == FIELD_REAL ? sizeof(double) : sizeof(uint32_t);
            g_assert_cmpint(
                memcmp((const char *)&gpu + field->offset, (const char *)&copy + field->offset, size), ==, 0);
            g_assert_cmpstr(gpu.sources[i], ==, copy.sources[i]);
        }
    }
}

static void test_a_gpu_is_its_base_plus_differences(void)
{
    scratch_file("parent.ini", "[gpu]\nbase = h200\n[chip]\nsms = 7 (assumed: a test)\n");
    const Gpu child = load(scratch_file("child.ini", "[gpu]\nbase = parent.ini\n[l2]\nbytes = 2MiB\n"));
    g_assert_cmpstr(child.name, ==, "child.ini");
    g_assert_cmpuint(child.chip.sms, ==, 7);
    g_assert_cmpstr(child.sources[PARAMETER_chip_sms], ==, "assumed: a test");
    g_assert_cmpuint(child.l2.bytes, ==, 2 * MIB);
    g_assert_cmpfloat(child.dram.gigabytes_per_second, ==, load("h200").dram.gigabytes_per_second);

    Gpu gpu;
    g_autoptr(GError) error = NULL;
    g_assert_false(
        gpu_load(&gpu, scratch_file("loop.ini", "[gpu]\nbase = loop.ini\n"), location_in("test", 0), &error));
    assert_contains(error->message, "is its own base");
}

static void test_buffers_and_parameters(void)
{
    assert_threads(32, 0xc000c000, "ld.global.u32 %r0, [%noise];",
                   "buffer.noise.type=f16 buffer.noise.fill=-2");
    assert_threads(32, 0x64636261, "ld.global.u32 %r0, [%noise];",
                   text_of("buffer.noise.count=1 buffer.noise.file=%s", scratch_file("contents", "abcd")));
    const uint32_t *range = snippet_words(SNIPPET(
        "mad.wide.u32 %d1, %t, 1, %noise; ld.global.s8 %r1, [%d1]; add.u32 %r1, %r1, 8; shl.b32 %r1, 1, %r1;"
        "red.global.or.b32 [%data], %r1; bar.sync 0; ld.volatile.global.u32 %r0, [%data];",
        "buffer.noise.type=s8 kernel.block=512"));
    g_assert_cmphex(range[0], ==, 0xffff); /* every integer from -8 to 7, and no other */
    assert_threads(32, 0x0201 - 5 + 64,
                   "ld.param.v2.u32 {%r1, %r2}, [s]; ld.param.u64 %d1, [s+8]; ld.global.u32 %r0, [%d1];"
                   "add.u32 %r0, %r0, %r1; add.u32 %r0, %r0, %r2;",
                   .parameters = ", .param .align 8 .b8 s[16]",
                   .sections = "3+8 = buffer data 256\n3+4 = s32 -5\n3 = bytes 01020000ffffffff\n");
}

static void test_ptxas_log(void)
{
    const char *log = "ptxas info    : (C7510) Potential Performance Loss: wgmma.mma_async instructions are "
                      "serialized due to x in the function 'k2'\n"
                      "ptxas info    : Compiling entry function 'k' for 'sm_90a'\nptxas info    : Function "
                      "properties for k\n"
                      "    24 bytes stack frame, 16 bytes spill stores, 20 bytes spill loads\nptxas info    "
                      ": Used 168 registers, used 3 barriers\n"
                      "ptxas info    : Compiling entry function 'k2' for 'sm_90a'\nptxas info    : Function "
                      "properties for k2\n"
                      "    0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads\nptxas info    : "
                      "Used 40 registers\n";
    PtxasReport first, second;
    const Location at = location_in("k.log", 0);
    g_assert_true(ptxas_log_parse(log, "k", at, &first, NULL) &&
                  ptxas_log_parse(log, "k2", at, &second, NULL));
    g_assert_cmpuint(first.registers, ==, 168);
    g_assert_cmpuint(first.barriers, ==, 3);
    g_assert_cmpuint(first.frame_bytes, ==, 24);
    g_assert_cmpuint(first.spill_store_bytes, ==, 16);
    g_assert_cmpuint(first.spill_load_bytes, ==, 20);
    g_assert_cmpuint(second.registers, ==, 40);
    g_assert_true(second.serializes_wgmma && !first.serializes_wgmma);
    g_assert_false(ptxas_log_parse(log, "k3", at, &first, NULL));
}

static void test_launches_that_are_refused(void)
{
    static const char *const cases[][2] = {
        { "buffer.data.type=f17", "'f17' is not an element type; did you mean 'f16'?" },
        { "buffer.out.fill=-1", "fill cannot be '-1'; give random or a number that fits u32" },
        { "params.1=buffer\tdta", "there is no [buffer dta]; did you mean 'data'?" },
        { "params.1=u32\t1", "parameter 1 has 8 bytes but this value covers bytes 0 to 3" },
        { "params.1=bytes\t123", "these are not bytes" },
        { "params.3=u32\t1", "the kernel has 3 parameters" },
        { "kernel.grid=1,1,1,1", "4 dimensions are too many" },
        { "kernel.grid=1,65536", "at most 65535 blocks along y and z" },
        { "kernel.grid=3 kernel.cluster=2", "not a whole number of 2,1,1 clusters" },
        { "kernel.grid=32 kernel.cluster=32", "a cluster of 32 blocks is too large" },
        { "kernel.block=32,33", "a block of 32 x 33 x 1 threads is too large" },
        { "tensormap.m.box=2,8", "a box row is 8 bytes; make it a multiple of 16" },
        { "tensormap.m.swizzle=32", "a box row of 64 bytes exceeds the 32-byte swizzle" },
        { "tensormap.m.strides=260", "a stride of 260 bytes is misaligned" },
        { "tensormap.m.dims=64,257", "the tensor spans 65792 bytes but buffer data has 65536" },
        { "tensormap.m.box=16", "box has 1 numbers, which does not suit dims; give 2" },
    };
    const char *map = "[tensormap m]\nbuffer = data\ntype = u32\ndims = 64,256\nstrides = 256\nbox = 16,8\n";
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(SNIPPET("", cases[i][0], .sections = map), ERROR_INPUT, cases[i][1]);
    assert_refused(SNIPPET("", .parameters = ", .param .u16 n"), ERROR_INPUT,
                   "parameter 3 (2 bytes) has no value");
}

int main(int argc, char **argv)
{
    tests_init(&argc, &argv);
    g_test_add_func("/files/ini-syntax", test_ini_syntax);
    g_test_add_func("/files/ini-errors", test_ini_errors);
    g_test_add_func("/files/values-and-units", test_values_and_units);
    g_test_add_func("/files/builtin-gpus", test_builtin_gpus_give_sources_and_read_back);
    g_test_add_func("/files/gpu-base", test_a_gpu_is_its_base_plus_differences);
    g_test_add_func("/files/buffers-and-parameters", test_buffers_and_parameters);
    g_test_add_func("/files/ptxas-log", test_ptxas_log);
    g_test_add_func("/files/refused-launches", test_launches_that_are_refused);
    return g_test_run();
}
