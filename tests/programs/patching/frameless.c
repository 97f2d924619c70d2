/* Functions that call another without a frame, and so without aligning the stack, as GCC's do when
 * it knows the callee. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FUNCTION(name, body)                                                                       \
    __asm__(".text\n.type " #name ", @function\n" #name ":\n.cfi_startproc\n"                      \
            "mov $1, %eax\n" body "\nret\n.cfi_endproc\n.size " #name ", . - " #name)

FUNCTION(leaf, "");
FUNCTION(inner, "call leaf");
FUNCTION(middle, "call inner");
FUNCTION(outer, "call middle");
FUNCTION(call_below, "push %rdi\n.cfi_adjust_cfa_offset 8\ncall leaf\npop %rdi\n"
                     ".cfi_adjust_cfa_offset -8");
void outer(void);
void call_below(unsigned long word);

/* The word above a return address may look like a landing that has not been written yet. */
static void call_below_inaccessible_addresses(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512];

    while (maps && fgets(line, sizeof line, maps)) {
        if (strstr(line, " ---p "))
            call_below(strtoul(line, NULL, 16));
    }
}

int main(void)
{
    for (int i = 0; i < 100000; i++)
        outer();
    call_below_inaccessible_addresses();
    return 0;
}
