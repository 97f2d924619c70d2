#include "store/header.h"

#include "common/format/checksum.h"
#include "os/os.h"

#include <string.h>

#define FIELD(name) offsetof(struct dwell_header, name)

/* The atomics are sequentially consistent. The stores in header_set_ending() and header_note_loss()
 * pair with the loads in header_save(). */
static PER_PROCESS struct state {
    struct dwell_header copy, saved;
    bool has_file, has_descriptor;
    int fd;
    _Atomic uint32_t ending, loss;
    _Atomic uint64_t end_ns, lost_events;
} state;

/* In a forked child this is the parent's header, until the child has its own file. */
static INHERITED struct dwell_header *mapped;

struct dwell_header *header_copy(void)
{
    return &state.copy;
}

void header_map(int fd)
{
    struct dwell_header *inherited = mapped;

    mapped = os_map_file(fd, 0, sizeof *mapped, true);
    if (inherited)
        os_make_anonymous(inherited, sizeof *inherited);
    state.saved = state.copy;
    state.has_file = true;
}

bool header_is_mapped(void)
{
    return mapped && state.has_file;
}

void header_set_descriptor(int fd)
{
    state.fd = fd;
    state.has_descriptor = fd >= 0;
}

static bool mapping_is_writable(void)
{
    return mapped && os_prefault(mapped, sizeof *mapped);
}

static bool write_part(const struct dwell_header *header, size_t start, size_t end)
{
    const char *part = (const char *)header + start;

    if (state.has_descriptor)
        return os_write_at(state.fd, part, end - start, start) == 0;
    if (!state.has_file || !mapping_is_writable())
        return false;
    memcpy((char *)mapped + start, part, end - start);
    return true;
}

void header_save(void)
{
    struct dwell_header now = state.copy;
    bool is_saved;

    now.outcome.loss = atomic_load(&state.loss);
    now.lost_events = atomic_load(&state.lost_events);
    now.outcome.ending = atomic_load(&state.ending);
    if (now.outcome.ending) {
        now.outcome.end_ns = atomic_load(&state.end_ns);
        now.outcome_checksum = dwell_checksum(0, &now.outcome, sizeof now.outcome);
    }
    if (memcmp(&now, &state.saved, sizeof now) == 0)
        return;
    /* The `request` field lies between the two parts. A tool writes it, so it is not overwritten
     * until the process has ended and can no longer answer. */
    if (now.outcome.ending)
        is_saved = write_part(&now, FIELD(outcome), sizeof now);
    else
        is_saved = write_part(&now, FIELD(outcome), FIELD(request)) &&
                   (now.rings_in_use == state.saved.rings_in_use ||
                    write_part(&now, FIELD(rings_in_use), sizeof now));
    if (is_saved)
        state.saved = now;
}

void header_set_ending(enum dwell_ending ending, uint64_t end_ns)
{
    atomic_store(&state.end_ns, end_ns);
    atomic_store(&state.ending, ending);
}

void header_note_loss(enum dwell_loss loss, uint64_t events)
{
    uint32_t none = DWELL_LOSS_NONE;

    if (loss)
        atomic_compare_exchange_strong(&state.loss, &none, loss);
    atomic_fetch_add(&state.lost_events, events);
}

static bool set_once(uint32_t *word, uint32_t value) /* NOLINT(readability-non-const-parameter) */
{
    uint32_t none = 0;

    return __atomic_compare_exchange_n(word, &none, value, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED);
}

bool header_write_loss(enum dwell_loss loss)
{
    if (!state.has_file || !mapping_is_writable())
        return false;
    set_once(&mapped->outcome.loss, loss);
    return true;
}

bool header_tell_parent(enum dwell_loss loss)
{
    return state.has_file || !mapping_is_writable() || set_once(&mapped->child_loss, loss);
}

enum dwell_request header_read_request(void)
{
    uint32_t request = DWELL_REQUEST_NONE;

    os_read_at(state.fd, &request, sizeof request, FIELD(request));
    return request;
}

void header_clear_request(enum dwell_request request)
{
    if (header_read_request() == request)
        write_part(&(struct dwell_header){0}, FIELD(request), FIELD(rings_in_use));
}
