#include "common/launch/job.h"

#include "common/base/text.h"
#include "common/format/checksum.h"
#include "common/launch/settings.h"
#include "common/launch/system_call.h"

#include <fcntl.h>
#include <string.h>

enum { ANCESTORS_MAX = 32, PROCESS_TEXT_BYTES = 1024 };

static uint64_t hash_variable(uint64_t seed, char *const *environment, const char *name)
{
    const char *value = dwell_find_variable(environment, name);

    return value ? dwell_checksum(seed, value, strlen(value)) : seed;
}

/* Returns -1 unless the text is a number up to `end`. */
static int32_t parse_number(const char *text, char end)
{
    const char *digit = text;
    int64_t number = 0;

    for (; *digit >= '0' && *digit <= '9' && number < INT32_MAX; digit++)
        number = number * 10 + (*digit - '0');
    return digit != text && *digit == end && number < INT32_MAX ? (int32_t)number : -1;
}

/* Reads the start of /proc/PID/NAME, and ends it with a null byte. */
static size_t read_process_file(int32_t pid, const char *name, char text[PROCESS_TEXT_BYTES])
{
    TEXT(path, 32);
    long fd, bytes = 0;

    text_add(&path, "/proc/");
    text_add_decimal(&path, (uint64_t)pid);
    text_add_all(&path, "/", name, NULL);
    fd = SYSTEM_CALL(openat, AT_FDCWD, path.start, O_RDONLY | O_CLOEXEC, 0);
    if (fd >= 0) {
        bytes = SYSTEM_CALL(read, fd, text, PROCESS_TEXT_BYTES - 1, 0);
        SYSTEM_CALL(close, fd, 0, 0, 0);
    }
    bytes = bytes < 0 ? 0 : bytes;
    text[bytes] = '\0';
    return (size_t)bytes;
}

static int32_t parent_of(int32_t pid)
{
    static const char label[] = "\nPPid:\t";
    char status[PROCESS_TEXT_BYTES];

    read_process_file(pid, "status", status);
    for (const char *line = status; (line = strchr(line, '\n')); line++) {
        if (strncmp(line, label, sizeof label - 1) == 0)
            return parse_number(line + sizeof label - 1, '\n');
    }
    return -1;
}

/* MPICH's mpiexec names its job in no variable. But on each host it starts the ranks from a proxy,
 * and every proxy has the host and port of mpiexec on its command line. */
static uint64_t hash_mpiexec_address(void)
{
    int32_t pid = (int32_t)SYSTEM_CALL(getppid, 0, 0, 0, 0);

    for (int i = 0; i < ANCESTORS_MAX && pid > 0; i++, pid = parent_of(pid)) {
        char words[PROCESS_TEXT_BYTES];
        const char *end = words + read_process_file(pid, "cmdline", words), *previous = "";

        if (!text_ends_with(words, "hydra_pmi_proxy"))
            continue;
        for (const char *word = words; word < end; previous = word, word += strlen(word) + 1) {
            if (strcmp(previous, "--control-port") == 0)
                return dwell_checksum(0, word, strlen(word));
        }
    }
    return 0;
}

uint64_t dwell_job_number(char *const *environment)
{
    /* mpirun's own name for the job comes first: under Slurm its ranks do not share a step. */
    uint64_t number = hash_variable(0, environment, "PMIX_NAMESPACE");

    number = hash_variable(number, environment, "OMPI_MCA_ess_base_jobid");
    /* Open MPI's job ids have only 16 varying bits; the address of mpirun adds more. */
    if (number)
        return hash_variable(number, environment, "OMPI_MCA_orte_hnp_uri");
    number = hash_variable(0, environment, "PMI_KVSNAME");
    if (!number && dwell_find_variable(environment, "PMI_RANK"))
        number = hash_mpiexec_address();
    if (number || !dwell_find_variable(environment, "SLURM_STEP_ID"))
        return number;
    number = hash_variable(0, environment, "SLURM_JOB_ID");
    /* A job that is requeued keeps its id, and numbers its steps from 0 again. */
    number = hash_variable(number, environment, "SLURM_RESTART_COUNT");
    return hash_variable(number, environment, "SLURM_STEP_ID");
}

int32_t dwell_job_rank(char *const *environment)
{
    static const char *const names[] = {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK",
                                        "SLURM_PROCID"};
    int32_t rank = -1;

    for (size_t i = 0; i < sizeof names / sizeof *names && rank < 0; i++) {
        const char *value = dwell_find_variable(environment, names[i]);

        rank = value ? parse_number(value, '\0') : -1;
    }
    return rank;
}
