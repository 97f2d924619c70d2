/* Leak checkers and garbage collectors read all of a library's writable segments, so the landings
 * must not be in one. The gap makes the linker begin a new segment. */
SECTIONS { .dwell_landings ALIGN(0x10000) + 0x20000 : { *(.dwell_landings) } } INSERT AFTER .bss;
