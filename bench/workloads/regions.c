/* Empty regions, to set beside the empty calls of steady.c. Usage: regions COUNT. */
#include <dwell.h>

#include "workload.h"

int main(int argc, char **argv)
{
    long count = argument(argc, argv, 1, 1);
    for (long i = 0; i < count; i++) {
        DWELL_REGION("step");
        work(1);
    }
    return EXIT_SUCCESS;
}
