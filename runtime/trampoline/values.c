#include "trampoline/values.h"

#include "process/mode.h"
#include "record/append.h"
#include "record/slow_path.h"

#include <string.h>

enum { PAGE_BYTES_MIN = 4096 };

/* Only the page that the trampoline has written to is sure to be there. */
static bool is_near_stack(const uint64_t *stack, uintptr_t address, size_t bytes)
{
    uintptr_t page = (uintptr_t)(stack - 1) / PAGE_BYTES_MIN;

    return address / PAGE_BYTES_MIN == page && (address + bytes - 1) / PAGE_BYTES_MIN == page;
}

static bool load(const uint64_t *stack, uintptr_t address, size_t bytes, uint64_t *word)
{
    *word = 0;
    if (!is_near_stack(stack, address, bytes))
        return os_read_memory(address, word, bytes) == bytes;
    memcpy(word, (const void *)address, bytes);
    return true;
}

static inline __attribute__((always_inline)) bool
evaluate(const struct dwell_place *place, struct saved_registers registers, uint64_t *result)
{
    uint64_t word = place->number;

    if (place->base == DWELL_BASE_NONE ||
        (place->base == DWELL_BASE_REGISTER && !registers_read(registers, place->number, &word)))
        return false;
    for (unsigned i = 0; i < place->loads; i++) {
        uint64_t loaded;

        if (!load(registers.stack, word + (uint64_t)place->offsets[i],
                  i + 1 == place->loads ? place->last_load_bytes : sizeof word, &loaded))
            return false;
        word = loaded;
    }
    word += (uint64_t)place->offsets[place->loads];
    *result = word >> place->first_bit & UINT64_MAX >> (64 - place->bits);
    return true;
}

static inline __attribute__((always_inline)) struct dwell_value_note
read_number(const struct dwell_value *value, uint32_t variable, struct saved_registers registers)
{
    struct dwell_value_note note = {.variable = variable};

    if (evaluate(&value->place, registers, &note.number))
        note.form = DWELL_FORM_NUMBER;
    return note;
}

/* The lowest bit says whether the text lies elsewhere. If not, the first byte has its length. */
static bool open_libcxx_string(uint64_t *address, uint64_t *length)
{
    enum { CAPACITY, LENGTH, DATA, WORDS };
    uint64_t words[WORDS];

    if (os_read_memory(*address, words, sizeof words) != sizeof words)
        return false;
    *address = words[CAPACITY] & 1 ? words[DATA] : *address + 1;
    *length = words[CAPACITY] & 1 ? words[LENGTH] : (uint8_t)words[CAPACITY] / 2;
    return true;
}

/* Turns a note of a string's address into one of its text, if that can be read. */
static void read_text(const struct dwell_value *value, struct saved_registers registers,
                      struct dwell_value_note *note, char text[static DWELL_STRING_BYTES_MAX + 1])
{
    uint64_t address = note->number, length = UINT64_MAX, found;

    if ((value->length.base != DWELL_BASE_NONE && !evaluate(&value->length, registers, &length)) ||
        (value->type == DWELL_VALUE_LIBCXX_STRING && !open_libcxx_string(&address, &length))) {
        *note = (struct dwell_value_note){.variable = note->variable};
        return;
    }
    found = os_read_memory(address, text, MIN(length, DWELL_STRING_BYTES_MAX + 1));
    for (uint64_t i = 0; i < found && value->type == DWELL_VALUE_C_STRING && i < length; i++) {
        if (text[i] == '\0')
            length = i;
    }
    if (found == 0 && length > 0)
        return;
    note->number = MIN(MIN(length, found), DWELL_STRING_BYTES_MAX);
    note->form = note->number < length ? DWELL_FORM_CUT_TEXT : DWELL_FORM_TEXT;
}

static void put(struct slow_path *path, const struct dwell_value *value, uint32_t variable,
                struct saved_registers registers)
{
    struct dwell_value_note note = read_number(value, variable, registers);
    char text[DWELL_STRING_BYTES_MAX + 1];
    size_t length;

    if (note.form == DWELL_FORM_NUMBER && value->type >= DWELL_VALUE_C_STRING)
        read_text(value, registers, &note, text);
    length = note.form >= DWELL_FORM_TEXT ? note.number : 0;
    /* The end of a block must not split the text from its note. */
    thread_make_room(path->thread, (uint32_t)(length / sizeof(uint64_t) + 2));
    slow_path_put(path, DWELL_NOTE_VALUE, note.number,
                  dwell_slot_when(dwell_value_note_pack(note), 0));
    for (size_t done = 0; done < length; done += sizeof(uint64_t)) {
        uint64_t piece = 0;

        memcpy(&piece, text + done, MIN(length - done, sizeof piece));
        slow_path_put(path, DWELL_NOTE_BYTES, 0, piece);
    }
}

/* Reading the program's memory takes system calls, whose time is to count as the tracer's. */
static __attribute__((noinline)) void record_slowly(const struct capture *capture, uint32_t first,
                                                    uint32_t end, struct saved_registers registers)
{
    struct slow_path path;

    slow_path_touch_stack();
    if (!slow_path_enter(&path, clock_counter()))
        return;
    path.times_unblocking = true;
    for (uint32_t i = first; i < end; i++)
        put(&path, &capture->values[i], capture->first_variable + i, registers);
    slow_path_leave(&path, NULL);
}

static bool is_at_hand(const struct dwell_value *value)
{
    const struct dwell_place *place = &value->place;

    return value->type < DWELL_VALUE_C_STRING &&
           (place->loads == 0 || (place->loads == 1 && place->number == REGISTER_STACK_POINTER));
}

static inline __attribute__((always_inline)) void record(const struct capture *capture,
                                                         uint32_t first, uint32_t end,
                                                         struct saved_registers registers)
{
    if (!mode_is_recording())
        return;
    for (; first < end && likely(is_at_hand(&capture->values[first])); first++) {
        struct dwell_value_note note =
            read_number(&capture->values[first], capture->first_variable + first, registers);

        append_event((struct event){.what = dwell_note_what(DWELL_NOTE_VALUE, note.number),
                                    .stack = dwell_value_note_pack(note)},
                     0, false);
    }
    if (unlikely(first < end))
        record_slowly(capture, first, end, registers);
}

void values_record_arguments(const struct capture *capture, const uint64_t *saved, uintptr_t stack)
{
    record(capture, 0, capture->argument_count,
           (struct saved_registers){saved, (const uint64_t *)stack, false});
}

void values_record_return(const struct capture *capture, const uint64_t *saved, uintptr_t stack)
{
    record(capture, capture->argument_count, capture->argument_count + capture->has_return_value,
           (struct saved_registers){saved, (const uint64_t *)stack, true});
}
