/* Calls some functions of a generated library, scattered over all of it.
 * Usage: many_functions HOW_MANY [ROUNDS]. */
#include "workload.h"

/* The same prime as in generated.py. */
enum { STRIDE = 7919 };

extern unsigned (*const functions[])(unsigned);
extern const long function_count;

int main(int argc, char **argv)
{
    long how_many = argument(argc, argv, 1, 1);
    for (long round = argument(argc, argv, 2, 1); round > 0; round--) {
        for (long i = 0; i < how_many; i++)
            functions[i * STRIDE % function_count](i);
    }
    return EXIT_SUCCESS;
}
