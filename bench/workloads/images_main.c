/* Scales a picture and takes it through PNG and JPEG with the stb libraries. Prints a checksum.
 * Usage: images ROUNDS. */
#include <stdio.h>
#include <string.h>

/* The linter has our code to check, and needs only the library's declarations for that. */
#ifndef __clang_analyzer__
#define STB_IMAGE_IMPLEMENTATION
#define STB_IMAGE_RESIZE_IMPLEMENTATION
#define STB_IMAGE_WRITE_IMPLEMENTATION
#endif
#include <stb/stb_image.h>
#include <stb/stb_image_resize.h>
#include <stb/stb_image_write.h>

#include "workload.h"

enum { LARGE = 192, SMALL = 128, CHANNELS = 3, JPEG_QUALITY = 85 };

struct file {
    int size;
    unsigned char bytes[LARGE * LARGE * CHANNELS];
};

static void append(void *context, void *bytes, int size)
{
    struct file *file = context;
    memcpy(file->bytes + file->size, bytes, size);
    file->size += size;
}

static void paint(unsigned char *pixels, long round)
{
    for (long i = 0; i < LARGE * LARGE * CHANNELS; i++) {
        long x = i / CHANNELS % LARGE;
        long y = i / CHANNELS / LARGE;
        pixels[i] = (x * x + y * y) / (16 + i % CHANNELS * 8) + (x ^ y) % 32 + round;
    }
}

/* Returns the first byte of the picture in the file, and empties the file. */
static int decode(struct file *file)
{
    int width, height, channels;
    unsigned char *pixels =
        stbi_load_from_memory(file->bytes, file->size, &width, &height, &channels, CHANNELS);
    if (!pixels)
        exit(EXIT_FAILURE);
    int first = pixels[0];
    stbi_image_free(pixels);
    file->size = 0;
    return first;
}

int main(int argc, char **argv)
{
    static unsigned char large[LARGE * LARGE * CHANNELS], small[SMALL * SMALL * CHANNELS];
    static struct file file;
    long sum = 0;
    for (long round = argument(argc, argv, 1, 1); round > 0; round--) {
        paint(large, round);
        stbir_resize_uint8(large, LARGE, LARGE, 0, small, SMALL, SMALL, 0, CHANNELS);
        stbi_write_png_to_func(append, &file, SMALL, SMALL, CHANNELS, small, 0);
        sum += decode(&file);
        stbi_write_jpg_to_func(append, &file, SMALL, SMALL, CHANNELS, small, JPEG_QUALITY);
        sum += decode(&file);
    }
    printf("%ld\n", sum);
    return EXIT_SUCCESS;
}
