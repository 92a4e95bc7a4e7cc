/* `[0]` is past the end here, but it is no length that lacks its `0:`. */
void send(void) {
    double *rows[0];
#pragma acc update device(rows[0][0:8]) /* expect: section-out-of-bounds */
}
