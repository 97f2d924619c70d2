/* The runtime saves images as they are, which is quickest. `record` compresses the large ones once
 * the program has ended, so that this takes no time or core from it. */
#pragma once

#include "launch/recording.h"

/* An image is replaced in one step. After a failure or a signal it stays as it was. */
void recording_compress_images(const struct recording *recording);
