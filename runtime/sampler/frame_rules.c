#include "sampler/frame_rules.h"

#include "modules/modules.h"
#include "os/os.h"
#include "sampler/frame_table.h"
#include "sampler/indirect.h"

enum { CACHE_BITS = 10, RULE_WORDS = sizeof(struct frame_rule) / sizeof(uint64_t) };

union rule_words {
    struct frame_rule rule;
    uint64_t words[RULE_WORDS];
};

/* Threads write entries without a lock, so `check` is a hash of the key and the words. It shows
 * whether they belong together, and so no access needs an order. */
static INHERITED struct entry {
    _Atomic uint64_t check, words[RULE_WORDS];
} cache[1 << CACHE_BITS];

static uint64_t mix(uint64_t hash, uint64_t word)
{
    return (hash ^ hash >> 29 ^ word) * UINT64_C(0x9e3779b97f4a7c15);
}

static uint64_t check_of(uint64_t key, const union rule_words *found)
{
    for (size_t i = 0; i < RULE_WORDS; i++)
        key = mix(key, found->words[i]);
    return key;
}

static struct frame_rule read_rule(uintptr_t address)
{
    static const struct cfi_row called = {.cfa_register = CFI_STACK_POINTER,
                                          .cfa_offset = CFI_CALL_BYTES,
                                          .return_rule =
                                              CFI_CALL_BYTES ? CFI_IN_FRAME : CFI_IN_REGISTER,
                                          .return_offset = -CFI_CALL_BYTES};
    struct module *module = modules_find(address, UINT32_MAX);
    struct frame_rule rule = {.row.cfa_register = CFI_UNKNOWN};
    struct dl_find_object object;
    struct cfi_entry entry;

    if (_dl_find_object((void *)address, &object) != 0)
        return rule;
    if (module) {
        rule.is_in_runtime = module_is_runtime(module);
        rule.is_patched = module->is_to_be_patched;
        if (!rule.is_in_runtime)
            atomic_store_explicit(&module->needs_image, true, memory_order_relaxed);
    }
    /* A PLT has no entry, or an expression for its CFA. It has just been called. */
    if (!frame_table_find(&object, address, &entry)) {
        rule.row = called;
        return rule;
    }
    if (entry.common.is_signal_frame)
        return rule;
    rule.row = *cfi_row_at(&entry, address);
    if (rule.row.cfa_register == CFI_EXPRESSION && !rule.row.has_saved_others)
        rule.row = called;
    rule.function = entry.start;

    const ElfW(Sym) *symbol = indirect_find(entry.start, entry.end);

    /* glibc's gettimeofday() chooses code of the vDSO. */
    if (symbol && module && module_covers(module, (uintptr_t)symbol)) {
        rule.name = (uintptr_t)symbol;
        rule.function = module->record.bias + symbol->st_value;
    }
    return rule;
}

struct frame_rule frame_rules_find(uintptr_t address)
{
    uint64_t key = mix(mix(0, modules_epoch() + UINT64_C(1)), address);
    struct entry *entry = &cache[key >> (64 - CACHE_BITS)];
    union rule_words found;

    for (size_t i = 0; i < RULE_WORDS; i++)
        found.words[i] = atomic_load_explicit(&entry->words[i], memory_order_relaxed);
    if (atomic_load_explicit(&entry->check, memory_order_relaxed) == check_of(key, &found))
        return found.rule;
    found.rule = read_rule(address);
    for (size_t i = 0; i < RULE_WORDS; i++)
        atomic_store_explicit(&entry->words[i], found.words[i], memory_order_relaxed);
    atomic_store_explicit(&entry->check, check_of(key, &found), memory_order_relaxed);
    return found.rule;
}
