#include "common/snapshot/rule.h"

#include "common/base/text.h"
#include "common/launch/settings.h"

static void trim(const char **start, const char **end)
{
    while (*start < *end && **start == ' ')
        ++*start;
    while (*end > *start && (*end)[-1] == ' ')
        --*end;
}

bool dwell_parse_rule(const char *text, size_t bytes, struct dwell_rule *rule)
{
    const char *end = text + bytes, *time = end, *pattern_end;
    TEXT(limit, 64);

    /* The last '>' counts, since a C++ name may have some too. */
    while (time > text && time[-1] != '>')
        time--;
    if (time == text)
        return false;
    pattern_end = time - 1;
    trim(&text, &pattern_end);
    trim(&time, &end);
    text_add_bytes(&limit, time, (size_t)(end - time));
    *rule = (struct dwell_rule){.pattern = text, .pattern_bytes = (size_t)(pattern_end - text)};
    return rule->pattern_bytes > 0 && !limit.is_cut &&
           dwell_parse_duration(limit.start, &rule->limit_ns);
}
