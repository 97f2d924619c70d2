/* More regions than the page's first walk keeps durations for. */
#include <dwell.h>
#include <stdio.h>

enum { REGIONS = 31000 };

int main(void)
{
    static char names[REGIONS][16];

    for (int i = 0; i < REGIONS; i++) {
        snprintf(names[i], sizeof names[i], "r%d", i);
        for (int k = 0; k <= i % 3; k++) {
            dwell_region_begin(names[i]);
            dwell_region_end();
        }
    }
    return 0;
}
