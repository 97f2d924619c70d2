/* The layout of the files of a trace. docs/format.md describes them in prose.
 *
 * A process file is a header, which the runtime rewrites, and then records, which it only appends.
 * Numbers are little-endian, times are CLOCK_MONOTONIC, and no struct in a file has padding.
 *
 * Apart from its checksum (see verify.h), format 1 is a subset of format 2, so one reader serves
 * both. A reader skips the records, streams and extension ops that it does not know, and bytes at
 * the end of a head. */
#pragma once

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>

#define DWELL_MARKER_NAME "dwell-trace"
#define DWELL_PROCESS_SUFFIX ".process"
#define DWELL_BLOCKS_SUFFIX ".blocks" /* More records of a process, under --keep-last. */
#define DWELL_RINGS_SUFFIX ".rings"
#define DWELL_RECENT_SUFFIX ".recent"   /* A copy of rings that are outside the trace. */
#define DWELL_LIST_SUFFIX ".list"       /* The stem of each process of a run, a line each. */
#define DWELL_RUNNING_SUFFIX ".running" /* Empty. The parent renames it to one of the next two. */
#define DWELL_EXITED_SUFFIX ".exited"   /* Empty. The parent saw this process exit. */
#define DWELL_KILLED_SUFFIX ".killed"   /* Empty. The parent saw a signal end it. */
#define DWELL_IMAGE_SUFFIX ".elf"
#define DWELL_PARTIAL_SUFFIX ".partial" /* An image that is still being written. */
#define DWELL_LOST_SUFFIX ".lost"       /* Empty. Some process of the run could not record all. */
#define DWELL_USER_PREFIX "user-"       /* A subdirectory for processes that changed user. */

#define DWELL_PROCESS_MAGIC UINT64_C(0x6372706c6c657764) /* "dwellprc" */
#define DWELL_IMAGE_MAGIC UINT64_C(0x676d696c6c657764)   /* "dwellimg" */
#define DWELL_IMAGE_FRAMES_MAGIC UINT32_C(0x184d2a5d)    /* One of zstd's for a skippable frame. */
#define DWELL_RECORD_MAGIC UINT32_C(0xd3e11ec0)

enum {
    DWELL_FORMAT_VERSION = 2,
    DWELL_FILE_MODE = 0600,
    DWELL_DIRECTORY_MODE = 0700,
    DWELL_TICK_NS = 10,
    DWELL_CPU_STEP_NS = 10000000, /* The most that a coarse CPU clock moves at once. */
    DWELL_DISCOUNT_UNIT_PS = 100,
    DWELL_RECORD_BYTES_MAX = 1 << 28,
    DWELL_DEPTH_MAX = 1 << 24,
    DWELL_ORIGINS_MAX = 1 << 20,
    DWELL_TEXT_BYTES_MAX = 255,
    DWELL_THREAD_NAME_BYTES = 16,
    DWELL_IMAGE_KEY_BYTES = 48,
    DWELL_IMAGE_PIECE_BYTES = 1 << 20,
    DWELL_IMAGE_FRAME_BYTES = 1 << 16,
    /* A stem begins the name of each of a process's files: its run and a random number, in hex. */
    DWELL_RUN_BYTES = 16,
    DWELL_STEM_BYTES = DWELL_RUN_BYTES + 1 + 16,
    /* No code lies this low, so such an address is the number of a region's name. */
    DWELL_REGION_LIMIT = 1 << 15,
};

enum dwell_clock { DWELL_CLOCK_AUTO, DWELL_CLOCK_EXACT, DWELL_CLOCK_WALL, DWELL_CLOCK_NONE };

enum dwell_feature {
    DWELL_FEATURE_THROTTLE = 1 << 0,
    DWELL_FEATURE_LIBCALLS = 1 << 1,
    DWELL_FEATURE_USER_SYS = 1 << 2,
    DWELL_FEATURE_CALL_SITES = 1 << 3,
    DWELL_FEATURE_UNWIND = 1 << 4,
    DWELL_FEATURE_KEEP_LAST = 1 << 5,
    DWELL_FEATURE_FILTER = 1 << 6,
    DWELL_FEATURE_CYCLE_COUNTER = 1 << 7,
    DWELL_FEATURE_FORKED = 1 << 8,      /* A copy of its parent, not a new program. */
    DWELL_FEATURE_LISTED = 1 << 9,      /* The run's list file names the process. */
    DWELL_FEATURE_COARSE_CPU = 1 << 10, /* Its CPU clock moves in steps. */
    DWELL_FEATURE_PATCH = 1 << 11,      /* --no-patch was not given. */
    DWELL_FEATURE_SAMPLE = 1 << 12,     /* --sample was given. */
    DWELL_FEATURE_NO_SAMPLE = 1 << 13,  /* --no-sample was given. */
    DWELL_FEATURE_RUN_DELAY = 1 << 20,  /* The kernel told how long woken threads waited. */
    DWELL_FEATURE_LOCKS = 1 << 21,
};

enum dwell_ending {
    DWELL_ENDING_NONE,
    DWELL_ENDING_EXIT,
    DWELL_ENDING_EXEC,
    DWELL_ENDING_SNAPSHOT, /* The file is a snapshot's, and the process ran on. */
};

enum dwell_loss {
    DWELL_LOSS_NONE,
    DWELL_LOSS_DISK_FULL,
    DWELL_LOSS_FILE_SIZE,
    DWELL_LOSS_UNWRITABLE,
    DWELL_LOSS_MEMORY,
    DWELL_LOSS_NO_THREAD,
    DWELL_LOSS_EARLY,
    DWELL_LOSS_DEPTH,
    DWELL_LOSS_DESCRIPTORS,
    DWELL_LOSS_STALL,
    DWELL_LOSS_COUNT,
};

static inline const char *dwell_loss_text(uint32_t loss)
{
    static const char *const texts[DWELL_LOSS_COUNT] = {
        [DWELL_LOSS_NONE] = "the cause is unknown",
        [DWELL_LOSS_DISK_FULL] = "the disk is nearly full",
        [DWELL_LOSS_FILE_SIZE] = "the file size limit (ulimit -f) was reached",
        [DWELL_LOSS_UNWRITABLE] = "the trace directory cannot be written",
        [DWELL_LOSS_MEMORY] = "memory ran out",
        [DWELL_LOSS_NO_THREAD] = "the drain thread could not be started",
        [DWELL_LOSS_DEPTH] = "a stack grew deeper than 16 million frames",
        [DWELL_LOSS_DESCRIPTORS] = "the limit on open files (ulimit -n) is too low",
        [DWELL_LOSS_STALL] = "the disk stopped answering",
        [DWELL_LOSS_EARLY] = "calls were made before recording could start",
    };
    return texts[loss < DWELL_LOSS_COUNT ? loss : DWELL_LOSS_NONE];
}

/* Another process asks for a pause by writing `request`. The drain clears it when done. */
enum dwell_request {
    DWELL_REQUEST_NONE,
    DWELL_REQUEST_PAUSE,
    DWELL_REQUEST_RESUME,
    DWELL_REQUEST_UPDATE, /* For a snapshot: put each thread's counts and time in its ring. */
};

struct dwell_outcome {
    uint64_t end_ns;
    uint64_t file_bytes;
    uint64_t blocks_bytes;    /* The total size of the process's blocks files. */
    uint64_t kept_from_ns;    /* Events before this may have been dropped, by --keep-last. */
    uint64_t paused_since_ns; /* 0 while recording. */
    uint32_t ending;          /* enum dwell_ending */
    uint32_t loss;            /* enum dwell_loss */
};

/* Where a process has chunks whose events are in no block yet. */
enum dwell_ring_place {
    DWELL_RINGS_IN_TRACE = 1 << 0,
    DWELL_RINGS_IN_SHARED_MEMORY = 1 << 1,
    DWELL_RINGS_IN_PRIVATE_MEMORY = 1 << 2,
};

struct dwell_header {
    uint64_t magic;
    uint32_t version;
    uint32_t child_loss;          /* enum dwell_loss, from a forked child that could make no file */
    struct dwell_outcome outcome; /* end_ns is a heartbeat until there is an ending. */
    uint64_t outcome_checksum;    /* Set with the ending. */
    uint64_t lost_events;
    uint32_t request;      /* enum dwell_request */
    uint32_t rings_in_use; /* enum dwell_ring_place */
};
static_assert(sizeof(struct dwell_header) == 88, "file format");

enum dwell_record_type {
    DWELL_RECORD_PROCESS = 1, /* struct dwell_process; always the first record */
    DWELL_RECORD_MODULE,      /* struct dwell_module */
    DWELL_RECORD_BLOCK,       /* struct dwell_block */
    DWELL_RECORD_REGION,      /* u32 number, then the name */
    DWELL_RECORD_PAUSE,       /* struct dwell_span */
    DWELL_RECORD_MATCHED,     /* A pattern of a recording option that matched something. */
    DWELL_RECORD_INSTANCE,    /* struct dwell_instance; the second record */
    DWELL_RECORD_PATCH,       /* struct dwell_patch, in patch.h */
    /* Begins a blocks file, with each function's calls in all earlier ones. Its body has varints
     * for each: the zigzag of its address minus the one before, its epoch, and its calls. */
    DWELL_RECORD_EARLIER_CALLS,
    DWELL_RECORD_VARIABLE, /* struct dwell_variable, in value_plan.h */
};

/* The head is the part that readers need at once: all of most records, but not a block's streams.
 */
struct dwell_record {
    uint32_t magic;
    uint32_t type;
    uint32_t head_bytes;
    uint32_t body_bytes;
    uint64_t body_checksum;
    uint64_t checksum; /* Covers the head, with the checksum of the fields above as its seed. */
};
static_assert(sizeof(struct dwell_record) == 32, "file format");

/* Followed by four NUL-terminated strings: program, host, machine and filters. */
struct dwell_process {
    uint64_t run;
    uint64_t start_ns;
    int64_t realtime_offset_ns; /* CLOCK_REALTIME minus CLOCK_MONOTONIC. */
    uint64_t pid_namespace;
    uint32_t pid;
    uint32_t parent_pid;
    int32_t rank; /* -1 outside a parallel job. */
    uint32_t clock;
    uint32_t features;
    uint32_t kernel_tick_ns;
};
static_assert(sizeof(struct dwell_process) == 56, "file format");

/* Tells this process from a later one with its pid, and this file from a copy of it. */
struct dwell_instance {
    uint64_t boot; /* The checksum of the kernel's boot id. */
    uint64_t inode;
};

#define DWELL_BOOT_ID_PATH "/proc/sys/kernel/random/boot_id"

enum dwell_module_flag { DWELL_MODULE_MAIN = 1 << 0, DWELL_MODULE_INSTRUMENTED = 1 << 1 };

/* Followed by the path. An address belongs to the newest module that covers it at its epoch. */
struct dwell_module {
    uint64_t start;
    uint64_t end;
    uint64_t bias;
    uint32_t epoch;
    uint32_t flags;
    char key[DWELL_IMAGE_KEY_BYTES]; /* The image's file name: a build-id in hex, if it has one. */
};
static_assert(sizeof(struct dwell_module) == 80, "file format");

/* Follows the ELF compression header of a section that `record` has compressed. Then come a table,
 * and a zstd frame for each DWELL_IMAGE_FRAME_BYTES of the section. The table has a uint64_t for
 * each frame: its end, from the start of the first. */
struct dwell_image_frames {
    uint32_t magic;
    uint32_t table_bytes;
};

static inline uint64_t dwell_image_frame_count(uint64_t bytes)
{
    return bytes / DWELL_IMAGE_FRAME_BYTES + (bytes % DWELL_IMAGE_FRAME_BYTES > 0);
}

/* Ends an image file, which is otherwise an ELF file with only symbol and debug sections. */
struct dwell_image_trailer {
    uint64_t magic;
    /* Covers all bytes before the trailer, in pieces of DWELL_IMAGE_PIECE_BYTES. The checksum of
     * each piece is the seed of the next. */
    uint64_t checksum;
};

struct dwell_span {
    uint64_t start_ns;
    uint64_t end_ns;
};

/* A block is a run of steps on one thread: time passes, and then an op happens. */
enum dwell_stream {
    DWELL_STREAM_TABLE, /* Varints: the origins that ops refer to, then the stacks. */
    DWELL_STREAM_OPS,   /* One u16 per step. */
    DWELL_STREAM_TICKS, /* One nibble per step, the low one first. */
    DWELL_STREAM_GAPS,  /* Varints for each step whose nibble is DWELL_TICKS_GAP. */
    DWELL_STREAM_ARGS,  /* Varints for the ops that have arguments. */
    DWELL_STREAM_COUNT,
};

enum { DWELL_TICKS_UNTIMED = 14, DWELL_TICKS_GAP = 15 };

/* A gap is the time before a step, where a nibble cannot hold it. It is stored as (ticks << 1 |
 * has_parts). With parts, a bit mask of these follows, and then the ticks of each part in the mask.
 * The rest of the gap is the program's CPU time. */
enum dwell_gap_part {
    DWELL_GAP_WAIT,        /* The program was blocked, or off the CPU for an unknown cause. */
    DWELL_GAP_TRACER,      /* The tracer ran. */
    DWELL_GAP_TRACER_WAIT, /* The tracer was blocked. */
    DWELL_GAP_PAUSED,
    DWELL_GAP_RUNNABLE,        /* The program was preempted, and waited for a core. */
    DWELL_GAP_TRACER_RUNNABLE, /* The tracer waited for a core. */
    DWELL_GAP_WAKEUP,          /* The program waited for a core, after it had blocked or yielded. */
    DWELL_GAP_PARTS,
};

enum dwell_op {
    DWELL_OP_EXIT,
    DWELL_OP_NOTHING,
    DWELL_OP_ABANDON,      /* count: frames left by a jump, an exception or exit() */
    DWELL_OP_SUSPEND,      /* context, count: frames that will be reopened */
    DWELL_OP_REOPEN,       /* context or 0, origin: a frame that is not a new call */
    DWELL_OP_EXTENSION,    /* kind << DWELL_EXTENSION_SHIFT | length, bytes */
    DWELL_OP_KERNEL_TICKS, /* kernel ticks in user mode, and in the kernel */
    DWELL_OP_ENTER_WIDE,   /* origin */
    DWELL_OP_ENTER,        /* Plus the origin. */
};

enum dwell_extension {
    DWELL_EXTENSION_MARK, /* The text. */
    /* Calls that were only counted. Varints: the origin, the calls, and (the share that is not
     * outermost << 1 | has_spot_check). See struct dwell_batch in ring.h. */
    DWELL_EXTENSION_BATCH,
    /* More frames of the next sample, innermost first. Each has a varint of (the zigzag of its
     * address minus the one before << 1 | has_calls), and then `calls` if it has any. The first
     * address of each such extension is relative to 0. */
    DWELL_EXTENSION_FRAMES,
    DWELL_EXTENSION_SAMPLE, /* Varints: its kind, its weight in ticks, and the epoch. */
    /* A varint: the ticks of a recent DWELL_GAP_WAIT whose DWELL_GAP_WAKEUP could not be read. */
    DWELL_EXTENSION_UNSPLIT_WAIT,
    /* An argument of the next entry, or what the last exit returned. A varint has the number of its
     * variable and its form. A varint of the number follows, or the bytes of the text. */
    DWELL_EXTENSION_VALUE,
    /* See locks.h. Varints: the op, the epoch, the object, the site's address, and the zigzags of
     * its release offset and of the ticks by which the event came before its step. */
    DWELL_EXTENSION_LOCK,
};
enum { DWELL_EXTENSION_SHIFT = 8 };

enum dwell_value_form {
    DWELL_FORM_UNKNOWN,
    DWELL_FORM_NUMBER, /* For a string, the address of text that could not be read. */
    DWELL_FORM_TEXT,
    DWELL_FORM_CUT_TEXT,
};
enum { DWELL_FORM_BITS = 2 };

/* A sample is a thread's stack at one moment. */
enum dwell_sample_kind {
    DWELL_SAMPLE_USER,   /* It stands for `weight` of CPU time in user mode. */
    DWELL_SAMPLE_SYSTEM, /* The same in the kernel. */
    /* The thread is blocked there. It has been for up to `weight` of the step before, and stays so
     * for all the waiting of the next. One with no frames only ends that step. */
    DWELL_SAMPLE_BLOCKED,
    /* Like the first, but a stub was counting a call of the innermost function. */
    DWELL_SAMPLE_COUNTING,
    DWELL_SAMPLE_KINDS,
};

enum { DWELL_SAMPLE_FRAMES_MAX = 127 };

struct dwell_sample_frame {
    /* An address within the instruction that was running, or within a call. It is that of the
     * .dynsym entry for an indirect function, and 0 for a frame that is not to be shown. */
    uint64_t address;
    uint32_t calls; /* How many open calls it holds. More than one are inlined or tail calls. */
};

/* Only these ops stand for a hook that ran, and so have its cost. */
static inline int dwell_op_is_event(uint32_t op)
{
    return op == DWELL_OP_EXIT || op >= DWELL_OP_ENTER_WIDE;
}

enum dwell_block_flag {
    DWELL_BLOCK_CHECKPOINT = 1 << 0, /* The table holds the whole stack at the block's start. */
    DWELL_BLOCK_SITES = 1 << 1,
    DWELL_BLOCK_ESTIMATES = 1 << 2,
    DWELL_BLOCK_DISCOUNTS = 1 << 3,
    /* Much of the block's time lies between an event on one stack and the next event on another, so
     * it may be charged to the wrong stack. */
    DWELL_BLOCK_UNSEEN_SWITCHES = 1 << 4,
    DWELL_BLOCK_BATCHES = 1 << 5, /* The block has batches, and its head has `counted_calls`. */
    DWELL_BLOCK_SAMPLES = 1 << 6, /* It has samples, and its head has `samples`. */
    DWELL_BLOCK_VALUES = 1 << 7,
};

/* The upper half of the flags counts the frames at the block's start that a forked child
 * inherited. */
enum { DWELL_BLOCK_INHERITED_SHIFT = 16 };

/* What one hook costs, as measured while the block was recorded. */
struct dwell_cost {
    uint32_t timed_ps;
    uint32_t untimed_ps;
    uint32_t trampoline_ps; /* The extra cost of an event of a library call or patched function. */
    uint32_t error_ps;
};

/* More streams may follow the five, in the head and in the body. */
struct dwell_extra_stream {
    uint32_t kind;
    uint32_t packed_bytes;
    uint32_t raw_bytes;
};

struct dwell_block {
    uint32_t thread; /* Counts the threads of the process; never reused. */
    uint32_t tid;
    uint32_t number;     /* Counts the blocks of the thread. */
    uint32_t next_chunk; /* The first chunk of the ring that no block holds yet. */
    uint64_t start_ns;
    uint64_t end_ns;
    uint32_t steps;
    uint32_t calls; /* Those that have an entry. */
    uint32_t events;
    uint32_t strays; /* Exits that matched no entry. */
    uint32_t origins;
    uint32_t start_depth;
    uint32_t min_depth; /* The frames up to this depth stayed open throughout. */
    uint32_t end_depth;
    uint32_t flags;
    uint32_t backward_steps; /* How often the clock went backward, and was clamped. */
    struct dwell_cost cost;
    char thread_name[DWELL_THREAD_NAME_BYTES];
    struct {
        uint32_t packed_bytes; /* A zstd frame, unless equal to raw_bytes. */
        uint32_t raw_bytes;
    } streams[DWELL_STREAM_COUNT];
    uint64_t counted_calls; /* In batches. A head without DWELL_BLOCK_BATCHES may end before it. */
    uint64_t samples;       /* Of CPU time. A head without DWELL_BLOCK_SAMPLES may end before it. */
};
static_assert(sizeof(struct dwell_block) == 160, "file format");

/* A patched function has no hook. Its origin has its own address in that place, with these flags.
 */
#define DWELL_HOOK_TAIL_CALLED                                                                     \
    (UINT64_C(1) << 48)                          /* The address is that of its timed tail caller. */
#define DWELL_HOOK_JUMPS_OUT (UINT64_C(1) << 49) /* It has a tail call into another module. */
#define DWELL_HOOK_ADDRESS_MASK (DWELL_HOOK_TAIL_CALLED - 1)

/* An origin is what was called, and from where. Ops refer to origins by their number in the
 * block. */
struct dwell_origin {
    uint64_t address; /* For a library call, the address of its symbol in the library's .dynsym. */
    uint64_t caller;  /* The return address of the call. 0 without DWELL_BLOCK_SITES. */
    uint64_t hook;    /* The return address of its hook, which tells inlined copies apart. */
    uint32_t epoch;
    uint32_t estimate_ps; /* Self time of a call that was not timed. */
    int32_t discount_ps;  /* How much less than the block's cost a hook costs this function. */
    bool is_unwound;      /* Found by unwinding; the address is a return address minus 1. */
};
