/* Users, groups and capabilities belong to threads, and glibc passes a change only to the threads
 * that it knows. These let the drain follow the program. */
#pragma once

#include "os/os.h"

struct credentials {
    uint32_t users[3], groups[3]; /* Real, effective and saved. */
    size_t more_count;
    gid_t more_groups[];
};

/* The effective one. */
uint32_t os_user(void);
/* Whether the effective user or group is not the real one. */
bool os_effective_ids_differ(void);
/* Whether root is gone for good once the process has these ids. One that stays is -1. */
bool os_gives_up_root(uid_t real, uid_t saved);
/* Takes up root for a moment if that is needed, and has only been set aside. */
int os_unlink_as_root(int directory, const char *name);

/* Those of the calling thread, or NULL. */
struct credentials *os_credentials_create(void);
void os_credentials_destroy(struct credentials *credentials);
/* Root may have been set aside for a while. The second needs it back, and gives the calling thread
 * the credentials. It returns whether the thread has them now. */
void os_regain_root(void);
bool os_credentials_take(const struct credentials *credentials);

/* Whether the calling thread has a capability that the main thread has given up. With `drops`, it
 * gives those up too. */
bool os_find_excess_capabilities(bool drops);
