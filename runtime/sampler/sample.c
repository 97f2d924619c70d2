#include "sampler/sample.h"

#include "filter/exclude.h"
#include "patch/patched_modules.h"
#include "record/exclusion.h"
#include "sampler/frame_rules.h"
#include "sampler/unwinding.h"
#include "trampoline/calls.h"

/* A sample shows a delay at the instruction that has it, or at the next. */
enum { SKID_BYTES = 8 };

static bool is_hidden(const struct unwinding *unwinding, const struct frame_rule *rule,
                      uintptr_t address)
{
    address = rule->function ? rule->function : address;
    if (rule->is_in_runtime || !(settings.features & DWELL_FEATURE_FILTER))
        return rule->is_in_runtime;
    if (unwinding->access == STACK_OF_OTHER_THREAD)
        exclude_prepare_address((void *)address);
    return exclusion_applies(address);
}

static void unwind(struct sample *sample, struct unwinding *unwinding)
{
    uintptr_t address = unwinding->registers.address;
    struct frame_rule rule = frame_rules_find(address);

    for (sample->count = 0; sample->count < DWELL_SAMPLE_FRAMES_MAX;) {
        struct sample_frame *frame = &sample->frames[sample->count++];
        uintptr_t timed;

        *frame = (struct sample_frame){rule.name ? rule.name : address, 0, rule.is_patched};
        if (is_hidden(unwinding, &rule, address))
            *frame = (struct sample_frame){0};
        if (!unwinding_step(unwinding, &rule.row)) {
            /* Code that is not patched may be part of its caller, which is not known. */
            frame->may_be_counted = frame->may_be_counted && patched_modules_cover(rule.function);
            return;
        }
        timed = unwinding_leave_landing(unwinding);
        frame->may_be_counted &= !timed || timed != rule.function;
        address = unwinding->registers.address - 1;
        rule = frame_rules_find(address);
        /* Only a landing shows that a patched call is timed, but any frame may have run a hook. */
        if (timed || (rule.function && modules_any_instrumented()))
            frame->limit = calls_event_stack(unwinding->registers.stack);
        /* A word that is in no known function may be the program's data. */
        if (!rule.function)
            return;
    }
}

bool sample_unwind_own(struct sample *sample, struct arch_registers registers)
{
    uint32_t pushed_bytes = 0;
    uintptr_t original = patched_modules_original_address(registers.address, &pushed_bytes);

    if (original) {
        registers.address = original;
        registers.stack += pushed_bytes;
    }
    if (sites_hold_frame(registers.address) || frame_rules_find(registers.address).is_in_runtime)
        return false;
    /* The processor mispredicts the return of a moved call, which delays what follows that. */
    sample->is_counting =
        pushed_bytes != 0 || patched_modules_follow_moved_call(registers.address, SKID_BYTES);
    unwind(sample, &(struct unwinding){.registers = registers, .access = STACK_OWN});
    return true;
}

void sample_unwind_blocked(struct sample *sample, struct arch_registers registers)
{
    unwind(sample, &(struct unwinding){.registers = registers, .access = STACK_OF_OTHER_THREAD});
}

void sample_put(struct thread *thread, const struct sample *sample, uint32_t first,
                enum dwell_sample_kind kind, uint64_t weight_ns)
{
    ring_put(&thread->ring,
             dwell_note_what(DWELL_NOTE_SAMPLE,
                             (sample->count - first) << DWELL_SAMPLE_KIND_BITS | kind),
             weight_ns);
    for (uint32_t i = first; i < sample->count; i++)
        ring_put(&thread->ring, dwell_note_what(DWELL_NOTE_FRAME, sample->frames[i].address),
                 sample->frames[i].limit);
}
