#include "plan/plan.h"

#include "common/format/checksum.h"
#include "os/os.h"
#include "plan/kept_plans.h"
#include "plan/planner.h"

#include <string.h>
#include <unistd.h>

/* Less code than this is planned in about a millisecond. */
enum { KEPT_CODE_BYTES_MIN = 64 << 10 };

static uint64_t code_bytes(const struct elf_file *code)
{
    uint64_t bytes = 0;

    for (size_t i = 0; i < code->section_count; i++)
        bytes += code->sections[i].sh_flags & SHF_EXECINSTR ? code->sections[i].sh_size : 0;
    return bytes;
}

static uint64_t add_string(uint64_t sum, const char *string)
{
    return dwell_checksum(sum, string, strlen(string));
}

static uint64_t add_file(uint64_t sum, const struct elf_file *file)
{
    struct stat status = {0};

    os_stat_open(file->fd, &status);
    const uint64_t fields[] = {status.st_ino,         file->size,
                               status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                               status.st_ctim.tv_sec, status.st_ctim.tv_nsec};

    return dwell_checksum(sum, fields, sizeof fields);
}

/* The runtime's own key stands for the planner's version, so that no change can forget it. */
static struct plan_key key_of(const struct module *module, const struct elf_file *code,
                              const struct elf_file *symbols)
{
    const struct module *runtime = modules_find((uintptr_t)key_of, UINT32_MAX);
    uint64_t identity = add_string(0, DWELL_VERSION);

    identity = add_string(identity, runtime ? runtime->record.key : "");
    identity = add_string(identity, module->record.key);
    return (struct plan_key){add_string(0, module->path),
                             add_file(add_file(identity, code), symbols)};
}

void plan_find(const struct module *module, const struct elf_file *code,
               const struct elf_file *symbols, struct plan *plan)
{
    int folder = code_bytes(code) >= KEPT_CODE_BYTES_MIN ? kept_plans_open(environ) : -1;
    struct plan_key key;

    if (folder < 0) {
        planner_make(code, symbols, plan);
        return;
    }
    key = key_of(module, code, symbols);
    if (!kept_plans_read(folder, key, code, plan)) {
        planner_make(code, symbols, plan);
        if (plan->reason == DWELL_PATCH_NONE)
            kept_plans_write(folder, key, plan);
    }
    os_close(folder);
}

void plan_release(struct plan *plan)
{
    plan_clear(plan, DWELL_PATCH_NONE);
}
