void lengths(const int *rows, int *y) {
#pragma acc parallel loop copyin(rows[0:10]) copyout(y[0:10]) /* expect: section-too-small */
    for (int i = 0; i < 10; i++) {
        int length = 0;
        for (int k = rows[i]; k < rows[i + 1]; k++)
            length++;
        y[i] = length;
    }
}
