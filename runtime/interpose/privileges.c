/* Keeps the drain thread from getting in the way of a process that confines itself, and from
 * keeping privileges that the process gives up. */
#include "drain/drain.h"
#include "interpose/next.h"
#include "os/credentials.h"
#include "session/session.h"
#include "store/identity.h"
#include "store/ring_files.h"
#include "store/store.h"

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

/* After unshare(CLONE_NEWPID) a process can start no thread, so the drain must run before that. */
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

    /* Try with the drain running first: from the new namespace, a new drain might not reach the
     * trace. */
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

/* Set by the drain. The session's lock orders it. */
static PER_PROCESS bool drain_has_other_ids;

static void take_credentials(void *credentials)
{
    drain_has_other_ids = !drain_take_credentials(credentials);
}

/* Returns whether the drain has taken them. */
static bool hand_over_credentials(void)
{
    struct credentials *own = os_credentials_create();

    /* On failure they are not freed, since a drain that has stalled may still read them. */
    if (!own || !session_call_drain(take_credentials, own))
        return false;
    os_credentials_destroy(own);
    return !drain_has_other_ids;
}

static bool must_update_drain(int result)
{
    return result == 0 && (session_is_running() || session_has_stopped()) &&
           identity_is_own_process();
}

/* Each thread has its own ids, and glibc changes only those of the threads that it made. */
static int share_credentials(int result)
{
    uint64_t signals;

    if (!must_update_drain(result))
        return result;
    signals = os_block_signals();
    /* Failing that, restart the drain: a new thread inherits the ids. */
    if (!session_is_running() || !hand_over_credentials())
        session_run_parked(NULL, NULL);
    os_restore_signals(signals);
    return result;
}

static void follow_capabilities(void *unused __attribute__((unused)))
{
    drain_follow_capabilities();
}

/* The drain also polls the capabilities, since a program may make the system call directly. */
int capset(cap_user_header_t header, cap_user_data_t data)
{
    int result = NEXT(capset)(header, data);

    if (must_update_drain(result)) {
        uint64_t signals = os_block_signals();

        session_call_drain(follow_capabilities, NULL);
        os_restore_signals(signals);
    }
    return result;
}

static void prepare_for_user(uid_t real, uid_t uid, uid_t saved)
{
    if (uid == (uid_t)-1 || uid == 0 || os_user() != 0)
        return;
    if (identity_is_own_process() || !session_is_current())
        session_start_drain_early();
    store_admit_user(uid, identity_is_own_process());
    /* Whoever owns the ring files can write to the process's memory, or crash it. So they change
     * owner only when the process gives up root for good. */
    if (identity_is_own_process() && os_gives_up_root(real, saved))
        ring_files_admit_user(uid);
}

EXPORT int setuid(uid_t uid)
{
    prepare_for_user(uid, uid, uid);
    return share_credentials(NEXT(setuid)(uid));
}

EXPORT int seteuid(uid_t effective)
{
    prepare_for_user((uid_t)-1, effective, (uid_t)-1);
    return share_credentials(NEXT(seteuid)(effective));
}

EXPORT int setreuid(uid_t real, uid_t effective)
{
    prepare_for_user(real, effective, effective);
    return share_credentials(NEXT(setreuid)(real, effective));
}

EXPORT int setresuid(uid_t real, uid_t effective, uid_t saved)
{
    prepare_for_user(real, effective, saved);
    return share_credentials(NEXT(setresuid)(real, effective, saved));
}

EXPORT int setgid(gid_t gid)
{
    return share_credentials(NEXT(setgid)(gid));
}

EXPORT int setegid(gid_t effective)
{
    return share_credentials(NEXT(setegid)(effective));
}

EXPORT int setregid(gid_t real, gid_t effective)
{
    return share_credentials(NEXT(setregid)(real, effective));
}

EXPORT int setresgid(gid_t real, gid_t effective, gid_t saved)
{
    return share_credentials(NEXT(setresgid)(real, effective, saved));
}

EXPORT int setgroups(size_t count, const gid_t *groups)
{
    return share_credentials(NEXT(setgroups)(count, groups));
}
