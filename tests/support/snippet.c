#include "tests/support/snippet.h"

#include "sim/check/check.h"

static const char small_gpu[] = "[chip]\nsms = 4\ngpcs = 1\n[l2]\nbytes = 1MiB\n";

static const char *or_nothing(const char *text)
{
    return text ? text : "";
}

const char *text_of(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_test_queue_free(text);
    return text;
}

char *snippet_ptx(const Snippet *snippet)
{
    return g_strconcat(
        ".version 8.8 .target ", snippet->target ? snippet->target : "sm_90a", " .address_size 64 ",
        or_nothing(snippet->module), " .entry snippet(.param .u64 out, .param .u64 data, .param .u64 noise",
        or_nothing(snippet->parameters),
        ") { .reg .pred %p<16>; .reg .b16 %h<16>; .reg .b32 %r<64>, %t, %b, %i; .reg .b64 %d<16>, %mine, "
        "%data, %noise;"
        ".shared .align 1024 .b8 tile[4096]; .shared .b64 full, empty;"
        "ld.param.u64 %mine, [out]; ld.param.u64 %data, [data]; ld.param.u64 %noise, [noise];"
        "mov.u32 %t, %tid.x; mov.u32 %b, %ctaid.x; mov.u32 %i, %ntid.x; mad.lo.u32 %i, %i, %b, %t;"
        "mad.wide.u32 %mine, %i, 4, %mine; mov.u32 %r0, 0; ",
        snippet->body, "\nst.global.u32 [%mine], %r0; }\n", NULL);
}

static Ini *config_with(const char *text, const char *settings)
{
    g_autoptr(GError) error = NULL;
    Ini *ini = ini_parse(text, "snippet.ini", &error);
    g_auto(GStrv) assignments = g_strsplit(or_nothing(settings), " ", -1);
    for (char **assignment = assignments; *assignment && !error; assignment++)
        if (**assignment)
            ini_override(ini, *assignment, &error);
    g_assert_no_error(error);
    return ini;
}

static Gpu gpu_of(const Ini *ini)
{
    Gpu gpu;
    g_autoptr(GError) error = NULL;
    gpu_from_config(&gpu, ini, NULL, &error);
    g_assert_no_error(error);
    return gpu;
}

Gpu gpu_with(const char *settings)
{
    g_autoptr(Ini) ini = config_with(small_gpu, settings);
    return gpu_of(ini);
}

static void fill_with_indices(Buffer *buffer)
{
    uint32_t *words = g_new(uint32_t, buffer->count);
    for (uint32_t i = 0; i < buffer->count; i++)
        words[i] = i;
    buffer->fill = FILL_FILE;
    buffer->contents = g_bytes_new_take(words, buffer_bytes(buffer));
}

Result *snippet_simulate(const Snippet *snippet, GError **error)
{
    g_autofree char *text = g_strdup_printf(
        "%s[kernel]\nptx = snippet.ptx\nblock = 32\n[buffer data]\ntype = u32\ncount = %d\n"
        "[buffer out]\ntype = u32\ncount = %d\nfill = 0\n[buffer noise]\ntype = f32\ncount = 0x1000000\n"
        "[params]\n0 = buffer out\n1 = buffer data\n2 = buffer noise\n%s",
        small_gpu, DATA_WORDS, RESULT_WORDS, or_nothing(snippet->sections));
    g_autoptr(Ini) ini = config_with(text, snippet->settings);
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_hash_table_insert(files, "snippet.ptx", snippet_ptx(snippet));
    g_autoptr(LaunchFile) file = launch_file_read(ini, files, error);
    if (!file)
        return NULL;
    fill_with_indices(&g_array_index(file->buffers, Buffer, 0));
    const Gpu gpu = gpu_of(ini);
    if (snippet->is_checked) {
        g_autoptr(Verdict) verdict = check_launches(&gpu, file, NULL, error);
        return verdict ? g_steal_pointer(&verdict->result) : NULL;
    }
    return simulate(&gpu, file,
                    &(SimOptions){ .read_back = "out",
                                   .observers = snippet->observer,
                                   .observer_count = snippet->observer != NULL },
                    error);
}

Result *snippet_run(const Snippet *snippet)
{
    g_autoptr(GError) error = NULL;
    Result *result = snippet_simulate(snippet, &error);
    if (!result || result->faults->len)
        g_error("%s\nin:\n%s", result ? g_array_index(result->faults, Fault, 0).message : error->message,
                snippet->body);
    return result;
}

void assert_refused(const Snippet *snippet, ErrorCode code, const char *part)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Result) result = snippet_simulate(snippet, &error);
    if (result)
        g_error("expected '%s' for:\n%s", part, snippet->body);
    assert_contains(error->message, part);
    g_assert_error(error, WARPSIM_ERROR, (int)code);
}

const Fault *snippet_fault(const Snippet *snippet, FaultKind kind)
{
    g_autoptr(GError) error = NULL;
    Result *result = snippet_simulate(snippet, &error);
    g_assert_no_error(error);
    g_test_queue_destroy((GDestroyNotify)result_free, result);
    g_assert_cmpuint(result->faults->len, ==, 1);
    const Fault *fault = &g_array_index(result->faults, Fault, 0);
    g_assert_cmpint(fault->kind, ==, kind);
    return fault;
}

const uint32_t *snippet_words(const Snippet *snippet)
{
    Result *result = snippet_run(snippet);
    g_test_queue_destroy((GDestroyNotify)result_free, result);
    return g_bytes_get_data(result->read_back, NULL);
}

const char *ptxas_log_file(const char *entry, const char *remark, const char *usage, uint32_t registers)
{
    return scratch_file(
        text_of("%s.log", entry),
        text_of("%s\nCompiling entry function '%s'\nFunction properties for %s\n%s\nUsed %u registers\n",
                remark, entry, entry, usage, registers));
}

const char *spill_totals(uint32_t bytes)
{
    return text_of("%u bytes spill stores, %u bytes spill loads", bytes, bytes);
}
