/* What the examples share. */
#ifndef EXAMPLE_H
#define EXAMPLE_H

#include <cyanea.h>
#include <stdio.h>
#include <stdlib.h>

/* Ends the program if a call has failed. `error` is the place that the call was given. */
static void must(int32_t status, cyanea_error **error) {
    if (status == 0) return;
    fprintf(stderr, "error: %s\n", cyanea_error_message(*error));
    cyanea_error_free(*error);
    exit(2);
}

#endif
