/* Gives a program enough DWARF for `record` to compress its image. */
__asm__(".pushsection .debug_aranges, \"\", %progbits\n"
        ".fill 16 << 20\n"
        ".popsection");
