#include "patch/return_address.h"

#include "arch/code.h"
#include "common/base/search.h"
#include "modules/code.h"
#include "modules/modules.h"
#include "plan/cfi.h"

#include <dlfcn.h>

/* An .eh_frame_hdr, in the form that every linker writes. Offsets count from its start. */
struct frame_index {
    uint8_t version_and_encodings[4];
    int32_t frames;
    uint32_t count;
    struct {
        int32_t code, entry;
    } sorted[];
};

static uintptr_t code_address(const void *index, size_t place)
{
    return (uintptr_t)index + (uintptr_t)((const struct frame_index *)index)->sorted[place].code;
}

static bool has_unwind_entry(const struct dl_find_object *object, uintptr_t address)
{
    static const uint8_t usual_form[] = {1, 0x1b, 0x03, 0x3b};
    const struct frame_index *index = object->dlfo_eh_frame;
    uintptr_t start = (uintptr_t)object->dlfo_map_start;
    struct cfi cfi = {.data = object->dlfo_map_start,
                      .bytes = (uintptr_t)object->dlfo_map_end - start,
                      .address = start};
    struct cfi_entry entry;
    size_t place;

    if (!index || memcmp(index, usual_form, sizeof usual_form) != 0 || index->count == 0)
        return false;
    place = search_last_up_to(address, index, index->count, code_address);
    return cfi_read(&cfi, (uintptr_t)index + (uintptr_t)index->sorted[place].entry - start,
                    &entry) &&
           address >= entry.start && address < entry.end;
}

/* A fiber's first function is given a return address that no call has left. */
static bool is_made_up(uintptr_t address)
{
    const struct module *module = modules_find(address, UINT32_MAX);

    return module && module->is_loaded &&
           module_has_code(module, address - ARCH_CALL_BYTES_MAX, ARCH_CALL_BYTES_MAX) &&
           !arch_may_follow_call(address);
}

enum return_address_kind return_address_classify(uintptr_t address)
{
    struct dl_find_object object;

    if (address == 0)
        return RETURN_ADDRESS_REPLACEABLE;
    if (_dl_find_object((void *)address, &object) != 0)
        return RETURN_ADDRESS_GENERATED;
    return has_unwind_entry(&object, address - 1) || is_made_up(address)
               ? RETURN_ADDRESS_REPLACEABLE
               : RETURN_ADDRESS_UNDESCRIBED;
}
