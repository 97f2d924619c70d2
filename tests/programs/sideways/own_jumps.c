/* A library whose setjmp() and longjmp() mangle the buffer in a way of their own. For x86-64. */
#undef _FORTIFY_SOURCE

#include "../untraced.h"

#include <dlfcn.h>
#include <setjmp.h>

enum { REGISTERS = 8 };

/* It returns twice, so it can leave no frame behind: it makes its call from the caller's stack
 * pointer, and libc's function saves that. The return address waits in a variable. */
__asm__(".globl _setjmp, __sigsetjmp\n"
        ".type _setjmp, @function\n"
        ".type __sigsetjmp, @function\n"
        "_setjmp: xor %esi, %esi\n"
        "__sigsetjmp: popq return_address(%rip)\n"
        "    mov %rdi, saved(%rip)\n"
        "    call *libc_save(%rip)\n"
        "    pushq return_address(%rip)\n"
        "    mov %eax, %edi\n"
        "    jmp finish_saving\n");

#define USED_ABOVE __attribute__((used, visibility("hidden")))
USED_ABOVE void *return_address, *libc_save;
USED_ABOVE struct __jmp_buf_tag *saved;
static void (*libc_jump)(struct __jmp_buf_tag *buffer, int value);

UNTRACED __attribute__((constructor)) static void find_libc(void)
{
    libc_save = dlsym(RTLD_NEXT, "__sigsetjmp");
    libc_jump = dlsym(RTLD_NEXT, "siglongjmp");
}

UNTRACED static void invert(struct __jmp_buf_tag *buffer)
{
    for (int i = 0; i < REGISTERS; i++)
        buffer->__jmpbuf[i] = ~buffer->__jmpbuf[i];
}

UNTRACED USED_ABOVE int finish_saving(int result)
{
    invert(saved);
    return result;
}

UNTRACED void siglongjmp(sigjmp_buf buffer, int value)
{
    invert(buffer);
    libc_jump(buffer, value);
    __builtin_unreachable();
}

void longjmp(jmp_buf buffer, int value) __attribute__((alias("siglongjmp")));
void _longjmp(jmp_buf buffer, int value) __attribute__((alias("siglongjmp")));
void __longjmp_chk(jmp_buf buffer, int value)
    __attribute__((alias("siglongjmp"), noreturn, nothrow));
