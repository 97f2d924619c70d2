/* The runtime saves images as they are, which is quickest. `record` compresses the large ones once
 * the program has ended, so that this takes no time or core from it. */
#pragma once

#include "launch/recording.h"

/* The paths of the images that are worth compressing. */
GPtrArray *recording_list_large_images(const struct recording *recording);
/* Each image is replaced in one step. After a failure or a signal it stays as it was. */
void images_compress(const GPtrArray *paths);
