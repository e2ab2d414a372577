/* warpsim emit CONFIG -o DIR */
#include "cli/command.h"
#include "config/files.h"

bool command_emit(Invocation *invocation, GError **error)
{
    g_autofree char *folder = NULL;
    g_autoptr(Scenario) scenario = invocation_parse_conversion(invocation, "kernel", &folder, error);
    if (!scenario)
        return false;
    const Workload *workload = scenario->workload;
    if (!workload)
        return fail_at(error, location_in(invocation->words[0], 0),
                       "this launches PTX that exists already; give a config with [gemm] or [attention]");

    g_autofree char *ptx = g_build_filename(folder, WORKLOAD_PTX_FILE, NULL);
    g_autofree char *launch = g_build_filename(folder, WORKLOAD_LAUNCH_FILE, NULL);
    g_autofree char *launch_text = g_strjoin("\n", workload->launch, scenario->hardware, NULL);
    if (!files_write_texts((const char *[]){ ptx, launch }, (const char *[]){ workload->ptx, launch_text }, 2,
                           error))
        return false;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    scenario_add_warnings(scenario, warnings);
    print_warnings(warnings);
    if (invocation->json)
        print_json(json_pack("{ss so? so?}", "title", workload->title, "ptx", json_string(ptx), "launch",
                             json_string(launch)));
    else
        printf("%s\nwrote %s and %s\n", workload->title, ptx, launch);
    return true;
}
