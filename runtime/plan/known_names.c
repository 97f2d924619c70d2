#include "plan/known_names.h"

#include "common/base/pattern.h"
#include "os/os.h"

static const char *const need_return_address[] = {
    /* These return twice. */
    "setjmp", "_setjmp", "sigsetjmp", "__sigsetjmp", "getcontext", "vfork", "__vfork", "_Fork",
    "_ITM_beginTransaction",
    /* These look at their caller. */
    "dlopen", "dlmopen", "dlsym", "dlvsym", "backtrace", "unw_backtrace", "_U*_getcontext",
    "__cxa_begin_catch", "_Unwind_Backtrace", "_Unwind_RaiseException", "_Unwind_ForcedUnwind",
    "_Unwind_Resume*"};

/* Some of the hooks have conventions of their own. If __libc_start_main were recorded, all of the
 * program's own time would be its self time. */
static const char *const hooks_and_start[] = {
    "__cyg_profile_func_*", "mcount",         "_mcount",     "__fentry__",        "__gmon_start__",
    "__sanitizer_*",        "__?san_*",       "__??san_*",   "__libc_start_main", "__cxa_finalize",
    "_ITM_*CloneTable",     "__tls_get_addr", "__morestack", "dwell_runtime"};

static const char *const own_convention[] = {
    /* Thunks, and fragments that several functions share. */
    "__x86_indirect_*", "__x86_return_thunk", "__llvm_retpoline_*", "__llvm_lvi_thunk_*",
    "__llvm_slsblr_thunk_*", "__call_indirect_x*", "OUTLINED_FUNCTION_*", "__*_veneer",
    "__AArch64*Thunk_*",
    /* These are called from a prologue or the middle of an expression. */
    "__fentry__", "mcount", "_mcount", "__rust_probestack", "__xray_*", "__hwasan_check_*",
    "__asan_check_*", "__arm_*", "_dl_runtime_*", "_dl_tlsdesc_*"};

/* What the compiler's start-up files add to every module. */
static const char *const start_files[] = {"_start",
                                          "_init",
                                          "_fini",
                                          "frame_dummy",
                                          "register_tm_clones",
                                          "deregister_tm_clones",
                                          "__do_global_dtors_aux",
                                          "_dl_relocate_static_pie",
                                          "call_weak_fn"};

static const char *const of_sanitizer[] = {
    "__sanitizer_*",      "__interceptor_*", "___interceptor_*",    "__?san_*",
    "__??san_*",          "__hwasan_*",      "_ZN11__sanitizer*",   "_ZNK11__sanitizer*",
    "_ZZN11__sanitizer*", "_ZN6__?san*",     "_ZNK6__?san*",        "_ZZN6__?san*",
    "_ZN7__??san*",       "_ZN8__hwasan*",   "_ZN14__interception*"};

static const char *const own_stacks[] = {
    "runtime.morestack*",             /* Go */
    "caml_start_program",             /* OCaml */
    "caml_program",                   /* OCaml */
    "__morestack",                    /* -fsplit-stack */
    "v8_Default_embedded_blob_code_", /* V8 */
    "_ZN2v87Isolate10InitializeE*",   /* V8 */
    "gHotSpotVMStructs",              /* Java */
    "coreclr_initialize",             /* .NET */
};

static const char *const checks_itself[] = {"BORINGSSL_bcm_text_hash", "BORINGSSL_integrity_test",
                                            "FIPS_incore_fingerprint", "wolfCrypt_FIPS_first",
                                            "SymCryptModuleVerifyIntegrity"};

/* Every pattern begins with two plain characters. */
static inline bool is_listed(const char *name, const char *const *patterns, size_t count)
{
#pragma GCC unroll 32
    for (size_t i = 0; i < count; i++) {
        if (patterns[i][0] == name[0] && patterns[i][1] == name[1] &&
            pattern_matches(patterns[i], name))
            return true;
    }
    return false;
}

bool name_needs_return_address(const char *name)
{
    return is_listed(name, need_return_address, COUNT_OF(need_return_address));
}

bool name_is_hook_or_start(const char *name)
{
    return is_listed(name, hooks_and_start, COUNT_OF(hooks_and_start));
}

bool name_has_own_convention(const char *name)
{
    return is_listed(name, own_convention, COUNT_OF(own_convention));
}

bool name_is_from_start_files(const char *name)
{
    return is_listed(name, start_files, COUNT_OF(start_files));
}

bool name_is_of_sanitizer(const char *name)
{
    return is_listed(name, of_sanitizer, COUNT_OF(of_sanitizer));
}

bool name_is_cold_part(const char *name)
{
    for (const char *dot = strchr(name, '.'); dot; dot = strchr(dot + 1, '.')) {
        if ((strncmp(dot, ".cold", 5) == 0 && (dot[5] == '\0' || dot[5] == '.')) ||
            strncmp(dot, ".__part.", 8) == 0 || strcmp(dot, ".eh") == 0 ||
            strcmp(dot, ".warm") == 0)
            return true;
    }
    return false;
}

enum dwell_patch_reason name_rules_out_module(const char *name)
{
    if (is_listed(name, own_stacks, COUNT_OF(own_stacks)))
        return DWELL_PATCH_OWN_STACKS;
    return is_listed(name, checks_itself, COUNT_OF(checks_itself)) ? DWELL_PATCH_CHECKS_ITSELF
                                                                   : DWELL_PATCH_NONE;
}
