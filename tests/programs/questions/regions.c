/* Regions and marks, balanced and not. */
#include <dwell.h>
#include <stdio.h>
#include <time.h>

static volatile int sink;

static void leaf(void)
{
    sink++;
}

static void draw(int frame)
{
    char text[16];

    snprintf(text, sizeof text, "frame %d", frame);
    dwell_mark(text);
    dwell_region_begin("palette");
    leaf();
    {
        DWELL_REGION("dither");
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
    }
    dwell_region_end();
    leaf();
}

static void forgets_to_end(void)
{
    dwell_region_begin("left open");
    leaf();
}

static void ends_too_often(void)
{
    dwell_region_end();
    leaf();
}

int main(void)
{
    draw(1);
    draw(2);
    forgets_to_end();
    ends_too_often();
    leaf();
    puts("done");
    return 0;
}
