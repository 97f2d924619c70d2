/* Linked with the planner and with one of the entries_*.S files.
 *
 *   planned list FILE   prints the module's reason, and each function's address, reason and patch
 *   planned run         checks that the runnable functions do the same with their entries moved
 *   planned random      checks the plans of made-up modules */
#include "arch/code.h"
#include "os/os.h"
#include "plan/planner.h"
#include "plan_checks.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

enum { STEPS_MAX = 64, RANDOM_MODULES = 3000 };

typedef long (*runnable)(long number, const void *callee);
extern const runnable __start_runnable[], __stop_runnable[];

static void plan_file(const char *path, struct plan *plan)
{
    struct elf_file file = {.fd = os_open(AT_FDCWD, path, O_RDONLY)};
    struct stat status;

    assert(fstat(file.fd, &status) == 0);
    file.size = (size_t)status.st_size;
    file.header = (const void *)(file.bytes = os_map_file(file.fd, 0, file.size, false));
    file.sections = (const void *)(file.bytes + file.header->e_shoff);
    file.section_count = file.header->e_shnum;
    planner_make(&file, &file, plan);
}

static void list(const struct plan *plan)
{
#define NAME(id, text) #id,
    static const char *const reasons[] = {DWELL_PATCH_REASONS(NAME)};

    puts(reasons[plan->reason]);
    for (const struct planned_function *f = plan->functions; f < plan->functions + plan->count; f++)
        printf("%" PRIx64 " %s %d %d\n", f->address, reasons[f->reason], f->moved.start,
               f->moved.bytes);
}

/* What a call returned, and where it was at each step as a backtrace would see it. */
struct outcome {
    long result;
    size_t step_count;
    struct step {
        uintptr_t address, stack;
    } steps[STEPS_MAX];
};

static struct outcome outcome;
static const struct moved_code *moved;
static uintptr_t function;
static _Alignas(1 << 16) char stub[1 << 16];

#if defined(__x86_64__)
static void note_step(int number __attribute__((unused)), siginfo_t *info __attribute__((unused)),
                      void *context)
{
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    struct step step = {(uintptr_t)registers[REG_RIP], (uintptr_t)registers[REG_RSP]};

    if (step.address - (uintptr_t)stub < RELOCATED_BYTES_MAX) {
        struct original_place place =
            moved_code_original_place(moved, step.address - (uintptr_t)stub);

        step = (struct step){function + place.offset, step.stack + place.pushed_bytes};
    }
    if (outcome.step_count == 0 ||
        memcmp(&outcome.steps[outcome.step_count - 1], &step, sizeof step) != 0) {
        assert(outcome.step_count < STEPS_MAX);
        outcome.steps[outcome.step_count++] = step;
    }
}

static void toggle_stepping(void)
{
    __asm__ volatile("sub $128, %%rsp; pushf; xorl $0x100, (%%rsp); popf; add $128, %%rsp" ::
                         : "cc", "memory");
}

static void patch(char *at)
{
    assert(moved_code_relocate(moved, function, stub) > 0);
    *at = (char)0xe9;
    x86_set_destination(at + X86_CALL_BYTES, stub);
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = note_step, .sa_flags = SA_SIGINFO}, 0);
}
#else
static void toggle_stepping(void)
{
}

static void patch(char *at)
{
    static const uint32_t authenticate[] = {
        [KEY_NONE] = 0xd503201f, [KEY_A] = 0xd50323bf, [KEY_B] = 0xd50323ff};
    size_t bytes = moved_code_relocate(moved, function, stub + 4);

    assert(bytes > 0);
    assert(moved_code_original_place(moved, 0).offset == (moved->signing_key ? 0 : moved->start));
    memcpy(stub, &authenticate[moved->signing_key], 4);
    *(uint32_t *)at = a64_branch(A64_B, at, stub);
    __builtin___clear_cache(stub, stub + 4 + bytes);
}
#endif

static __attribute__((noinline)) void call(long number)
{
    memset(&outcome, 0, sizeof outcome);
    toggle_stepping();
    outcome.result = ((runnable)function)(number, __stop_runnable[-1]);
    toggle_stepping();
}

static void allow_writes(const char *start, size_t bytes)
{
    size_t before = (uintptr_t)start % os_page_bytes();

    assert(os_protect((uintptr_t)start - before, before + bytes,
                      PROT_READ | PROT_WRITE | PROT_EXEC) == 0);
}

static void compare_calls(long number)
{
    char *at = (char *)function + moved->start;
    struct outcome patched;

    allow_writes(at, moved->bytes);
    memset(at, 0xcc, moved->bytes);
    patch(at);
    __builtin___clear_cache(at, at + moved->bytes);
    call(number);
    patched = outcome;
    memcpy(at, moved->original, moved->bytes);
    __builtin___clear_cache(at, at + moved->bytes);
    call(number);
    assert(patched.result == outcome.result);
    assert(memcmp(&patched, &outcome, sizeof outcome) == 0);
}

static void run(const struct plan *plan)
{
    extern const char __ehdr_start[];

    allow_writes(stub, sizeof stub);
    for (const runnable *each = __start_runnable; each < __stop_runnable; each++) {
        const struct planned_function *planned = plan->functions;

        for (function = (uintptr_t)*each; planned->address != function - (uintptr_t)__ehdr_start;)
            assert(++planned < plan->functions + plan->count);
        moved = &planned->moved;
        fprintf(stderr, "%" PRIx64 "\n", planned->address);
        for (long number = -1; number <= 1; number++)
            compare_calls(number);
    }
    printf("%td\n", __stop_runnable - __start_runnable);
}

int main(int count, char **arguments)
{
    struct plan plan;

    if (strcmp(arguments[1], "random") == 0) {
        printf("%zu\n", check_random_modules(1, RANDOM_MODULES));
        return 0;
    }
    plan_file(arguments[count > 2 ? 2 : 0], &plan);
    (strcmp(arguments[1], "run") == 0 ? run : list)(&plan);
    return 0;
}
