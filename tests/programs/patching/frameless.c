/* Functions that call another without a frame, and so without aligning the stack, as GCC's do when
 * it knows the callee. */

#define FUNCTION(name, body)                                                                       \
    __asm__(".text\n.type " #name ", @function\n" #name ":\n.cfi_startproc\n"                      \
            "mov $1, %eax\n" body "\nret\n.cfi_endproc\n.size " #name ", . - " #name)

FUNCTION(leaf, "");
FUNCTION(inner, "call leaf");
FUNCTION(middle, "call inner");
FUNCTION(outer, "call middle");
void outer(void);

int main(void)
{
    for (int i = 0; i < 100000; i++)
        outer();
    return 0;
}
