/* Keeps any functions as a plan, so that the checksum is right. If the plan is accepted when it is
 * read back, they must be safe to patch and to give to the relocator. */
#include "os/os.h"
#include "plan/kept_plans.h"
#include "plan_checks.h"

#include <glib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes);

static char *path;
static int folder;
static struct elf_file code;

static void clean_up(void)
{
    os_unlink(folder, "0000000000000000.plan");
    rmdir(path);
}

static void set_up(void)
{
    static const uint8_t recipe[] = {0, 15};

    os_clock_gettime = clock_gettime;
    make_up_module(recipe, sizeof recipe, &code);
    path = g_dir_make_tmp("dwell-plans-XXXXXX", NULL);
    folder = os_open(AT_FDCWD, path, O_RDONLY);
    atexit(clean_up);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
    g_autofree struct planned_function *functions = g_memdup2(data, bytes);
    struct plan plan = {.functions = functions, .count = bytes / sizeof *functions};
    const ElfW(Phdr) * segment;
    uint64_t end;

    if (!path)
        set_up();
    segment = (const void *)(code.bytes + code.header->e_phoff);
    end = segment->p_vaddr;
    for (size_t i = 0; i < plan.count; i++)
        functions[i].address += segment->p_vaddr;
    kept_plans_write(folder, (struct plan_key){0}, &plan);
    kept_plans_read(folder, (struct plan_key){0}, &code, &plan);
    for (size_t i = 0; i < plan.count; i++) {
        const struct planned_function *function = &plan.functions[i];

        if (function->reason > DWELL_PATCH_READS_RETURN_ADDRESS)
            continue;
        g_assert_true(function->address >= end && function->address < code.size);
        end = function->address + function->moved.start + function->moved.bytes;
        g_assert_true(end <= code.size && function->moved.bytes <= MOVED_BYTES_MAX);
        check_relocation_stays_in_bounds(&function->moved);
    }
    plan_clear(&plan, DWELL_PATCH_NONE);
    return 0;
}
