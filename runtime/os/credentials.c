#include "os/credentials.h"

#include "os/syscall.h"

#include <linux/capability.h>
#include <string.h>

uint32_t os_user(void)
{
    return (uint32_t)os_call(geteuid);
}

bool os_effective_ids_differ(void)
{
    return os_user() != os_call(getuid) || os_call(getegid) != os_call(getgid);
}

bool os_gives_up_root(uid_t real, uid_t saved)
{
    uid_t old_real = 0, old_effective = 0, old_saved = 0;

    os_call(getresuid, &old_real, &old_effective, &old_saved);
    return (real == (uid_t)-1 ? old_real : real) != 0 &&
           (saved == (uid_t)-1 ? old_saved : saved) != 0;
}

int os_unlink_as_root(int directory, const char *name)
{
    int status = os_unlink(directory, name);
    uint32_t user = os_user();

    if ((status == -EPERM || status == -EACCES) && os_call(setresuid, -1, 0, -1) == 0) {
        status = os_unlink(directory, name);
        os_call(setresuid, -1, user, -1);
    }
    return status;
}

static void read_ids(struct credentials *own)
{
    os_call(getresuid, &own->users[0], &own->users[1], &own->users[2]);
    os_call(getresgid, &own->groups[0], &own->groups[1], &own->groups[2]);
}

struct credentials *os_credentials_create(void)
{
    size_t count = (size_t)MAX(os_call(getgroups, 0, 0), 0);
    struct credentials *own = os_map(sizeof *own + count * sizeof(gid_t));

    if (!own)
        return NULL;
    read_ids(own);
    os_call(getgroups, count, own->supplementary);
    own->supplementary_count = count;
    return own;
}

void os_credentials_destroy(struct credentials *credentials)
{
    os_unmap(credentials, sizeof *credentials + credentials->supplementary_count * sizeof(gid_t));
}

void os_regain_root(void)
{
    os_call(setresuid, -1, 0, -1);
}

bool os_credentials_take(const struct credentials *credentials)
{
    const uint32_t *users = credentials->users, *groups = credentials->groups;
    struct credentials own = {0};

    os_call(setgroups, credentials->supplementary_count, credentials->supplementary);
    os_call(setresgid, groups[0], groups[1], groups[2]);
    os_call(setresuid, users[0], users[1], users[2]);
    read_ids(&own);
    return memcmp(&own, credentials, offsetof(struct credentials, supplementary_count)) == 0;
}

bool os_find_excess_capabilities(bool drops)
{
    struct __user_cap_header_struct self = {_LINUX_CAPABILITY_VERSION_3, 0};
    struct __user_cap_header_struct main = {_LINUX_CAPABILITY_VERSION_3, (int)os_pid()};
    struct __user_cap_data_struct own[_LINUX_CAPABILITY_U32S_3] = {0};
    struct __user_cap_data_struct allowed[_LINUX_CAPABILITY_U32S_3] = {0};
    uint32_t excess = 0;

    if (os_call(capget, &self, own) < 0 || os_call(capget, &main, allowed) < 0)
        return false;
    /* The program can raise a permitted capability again, so the drain may still use it. */
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        excess |= (own[i].permitted & ~allowed[i].permitted) |
                  (own[i].inheritable & ~allowed[i].inheritable);
        own[i].permitted &= allowed[i].permitted;
        own[i].effective &= allowed[i].permitted;
        own[i].inheritable &= allowed[i].inheritable;
    }
    if (excess && drops)
        os_call(capset, &self, own);
    return excess != 0;
}
