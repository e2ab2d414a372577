/* warpsim check CONFIG */
#include "sim/check/check.h"

#include "cli/progress.h"
#include "cli/report.h"
#include "sim/naming.h"

static bool parse_block(const char *text, GArray *blocks, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    guint64 place[AXES] = { 0 };
    bool is_valid = words[0] && g_strv_length(words) <= AXES;
    for (uint32_t axis = 0; is_valid && words[axis]; axis++)
        is_valid = g_ascii_string_to_unsigned(words[axis], 10, 0, UINT32_MAX, &place[axis], NULL);
    if (!is_valid)
        return fail_with(error, ERROR_INPUT, "--block cannot be '%s'; give X, X,Y or X,Y,Z, counted from 0",
                         text);
    g_array_append_vals(blocks, &(Dim3){ (uint32_t)place[0], (uint32_t)place[1], (uint32_t)place[2] }, 1);
    return true;
}

static Dim3 chosen_block(const Coverage *coverage, uint32_t index)
{
    return first_block_of(coverage->grid, coverage->cluster,
                          g_array_index(coverage->chosen, uint64_t, index));
}

/* A kernel is named only where there are several, since a C++ kernel's name can fill the screen. */
static void print_coverage(const Coverage *coverage, bool names_kernel)
{
    const uint64_t blocks = dim3_volume(coverage->grid);
    if (names_kernel)
        printf("%s: ", coverage->kernel);
    if (!coverage->chosen) {
        printf("Checked every block (%" PRIu64 ").\n", blocks);
        return;
    }
    printf("Checked %" PRIu64 " of %" PRIu64 " blocks%s", coverage_blocks(coverage), blocks,
           dim3_volume(coverage->cluster) > 1 ? ", in the clusters of" : ":");
    for (uint32_t i = 0; i < coverage->chosen->len; i++) {
        const Dim3 block = chosen_block(coverage, i);
        printf(" (%u,%u,%u)", block.x, block.y, block.z);
    }
    puts(". --block chooses others, and --all takes all.");
}

static void print_verdict(const Scenario *scenario, const Verdict *verdict)
{
    printf("%s\non %s\n\n", scenario->title, gpu_caption(&scenario->gpu));
    FOR_EACH_ITEM (const Fault, fault, verdict->result->faults)
        printf("%s: %s\n\n", fault_kind_name(fault->kind), fault->message);
    FOR_EACH_ITEM (const Coverage, coverage, verdict->coverages)
        print_coverage(coverage, scenario->launch_file->launches->len > 1);
    if (!verdict->result->faults->len)
        puts("No fault found.");
}

static json_t *coverage_json(const Coverage *coverage)
{
    json_t *clusters = coverage->chosen ? json_array() : json_null();
    for (uint32_t i = 0; coverage->chosen && i < coverage->chosen->len; i++) {
        const Dim3 block = chosen_block(coverage, i);
        json_array_append_new(
            clusters, json_pack("[III]", (json_int_t)block.x, (json_int_t)block.y, (json_int_t)block.z));
    }
    return json_pack("{ss sI sI so}", "kernel", coverage->kernel, "blocks",
                     (json_int_t)dim3_volume(coverage->grid), "blocks_checked",
                     (json_int_t)coverage_blocks(coverage), "clusters", clusters);
}

static json_t *verdict_json(const Verdict *verdict)
{
    json_t *object = faults_json(verdict->result), *checked = json_array();
    FOR_EACH_ITEM (const Coverage, coverage, verdict->coverages)
        json_array_append_new(checked, coverage_json(coverage));
    json_object_set_new(object, "warnings", texts_json(verdict->result->warnings));
    json_object_set_new(object, "checked", checked);
    return object;
}

static bool check_config(const Invocation *invocation, CheckOptions options, GError **error)
{
    g_autoptr(Scenario) scenario = invocation_load(invocation, invocation->words[0], error);
    if (!scenario)
        return false;
    Progress progress = progress_start();
    options.on_progress = progress_update;
    options.context = &progress;
    g_autoptr(Verdict) verdict = check_launches(&scenario->gpu, scenario->launch_file, &options, error);
    progress_finish(&progress);
    if (!verdict)
        return false;

    scenario_add_warnings(scenario, verdict->result->warnings);
    print_warnings(verdict->result->warnings);
    if (invocation->json)
        print_json(verdict_json(verdict));
    else
        print_verdict(scenario, verdict);
    fflush(stdout);
    const uint32_t faults = verdict->result->faults->len;
    return !faults || fail_with(error, ERROR_KERNEL, "found %u fault%s", faults, plural(faults));
}

bool command_check(Invocation *invocation, GError **error)
{
    gboolean all = false;
    g_auto(GStrv) named = NULL;
    const GOptionEntry options[] = {
        { "all", 0, 0, G_OPTION_ARG_NONE, &all, "Check every block, not a sample", NULL },
        { "block", 0, 0, G_OPTION_ARG_STRING_ARRAY, &named,
          "Check this block and its cluster; may be repeated", "X[,Y[,Z]]" },
        { 0 },
    };
    if (!invocation_parse(invocation, options, 1, 1, error))
        return false;
    if (all && named)
        return fail_with(error, ERROR_INPUT,
                         "--all and --block both choose the blocks; give only one of them");
    g_autoptr(GArray) blocks = g_array_new(false, false, sizeof(Dim3));
    for (char **text = named; text && *text; text++)
        if (!parse_block(*text, blocks, error))
            return false;
    return check_config(invocation, (CheckOptions){ all, .blocks = named ? blocks : NULL }, error);
}
