/* In the kernel, each thread has its own users, groups and capabilities. glibc passes a change on
 * only to the threads that it made, and the drain is not among them. These functions let the drain
 * follow the program's changes. */
#pragma once

#include "os/os.h"

struct credentials {
    uint32_t users[3], groups[3]; /* Real, effective and saved. */
    size_t supplementary_count;
    gid_t supplementary[];
};

/* The calling thread's effective user. */
uint32_t os_user(void);
/* Whether the effective user or group is not the real one. */
bool os_effective_ids_differ(void);
/* Whether the process could never become root again after taking these ids. -1 stands for an id
 * that does not change. */
bool os_gives_up_root(uid_t real, uid_t saved);
/* If permission is denied and the real or saved user is root, tries again as root. */
int os_unlink_as_root(int directory, const char *name);

/* Copies the calling thread's credentials. Returns NULL if there is no memory. */
struct credentials *os_credentials_create(void);
void os_credentials_destroy(struct credentials *credentials);
/* Makes root the effective user, if it is the real or saved user. */
void os_regain_root(void);
/* Gives the calling thread these credentials, and returns whether it now has their ids. Call
 * os_regain_root() first. */
bool os_credentials_take(const struct credentials *credentials);

/* Whether the calling thread has a capability that the main thread has given up. With `drops`, the
 * calling thread gives those up too. */
bool os_find_excess_capabilities(bool drops);
