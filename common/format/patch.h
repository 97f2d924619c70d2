/* What a trace says about a module whose functions the runtime patched, or would have. */
#pragma once

#include <assert.h>
#include <stdint.h>

/* Why a function or a whole module is not timed like the others. The numbers are part of the
 * format, so new reasons go at the end. X(id, what `dwell info` says). */
#define DWELL_PATCH_REASONS(X)                                                                     \
    X(NONE, "patched")                                                                             \
    X(READS_RETURN_ADDRESS, "it uses its return address")                                          \
    X(TOO_SHORT, "it is shorter than a jump")                                                      \
    X(BRANCH_INTO_ENTRY, "a branch leads into its first instructions")                             \
    X(LOOP_AT_ENTRY, "a loop begins at its first instruction")                                     \
    X(UNMOVABLE, "its first instructions cannot be moved")                                         \
    X(UNDECODABLE, "it holds bytes that are not instructions")                                     \
    X(NO_UNWIND_INFO, "it has no unwind table")                                                    \
    X(NOT_CALLED, "it is not entered by a call")                                                   \
    X(CODE_DIFFERS, "its code differs from the file's, as under a breakpoint")                     \
    X(USED_BY_RUNTIME, "dwell itself calls it")                                                    \
    X(SHADOW_STACK, "a shadow stack protects return addresses")                                    \
    X(NO_SYMBOLS, "it has no symbol table")                                                        \
    X(UNREADABLE, "its file cannot be read")                                                       \
    X(OWN_STACKS, "its language's runtime moves or scans stacks")                                  \
    X(CHECKS_ITSELF, "it checks its own code")                                                     \
    X(MAY_BE_RUNNING, "another thread may have been running it already")                           \
    X(NO_RIGHT, "the process may not change or make code")                                         \
    X(NO_MEMORY, "there is no free memory within reach")                                           \
    X(SANITIZER, "it is part of a sanitizer")                                                      \
    X(EXCLUDED, "it is excluded")

enum dwell_patch_reason {
#define DWELL_PATCH_REASON_ID(id, text) DWELL_PATCH_##id,
    DWELL_PATCH_REASONS(DWELL_PATCH_REASON_ID)
#undef DWELL_PATCH_REASON_ID
        DWELL_PATCH_REASON_COUNT
};

static inline const char *dwell_patch_reason_text(uint32_t reason)
{
#define DWELL_PATCH_REASON_TEXT(id, text) text,
    static const char *const texts[] = {DWELL_PATCH_REASONS(DWELL_PATCH_REASON_TEXT)};
#undef DWELL_PATCH_REASON_TEXT

    return reason < DWELL_PATCH_REASON_COUNT ? texts[reason] : "the cause is unknown";
}

/* The head of a DWELL_RECORD_PATCH. It follows its module's record, and is followed by
 * `exception_count` of struct dwell_patch_exception. A long list takes several records, each with
 * the same counts of functions. A forked child's record has no list. */
struct dwell_patch {
    uint64_t module_start;
    uint32_t module_epoch;
    /* An enum dwell_patch_reason. If it is not NONE, it holds for the whole module: every function
     * is only counted if `patched` is above 0, and left alone otherwise. */
    uint32_t reason;
    uint32_t functions; /* Without those that the user excluded. */
    uint32_t patched;   /* Including those that are only ever counted. */
    uint32_t exception_count;
    uint32_t reserved;
};
static_assert(sizeof(struct dwell_patch) == 32, "file format");

/* A function that was left alone, or with READS_RETURN_ADDRESS one that is only ever counted. */
struct dwell_patch_exception {
    uint32_t offset; /* From the module's start. */
    uint32_t reason;
};
