/* A program with its own traced allocator, which is not reentrant. */
#include "../scenario.h"

#include <stdatomic.h>

enum { ALIGNMENT_BYTES = 16, ALLOCATIONS = 50000 };

static _Alignas(ALIGNMENT_BYTES) char arena[16 << 20];
static size_t used_bytes;
static atomic_flag in_use = ATOMIC_FLAG_INIT;
static long mallocs, callocs, reallocs, frees;

static void *take(size_t size_bytes)
{
    void *block = arena + used_bytes;
    used_bytes += (size_bytes / ALIGNMENT_BYTES + 1) * ALIGNMENT_BYTES;
    REQUIRE(used_bytes <= sizeof arena);
    return block;
}

UNTRACED static void *allocate(size_t size_bytes, long *counter)
{
    REQUIRE(!atomic_flag_test_and_set(&in_use));
    void *block = take(size_bytes);
    ++*counter;
    atomic_flag_clear(&in_use);
    return block;
}

void *malloc(size_t size_bytes)
{
    return allocate(size_bytes, &mallocs);
}

void *calloc(size_t count, size_t size_bytes)
{
    return allocate(count * size_bytes, &callocs);
}

void *realloc(void *old, size_t size_bytes)
{
    void *block = allocate(size_bytes, &reallocs);
    return old ? memmove(block, old, size_bytes) : block;
}

void free(void *block)
{
    (void)block;
    frees++;
}

UNTRACED static void *allocate_often(void *argument)
{
    for (int i = 0; i < ALLOCATIONS; i++) {
        void *volatile block = malloc(8);
        free(block);
    }
    return argument;
}

static void traced_allocator(void)
{
    allocate_often(NULL);
    run_threads(allocate_often, 1);
    long taken = mallocs + callocs + reallocs;
    /* On standard output, these also show any use of the allocator by the tracer. */
    printf("%ld allocations, %ld frees\n", taken, frees);
    tell_calls("malloc", mallocs, mallocs);
    tell_calls("calloc", callocs, callocs);
    tell_calls("realloc", reallocs, reallocs);
    tell_calls("free", frees, frees);
    tell_calls("take", taken, taken);
}

MAIN(CASE(traced_allocator))
