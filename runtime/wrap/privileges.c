/* Keeps the drain thread from getting in the way of a process that confines itself, and from
 * keeping privileges that the process gives up. */
#include "drain/capabilities.h"
#include "drain/drain.h"
#include "drain/ring_files.h"
#include "drain/store.h"
#include "process/session.h"
#include "wrap/next.h"

#include <grp.h>
#include <linux/capability.h>
#include <unistd.h>

EXPORT int capset(cap_user_header_t header, cap_user_data_t data);

/* The kernel refuses these to a process with a second thread. */
enum { NEEDS_ONE_THREAD = CLONE_NEWUSER | CLONE_THREAD | CLONE_SIGHAND | CLONE_VM };

struct namespace_call {
    int fd, flags, result;
};

static void call_unshare(void *data)
{
    struct namespace_call *call = data;

    call->result = NEXT(unshare)(call->flags);
}

static void call_setns(void *data)
{
    struct namespace_call *call = data;

    call->result = NEXT(setns)(call->fd, call->flags);
}

/* Once its children are bound for another pid namespace, a process can start no thread. */
EXPORT int unshare(int flags)
{
    struct namespace_call first = {.flags = flags & ~CLONE_NEWPID};

    if (!(flags & NEEDS_ONE_THREAD)) {
        if (flags & CLONE_NEWPID)
            session_start_drain_early();
        return NEXT(unshare)(flags);
    }
    session_run_parked(call_unshare, &first);
    return first.result == 0 && flags & CLONE_NEWPID ? unshare(CLONE_NEWPID) : first.result;
}

EXPORT int setns(int fd, int flags)
{
    struct namespace_call call = {.fd = fd, .flags = flags};

    /* First as it is, since the trace may be out of reach from the other side. */
    session_start_drain_early();
    call_setns(&call);
    if (call.result < 0 && (errno == EINVAL || errno == EUSERS))
        session_run_parked(call_setns, &call);
    return call.result;
}

EXPORT int chroot(const char *path)
{
    session_start_drain_early();
    return NEXT(chroot)(path);
}

struct credentials {
    uint32_t users[3], groups[3];
    bool are_taken;
    size_t more_count;
    gid_t more_groups[];
};

static bool has_ids(long number, const uint32_t wanted[3])
{
    uint32_t ids[3] = {0};

    arch_syscall(number, (long)&ids[0], (long)&ids[1], (long)&ids[2], 0, 0, 0);
    return ids[0] == wanted[0] && ids[1] == wanted[1] && ids[2] == wanted[2];
}

/* Credentials belong to threads, and glibc passes them only to those that it knows. */
static void take_credentials(void *data)
{
    struct credentials *wanted = data;
    const uint32_t *users = wanted->users, *groups = wanted->groups;

    drain_dismiss_helpers();
    /* Root may have been set aside for a while, and is needed for the groups. */
    os_call(setresuid, -1, 0, -1);
    store_follow_user(users[1]);
    os_call(setgroups, wanted->more_count, wanted->more_groups);
    os_call(setresgid, groups[0], groups[1], groups[2]);
    os_call(setresuid, users[0], users[1], users[2]);
    wanted->are_taken = has_ids(SYS_getresuid, users) && has_ids(SYS_getresgid, groups);
}

static void do_nothing(void *unused __attribute__((unused)))
{
}

/* Returns whether the drain has taken them. */
static bool hand_over_credentials(void)
{
    size_t count = (size_t)MAX(os_call(getgroups, 0, 0), 0);
    size_t bytes = sizeof(struct credentials) + count * sizeof(gid_t);
    struct credentials *own = os_map(bytes);
    bool are_taken;

    if (!own)
        return false;
    os_call(getresuid, &own->users[0], &own->users[1], &own->users[2]);
    os_call(getresgid, &own->groups[0], &own->groups[1], &own->groups[2]);
    os_call(getgroups, count, own->more_groups);
    own->more_count = count;
    /* A drain that has stalled may still read them, so they stay. */
    if (!session_call_drain(take_credentials, own))
        return false;
    are_taken = own->are_taken;
    os_unmap(own, bytes);
    return are_taken;
}

static bool has_drain_to_tell(int result)
{
    return result == 0 && (session_is_running() || session_has_stopped()) &&
           session_is_own_process();
}

static int pass_on(int result)
{
    uint64_t signals;

    if (!has_drain_to_tell(result))
        return result;
    signals = os_block_signals();
    /* A new drain inherits them. */
    if (!session_is_running() || !hand_over_credentials())
        session_run_parked(do_nothing, NULL);
    os_restore_signals(signals);
    return result;
}

static void follow_capabilities(void *unused __attribute__((unused)))
{
    capabilities_follow_program();
}

/* The drain also looks by itself, since a program may make the system call directly. */
int capset(cap_user_header_t header, cap_user_data_t data)
{
    int result = NEXT(capset)(header, data);

    if (has_drain_to_tell(result)) {
        uint64_t signals = os_block_signals();

        session_call_drain(follow_capabilities, NULL);
        os_restore_signals(signals);
    }
    return result;
}

/* The ids are those that the process is about to have, with -1 for one that stays. */
static bool gives_up_root(uid_t real, uid_t saved)
{
    uid_t old_real = 0, old_effective = 0, old_saved = 0;

    os_call(getresuid, &old_real, &old_effective, &old_saved);
    return (real == (uid_t)-1 ? old_real : real) != 0 &&
           (saved == (uid_t)-1 ? old_saved : saved) != 0;
}

static void prepare_for_user(uid_t real, uid_t uid, uid_t saved)
{
    if (uid == (uid_t)-1 || uid == 0 || os_call(geteuid) != 0)
        return;
    if (session_is_own_process() || !session_is_current())
        session_start_drain_early();
    store_admit_user(uid, session_is_own_process());
    /* Whoever owns the rings can write to the process's memory, or crash it. */
    if (session_is_own_process() && gives_up_root(real, saved))
        ring_files_admit_user(uid);
}

EXPORT int setuid(uid_t uid)
{
    prepare_for_user(uid, uid, uid);
    return pass_on(NEXT(setuid)(uid));
}

EXPORT int seteuid(uid_t effective)
{
    prepare_for_user((uid_t)-1, effective, (uid_t)-1);
    return pass_on(NEXT(seteuid)(effective));
}

EXPORT int setreuid(uid_t real, uid_t effective)
{
    prepare_for_user(real, effective, effective);
    return pass_on(NEXT(setreuid)(real, effective));
}

EXPORT int setresuid(uid_t real, uid_t effective, uid_t saved)
{
    prepare_for_user(real, effective, saved);
    return pass_on(NEXT(setresuid)(real, effective, saved));
}

EXPORT int setgid(gid_t gid)
{
    return pass_on(NEXT(setgid)(gid));
}

EXPORT int setegid(gid_t effective)
{
    return pass_on(NEXT(setegid)(effective));
}

EXPORT int setregid(gid_t real, gid_t effective)
{
    return pass_on(NEXT(setregid)(real, effective));
}

EXPORT int setresgid(gid_t real, gid_t effective, gid_t saved)
{
    return pass_on(NEXT(setresgid)(real, effective, saved));
}

EXPORT int setgroups(size_t count, const gid_t *groups)
{
    return pass_on(NEXT(setgroups)(count, groups));
}
