/* warpsim run CONFIG */
#include "cli/progress.h"
#include "cli/report.h"
#include "sim/simulate.h"

bool command_run(Invocation *invocation, GError **error)
{
    if (!invocation_parse(invocation, NULL, 1, 1, error))
        return false;
    const Overrides overrides = invocation_overrides(invocation);
    g_autoptr(Scenario) scenario = scenario_load(invocation->words[0], &overrides, error);
    if (!scenario)
        return false;
    Progress progress = progress_start();
    const SimOptions options = { .on_progress = progress_update, .context = &progress };
    g_autoptr(Result) result = simulate(&scenario->gpu, scenario->launch_file, &options, error);
    progress_finish(&progress);
    if (!result)
        return false;

    if (scenario->workload && scenario->workload->warning)
        g_ptr_array_insert(result->warnings, 0, g_strdup(scenario->workload->warning));
    FOR_EACH_POINTER (const char, warning, result->warnings)
        fprintf(stderr, "warpsim: warning: %s\n", warning);
    if (invocation->json)
        print_json(result->faults->len ? faults_json(result) : result_json(scenario, result));
    if (result->faults->len) {
        const Fault *fault = &g_array_index(result->faults, Fault, 0);
        return fail_with(error, ERROR_KERNEL, "%s: %s", fault_kind_name(fault->kind), fault->message);
    }
    if (!invocation->json)
        print_report(scenario, result);
    return true;
}
