/* 200,000 function symbols that are never called. */
__asm__(".pushsection .text\n"
        ".macro define_function\n"
        ".type never_called_\\@, STT_FUNC\n"
        "never_called_\\@: nop\n"
        ".size never_called_\\@, . - never_called_\\@\n"
        ".endm\n"
        ".rept 200000\n"
        "define_function\n"
        ".endr\n"
        ".popsection");

int main(void)
{
    return 0;
}
