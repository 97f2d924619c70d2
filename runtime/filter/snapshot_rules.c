#include "filter/snapshot_rules.h"

#include "common/snapshot/rule.h"
#include "process/settings.h"
#include "store/regions.h"

static INHERITED struct dwell_buffer rules; /* By limit, lowest first. */
static PER_PROCESS struct os_lock lock;     /* Guards which patterns have matched. */

static size_t rule_count(void)
{
    return rules.bytes / sizeof(struct snapshot_rule);
}

static struct snapshot_rule *rule_at(size_t index)
{
    return (struct snapshot_rule *)rules.data + index;
}

static bool add_rule(const char *text, size_t bytes, const struct dwell_rule *parsed)
{
    struct snapshot_rule rule = {.text = text, .text_bytes = bytes, .limit_ns = parsed->limit_ns};
    size_t index = rule_count();

    patterns_add(parsed->pattern, parsed->pattern_bytes, &rule.pattern);
    if (!patterns_index(&rule.pattern) || !dwell_buffer_extend(&rules, sizeof rule))
        return false;
    for (; index > 0 && rule_at(index - 1)->limit_ns > rule.limit_ns; index--)
        *rule_at(index) = *rule_at(index - 1);
    *rule_at(index) = rule;
    return true;
}

const char *snapshot_rules_start(void)
{
    const char *list = settings.values[DWELL_SETTING_SNAPSHOT_IF], *text;
    struct dwell_rule parsed;
    size_t bytes;

    while ((text = text_next_item(&list, DWELL_LIST_SEPARATORS, &bytes))) {
        if (!dwell_parse_rule(text, bytes, &parsed))
            return "DWELL_SNAPSHOT_IF takes FUNCTION>TIME, such as 'parse>10ms'";
        if (!settings.keep_last_bytes)
            return "DWELL_SNAPSHOT_IF needs DWELL_KEEP_LAST";
        if (settings.clock == DWELL_CLOCK_NONE)
            return "DWELL_SNAPSHOT_IF needs times, which DWELL_CLOCK=none leaves out";
        if (!add_rule(text, bytes, &parsed))
            return dwell_loss_text(DWELL_LOSS_MEMORY);
    }
    return NULL;
}

bool snapshot_rules_exist(void)
{
    return rules.bytes > 0;
}

void snapshot_rules_prepare(struct module *module)
{
    struct function_set **sets;

    if (!snapshot_rules_exist() || atomic_load(&module->snapshot_sets))
        return;
    os_lock(&lock);
    if (!atomic_load(&module->snapshot_sets) &&
        (sets = arena_alloc(rule_count() * sizeof(struct function_set *)))) {
        for (size_t i = 0; i < rule_count(); i++)
            sets[i] = patterns_find_functions(&rule_at(i)->pattern, module);
        /* Pairs with the loads here and below. */
        atomic_store(&module->snapshot_sets, sets);
    }
    os_unlock(&lock);
}

const struct snapshot_rule *snapshot_rule_of_function(const struct module *module,
                                                      uintptr_t address)
{
    struct function_set **sets = module ? atomic_load(&module->snapshot_sets) : NULL;

    for (size_t i = 0; sets && i < rule_count(); i++) {
        if (function_set_has(sets[i], address - module->record.bias))
            return rule_at(i);
    }
    return NULL;
}

/* Tries every rule, so that none is wrongly reported as having matched nothing. */
const struct snapshot_rule *snapshot_rule_of_region(uint32_t number)
{
    const struct snapshot_rule *found = NULL;
    const char *name = regions_name(number);

    os_lock(&lock);
    for (size_t i = rule_count(); name && i-- > 0;) {
        if (patterns_match_name(&rule_at(i)->pattern, name))
            found = rule_at(i);
    }
    os_unlock(&lock);
    return found;
}
