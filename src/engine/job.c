#include "engine/job.h"

void job_redirect_caches(struct job *job, const char *path_prefix, struct arena *arena)
{
    struct job_input *inputs = arena_calloc(arena, job->input_count, sizeof *inputs);
    for (size_t i = 0; i < job->input_count; i++) {
        inputs[i] = job->inputs[i];
        inputs[i].cache = arena_format_text(arena, "%s%s", path_prefix, inputs[i].sha256);
    }
    job->inputs = inputs;
}
