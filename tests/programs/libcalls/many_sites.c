/* Calls the library from more places than the runtime has landings for. For x86-64. */
int add_many(int value);

__asm__(".text\n"
        "add_many: push %rbx\n"
        "mov %edi, %eax\n"
        ".rept 1100000\n"
        "mov %eax, %edi\n"
        "call add_one@PLT\n"
        ".endr\n"
        "pop %rbx\n"
        "ret");

int main(void)
{
    return add_many(0) != 1100000;
}
