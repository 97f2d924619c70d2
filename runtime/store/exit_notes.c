#include "store/exit_notes.h"

#include "common/format/checksum.h"
#include "os/os.h"
#include "store/directory.h"
#include "store/identity.h"

enum { NAME_BYTES = DWELL_STEM_BYTES + 16 };

static const char *add_name(struct text *path, uint32_t pid, const char *suffix)
{
    const struct identity *own = identity_get();

    return identity_add_name(path, dwell_pid_key(own->boot, own->facts.pid_namespace, pid), suffix);
}

void exit_notes_expect(int folder)
{
    TEXT(name, NAME_BYTES);

    os_close(os_open(folder, add_name(&name, os_pid(), DWELL_RUNNING_SUFFIX),
                     O_WRONLY | O_CREAT | O_NOFOLLOW));
}

void exit_notes_withdraw(int folder)
{
    TEXT(name, NAME_BYTES);

    os_unlink(folder, add_name(&name, os_pid(), DWELL_RUNNING_SUFFIX));
}

void exit_notes_write(uint32_t pid, bool has_exited)
{
    /* The buffers are no larger than needed, because a signal handler may have a small stack. */
    TEXT(from, directory_folder_bytes() + NAME_BYTES);
    TEXT(to, directory_folder_bytes() + NAME_BYTES);

    directory_add_own_folder(&from);
    text_add(&to, from.start);
    os_rename(AT_FDCWD, add_name(&from, pid, DWELL_RUNNING_SUFFIX), AT_FDCWD,
              add_name(&to, pid, has_exited ? DWELL_EXITED_SUFFIX : DWELL_KILLED_SUFFIX));
}
