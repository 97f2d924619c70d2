#include "store/identity.h"

#include "clock/clock.h"
#include "common/format/checksum.h"
#include "common/launch/job.h"
#include "common/launch/pid_namespace.h"
#include "modules/loader.h"
#include "process/settings.h"

#include <string.h>
#include <unistd.h>

enum { FILTERS_BYTES_MAX = 1024, STRINGS_BYTES_MAX = PATH_MAX + 2048 };

static INHERITED struct identity identity;

static void describe_filters(struct text *text)
{
    static const struct {
        enum dwell_setting setting;
        const char *option;
    } filters[] = {{DWELL_SETTING_EXCLUDE, "--exclude "},
                   {DWELL_SETTING_EXCLUDE_FROM, "--exclude-from "},
                   {DWELL_SETTING_MODULE, "--module "},
                   {DWELL_SETTING_LIBCALLS_ONLY, "--libcalls-only "}};
    TEXT(all, FILTERS_BYTES_MAX);

    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        if (settings.values[filters[i].setting]) {
            text_add_all(&all, all.length ? " " : "", filters[i].option,
                         settings.values[filters[i].setting], NULL);
        }
    }
    text_add_bytes(text, all.start, all.length + 1);
}

static void describe_machine(struct text *text)
{
    struct utsname names = {0};
    cpu_set_t cores;

    os_machine_names(&names);
    text_add_bytes(text, names.nodename, strlen(names.nodename) + 1);
    text_add_all(text, names.machine, ", Linux ", names.release, ", cores: ", NULL);
    text_add_decimal(text, os_allowed_cores(&cores));
    text_add_bytes(text, "", 1);
}

static void read_process_facts(uint64_t start_ns)
{
    identity.facts.pid_namespace = dwell_pid_namespace(os_stat);
    identity.facts.pid = os_pid();
    identity.facts.start_ns = start_ns;
    identity.facts.realtime_offset_ns = (int64_t)(os_clock_ns(CLOCK_REALTIME) - os_now_ns());
}

void identity_learn(uint64_t run, uint64_t start_ns)
{
    static INHERITED char strings[STRINGS_BYTES_MAX];
    struct text text = text_over(strings, sizeof strings);
    char boot_id[64];

    identity.began_run = !dwell_find_variable(environ, DWELL_RUN_VARIABLE);
    os_read_text(DWELL_BOOT_ID_PATH, boot_id, sizeof boot_id);
    identity.boot = dwell_checksum(0, boot_id, strlen(boot_id));
    identity.facts = (struct dwell_process){.run = run,
                                            .parent_pid = os_parent_pid(),
                                            .rank = dwell_job_rank(environ),
                                            .clock = settings.clock,
                                            .features = settings.features | clock_features(),
                                            .kernel_tick_ns = clock_kernel_tick_ns};
    read_process_facts(start_ns);
    text_add_bytes(&text, loader_program_path(), strlen(loader_program_path()) + 1);
    describe_machine(&text);
    describe_filters(&text);
    identity.strings = strings;
    identity.string_bytes = text.length;
}

void identity_renew(uint64_t start_ns)
{
    identity.began_run = false;
    identity.facts.parent_pid = identity.facts.pid;
    identity.facts.features |= DWELL_FEATURE_FORKED;
    read_process_facts(start_ns);
}

const struct identity *identity_get(void)
{
    return &identity;
}

bool identity_is_own_process(void)
{
    return os_pid() == identity.facts.pid;
}

const char *identity_add_name(struct text *path, uint64_t number, const char *suffix)
{
    text_add_hex(path, identity.facts.run, 16);
    text_add(path, "-");
    text_add_hex(path, number, 16);
    text_add(path, suffix);
    return path->start;
}
