#include "filter/captures.h"

#include "common/base/pattern.h"
#include "common/base/search.h"
#include "common/format/ring.h"
#include "common/launch/args_spec.h"
#include "filter/patterns.h"
#include "process/message.h"
#include "process/settings.h"

#include <string.h>

enum { TOOL_ARGUMENT, COMMAND_ARGUMENT, MODULE_ARGUMENT, FIRST_SPEC_ARGUMENT };
enum { MESSAGE_BYTES_MAX = 2048 };

/* By a request's `is_traced`. */
static INHERITED struct specs {
    struct patterns patterns;
    const char **arguments; /* Of the tool. */
    size_t count;
} specs[2];
static INHERITED const struct captures *_Atomic newest;
static INHERITED uint32_t variable_count;

static void add_spec(struct specs *list, const char *spec)
{
    patterns_add(spec, dwell_args_pattern_length(spec, strlen(spec)), &list->patterns);
    list->arguments[FIRST_SPEC_ARGUMENT + list->count++] = spec;
}

bool captures_start(void)
{
    const char *rest = settings.values[DWELL_SETTING_ARGS], *item;
    size_t length, most = rest ? FIRST_SPEC_ARGUMENT + strlen(rest) / 2 + 2 : 0;

    for (size_t i = 0; i < COUNT_OF(specs) && rest; i++) {
        if (!(specs[i].arguments = (const char **)arena_alloc(most * sizeof(char *))))
            return false;
    }
    while ((item = text_next_item(&rest, DWELL_LIST_SEPARATORS, &length))) {
        char *spec = arena_alloc(length + 1);

        if (!spec)
            return false;
        memcpy(spec, item, length);
        add_spec(&specs[true], spec);
        if (!pattern_has_wildcard(spec, dwell_args_pattern_length(spec, length)))
            add_spec(&specs[false], spec);
    }
    return patterns_index(&specs[false].patterns) && patterns_index(&specs[true].patterns);
}

bool captures_are_wanted(void)
{
    return specs[true].count > 0;
}

void captures_match(void *data)
{
    struct capture_request *request = data;

    request->has_match = !function_set_is_empty(
        patterns_find_functions(&specs[request->is_traced].patterns, request->module));
}

/* Looks relative to the runtime: where it is installed, and then in the build tree. */
static const char *find_tool(struct text *path)
{
    static const char *const places[] = {DWELL_BINDIR_FROM_LIBDIR, "../tools"};
    const char *runtime = modules_find((uintptr_t)find_tool, 0)->path;

    for (size_t i = 0; i < COUNT_OF(places); i++) {
        path->length = 0;
        text_add_bytes(path, runtime, (size_t)(text_file_name(runtime) - runtime));
        text_add_all(path, places[i], "/dwell", NULL);
        if (os_is_executable(path->start))
            return path->start;
    }
    return NULL;
}

struct tool_run {
    const char *const *arguments;
    struct dwell_value_plan *plan; /* NULL unless it is whole. */
    char messages[MESSAGE_BYTES_MAX];
};

static struct dwell_value_plan *read_plan(int fd)
{
    struct dwell_value_plan head = {0}, *plan;
    size_t bytes;

    if (os_read_at(fd, &head, sizeof head, 0) != sizeof head ||
        head.magic != DWELL_VALUE_PLAN_MAGIC)
        return NULL;
    bytes = sizeof head + head.value_count * sizeof(struct dwell_value) + head.string_bytes;
    plan = arena_alloc(bytes);
    return plan && os_read_at(fd, plan, bytes, 0) == (long)bytes ? plan : NULL;
}

static void run_tool(void *data)
{
    struct tool_run *run = data;
    int output = os_make_memory_file(), errors = os_make_memory_file();

    os_run_program(run->arguments, output, errors);
    run->plan = read_plan(output);
    os_read_at(errors, run->messages, sizeof run->messages - 1, 0);
    os_close(output);
    os_close(errors);
}

static void pass_on_messages(char *line)
{
    static const char prefix[] = "dwell: ";

    for (char *end; (end = strchr(line, '\n')); line = end + 1) {
        *end = '\0';
        message_say(line + (strncmp(line, prefix, strlen(prefix)) ? 0 : strlen(prefix)), NULL);
    }
}

static void relocate(struct dwell_place *place, uintptr_t bias)
{
    if (place->base == DWELL_BASE_ADDRESS) {
        place->base = DWELL_BASE_CONSTANT;
        place->number += bias;
    }
}

static struct captures *group_by_function(struct dwell_value_plan *plan, struct module *module)
{
    struct dwell_value *values = (void *)(plan + 1);
    struct captures *all = arena_alloc(sizeof *all + plan->value_count * sizeof *all->items);
    struct capture *capture = NULL;

    if (!all)
        return NULL;
    all->strings = (const char *)(values + plan->value_count);
    all->module = module;
    for (struct dwell_value *value = values; value < values + plan->value_count; value++) {
        if (!capture || value->function != value[-1].function) {
            capture = &all->items[all->count++];
            *capture =
                (struct capture){.address = module->record.bias + value->function,
                                 .values = value,
                                 .first_variable = variable_count,
                                 .has_hooks = module->record.flags & DWELL_MODULE_INSTRUMENTED,
                                 .reason = DWELL_PATCH_NOT_CALLED};
        }
        relocate(&value->place, module->record.bias);
        relocate(&value->length, module->record.bias);
        capture->argument_count += !value->is_return;
        capture->has_return_value = value->is_return;
        variable_count++;
    }
    return all;
}

struct captures *captures_plan(const struct capture_request *request)
{
    const char **arguments = specs[request->is_traced].arguments;
    struct tool_run run = {.arguments = arguments};
    const char *failure = NULL;
    TEXT(tool, PATH_MAX);

    arguments[TOOL_ARGUMENT] = find_tool(&tool);
    arguments[COMMAND_ARGUMENT] = "plan-values";
    arguments[MODULE_ARGUMENT] = request->module->path;
    if (arguments[TOOL_ARGUMENT])
        os_run_with_descriptors(run_tool, &run);
    pass_on_messages(run.messages);
    if (!arguments[TOOL_ARGUMENT])
        failure = "--args needs the dwell program, installed along with libdwell.so";
    else if (!run.plan)
        failure = "dwell could not be run, or could not read its debug data";
    else if (run.plan->value_count > DWELL_VARIABLES_MAX - variable_count)
        failure = "--args names more than 16 million values";
    if (failure)
        message_say("no values of ", request->module->path, " are recorded: ", failure, ".", NULL);
    return failure || run.plan->value_count == 0 ? NULL
                                                 : group_by_function(run.plan, request->module);
}

static uintptr_t capture_address(const void *items, size_t index)
{
    return ((const struct capture *)items)[index].address;
}

struct capture *captures_find(struct captures *captures, uintptr_t address)
{
    size_t index =
        captures ? search_last_up_to(address, captures->items, captures->count, capture_address)
                 : 0;

    return captures && captures->items[index].address == address ? &captures->items[index] : NULL;
}

void captures_publish(struct captures *captures)
{
    captures->older = captures_newest();
    /* Pairs with the load below. */
    atomic_store(&newest, captures);
}

const struct captures *captures_newest(void)
{
    return atomic_load(&newest);
}
