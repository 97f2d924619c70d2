#include "dwell/buffer.h"
#include "os/os.h"

#include <sys/auxv.h>
#include <sys/mman.h>

enum { ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, ERRNO_MAX = 4095 };

static void *as_memory(long result)
{
    return result < 0 && result >= -ERRNO_MAX ? NULL : (void *)result;
}

void *os_map(size_t bytes)
{
    void *memory = as_memory(os_call(mmap, 0, bytes, PROT_READ | PROT_WRITE, ANONYMOUS, -1));

    /* Large tables are touched sparsely. */
    if (memory && bytes >= 1 << 20)
        os_call(madvise, memory, bytes, MADV_NOHUGEPAGE);
    return memory;
}

void *os_map_wiped_on_fork(size_t bytes)
{
    void *memory = os_map(bytes);

    if (memory)
        os_call(madvise, memory, bytes, MADV_WIPEONFORK);
    return memory;
}

void *os_map_file(int fd, uint64_t offset, size_t bytes, bool is_writable)
{
    return as_memory(os_call(mmap, 0, bytes, PROT_READ | (is_writable ? PROT_WRITE : 0),
                             is_writable ? MAP_SHARED : MAP_PRIVATE, fd, offset));
}

void os_unmap(void *memory, size_t bytes)
{
    os_call(munmap, memory, bytes);
}

void os_retire(void *memory, size_t bytes)
{
    os_call(mmap, memory, bytes, PROT_READ | PROT_WRITE, ANONYMOUS | MAP_FIXED, -1);
}

void os_prefault(void *memory, size_t bytes)
{
    os_call(madvise, memory, bytes, MADV_POPULATE_WRITE);
}

size_t os_page_bytes(void)
{
    return getauxval(AT_PAGESZ);
}

int os_protect(uintptr_t address, size_t bytes, bool is_writable)
{
    return (int)os_call(mprotect, address, bytes, PROT_READ | (is_writable ? PROT_WRITE : 0));
}

void *dwell_resize_memory(void *memory, size_t old_bytes, size_t new_bytes)
{
    if (new_bytes == 0) {
        os_unmap(memory, old_bytes);
        return NULL;
    }
    if (!memory)
        return os_map(new_bytes);
    return as_memory(os_call(mremap, memory, old_bytes, new_bytes, MREMAP_MAYMOVE));
}
