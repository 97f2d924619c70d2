#include "store/ring_files.h"

#include "common/format/ring.h"
#include "common/format/shared_memory.h"
#include "os/credentials.h"
#include "store/header.h"
#include "store/identity.h"
#include "store/store.h"

#define SHARED_PATH_START DWELL_SHARED_DIRECTORY "/" DWELL_SHARED_PREFIX
/* The kernel's fixed number for the pid namespace of the machine itself. */
#define FIRST_PID_NAMESPACE UINT64_C(0xeffffffc)

enum { NAME_BYTES = sizeof SHARED_PATH_START + DWELL_STEM_BYTES + sizeof DWELL_RINGS_SUFFIX };
enum { PLACES = 3 };

static PER_PROCESS struct files {
    struct file {
        bool is_open;
        int directory, fd;
        uint64_t bytes;
        char name[NAME_BYTES];
    } by_choice[PLACES];
    unsigned choice;
    /* The mapped head of the first file. The store in create_file() pairs with the load in
     * ring_files_note_loss(). */
    struct dwell_rings_head *_Atomic head;
} files;

static enum dwell_ring_place place_of(unsigned choice)
{
    bool is_in_container = identity_get()->facts.pid_namespace != FIRST_PID_NAMESPACE;

    if (choice == PLACES - 1)
        return DWELL_RINGS_IN_PRIVATE_MEMORY;
    return (choice == 0) == is_in_container ? DWELL_RINGS_IN_TRACE : DWELL_RINGS_IN_SHARED_MEMORY;
}

static void close_file(struct file *file, bool has_unsaved_events)
{
    /* After a change of user, we may be allowed to truncate the file but not to remove it. The head
     * stays, since children may still have it mapped. */
    if (!has_unsaved_events && os_unlink_as_root(file->directory, file->name) < 0)
        os_truncate(file->fd, sizeof(struct dwell_rings_head));
    os_close(file->fd);
    os_close(file->directory);
    file->is_open = false;
}

static int write_head(int fd)
{
    static INHERITED struct dwell_rings_head head;
    struct text path = text_over(head.process_path, sizeof head.process_path);
    int status = os_check_room(fd, sizeof head, sizeof head);

    text_add(&path, store_process_path());
    return status ? status : os_write_at(fd, &head, sizeof head, 0);
}

static int create_file(struct file *file, bool is_shared)
{
    struct text name = text_over(file->name, sizeof file->name);
    int status;

    text_add_all(&name, is_shared ? DWELL_SHARED_PREFIX : "", store_stem(), DWELL_RINGS_SUFFIX,
                 NULL);
    /* The directory stays open, because its path would not work after chroot(). */
    file->directory = is_shared ? os_open(AT_FDCWD, DWELL_SHARED_DIRECTORY, O_PATH | O_DIRECTORY)
                                : os_open(store_directory(), ".", O_PATH | O_DIRECTORY);
    if (file->directory < 0)
        return file->directory;
    file->fd = os_create_mappable(file->directory, file->name);
    if (file->fd < 0) {
        os_close(file->directory);
        return file->fd;
    }
    /* The lock shows that the file's process is alive: see orphans.h. */
    os_lock_file(file->fd, true);
    file->bytes = DWELL_CHUNK_BYTES;
    file->is_open = true;
    status = write_head(file->fd);
    if (status < 0)
        close_file(file, false);
    else if (!atomic_load(&files.head))
        atomic_store(&files.head, os_map_file(file->fd, 0, sizeof *files.head, true));
    return status;
}

static int grow_file(struct file *file, bool is_shared, size_t bytes, void **mapped)
{
    int status = file->is_open ? 0 : create_file(file, is_shared);

    /* The program may need shared memory too, so we leave at least as much free as we take. */
    if (status == 0)
        status = os_check_room(file->fd, is_shared ? file->bytes + 2 * bytes : bytes,
                               file->bytes + bytes);
    if (status == 0)
        status = os_reserve(file->fd, file->bytes, bytes);
    if (status == 0 && !(*mapped = os_map_file(file->fd, file->bytes, bytes, true)))
        status = -ENOMEM;
    if (status == 0)
        file->bytes += bytes;
    return status;
}

int ring_files_grow(size_t bytes, void **mapped)
{
    enum dwell_ring_place place = place_of(files.choice);
    int status;

    if (place == DWELL_RINGS_IN_PRIVATE_MEMORY)
        status = (*mapped = os_map(bytes)) ? 0 : -ENOMEM;
    else
        status = grow_file(&files.by_choice[files.choice], place == DWELL_RINGS_IN_SHARED_MEMORY,
                           bytes, mapped);
    if (status == 0 && !(header_copy()->rings_in_use & place))
        store_set_rings_in_use(header_copy()->rings_in_use | place);
    return status;
}

bool ring_files_next_place(void)
{
    if (files.choice == PLACES - 1)
        return false;
    files.choice++;
    return true;
}

bool ring_files_are_outside_trace(void)
{
    return (header_copy()->rings_in_use & ~(uint32_t)DWELL_RINGS_IN_TRACE) != 0;
}

void ring_files_close(bool has_unsaved_events)
{
    struct dwell_rings_head *head = atomic_exchange(&files.head, NULL);

    /* The header is saved first, so that it never names a file that is gone. */
    store_set_rings_in_use(has_unsaved_events ? header_copy()->rings_in_use : 0);
    if (head)
        os_make_anonymous(head, sizeof *head);
    for (size_t i = 0; i < PLACES; i++) {
        if (files.by_choice[i].is_open)
            close_file(&files.by_choice[i], has_unsaved_events);
    }
    files.choice = 0;
}

bool ring_files_note_loss(enum dwell_loss loss)
{
    struct dwell_rings_head *head = atomic_load(&files.head);

    if (head && !__atomic_load_n(&head->loss, __ATOMIC_RELAXED))
        __atomic_store_n(&head->loss, loss, __ATOMIC_RELAXED);
    return head != NULL;
}

void ring_files_admit_user(uint32_t uid)
{
    TEXT(path, NAME_BYTES);

    text_add_all(&path, SHARED_PATH_START, store_stem(), DWELL_RINGS_SUFFIX, NULL);
    os_set_owner(AT_FDCWD, path.start, uid);
}

void ring_files_detach(void)
{
    if (files.head)
        os_make_anonymous(files.head, sizeof *files.head);
}
