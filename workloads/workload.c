#include "workloads/workload.h"

void workload_free(Workload *workload)
{
    if (!workload)
        return;
    g_free(workload->title);
    g_free(workload->ptx);
    g_free(workload->launch);
    g_free(workload->warning);
    g_free(workload->problem);
    g_free(workload);
}
