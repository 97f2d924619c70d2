/* Memory mappings. */
#include "common/base/buffer.h"
#include "os/mappings.h"
#include "os/syscall.h"

#include <sys/auxv.h>
#include <sys/uio.h>

enum { ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, ERRNO_MAX = 4095 };

static void *as_memory(long result)
{
    return result < 0 && result >= -ERRNO_MAX ? NULL : (void *)result;
}

/* After mlockall(MCL_FUTURE) the kernel locks every new mapping, but leaves an unlocked mapping
 * unlocked when it grows. So this maps one page, unlocks it and grows it. */
static void *map_unlocked(size_t bytes, int protection, int flags, int fd, uint64_t offset)
{
    size_t first_bytes = mappings_would_be_locked() ? 1 : bytes;
    void *first = as_memory(os_call(mmap, 0, first_bytes, protection, flags, fd, offset));
    void *memory;

    if (!first || first_bytes == bytes)
        return first;
    os_call(munlock, first, first_bytes);
    memory = as_memory(os_call(mremap, first, first_bytes, bytes, MREMAP_MAYMOVE));
    if (!memory)
        os_call(munmap, first, first_bytes);
    return memory;
}

static void *track(void *memory, size_t bytes)
{
    if (memory)
        mappings_add(memory, bytes);
    return memory;
}

void *os_map(size_t bytes)
{
    void *memory = track(map_unlocked(bytes, PROT_READ | PROT_WRITE, ANONYMOUS, -1, 0), bytes);

    /* Large tables are touched sparsely, so huge pages would waste memory. */
    if (memory && bytes >= 1 << 20)
        os_call(madvise, memory, bytes, MADV_NOHUGEPAGE);
    return memory;
}

void *os_map_near(uintptr_t hint, size_t bytes)
{
    return track(as_memory(os_call(mmap, hint & ~(os_page_bytes() - 1), bytes,
                                   PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1)),
                 bytes);
}

void *os_map_file(int fd, uint64_t offset, size_t bytes, bool is_writable)
{
    return track(map_unlocked(bytes, PROT_READ | (is_writable ? PROT_WRITE : 0),
                              is_writable ? MAP_SHARED : MAP_PRIVATE, fd, offset),
                 bytes);
}

void os_unmap(void *memory, size_t bytes)
{
    mappings_remove(memory);
    os_call(munmap, memory, bytes);
}

void os_make_anonymous(void *memory, size_t bytes)
{
    void *fresh;

    if (!mappings_would_be_locked())
        os_call(mmap, memory, bytes, PROT_READ | PROT_WRITE, ANONYMOUS | MAP_FIXED, -1);
    else if ((fresh = map_unlocked(bytes, PROT_READ | PROT_WRITE, ANONYMOUS, -1, 0)))
        os_call(mremap, fresh, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, memory);
}

bool os_prefault(void *memory, size_t bytes)
{
    /* Any other error means that the kernel cannot prefault, and says nothing about the memory. */
    return os_call(madvise, memory, bytes, MADV_POPULATE_WRITE) != -EFAULT;
}

size_t os_page_bytes(void)
{
    return getauxval(AT_PAGESZ);
}

size_t os_whole_pages(size_t bytes)
{
    return (bytes + os_page_bytes() - 1) & ~(os_page_bytes() - 1);
}

int os_protect(uintptr_t address, size_t bytes, int protection)
{
    return (int)os_call(mprotect, address, bytes, protection);
}

int os_replace_code(char *place, size_t bytes, void (*write)(char *copy, const char *place))
{
    char *copy = map_unlocked(bytes, PROT_READ | PROT_WRITE, ANONYMOUS | MAP_POPULATE, -1, 0);
    int status;

    if (!copy)
        return -ENOMEM;
    write(copy, place);
    __builtin___clear_cache(copy, copy + bytes);
    status = os_protect((uintptr_t)copy, bytes, PROT_READ | PROT_EXEC);
    if (status == 0 &&
        as_memory(os_call(mremap, copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, place))) {
        /* An instruction cache may be indexed by virtual address. */
        __builtin___clear_cache(place, place + bytes);
        return 0;
    }
    os_call(munmap, copy, bytes);
    return status ? status : -ENOMEM;
}

bool os_is_readable(uintptr_t address, size_t bytes)
{
    uint64_t word;
    const struct iovec here = {&word, bytes}, there = {(void *)address, bytes};

    return os_call(process_vm_readv, os_tid(), &here, 1, &there, 1) != -EFAULT;
}

size_t os_read_memory(uintptr_t address, void *data, size_t bytes)
{
    enum { PAGE_BYTES_MIN = 4096 };
    /* The kernel promises a partial read only of whole pieces. */
    size_t first = MIN(bytes, PAGE_BYTES_MIN - address % PAGE_BYTES_MIN);
    const struct iovec here = {data, bytes};
    const struct iovec there[] = {{(void *)address, first},
                                  {(void *)(address + first), bytes - first}};
    long found = os_call(process_vm_readv, os_tid(), &here, 1, there, COUNT_OF(there));

    return (size_t)MAX(found, 0);
}

void *dwell_resize_memory(void *memory, size_t old_bytes, size_t new_bytes)
{
    void *grown;

    if (new_bytes == 0) {
        os_unmap(memory, old_bytes);
        return NULL;
    }
    if (!memory)
        return os_map(new_bytes);
    mappings_remove(memory);
    grown = as_memory(os_call(mremap, memory, old_bytes, new_bytes, MREMAP_MAYMOVE));
    mappings_add(grown ? grown : memory, grown ? new_bytes : old_bytes);
    return grown;
}
